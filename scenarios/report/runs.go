package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology/units"
)

type (
	result  = scenarios.Result
	summary = scenarios.RunSummary
)

// Runs presents timings.
func Runs(answer scenarios.Answer[result]) Report {
	closer := &closeUp{results: answer.Results}
	return Report{
		Answer: func() string { return runAnswer(answer.Results) }, Basis: Simulation,
		Figures: closer.figures, Trace: closer.trace,
		Blocks:  func() []Block { return runBlocks(answer.Results) },
		Records: func() Table { return runRecords(answer.Results) },
		Encode: func(e *json.Encoder) error {
			summaries := scenarios.SummariseRuns(answer.Results)
			return encodeWithSummary(e, answer, summaries)
		},
	}
}

// encodeWithSummary adds the summaries if they fold several trials.
func encodeWithSummary[R, S any](e *json.Encoder, answer scenarios.Answer[R], summaries []S) error {
	if len(summaries) == len(answer.Results) {
		summaries = nil
	}
	return e.Encode(struct {
		scenarios.Answer[R]
		Summary []S `json:"summary,omitempty"`
	}{answer, summaries})
}

func runBlocks(results []result) (blocks []Block) {
	summaries := scenarios.SummariseRuns(results)
	if len(results) == 1 {
		blocks = append(blocks, runDetail(&results[0]))
	} else {
		blocks = append(blocks, runComparison(summaries))
	}
	if len(results) > 0 {
		blocks = append(blocks, failureBlocks(results, summaries)...)
		blocks = append(blocks, jobBlocks(summaries)...)
	}
	for i := range results {
		if r := &results[i]; r.Traffic != nil {
			blocks = append(blocks, Block{Title: "Traffic of " + caseName(r), Table: trafficTable(r)})
		}
	}
	return append(blocks, linkBlocks(results)...)
}

func caseName(r *result) string {
	return fmt.Sprintf("%s %s, %v, trial %d %s", r.Operation, algorithmName(r), r.Size, r.Number, r.Sweep)
}

func trafficTable(r *result) Table {
	table := Table{Header: []string{"source", "destination", "messages", "bytes"}}
	for _, t := range r.Traffic {
		table.Rows = append(table.Rows, []string{whole(t[0]), whole(t[1]), whole(t[2]), whole(t[3])})
	}
	return table
}

func algorithmName(r *result) string {
	if r.Algorithm == r.Operation && r.Workload != nil {
		return ""
	}
	return r.Algorithm + onlyIf(r.Planner != "", " ("+r.Planner+")") + onlyIf(r.Ran != "", " -> "+r.Ran)
}

func groups(r *result) string {
	if r.GroupSize == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d", r.Ranks/r.GroupSize, r.GroupSize) + onlyIf(r.GroupStride > 1, ", stride "+whole(r.GroupStride))
}

// groupRecords has no columns unless some job has groups.
func groupRecords(results []result) []column[result] {
	if !slices.ContainsFunc(results, func(r result) bool { return r.GroupSize > 0 }) {
		return nil
	}
	return []column[result]{
		{"group_size", func(r *result) string { return onlyIf(r.GroupSize > 0, whole(r.GroupSize)) }},
		{"group_stride", func(r *result) string { return onlyIf(r.GroupSize > 0, whole(r.GroupStride)) }},
	}
}

func runDetail(r *result) Block {
	lines := []string{
		"operation", r.Operation, "algorithm", algorithmName(r), "why", r.Why, "sweep", r.Sweep.String(), "routing", r.Routing,
		"ranks", whole(r.Ranks), "groups", groups(r), "size", onlyIf(r.Size > 0, r.Size.String()), "iterations", onlyIf(r.Iterations > 0, whole(r.Iterations)),
	}
	if r.Status != scenarios.OK {
		lines = append(lines, "status", string(r.Status), "reason", r.Reason)
	} else {
		lines = append(lines, "time", r.Time.String())
		lines = append(lines, fieldFacts(r)...)
	}
	return Block{Table: facts(slices.Concat(lines, disturbanceFacts(r), deliveryFacts(r), packetFacts(r.Packets), damageFacts(r.Trial))...)}
}

func runComparison(summaries []summary) Block {
	overTrials := func(cell func(*summary) string) func(*summary) string {
		return func(s *summary) string { return onlyIf(s.Finished > 1, cell(s)) }
	}
	routingsDiffer := varies(summaries, routingOf)
	columns := slices.Concat(sweepColumns(summaries, func(s *summary) scenarios.Swept { return s.Sweep }), []column[summary]{
		{"operation", func(s *summary) string { return s.Typical.Operation }},
		{"ranks", func(s *summary) string {
			return whole(s.FewestRanks) + onlyIf(s.MostRanks > s.FewestRanks, "-"+whole(s.MostRanks))
		}},
		{"groups", func(s *summary) string { return groups(s.Typical) }},
		{"size", func(s *summary) string { return onlyIf(s.Typical.Size > 0, s.Typical.Size.String()) }},
		{"algorithm", func(s *summary) string { return algorithmName(s.Typical) }},
		{"routing", func(s *summary) string {
			return onlyIf(routingsDiffer && !slices.ContainsFunc(s.Sweep, isRouting), s.Typical.Routing)
		}},
		{"time", func(s *summary) string {
			if s.Typical.Status != scenarios.OK {
				return string(s.Typical.Status)
			}
			return meanTime(s).String() + onlyIf(s.Winner, " *")
		}},
		{"+/-", overTrials(func(s *summary) string { return marginOf(s).String() })},
		{"slowest", overTrials(func(s *summary) string { return s.Slowest.String() })},
		{"finished", func(s *summary) string {
			return onlyIf(s.Trials > 1 && s.Finished < s.Trials, fmt.Sprintf("%d of %d, %s", s.Finished, s.Trials, interval(s.Finishing)))
		}},
	}, failureColumns(), deliveryColumns(summaries), fieldColumns(), linkBytesColumn(summaries), packetColumns())
	return Block{Table: tabulate(summaries, columns...).withoutEmptyColumns(), Remarks: runRemarks(summaries), Winners: winners(summaries)}
}

