package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/multicast"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology/units"
	"gonum.org/v1/gonum/stat"
)

type (
	planned     = scenarios.Planned
	planSummary = scenarios.PlanSummary
)

// Plans presents multicast plans.
func Plans(answer scenarios.Answer[planned]) Report {
	return Report{
		Answer: func() string { return planAnswer(answer.Results) }, Basis: Planning,
		Figures: func(source Source) ([]chart.Figure, error) { return planFigures(source, answer.Results) },
		Blocks:  func() []Block { return planBlocks(answer.Results) },
		Summary: func() []Block {
			blocks := planBlocks(answer.Results)
			if len(answer.Results) > 1 {
				last := len(blocks) - 1
				return slices.Concat(blocks[last:], blocks[:last]) // The comparison leads.
			}
			return blocks
		},
		Records: func() Table { return planRecords(answer.Results) },
		Encode: func(e *json.Encoder) error {
			return encodeWithSummary(e, answer, scenarios.SummarisePlans(answer.Results))
		},
	}
}

func planBlocks(results []planned) (blocks []Block) {
	for i := range results {
		if r := &results[i]; r.Plan != nil || r.Trees != nil {
			blocks = append(blocks, planDetail(r), Block{Table: planSteps(r)})
		}
	}
	if len(results) > 1 || blocks == nil {
		blocks = append(blocks, planComparison(scenarios.SummarisePlans(results)))
	}
	return slices.DeleteFunc(blocks, func(b Block) bool { return len(b.Rows) == 0 })
}

func planDetail(r *planned) Block {
	verdict := either(r.Optimal, "optimal", "not proved optimal")
	if r.Coverage < 1 {
		verdict = "incomplete"
	}
	lines := []string{
		"planner", r.Planner,
		"rule", string(r.Rule),
		"sweep", r.Sweep.String(),
		"trial", onlyIf(r.Number > 0, whole(r.Number)),
		"members", whole(r.Members),
		"coverage", onlyIf(r.Coverage < 1, percent(r.Coverage)),
	}
	if c := r.TableCost; c != nil {
		lines = append(lines, "groups", whole(c.Groups), "most groups on a link", whole(c.MaxLinkGroups), "depth", whole(c.Depth), "links", whole(c.Links),
			"verdict", verdict+onlyIf(!r.Optimal, fmt.Sprintf("; no plan beats load %d, depth %d, links %d", c.Bound[0], c.Bound[1], c.Bound[2])))
		for _, reason := range c.Refused {
			lines = append(lines, "refused", reason)
		}
	} else if t := r.Timing; t != nil {
		lines = append(lines, "source", whole(r.Source), "runs", whole(r.Runs), "size", r.Size.String(), "steps", whole(r.Steps), "segment", t.Segment.String(),
			"time", fmt.Sprintf("%v, %s (lower bound %v, gap %s)", t.Time, verdict, t.LeastTime, percent(t.Gap)))
	} else {
		lines = append(lines, "source", whole(r.Source), "runs", whole(r.Runs), "steps", fmt.Sprintf("%d, %s (lower bound %d)", r.Steps, verdict, r.LowerBound))
	}
	return Block{Table: facts(slices.Concat(lines, []string{"search nodes", whole(r.Nodes), "out of reach", brief(r.Unserved)}, damageFacts(r.Trial))...)}
}

func planSteps(r *planned) Table {
	table := Table{Header: []string{"step", "source", "hosts", "root"}}
	for i, step := range r.Plan {
		for _, m := range step {
			table.Rows = append(table.Rows, []string{whole(i + 1), whole(m.Source), whole(m.First) + onlyIf(m.Last > m.First, "-"+whole(m.Last)), m.Root})
		}
	}
	for i, tree := range r.Trees {
		table.Header = []string{"group", "members", "root", "links"}
		table.Rows = append(table.Rows, []string{whole(i), brief(tree.Members), tree.Root, brief(strings.Join(tree.Links, ", "))})
	}
	return table
}

