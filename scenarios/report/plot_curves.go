package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// roomForRivals is the most curves of rivals under several conditions that share a chart.
const roomForRivals = 6

// curve is a series, with the conditions under which it competes.
type curve struct {
	chart.Series
	conditions string
}

// drawing is the curves of one chart, with what its caption must say.
type drawing struct {
	title     string
	curves    []curve
	fallBacks []string
	trials    int
	// leftOut is set if a case finishes too seldom, offAxis if one has a zero on a log axis, and crowded past the limit.
	leftOut, offAxis, crowded bool
}

// curves draws a measure against a facet. Rivals always share a chart, and so do the conditions if there is room.
func (p *plotter) curves(against int, m measure) (figures []chart.Figure) {
	x := axisOf(p.values(against))
	drawings, crowded := p.sortIntoCharts(against, x, m)
	for _, d := range drawings {
		picture := chart.Curves{X: x, Y: m.Axis, Hollow: onlyIf(d.fallBacks != nil, "fell back to another algorithm")}
		hidden := uncover(d.curves)
		var heights []float64
		for _, c := range d.curves {
			picture.Series = append(picture.Series, c.Series)
			for _, point := range c.Points {
				heights = append(heights, point.Y)
				if point.High > point.Low {
					heights = append(heights, point.High)
				}
			}
		}
		if heights = slices.DeleteFunc(heights, math.IsNaN); len(heights) == 0 {
			continue
		}
		picture.Y = scaled(m.Axis, slices.Min(heights), slices.Max(heights))
		var crossed []string
		if m.decides && x.Names == nil {
			picture.Marks, crossed = crossovers(d.curves, x.Unit)
		}
		figures = append(figures, chart.Figure{Name: m.file, Title: titled(m.title, d.title), Picture: picture, Caption: sentences(
			m.caption, onlyIf(d.trials > 1, fmt.Sprintf("Points are means of %d trials, with 95%% intervals.", d.trials)),
			hidden, sentences(crossed...), onlyIf(crossed != nil, "Nothing was simulated between two points, so a crossover may lie anywhere in its band."),
			onlyIf(d.fallBacks != nil, "At a hollow point, "+joinSome("; ", d.fallBacks)+"."),
			onlyIf(d.leftOut, p.unfinished), onlyIf(d.offAxis, "A zero has no place on a logarithmic axis, and is not drawn."),
			onlyIf(crowded || d.crowded, fmt.Sprintf("Only the first %d charts, and %d curves in each, are drawn.", maxPanels, maxSeries)))})
	}
	return figures
}

// scaled has an axis start at zero, unless its values span decades or would merge into one line.
func scaled(axis chart.Axis, least, most float64) chart.Axis {
	axis.Log = axis.Log && least > 0 && most > 10*least
	axis.Zoomed = most > 1.002*least && most < 1.1*least
	axis.Label += onlyIf(axis.Zoomed, ", not from zero")
	return axis
}

// uncover dashes each curve that would hide another, and says so.
func uncover(curves []curve) string {
	var hidden []string
	for i, c := range curves {
		same := slices.IndexFunc(curves[:i], func(other curve) bool {
			return slices.EqualFunc(c.Points, other.Points, func(a, b chart.Point) bool { return a.X == b.X && a.Y == b.Y })
		})
		if same >= 0 && c.Style == chart.Joined {
			curves[i].Style = chart.Overlaid
			hidden = append(hidden, fmt.Sprintf("The curve of %s lies on that of %s.", c.Name, curves[same].Name))
		}
	}
	return sentences(hidden...)
}

func isDrawn(p chart.Point) bool { return !math.IsNaN(p.Y) }

func (p *plotter) sortIntoCharts(against int, x chart.Axis, m measure) (drawings []*drawing, crowded bool) {
	telling := p.telling(against)
	splits := p.splitting(telling)
	var titling []int
	for i, f := range p.cases[0].facets {
		if slices.Contains(telling, i) && splits(f) || !varies(p.cases, func(c *plottedCase) string { return c.facets[i].value }) {
			titling = append(titling, i)
		}
	}
	for i := range p.cases {
		c := &p.cases[i]
		title := c.phrase(titling, func(facet) bool { return true })
		place := slices.IndexFunc(drawings, func(d *drawing) bool { return d.title == title })
		if place < 0 && len(drawings) == maxPanels {
			crowded = true
			continue
		}
		if place < 0 {
			place = len(drawings)
			drawings = append(drawings, &drawing{title: title})
		}
		e := p.estimate(c, m)
		point := chart.Point{X: c.facets[against].number, Y: e.Value, Low: e.Low, High: e.High, Hollow: c.fellBack != ""}
		own := curve{
			Series:     chart.Series{Name: c.phrase(telling, func(f facet) bool { return !splits(f) })},
			conditions: c.phrase(telling, func(f facet) bool { return f.role != rivalry }),
		}
		if x.Names != nil {
			point.X = float64(slices.Index(x.Names, c.facets[against].value))
			own.Style = chart.Dots
		}
		d := drawings[place]
		if x.Log && point.X == 0 {
			d.offAxis = true
			continue
		}
		d.add(own, point, c)
		d.leftOut = d.leftOut || !m.ofAllTrials && (c.finishing() < p.leastFinishing || c.finished == nil)
	}
	return drawings, crowded
}

// splitting says which facets have a chart for each of their values.
func (p *plotter) splitting(telling []int) func(facet) bool {
	series := map[string]bool{}
	for i := range p.cases {
		series[p.cases[i].phrase(telling, func(f facet) bool { return f.role != subject })] = true
	}
	hasRivals := slices.ContainsFunc(telling, func(i int) bool { return p.cases[0].facets[i].role == rivalry })
	isCrowded := hasRivals && len(series) > roomForRivals
	return func(f facet) bool { return f.role == subject || f.role == condition && isCrowded }
}

func (d *drawing) add(own curve, point chart.Point, c *plottedCase) {
	place := slices.IndexFunc(d.curves, func(other curve) bool { return other.Name == own.Name })
	if place < 0 && len(d.curves) == maxSeries {
		d.crowded = true
		return
	}
	if place < 0 {
		place = len(d.curves)
		own.Look = place
		d.curves = append(d.curves, own)
	}
	d.curves[place].Points = append(d.curves[place].Points, point)
	d.trials = max(d.trials, len(c.trials))
	if c.fellBack != "" && isDrawn(point) && !slices.Contains(d.fallBacks, c.fellBack) {
		d.fallBacks = append(d.fallBacks, c.fellBack)
	}
}
