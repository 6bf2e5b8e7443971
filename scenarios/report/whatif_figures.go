package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

// variantFigures has a chart for each point of the sweep, each of which starts with its baseline.
func variantFigures(rows []compared) (figures []chart.Figure) {
	for len(rows) > 0 && len(figures) < maxPanels {
		count := 1 + slices.IndexFunc(append(slices.Clone(rows[1:]), compared{Variant: whatif.Baseline}), func(c compared) bool { return c.Variant == whatif.Baseline })
		figures = append(figures, variantBars(rows[:count]))
		rows = rows[count:]
	}
	if len(rows) > 0 {
		last := &figures[len(figures)-1]
		last.Caption = sentences(last.Caption, fmt.Sprintf("Only the first %d points of the sweep are drawn.", maxPanels))
	}
	return figures
}

// variantCurves draws the time of all variants, or the chosen fields, against a sweep.
func variantCurves(plot Plot, rows []compared, records func() Table) ([]chart.Figure, error) {
	facets := func(c *compared) []facet { return withSwept(c.Sweep, namedFacet("variant", c.Variant, rivalry)) }
	most := 0.0
	for _, c := range rows {
		most = max(most, c.Finishing)
	}
	p := newPlotter(rows, records, facets, func(c *compared) trialFacts {
		return trialFacts{caseKey: fmt.Sprint(c.Sweep, c.Variant), finished: c.Status == scenarios.OK && c.Finishing >= most}
	})
	time := measure{
		file: "time", title: "Time of the workload", Axis: timeAxis(), decides: true,
		of: func(i int) (float64, bool) { return float64(rows[i].Time), true },
		ends: func(i int) (float64, float64) {
			return float64(cmp.Or(rows[i].Fastest, rows[i].Time)), float64(cmp.Or(rows[i].Slowest, rows[i].Time))
		},
	}
	if slices.ContainsFunc(rows, func(c compared) bool { return c.Fastest > 0 }) {
		time.caption = spreadRemark
	}
	return p.figures(plot, time)
}

const spreadRemark = "A whisker spans the times under equally good routings and placements."

func variantBars(rows []compared) chart.Figure {
	bars := chart.Bars{X: chart.Axis{Label: "time of the workload", Unit: chart.Seconds}}
	const weights = "Each call counts with its weight."
	caption := weights
	best := slices.MaxFunc(rows, func(a, b compared) int { return cmp.Compare(a.Finishing, b.Finishing) }).Finishing
	for _, c := range rows {
		bar := chart.Bar{Label: c.Variant + onlyIf(c.Winner && len(rows) > 1, " (winner)"), Note: finishingNote(c.Finishing)}
		changed := c.Variant != whatif.Baseline
		drawn := c.Status == scenarios.OK && c.Finishing >= best
		if drawn {
			bar.Note = phrase(c.Time.String(), given(c.Change, func(change float64) string { return onlyIf(changed, fmt.Sprintf("%+.1f%%", 100*change)) }),
				given(c.CostChange, func(extra float64) string { return onlyIf(extra != 0, "cost "+onlyIf(extra > 0, "+")+money(extra)) }))
			if c.Fastest > 0 {
				bar.Low, bar.High = float64(c.Fastest), float64(c.Slowest)
				caption = sentences(weights, spreadRemark)
			}
			for _, call := range c.Calls {
				name := phrase(call.Operation, onlyIf(call.Size > 0, call.Size.String()))
				if !slices.Contains(bars.Parts, name) {
					bars.Parts = append(bars.Parts, name)
				}
				bar.Parts = append(bar.Parts, make([]float64, len(bars.Parts)-len(bar.Parts))...)
				bar.Parts[slices.Index(bars.Parts, name)] += call.Weight * float64(call.Time)
			}
		}
		bars.Bars = append(bars.Bars, bar)
		if drawn && !changed {
			bars.Marks = []chart.Mark{{X: float64(c.Time), Label: whatif.Baseline}}
		}
	}
	return barFigure("variants", titled("Variants against the baseline", sweepWithout(rows[0].Sweep)), caption, bars)
}

func frontierFigures(s whatif.Search) []chart.Figure {
	frontier := chart.Series{Name: "the frontier", Style: chart.Stairs}
	others := chart.Series{Name: "other designs", Style: chart.Dots, Look: 4}
	target := chart.Series{Name: "target: " + s.Target.String(), Style: chart.Guide}
	best := chart.Series{Style: chart.Dots, Look: 3}
	for _, d := range s.Results {
		if d.Cost == nil || d.Status != scenarios.OK {
			continue
		}
		point := chart.Point{X: *d.Cost, Y: float64(d.Time)}
		target.Points = append(target.Points, chart.Point{X: point.X, Y: float64(s.Target)})
		if d.Frontier {
			frontier.Points = append(frontier.Points, point)
		} else {
			others.Points = append(others.Points, point)
		}
	}
	curves := chart.Curves{X: chart.Axis{Label: "cost, in the scenario's currency", Log: true}, Y: timeAxis(), Series: []chart.Series{target, others, frontier}}
	if d := s.Cheapest; d != nil {
		best.Name = cheapest(s)
		best.Points = []chart.Point{{X: *d.Cost, Y: float64(d.Time)}}
		curves.Series = append(curves.Series, best)
	}
	return []chart.Figure{{
		Name: "frontier", Title: "Cost against time", Picture: curves,
		Caption: "A design is on the frontier if all that cost no more are slower. Those whose job fails have no time, and are not drawn.",
	}}
}