func planComparison(summaries []planSummary) Block {
	cost := func(i int) func(*planSummary) string {
		return func(s *planSummary) string {
			return onlyIf(s.First.TableCost != nil && s.Complete == s.Trials, tenths(s.MeanCost[i]))
		}
	}
	incomplete := slices.ContainsFunc(summaries, func(s planSummary) bool { return s.Complete < s.Trials })
	columns := append(sweepColumns(summaries, func(s *planSummary) scenarios.Swept { return s.Sweep }), []column[planSummary]{
		{"members", func(s *planSummary) string { return whole(s.First.Members) }},
		{"size", func(s *planSummary) string { return onlyIf(s.First.Size > 0, s.First.Size.String()) }},
		{"planner", func(s *planSummary) string { return s.Planner }},
		{"trials", func(s *planSummary) string { return onlyIf(s.Trials > 1, whole(s.Trials)) }},
		{"coverage", func(s *planSummary) string { return onlyIf(incomplete, percent(s.Coverage.Value)) }},
		{"complete", func(s *planSummary) string { return onlyIf(incomplete && s.Trials > 1, whole(s.Complete)) }},
		{"failed", func(s *planSummary) string { return onlyIf(s.Failed > 0, whole(s.Failed)) }},
		{"steps", func(s *planSummary) string { return onlyIf(s.First.TableCost == nil, distribution(s)) }},
		{"time", func(s *planSummary) string {
			return given(s.Time, func(e scenarios.Estimate) string { return scenarios.Seconds(e.Value).String() })
		}},
		{"gap", func(s *planSummary) string { return given(s.Gap, percent) }},
		{"groups on a link", cost(0)}, {"depth", cost(1)}, {"links", cost(2)},
		{"optimal", func(s *planSummary) string {
			if s.Complete == 0 {
				return ""
			}
			if s.Trials > 1 {
				return interval(s.Optimal)
			}
			return either(s.Optimal.Value == 1, "yes", "not shown")
		}},
		{"nodes", func(s *planSummary) string { return tenths(s.MeanNodes) }},
		{"most nodes", func(s *planSummary) string { return onlyIf(s.Trials > 1, whole(s.MaxNodes)) }},
		{"worst trial", func(s *planSummary) string { return onlyIf(s.Trials > 1 && s.First.TableCost == nil, whole(s.Worst)) }},
	}...)
	block := Block{Table: tabulate(summaries, columns...).withoutEmptyColumns()}
	if slices.ContainsFunc(summaries, func(s planSummary) bool { return s.Trials > 1 }) {
		block.Remarks = []string{"optimal is the share of plans that meet a proved bound, with its 95% interval; --trial N shows one trial"}
	}
	if incomplete {
		block.Remarks = append(block.Remarks, "coverage is the share of members reached; a plan that misses any has no steps here, and is not optimal")
	}
	if i := slices.IndexFunc(summaries, func(s planSummary) bool { return s.First.Reason != "" }); i >= 0 {
		block.Remarks = append(block.Remarks, "failed: "+summaries[i].First.Reason)
	}
	return block
}

func distribution(s *planSummary) string {
	var shares []string
	for steps, trials := range s.Steps {
		if trials > 0 {
			shares = append(shares, whole(steps)+onlyIf(s.Trials > 1, ": "+percent(float64(trials)/float64(s.Trials))))
		}
	}
	if missing := s.Trials - s.Complete; missing > 0 {
		shares = append(shares, "incomplete"+onlyIf(s.Trials > 1, ": "+percent(float64(missing)/float64(s.Trials))))
	}
	return strings.Join(shares, ", ")
}

