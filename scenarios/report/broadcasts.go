package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

type broadcast = lesson.Broadcast

// Broadcasts presents planners side by side, step by step and on one clock.
func Broadcasts(answer scenarios.Answer[broadcast]) Report {
	runs := scenarios.Answer[result]{Format: answer.Format, Notes: answer.Notes}
	for _, b := range answer.Results {
		runs.Results = append(runs.Results, b.Result)
	}
	r := Runs(runs)
	r.Figures = nil
	r.Answer = func() string { return broadcastAnswer(answer.Results) }
	r.Summary = func() []Block { return broadcastBlocks(answer.Results, scenarios.SummariseRuns(runs.Results)) }
	r.Show = func() *Show {
		show := &Show{Turn: "Step", Selectors: []selector{}}
		for i := range answer.Results {
			show.Panels = append(show.Panels, broadcastPanel(&answer.Results[i]))
		}
		return show
	}
	return r
}

// planOutcome gives the steps of a range multicast, or the size of a spanning tree.
func planOutcome(b *broadcast) string {
	switch p := b.Plan; {
	case p.Status != scenarios.OK:
		return "no plan"
	case p.Unserved != "":
		return counted(p.Steps, "step") + " for those that it reaches"
	case p.TableCost != nil:
		return fmt.Sprintf("one tree of %s", counted(p.Links, "link"))
	default:
		return counted(p.Steps, "step")
	}
}

func runOutcome(b *broadcast) string {
	if b.Status != scenarios.OK {
		return "the job fails: " + b.Reason
	}
	if b.Disturbance != nil && b.TimeLost > 0 {
		return fmt.Sprintf("takes %v, of which the failure costs %v", b.Time, b.TimeLost)
	}
	return "takes " + b.Time.String()
}

func broadcastAnswer(all []broadcast) string {
	var said, planners []string
	outcome := func(b *broadcast) string { return planOutcome(b) + ", and " + runOutcome(b) }
	for i := range all {
		planners = append(planners, all[i].Planner)
		said = append(said, fmt.Sprintf("%s needs %s.", all[i].Planner, outcome(&all[i])))
	}
	if len(all) > 1 && !varies(all, outcome) {
		said = []string{fmt.Sprintf("%s fare alike. Each needs %s.", listed(planners, "and"), outcome(&all[0]))}
	}
	first := all[0].Plan
	if slices.ContainsFunc(all, func(b broadcast) bool { return b.Plan.Optimal }) && first.Timing == nil && first.TableCost == nil {
		least := slices.MinFunc(all, func(a, b broadcast) int { return a.Plan.Steps - b.Plan.Steps }).Plan.Steps
		said = append(said, onlyIf(least > 1, fmt.Sprintf("No plan has fewer than %d.", least)))
	}
	isQuickerThanShorter := func(a broadcast) bool {
		return slices.ContainsFunc(all, func(b broadcast) bool {
			return a.Status == scenarios.OK && a.Disturbance == nil && a.Plan.Steps > b.Plan.Steps && a.Time < b.Time
		})
	}
	if first.Timing == nil && slices.ContainsFunc(all, isQuickerThanShorter) {
		said = append(said, "Segments let the steps overlap, so the fewest need not be the fastest.")
	}
	if cutOff := hostlist.Count(first.Unreachable); cutOff > 0 {
		said = append(said, fmt.Sprintf("Failures cut off %s, which get nothing.", counted(cutOff, "running host")))
	}
	return sentences(said...)
}

func broadcastBlocks(all []broadcast, summaries []summary) []Block {
	compared := Block{Title: "Side by side", Winners: winners(summaries), Table: tabulate(all, []column[broadcast]{
		{"planner", func(b *broadcast) string { return b.Planner + onlyIf(b.Ran != "", " -> "+b.Ran) }},
		{"plan", planOutcome},
		{"proved best", func(b *broadcast) string { return either(b.Plan.Optimal, "yes", "no") }},
		{"search nodes", func(b *broadcast) string { return whole(b.Plan.Nodes) }},
		{"time", func(b *broadcast) string {
			return cmp.Or(ifFinished(func(r *result) string { return r.Time.String() })(&b.Result), "failed")
		}},
		{"undisturbed", func(b *broadcast) string {
			return given(b.Disturbance, func(d run.Disturbance) string { return d.Undisturbed.String() })
		}},
		{"sent again", func(b *broadcast) string {
			return given(b.Disturbance, func(d run.Disturbance) string { return chart.Bytes.Format(float64(d.Resent)) })
		}},
		{"live ranks reached", func(b *broadcast) string { return percent(b.Coverage) }},
	}...).withoutEmptyColumns()}
	blocks := []Block{compared}
	for i := range all {
		if steps := planSteps(&all[i].Plan.Planned); steps.Rows != nil {
			blocks = append(blocks, Block{Title: "The plan of " + all[i].Planner, Table: steps})
		}
	}
	return blocks
}
