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
		count := 1
		for count < len(rows) && rows[count].Variant != whatif.Baseline {
			count++
		}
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
	best := slices.MaxFunc(rows, func(a, b compared) int { return cmp.Compare(a.Finishing, b.Finishing) }).Finishing
	hasSpread := false
	for _, c := range rows {
		bar := chart.Bar{Label: c.Variant + onlyIf(c.Winner && len(rows) > 1, " (winner)"), Note: finishingNote(c.Finishing)}
		if c.Status == scenarios.OK && c.Finishing >= best {
			extra := given(c.CostChange, func(extra float64) string { return onlyIf(extra != 0, "cost "+signedMoney(extra)) })
			bar.Note = phrase(c.Time.String(), onlyIf(c.Change != nil, changeOf(&c)), extra)
			bar.Low, bar.High = float64(c.Fastest), float64(c.Slowest)
			hasSpread = hasSpread || c.Fastest > 0
			for _, call := range c.Calls {
				bars.AddPart(&bar, phrase(call.Operation, onlyIf(call.Size > 0, call.Size.String())), call.Weight*float64(call.Time))
			}
			if c.Variant == whatif.Baseline {
				bars.Marks = []chart.Mark{{X: float64(c.Time), Label: whatif.Baseline}}
			}
		}
		bars.Bars = append(bars.Bars, bar)
	}
	caption := sentences(onlyIf(len(bars.Parts) > 1, "Each call counts with its weight."), onlyIf(hasSpread, spreadRemark))
	return barFigure("variants", titled("Variants against the baseline", sweepWithout(rows[0].Sweep)), caption, bars)
}
