package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	hardware "github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/multicast"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology"
)

// Limits on the plans that are drawn.
const maxPlans, maxSteps = 3, 8

func planFigures(source Source, results []planned) ([]chart.Figure, error) {
	figures, err := planCharts(source.Plot, results)
	if err != nil || source.Document == nil {
		return figures, err
	}
	rivals := hardestProblem(results)
	var watched []*multicast.Watched
	mostGroups := 0
	for _, r := range rivals[:min(len(rivals), maxPlans)] {
		w, err := multicast.Watch(source.Context, source.Document, source.Options, &r)
		if err != nil {
			return nil, err
		}
		watched = append(watched, w)
		if w.TableCost != nil {
			mostGroups = max(mostGroups, w.MaxLinkGroups)
		}
	}
	for _, w := range watched {
		figures = append(figures, planFigure(w, mostGroups, len(results) > len(rivals)))
	}
	return figures, nil
}

// hardestProblem gives the rival plans of the last case, in the first trial in which one of them does worst.
func hardestProblem(results []planned) []planned {
	plans := slices.DeleteFunc(slices.Clone(results), func(r planned) bool { return r.Status != scenarios.OK })
	if len(plans) == 0 {
		return nil
	}
	rivalsOf := func(one planned) []planned {
		return slices.DeleteFunc(slices.Clone(plans), func(r planned) bool { return !r.SameProblem(&one) })
	}
	last := rivalsOf(plans[len(plans)-1])
	trials := slices.DeleteFunc(slices.Clone(plans), func(r planned) bool {
		return !slices.ContainsFunc(last, func(l planned) bool { return r.Case == l.Case && r.Sweep.String() == l.Sweep.String() })
	})
	return rivalsOf(slices.MinFunc(trials, func(a, b planned) int {
		return cmp.Or(cmp.Compare(a.Coverage, b.Coverage), cmp.Compare(b.Steps, a.Steps), cmp.Compare(a.Number, b.Number))
	}))
}

// planMeasures are the coverage, if any plan misses a member, and what planners compete in.
func planMeasures(results []planned) (measures []measure) {
	if slices.ContainsFunc(results, func(r planned) bool { return r.Coverage < 1 }) {
		measures = append(measures, measure{
			file: "coverage", Axis: chart.Axis{Label: "coverage", Unit: chart.Share}, ofAllTrials: true,
			of: func(i int) (float64, bool) { return results[i].Coverage, true },
		})
	}
	cost := measure{file: "steps", Axis: chart.Axis{Label: "steps"}, of: func(i int) (float64, bool) {
		if results[i].TableCost != nil {
			return float64(results[i].MaxLinkGroups), true
		}
		return float64(results[i].Steps), true
	}}
	switch {
	case varies(results, func(r *planned) bool { return r.Rule == hardware.Table }):
		cost.Label = "steps, or most groups on a link"
	case results[0].Rule == hardware.Table:
		cost.Label = "most groups on a link"
	}
	measures = append(measures, cost)
	if slices.ContainsFunc(results, func(r planned) bool { return r.Timing != nil }) {
		estimate := func(i int) (float64, bool) {
			if results[i].Timing == nil {
				return 0, false
			}
			return float64(results[i].Time), true
		}
		measures = append(measures, measure{file: "time", caption: "Times are the planners' own estimates.", Axis: timeAxis(), decides: true, of: estimate})
	}
	for i := range measures {
		measures[i].title = "Multicast " + measures[i].Label
	}
	return measures
}

