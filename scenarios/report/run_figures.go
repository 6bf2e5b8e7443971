package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// traits tell the cases of a run apart.
type traits struct{ operation, ranks, size, algorithm, sweep string }

func traitsOf(r *result) traits {
	return traits{
		operation: r.Operation,
		ranks:     whole(r.Ranks) + " ranks",
		size:      onlyIf(r.Size > 0, r.Size.String()),
		algorithm: onlyIf(algorithmName(r) != "", rivalName(r.Algorithm, r.Planner)),
		sweep:     sweepWithout(r.Sweep, "job.operation", "job.ranks", "job.size", "job.algorithm"),
	}
}

func (t traits) list() []string { return []string{t.operation, t.ranks, t.size, t.algorithm, t.sweep} }

// caseLabels names what some cases share, and what tells each from the others.
func caseLabels(summaries []summary) (shared string, labels []string) {
	return tellApart(summaries, func(s *summary) []string { return traitsOf(s.Typical).list() })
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

// fallBackOf says what ran in place of a result's algorithm. A library's own choice is no fall-back.
func fallBackOf(r *result) string {
	isChoice := strings.HasSuffix(r.Why, " picks "+r.Ran)
	return onlyIf(r.Ran != "" && !isChoice, r.Algorithm+" ran as "+r.Ran)
}

func rivalName(algorithm, planner string) string {
	return algorithm + onlyIf(planner != "", " ("+planner+")")
}

// runCurves draws time and bandwidth, or the chosen fields, against what varies.
func runCurves(plot Plot, results []result) ([]chart.Figure, error) {
	ranks := ranksRole(results, func(r *result) (scenarios.Swept, int, int) { return r.Sweep, r.Number, r.Ranks })
	facets := func(r *result) []facet {
		own := withSwept(r.Sweep, namedFacet("job.operation", r.Operation, subject), namedFacet("job.algorithm", rivalName(r.Algorithm, r.Planner), rivalry),
			ranksFacet(r.Ranks, "ranks", ranks), sizeFacet(r.Size))
		return slices.DeleteFunc(own, func(f facet) bool { return f.key == "multicast.planner" })
	}
	p := newPlotter(results, func() Table { return runRecords(withoutDetails(results)) }, facets, func(r *result) trialFacts {
		return trialFacts{caseKey: fmt.Sprint(r.Sweep, r.Case), finished: r.Status == scenarios.OK, fellBack: fallBackOf(r)}
	})
	usual := []measure{
		{file: "time", title: "Time", Axis: timeAxis(), decides: true, of: func(i int) (float64, bool) { return float64(results[i].Time), true }},
		{
			file: "bandwidth", title: "Bus bandwidth", caption: "Bus bandwidth is as nccl-tests defines it.", Axis: chart.Axis{Label: "bus bandwidth", Unit: chart.BytesPerSecond},
			of: func(i int) (float64, bool) { return results[i].BusBandwidth, results[i].BusBandwidth > 0 },
		},
	}
	if slices.Contains(plot.Fields, "finishing") || slices.ContainsFunc(results, func(r result) bool { return r.Status != scenarios.OK }) {
		usual = append(usual, measure{
			file: "finishing", title: "Trials that finish", Axis: chart.Axis{Label: "share of the trials", Unit: chart.Share}, ofAllTrials: true,
			of: func(i int) (float64, bool) { return oneIf(results[i].Status == scenarios.OK), true },
		})
	}
	return p.figures(plot, usual...)
}

// withoutDetails drops what would give a result several records.
func withoutDetails(results []result) []result {
	results = slices.Clone(results)
	for i := range results {
		r := &results[i]
		r.Traffic = nil
		if r.Packets != nil {
			r.Packets = new(*r.Packets)
			r.Packets.AllLinks = false
		}
	}
	return results
}

// causeBars splits the time of each case at the size of one of them.
func causeBars(summaries []summary, like *result) chart.Figure {
	summaries = slices.DeleteFunc(slices.Clone(summaries), func(s summary) bool { return s.Typical.Size != like.Size })
	shared, labels := caseLabels(summaries)
	bars := chart.Bars{X: chart.Axis{Label: "time", Unit: chart.Seconds}, Parts: []string{"latency", "transfer", "contention", "failures", "host", "compute", "bubble"}}
	best := mostFinishing(summaries)
	for i, s := range summaries {
		r := s.Typical
		p := s.Typical.Parts
		bar := chart.Bar{Label: labels[i] + onlyIf(fallBackOf(r) != "", " -> "+r.Ran), Note: finishingNote(s.Finishing.Value)}
		if finishesAsOften(&s, best) {
			bar.Note = r.Time.String()
			bar.Parts = []float64{float64(p.Latency), float64(p.Transfer), float64(p.Contention), float64(p.Failures), float64(p.Host), float64(p.Compute), float64(p.Bubble)}
		}
		bars.Bars = append(bars.Bars, bar)
	}
	return barFigure("causes", titled("Where the time goes", shared),
		"The time is split along the chain of operations that ended last"+onlyIf(summaries[0].Trials > 1, ", in the median trial")+".", bars)
}
