package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// runTraits tell cases apart, in the order: operation, ranks, size, algorithm, sweep.
func runTraits(r *result) []string {
	return []string{
		r.Operation, whole(r.Ranks) + " ranks", onlyIf(r.Size > 0, r.Size.String()), r.Algorithm + onlyIf(r.Planner != "", " ("+r.Planner+")"),
		sweepWithout(r.Sweep, "job.operation", "job.ranks", "job.size", "job.algorithm"),
	}
}

func mostFinishing(summaries []summary) (best float64) {
	for _, s := range summaries {
		best = max(best, s.Finishing.Value)
	}
	return best
}

// finishesAsOften reports whether a case's time may stand beside that of the one that finishes most often.
// The trials that finish are the lucky ones, so a case with fewer of them would look faster.
func finishesAsOften(s *summary, best float64) bool {
	return s.Finished > 0 && s.Finishing.Value >= best
}

func finishingNote(share float64) string {
	if share == 0 {
		return "the job fails"
	}
	return "finishes " + percent(share) + " of its trials"
}

// runCurves draws time and bandwidth against what varies.
func runCurves(summaries []summary) []chart.Figure {
	best := mostFinishing(summaries)
	all := len(summaries)
	summaries = slices.DeleteFunc(slices.Clone(summaries), func(s summary) bool { return !finishesAsOften(&s, best) })
	against, exists := abscissaOf(summaries)
	if !exists {
		return nil
	}
	rivals := varies(summaries, func(s *summary) string { return s.Typical.Algorithm + s.Typical.Planner })
	var times, rates panels
	for _, s := range summaries {
		r, traits := s.Typical, runTraits(s.Typical)
		x, others := against.place(r)
		title, name := phrase(traits[0], others), traits[3]
		if !rivals {
			title, name = phrase(traits[0], traits[3]), others
		}
		if x > 0 || !against.Log {
			times.add(title, name, chart.Point{X: x, Y: s.Time.Value, Spread: s.Time.High - s.Time.Value})
		}
		if r.BusBandwidth > 0 {
			rates.add(title, name, chart.Point{X: x, Y: r.BusBandwidth})
		}
	}
	x := against.Axis
	caption := sentences(onlyIf(rivals, "Any dashed line marks a crossover, where another algorithm becomes the fastest; its place is interpolated between the points."),
		onlyIf(summaries[0].Trials > 1, "Points are means over the trials, with 95% intervals."),
		onlyIf(len(summaries) < all, "Cases that finish less often than others are not drawn."))
	return append(times.figures("time", "Time", caption, func(series []chart.Series) chart.Curves {
		curves := chart.Curves{X: x, Y: timeAxis(), Series: series}
		if rivals {
			curves.Marks = crossovers(series, x.Unit)
		}
		return curves
	}), rates.figures("bandwidth", "Bus bandwidth", "Bus bandwidth is as nccl-tests defines it.", func(series []chart.Series) chart.Curves {
		return chart.Curves{X: x, Y: chart.Axis{Label: "bus bandwidth", Unit: chart.BytesPerSecond}, Series: series}
	})...)
}

// crossovers finds where the lowest curve changes, taking time to be linear between two points.
func crossovers(series []chart.Series, unit chart.Unit) (marks []chart.Mark) {
	var xs []float64
	heights := make([]map[float64]float64, len(series))
	for i, s := range series {
		heights[i] = map[float64]float64{}
		for _, p := range s.Points {
			xs = append(xs, p.X)
			heights[i][p.X] = p.Y
		}
	}
	slices.Sort(xs)
	xs = slices.Compact(xs)
	height := func(i int, x float64) float64 { return cmp.Or(heights[i][x], math.Inf(1)) }
	leader := 0
	for at, x := range xs {
		before := leader
		for i := range series {
			if height(i, x) < height(leader, x) {
				leader = i
			}
		}
		if at == 0 || leader == before {
			continue
		}
		behind := height(leader, xs[at-1]) - height(before, xs[at-1])
		ahead := height(before, x) - height(leader, x)
		if behind > 0 && !math.IsInf(behind+ahead, 0) { // After a tie, or a gap in a curve, nothing has crossed.
			crossing := xs[at-1] + (x-xs[at-1])*behind/(behind+ahead)
			marks = append(marks, chart.Mark{X: crossing, Label: series[leader].Name + " from " + unit.Format(crossing)})
		}
	}
	return marks
}

// causeBars splits the time of each case at the size of one of them.
func causeBars(summaries []summary, like *result) chart.Figure {
	summaries = slices.DeleteFunc(slices.Clone(summaries), func(s summary) bool { return s.Typical.Size != like.Size })
	shared, labels := tellApart(summaries, func(s *summary) []string { return runTraits(s.Typical) })
	bars := chart.Bars{X: chart.Axis{Label: "time", Unit: chart.Seconds}, Parts: []string{"latency", "transfer", "contention", "failures", "host", "compute", "bubble"}}
	best := mostFinishing(summaries)
	for i, s := range summaries {
		r, p := s.Typical, s.Typical.Parts
		bar := chart.Bar{Label: labels[i], Note: finishingNote(s.Finishing.Value)}
		if finishesAsOften(&s, best) {
			bar.Note = r.Time.String()
			bar.Parts = []float64{float64(p.Latency), float64(p.Transfer), float64(p.Contention), float64(p.Failures), float64(p.Host), float64(p.Compute), float64(p.Bubble)}
		}
		bars.Bars = append(bars.Bars, bar)
	}
	return barFigure("causes", titled("Where the time goes", shared),
		"The time is split along the chain of operations that ended last"+onlyIf(summaries[0].Trials > 1, ", in the median trial")+".", bars)
}

func tuningFigures(results []tuned) []chart.Figure {
	var ps panels
	for _, t := range results {
		if title := phrase(t.Operation, whole(t.Ranks)+" ranks"); t.Size > 0 {
			ps.add(title, "with these rules", chart.Point{X: float64(t.Size), Y: float64(t.Time)})
			ps.add(title, "Open MPI's own choice", chart.Point{X: float64(t.Size), Y: float64(t.DefaultTime)})
		}
	}
	return ps.figures("tuning", "Simulated time", "", func(series []chart.Series) chart.Curves {
		series[1].Style = chart.Dashed
		return chart.Curves{X: sizeAxis(), Y: timeAxis(), Series: series}
	})
}