// planCharts draws curves against a number that varies, or else a bar for each case.
func planCharts(plot Plot, results []planned) ([]chart.Figure, error) {
	if len(results) == 0 || len(results) == 1 && !plot.isChosen() {
		return nil, nil
	}
	served := slices.DeleteFunc(slices.Clone(results), func(r planned) bool { return r.Status != scenarios.OK })
	members := ranksRole(served, func(r *planned) (scenarios.Swept, int, int) { return r.Sweep, r.Number, r.Members })
	facets := func(r *planned) []facet {
		return withSwept(r.Sweep, namedFacet("multicast.planner", r.Planner, rivalry), ranksFacet(r.Members, "members", members), sizeFacet(r.Size))
	}
	records := func() Table {
		bare := slices.Clone(results)
		for i := range bare {
			bare[i].Plan = nil
			bare[i].Trees = nil
		}
		return planRecords(bare)
	}
	p := newPlotter(results, records, facets, func(r *planned) trialFacts {
		return trialFacts{caseKey: fmt.Sprint(r.Sweep, r.Case), finished: r.Coverage == 1}
	})
	p.leastFinishing = 1
	p.unfinished = "Cases in which a plan misses members are not drawn."
	measures := planMeasures(results)
	figures, err := p.figures(plot, measures...)
	if figures != nil || err != nil || plot.isChosen() {
		return figures, err
	}
	for _, m := range measures {
		figures = append(figures, p.bars(m, "incomplete"))
	}
	return figures, nil
}

func planFigure(w *multicast.Watched, mostGroups int, oneOfMany bool) chart.Figure {
	tree := chart.Tree{Layout: chart.NewLayout(w.Site.Fabric), Health: w.Site.Health, Compact: len(w.Routes) > 1}
	subject := phrase("rule "+string(w.Rule), sweepWithout(w.Sweep, "multicast.rule"), onlyIf(w.Number > 0, "trial "+whole(w.Number)))
	figure := chart.Figure{Name: "plan", Title: titled("Multicast plan by "+w.Planner, subject)}
	choice := sentences(foldingRemark(tree.Layout), onlyIf(oneOfMany, "This is the last case of the study, in its worst trial; --set and --trial pick another."))
	switch {
	case len(w.Trees) > 1:
		tree.Loads = groupLoads(w, mostGroups)
		figure.Caption = sentences("A line has the colour of its busiest link.", choice)
		figure.Picture = tree
	case w.TableCost != nil || len(w.Routes) == 0:
		tree.Routes = slices.Concat(w.Routes...)
		figure.Caption = choice
		figure.Picture = tree
	default:
		figure.Picture = planStack(w, tree)
		figure.Caption = sentences("Each multicast of a step has a colour, which repeats after six.",
			onlyIf(len(w.Plan) > maxSteps, fmt.Sprintf("Only the first %d of %d steps are drawn.", maxSteps, len(w.Plan))), choice)
	}
	return figure
}

func groupLoads(w *multicast.Watched, mostGroups int) *chart.Loads {
	loads := &chart.Loads{Label: "groups on a link between switches", Scale: float64(mostGroups), ByChannel: make([]float64, w.Site.Channels())}
	loads.Busiest = func(c topology.Channel) string { return "busiest link: " + w.Site.ChannelName(c) }
	for _, c := range slices.Concat(w.Routes[0]...) {
		if w.Site.IsSwitch(w.Site.Link(c.Link()).Lower) {
			loads.ByChannel[c.Link().Up()]++
		}
	}
	return loads
}

func planStack(w *multicast.Watched, tree chart.Tree) (stack chart.Stack) {
	reach := make([]chart.Reach, w.Site.Hosts())
	mark := func(step []multicast.RangeMulticast, as chart.Reach) {
		for _, m := range step {
			for host := m.First; host <= m.Last; host++ {
				reach[host] = as
			}
		}
		reach[w.Source] = chart.Informed
	}
	mark(slices.Concat(w.Plan...), chart.Waiting)
	shown := min(len(w.Plan), maxSteps)
	for i, step := range w.Plan[:shown] {
		mark(step, chart.Reached)
		tree.Routes = w.Routes[i]
		tree.Reach = slices.Clone(reach)
		tree.Bare = i+1 < shown
		stack = append(stack, chart.Panel{Heading: fmt.Sprintf("Step %d of %d: %s", i+1, len(w.Plan), describeStep(step)), Picture: tree})
		mark(step, chart.Informed)
	}
	return stack
}

func describeStep(step []multicast.RangeMulticast) string {
	const listed = 5
	if len(step) > listed {
		return fmt.Sprintf("%d multicasts", len(step))
	}
	var multicasts []string
	for _, m := range step {
		multicasts = append(multicasts, whole(m.Source)+" to "+whole(m.First)+onlyIf(m.Last > m.First, "-"+whole(m.Last)))
	}
	return strings.Join(multicasts, "; ")
}
