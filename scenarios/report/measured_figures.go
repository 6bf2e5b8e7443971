package report

import (
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology/units"
)

// measurement is a measured time beside its simulation. A curve is a case at several sizes.
type measurement struct {
	operation, curve    string
	size                units.Bytes
	measured, simulated scenarios.Seconds
}

func replayFigures(results []replayed) []chart.Figure {
	return measuredFigures(replayedTimes(results), "Measured times are the medians of the runs.")
}

func replayedTimes(results []replayed) (points []measurement) {
	for _, r := range results {
		if r.Runs > 0 {
			t := traitsOf(&r.Result)
			points = append(points, measurement{r.Operation, phrase(t.algorithm, t.ranks, t.sweep), r.Size, r.Time, r.Simulated})
		}
	}
	return points
}

func validationFigures(v calibrate.Validation) []chart.Figure {
	return measuredFigures(measurements(v.Results), "")
}

func calibrationFigures(c calibrate.Calibration) []chart.Figure {
	return measuredFigures(measurements(c.Results), "The costs were fitted to these points, so they are no test of the model.")
}

func measurements(comparisons []comparison) (points []measurement) {
	showWindows := windowsDiffer(comparisons)
	for _, c := range comparisons {
		curve := phrase(c.Algorithm, whole(c.Ranks)+" ranks",
			onlyIf(c.RanksPerHost > 1, whole(c.RanksPerHost)+" a host"),
			onlyIf(c.GroupSize > 0, "groups of "+whole(c.GroupSize)+" at stride "+whole(c.GroupStride)),
			onlyIf(showWindows && c.Window > 0, "window "+whole(c.Window)))
		points = append(points, measurement{c.Operation, curve, c.Size, c.Measured, c.Simulated})
	}
	return points
}

func measuredFigures(points []measurement, caption string) []chart.Figure {
	var parity, measured, simulated panels
	equal := chart.Series{Name: "equal", Style: chart.Guide}
	for _, p := range points {
		parity.add("", p.operation, chart.Point{X: float64(p.measured), Y: float64(p.simulated)})
		equal.Points = append(equal.Points, chart.Point{X: float64(p.measured), Y: float64(p.measured)})
		if p.size > 0 {
			measured.add(p.operation, p.curve, chart.Point{X: float64(p.size), Y: float64(p.measured)})
			simulated.add(p.operation, p.curve, chart.Point{X: float64(p.size), Y: float64(p.simulated)})
		}
	}
	for i, p := range measured.list {
		for j := range p.series {
			p.series[j].Style = chart.Dots
			twin := &simulated.list[i].series[j]
			twin.Style = chart.Dashed
			twin.Name = ""
		}
		measured.list[i].series = slices.Concat(p.series, simulated.list[i].series)
	}
	againstMeasured := func(series []chart.Series) chart.Curves {
		for i := range series {
			series[i].Style = chart.Dots
		}
		curves := chart.Curves{X: timeAxis(), Y: timeAxis(), Series: append(series, equal)}
		curves.X.Label = "measured"
		curves.Y.Label = "simulated"
		return curves
	}
	againstSize := func(series []chart.Series) chart.Curves {
		return chart.Curves{X: sizeAxis(), Y: timeAxis(), Series: series}
	}
	return slices.Concat(
		parity.figures("accuracy", "Simulated against measured time", sentences("Below the line, the model is too fast.", caption), againstMeasured),
		measured.figures("measured", "Measured (symbols) and simulated (dashed)", caption, againstSize))
}