func planRecords(results []planned) Table {
	cost := func(cell func(*multicast.TableCost) int) func(*planned) string {
		return func(r *planned) string {
			if r.TableCost == nil {
				return ""
			}
			return whole(cell(r.TableCost))
		}
	}
	columns := slices.Concat([]column[planned]{
		{"planner", func(r *planned) string { return r.Planner }},
		{"rule", func(r *planned) string { return string(r.Rule) }},
		{"status", func(r *planned) string { return string(r.Status) }},
		{"members", func(r *planned) string { return whole(r.Members) }},
		{"coverage", func(r *planned) string { return exact(r.Coverage) }},
		{"runs", func(r *planned) string { return onlyIf(r.Status == scenarios.OK, whole(r.Runs)) }},
		{"steps", func(r *planned) string { return onlyIf(r.Status == scenarios.OK, whole(r.Steps)) }},
		{"lower_bound", func(r *planned) string { return onlyIf(r.Status == scenarios.OK, whole(r.LowerBound)) }},
		{"optimal", func(r *planned) string { return strconv.FormatBool(r.Optimal) }},
		{"nodes", func(r *planned) string { return whole(r.Nodes) }},
		{"max_link_groups", cost(func(c *multicast.TableCost) int { return c.MaxLinkGroups })},
		{"depth", cost(func(c *multicast.TableCost) int { return c.Depth })},
		{"links", cost(func(c *multicast.TableCost) int { return c.Links })},
		{"refused", cost(func(c *multicast.TableCost) int { return len(c.Refused) })},
		{"unserved", func(r *planned) string { return r.Unserved }},
		{"reason", func(r *planned) string { return r.Reason }},
	}, timingRecords(results),
		sweepRecords(results, func(r *planned) scenarios.Swept { return r.Sweep }),
		trialColumns(func(r *planned) *sites.Trial { return &r.Trial }))
	return tabulate(results, columns...).joined("plan_", func(i int) (Table, bool) {
		return planParts(&results[i]), results[i].Plan != nil || results[i].Trees != nil
	})
}

// planParts has a record for each multicast of a plan, or each link of its trees.
func planParts(r *planned) Table {
	table := Table{Header: []string{"step", "source", "first", "last", "root", "group", "link"}}
	for i, step := range r.Plan {
		for _, m := range step {
			table.Rows = append(table.Rows, []string{whole(i + 1), whole(m.Source), whole(m.First), whole(m.Last), m.Root})
		}
	}
	for i, tree := range r.Trees {
		for _, link := range tree.Links {
			table.Rows = append(table.Rows, []string{"1", "", "", "", tree.Root, whole(i), link})
		}
	}
	return table
}

// timingRecords has no columns unless the objective is time.
func timingRecords(results []planned) []column[planned] {
	if !slices.ContainsFunc(results, func(r planned) bool { return r.Size > 0 }) {
		return nil
	}
	timing := func(cell func(multicast.Timing) string) func(*planned) string {
		return func(r *planned) string { return given(r.Timing, cell) }
	}
	return []column[planned]{
		{"size_bytes", func(r *planned) string { return onlyIf(r.Size > 0, whole(r.Size)) }},
		{"time_s", timing(func(t multicast.Timing) string { return exact(t.Time) })},
		{"segment_bytes", timing(func(t multicast.Timing) string { return whole(t.Segment) })},
		{"lower_bound_s", timing(func(t multicast.Timing) string { return exact(t.LeastTime) })},
		{"gap", timing(func(t multicast.Timing) string { return exact(t.Gap) })},
	}
}

func planAnswer(results []planned) string {
	var said []string
	for _, own := range lists.GroupBy(results, func(r *planned) string { return r.Planner }) {
		said = append(said, own[0].Planner+" "+planRange(own))
	}
	incomplete := rowsWhere(results, func(r *planned) bool { return r.Coverage < 1 })
	return sentences(onlyIf(incomplete != nil, fmt.Sprintf("%d of %d plans miss members, and do not count here.", len(incomplete), len(results))), firstOf(said)+".")
}

// planRange says what a planner's complete plans cost.
func planRange(plans []*planned) string {
	var steps, groups []float64
	var times []scenarios.Seconds
	for _, r := range plans {
		switch {
		case r.Coverage < 1:
		case r.TableCost != nil:
			groups = append(groups, float64(r.MaxLinkGroups))
		case r.Timing != nil:
			times = append(times, r.Time)
		default:
			steps = append(steps, float64(r.Steps))
		}
	}
	needs := spanOf(steps, "needs %s step"+onlyIf(slices.ContainsFunc(steps, func(count float64) bool { return count != 1 }), "s"))
	// A mean that left out incomplete plans would flatter the planner that makes them.
	if len(steps) == len(plans) && slices.Min(steps) < slices.Max(steps) {
		needs += ", " + units.Digits(stat.Mean(steps, nil), 3) + " on average"
	}
	costs := []string{needs, spanOf(times, "takes %s by its own estimate"), spanOf(groups, "has %s groups on its busiest link")}
	return cmp.Or(joinSome(", or ", costs), "has no complete plan")
}
