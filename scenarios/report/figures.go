package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// Source is what was asked, for a report that must look closer at one of its results.
type Source struct {
	Context context.Context
	// Document is nil if the results cannot be run again.
	Document *scenarios.Document
	Options  scenarios.Options
	Plot     Plot
}

// Limits that keep the figures of a large study readable.
const maxPanels, maxSeries, maxBars = 12, 20, 40

// always is Report.Figures for those that need nothing but the results.
func always[R any](draw func(R) []chart.Figure, results R) func(Source) ([]chart.Figure, error) {
	return func(Source) ([]chart.Figure, error) { return draw(results), nil }
}

func sizeAxis() chart.Axis { return chart.Axis{Label: "size", Unit: chart.Bytes, Log: true} }

func timeAxis() chart.Axis { return chart.Axis{Label: "time", Unit: chart.Seconds, Log: true} }

// panel is the series of one chart.
type panel struct {
	title  string
	series []chart.Series
}

// panels sorts points into charts and series, in the order in which these first appear.
type panels struct {
	list []panel
	// crowded is set if some were over the limits.
	crowded bool
}

func (ps *panels) add(title, name string, point chart.Point) {
	i := slices.IndexFunc(ps.list, func(p panel) bool { return p.title == title })
	if i < 0 && len(ps.list) < maxPanels {
		i = len(ps.list)
		ps.list = append(ps.list, panel{title: title})
	}
	if i < 0 {
		ps.crowded = true
		return
	}
	p := &ps.list[i]
	j := slices.IndexFunc(p.series, func(s chart.Series) bool { return s.Name == name })
	switch {
	case j >= 0:
		p.series[j].Points = append(p.series[j].Points, point)
	case len(p.series) < maxSeries:
		p.series = append(p.series, chart.Series{Name: name, Points: []chart.Point{point}, Look: len(p.series)})
	default:
		ps.crowded = true
	}
}

// figures draws each panel under a title that starts with lead.
func (ps *panels) figures(name, lead, caption string, draw func([]chart.Series) chart.Curves) (figures []chart.Figure) {
	for _, p := range ps.list {
		figures = append(figures, chart.Figure{Name: name, Title: titled(lead, p.title), Picture: draw(p.series), Caption: sentences(caption,
			onlyIf(ps.crowded, fmt.Sprintf("Only the first %d charts, and %d curves in each, are drawn.", maxPanels, maxSeries)))})
	}
	return figures
}

// sweepWithout names a point of a sweep, but for keys that the reader sees elsewhere.
func sweepWithout(swept scenarios.Swept, keys ...string) string {
	var settings []string
	for _, s := range swept {
		if !slices.Contains(keys, s.Key) {
			settings = append(settings, sweptLabel(swept, s.Key)+" "+s.Text())
		}
	}
	return phrase(settings...)
}

// tellApart splits the traits of some rows into those that all share, and a label of the others for each.
func tellApart[R any](rows []R, traits func(*R) []string) (shared string, labels []string) {
	if len(rows) == 0 {
		return "", nil
	}
	table := make([][]string, len(rows))
	for i := range rows {
		table[i] = traits(&rows[i])
	}
	labels = make([]string, len(rows))
	for trait := range table[0] {
		if !slices.ContainsFunc(table, func(row []string) bool { return row[trait] != table[0][trait] }) {
			shared = phrase(shared, table[0][trait])
			continue
		}
		for i, row := range table {
			labels[i] = phrase(labels[i], row[trait])
		}
	}
	return shared, labels
}

func varies[R any, V comparable](rows []R, value func(*R) V) bool {
	for i := range rows {
		if value(&rows[i]) != value(&rows[0]) {
			return true
		}
	}
	return false
}

// barFigure keeps the first bars of too many.
func barFigure(name, title, caption string, bars chart.Bars) chart.Figure {
	caption = sentences(caption, onlyIf(len(bars.Bars) > maxBars, fmt.Sprintf("Only the first %d of %d bars are drawn.", maxBars, len(bars.Bars))))
	bars.Bars = bars.Bars[:min(len(bars.Bars), maxBars)]
	return chart.Figure{Name: name, Title: title, Caption: caption, Picture: bars}
}

// foldingRemark says how to read a fabric that is folded.
func foldingRemark(l *chart.Layout) string {
	return onlyIf(l.Folded(), "The fabric is folded: a box marked ×N stands for N neighbours, and a line for all links between two boxes. A mark of failure means at least one.")
}

// Figure is a chart. Its method Write takes the extension of a file: .svg, .pdf or .png.
type Figure = chart.Figure

// ChartFormat is the extension of a chart's file.
type ChartFormat = chart.Format

// ChartFormats lists those that a Figure can be written in.
func ChartFormats() []ChartFormat { return []ChartFormat{chart.SVG, chart.PDF, chart.PNG} }