func isRouting(s spec.Setting) bool { return s.Key == "fabric.routing" }

func routingOf(s *summary) string { return s.Typical.Routing }

func winners(summaries []summary) []int {
	return rowsWhere(summaries, func(s *summary) bool { return s.Winner })
}

// linkBytesColumn is for tables that set an offload beside software.
func linkBytesColumn(summaries []summary) []column[summary] {
	if !varies(summaries, func(s *summary) bool { return s.Typical.Planner != "" }) {
		return nil
	}
	return []column[summary]{{"on links", func(s *summary) string {
		return given(s.Typical.LinkBytes, func(bytes units.Bytes) string { return chart.Bytes.Format(float64(bytes)) })
	}}}
}

func meanRemark(trials int, allFinished bool) string {
	counted := "the trials that finished"
	if allFinished {
		counted = whole(trials) + " trials"
	}
	return "time is the mean of " + counted + ", +/- its 95% interval; the columns after it are the median trial's"
}

func runRemarks(summaries []summary) (remarks []string) {
	const most = 20
	allFinished := !slices.ContainsFunc(summaries, func(s summary) bool { return s.Trials > 1 && s.Finished < s.Trials })
	add := func(condition bool, remark string) {
		if condition && len(remarks) < most && !slices.Contains(remarks, remark) {
			remarks = append(remarks, remark)
		}
	}
	add(slices.ContainsFunc(summaries, func(s summary) bool { return s.Winner }), "* the fastest at its size"+
		onlyIf(!allFinished, ", of those that finish most often"))
	if len(summaries) > 0 && !varies(summaries, routingOf) {
		add(routingOf(&summaries[0]) != "", "routing: "+routingOf(&summaries[0]))
	}
	for _, s := range summaries {
		r := s.Typical
		add(s.Trials > 1, meanRemark(s.Trials, allFinished))
		add(s.Trials > 1 && s.Slowdown != nil, "but slowdown and p90 are percentiles of all trials, and goodput is their mean")
		add(r.Why != "" && !strings.HasSuffix(r.Why, " picks "+r.Ran), algorithmName(r)+": "+r.Why)
		add(r.Reason != "", "failed: "+r.Reason)
		add(r.Unreachable != "", fmt.Sprintf("unreachable hosts%s: %s", onlyIf(s.Trials > 1, " in trial "+whole(r.Number)), brief(r.Unreachable)))
	}
	return remarks
}

// hasRun is false for a job that failed with no time at which it stopped.
func hasRun(r *result) bool { return r.Status == scenarios.OK || r.Disturbance != nil }

func runRecords(results []result) Table {
	first, later := fieldRecords()
	columns := slices.Concat([]column[result]{
		{"operation", func(r *result) string { return r.Operation }},
		{"algorithm", func(r *result) string { return r.Algorithm }},
		{"ranks", func(r *result) string { return whole(r.Ranks) }},
		{"size_bytes", func(r *result) string { return whole(r.Size) }},
		{"status", func(r *result) string { return string(r.Status) }},
		{"time_s", func(r *result) string { return onlyIf(hasRun(r), exact(r.Time)) }},
		{"messages", func(r *result) string { return onlyIf(hasRun(r), whole(r.Messages)) }},
	}, first, []column[result]{
		{"weight", func(r *result) string { return exact(cmp.Or(r.Weight, 1)) }},
		{"planner", func(r *result) string { return r.Planner }},
		{"ran", func(r *result) string { return r.Ran }},
		{"reason", func(r *result) string { return cmp.Or(r.Reason, r.Why) }},
	}, groupRecords(results), failureRecords(results), packetRecords(results), later, deliveryRecords(results), jobRecords(results),
		[]column[result]{{"routing", func(r *result) string { return r.Routing }}},
		sweepRecords(results, func(r *result) scenarios.Swept { return r.Sweep }),
		trialColumns(func(r *result) *sites.Trial { return &r.Trial }))
	table := tabulate(results, columns...)
	if slices.ContainsFunc(results, func(r result) bool { return r.Packets != nil && r.Packets.AllLinks }) {
		return table.joined("link_", func(i int) (Table, bool) { return linkRecords(results[i].Packets) })
	}
	return table.joined("traffic_", func(i int) (Table, bool) { return trafficTable(&results[i]), results[i].Traffic != nil })
}
