package report

import (
	"fmt"
	"slices"
	"strings"

	hardware "github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/multicast"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology"
)

// Limits on the plans that are drawn.
const maxPlans, maxSteps = 3, 8

func planFigures(source Source, results []planned) ([]chart.Figure, error) {
	summaries := slices.DeleteFunc(scenarios.SummarisePlans(results), func(s planSummary) bool { return s.Failed == s.Trials })
	if len(summaries) == 0 {
		return nil, nil
	}
	var figures []chart.Figure
	if len(results) > 1 {
		figures = planCharts(scenarios.SummarisePlans(results))
	}
	last := summaries[len(summaries)-1]
	// The rivals of the last case, in its worst trial.
	var rivals []*multicast.Watched
	mostGroups := 0
	for i := range results {
		if source.Document == nil || len(rivals) == maxPlans {
			break
		}
		r := &results[i]
		if r.Status != scenarios.OK || r.Number != last.Worst || r.Sweep.String() != last.Sweep.String() || r.Case <= last.Case-plannersIn(summaries) {
			continue
		}
		w, err := multicast.Watch(source.Context, source.Document, source.Options, r)
		if err != nil {
			return nil, err
		}
		rivals = append(rivals, w)
		if w.TableCost != nil {
			mostGroups = max(mostGroups, w.MaxLinkGroups)
		}
	}
	for _, w := range rivals {
		figures = append(figures, planFigure(w, mostGroups, len(summaries) > plannersIn(summaries) || last.Trials > 1))
	}
	return figures, nil
}

// planMeasure is something that planners compete in.
type planMeasure struct {
	// file names its chart.
	file, name string
	unit       chart.Unit
	// of gives false for a case that has none.
	of func(s *planSummary) (float64, bool)
}

// costOf is the mean steps, or the most groups on a link, of a case whose every plan is complete.
func costOf(s *planSummary) (mean float64, exists bool) {
	if s.First.TableCost != nil {
		return s.MeanCost[0], s.Complete == s.Trials
	}
	for steps, trials := range s.Steps {
		mean += float64(steps*trials) / float64(s.Trials)
	}
	return mean, s.Complete == s.Trials
}

// planCharts draws the cost and, before it, the coverage if any plan misses a member.
func planCharts(summaries []planSummary) []chart.Figure {
	cost := planMeasure{file: "steps", name: "steps", unit: chart.Number, of: costOf}
	switch {
	case varies(summaries, func(s *planSummary) bool { return s.First.Rule == hardware.Table }):
		cost.name = "steps, or most groups on a link"
	case summaries[0].First.Rule == hardware.Table:
		cost.name = "most groups on a link"
	}
	caption := onlyIf(summaries[0].Trials > 1, fmt.Sprintf("Each value is the mean of %d trials.", summaries[0].Trials))
	if !slices.ContainsFunc(summaries, func(s planSummary) bool { return s.Complete < s.Trials }) {
		return cost.draw(summaries, caption)
	}
	coverage := planMeasure{file: "coverage", name: "coverage", unit: chart.Share, of: func(s *planSummary) (float64, bool) { return s.Coverage.Value, true }}
	return append(coverage.draw(summaries, caption), cost.draw(summaries, sentences(caption, "Cases in which a plan misses members are not drawn."))...)
}

// draw sets the measure against a swept failure rate, or else against the last axis of the sweep.
func (m planMeasure) draw(summaries []planSummary, caption string) []chart.Figure {
	swept := summaries[0].Sweep
	measure := chart.Axis{Label: m.name, Unit: m.unit}
	axis := slices.IndexFunc(swept, func(s spec.Setting) bool { return strings.HasPrefix(s.Key, "failures") })
	if axis < 0 {
		axis = len(swept) - 1
	}
	sized := len(swept) == 0 || summaries[len(summaries)-1].Case >= plannersIn(summaries)
	traits := func(s *planSummary, without ...string) []string {
		return []string{s.Planner, sweepWithout(s.Sweep, append(without, "multicast.planner")...), onlyIf(sized, whole(s.First.Members)+" members")}
	}
	if axis < 0 {
		shared, labels := tellApart(summaries, func(s *planSummary) []string { return traits(s) })
		bars := chart.Bars{X: measure}
		for i := range summaries {
			bar := chart.Bar{Label: labels[i], Note: "incomplete"}
			if value, exists := m.of(&summaries[i]); exists {
				bar.Note = m.unit.Format(value)
				bar.Parts = []float64{value}
			}
			bars.Bars = append(bars.Bars, bar)
		}
		return []chart.Figure{barFigure(m.file, titled("Planners compared", shared), caption, bars)}
	}
	x, ps := chart.Axis{Label: swept[axis].Key}, panels{}
	shared, labels := tellApart(summaries, func(s *planSummary) []string { return traits(s, x.Label) })
	for i, s := range summaries {
		if !slices.Contains(x.Names, s.Sweep[axis].Text()) {
			x.Names = append(x.Names, s.Sweep[axis].Text())
		}
		if value, exists := m.of(&s); exists {
			ps.add(shared, labels[i], chart.Point{X: float64(slices.Index(x.Names, s.Sweep[axis].Text())), Y: value})
		}
	}
	return ps.figures(m.file, "Multicast "+m.name, caption, func(series []chart.Series) chart.Curves {
		return chart.Curves{X: x, Y: measure, Series: series}
	})
}

func plannersIn(summaries []planSummary) int {
	names := map[string]bool{}
	for _, s := range summaries {
		names[s.Planner] = true
	}
	return len(names)
}

func planFigure(w *multicast.Watched, mostGroups int, oneOfMany bool) chart.Figure {
	tree := chart.Tree{Layout: chart.NewLayout(w.Site.Fabric), Health: w.Site.Health, Compact: len(w.Routes) > 1}
	figure := chart.Figure{Name: "plan", Title: titled("Multicast plan by "+w.Planner, phrase("rule "+string(w.Rule), sweepWithout(w.Sweep, "multicast.rule"), onlyIf(w.Number > 0, "trial "+whole(w.Number))))}
	choice := sentences(foldingRemark(tree.Layout), onlyIf(oneOfMany, "This is the last case of the study, in its worst trial; --set and --trial pick another."))
	switch {
	case len(w.Trees) > 1:
		tree.Loads = groupLoads(w, mostGroups)
		figure.Caption = sentences("A line has the colour of its busiest link.", choice)
		figure.Picture = tree
	case w.TableCost != nil || len(w.Routes) == 0:
		tree.Routes = slices.Concat(w.Routes...)
		figure.Caption, figure.Picture = choice, tree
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
