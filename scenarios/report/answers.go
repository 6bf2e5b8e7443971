package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
	"github.com/fabricsim/fabricsim/topology/units"
)

// firstOf joins a few clauses, and counts the others.
func firstOf(clauses []string) string {
	const most = 4
	if len(clauses) > most {
		clauses = append(clauses[:most:most], fmt.Sprintf("and %d more", len(clauses)-most))
	}
	return strings.Join(clauses, "; ")
}

// tally lists, for each winner in order of first appearance, the cases that it wins.
type tally struct {
	winners []string
	cases   map[string][]string
}

func (t *tally) add(winner, where string) {
	if t.cases == nil {
		t.cases = map[string][]string{}
	}
	if t.cases[winner] == nil {
		t.winners = append(t.winners, winner)
	}
	t.cases[winner] = append(t.cases[winner], where)
}

// sentence names each winner with its cases, after an opening such as "The fastest".
func (t *tally) sentence(opening string) string {
	if len(t.winners) == 1 {
		return fmt.Sprintf("%s in every case: %s.", opening, t.winners[0])
	}
	var parts []string
	for _, winner := range t.winners {
		where := t.cases[winner]
		if len(where) > 2 {
			where = []string{counted(len(where), "case") + ", the first " + where[0]}
		}
		parts = append(parts, winner+" for "+listed(where, "and for"))
	}
	return opening + ": " + firstOf(parts) + "."
}

func runAnswer(results []result) string {
	summaries := scenarios.SummariseRuns(results)
	contests := run.Rivals(summaries)
	failing := slices.DeleteFunc(slices.Clone(summaries), func(s summary) bool { return s.Finished == s.Trials })
	failures := onlyIf(len(failing) > 0, fmt.Sprintf("The job does not always finish in %d of %d cases.", len(failing), len(summaries)))
	if shrinking := rowsWhere(summaries, func(s *summary) bool { return s.Finished > 0 && losesRanks(s.Typical) }); shrinking != nil {
		failures = sentences(failures, fmt.Sprintf("In %s it ends with fewer ranks.", counted(len(shrinking), "case")))
	}
	switch {
	case len(summaries) == 0:
		return "No algorithm can do the job."
	case len(summaries) == 1:
		return caseAnswer(&summaries[0])
	case len(contests) == len(summaries):
		return sentences(rangeAnswer(summaries), failures)
	case len(contests) == 1 && run.Best(contests[0]).Finished > 0:
		return sentences(contestAnswer(contests[0]), failures)
	}
	_, where := tellApart(contests, func(rivals *[]*summary) []string {
		r := (*rivals)[0].Typical
		return []string{r.Operation, onlyIf(!isStruck(summaries), whole(r.Ranks)+" ranks"), runTraits(r)[2], sweepWithout(r.Sweep, "job.operation", "job.size", "job.algorithm", "multicast.planner")}
	})
	var t tally
	for i, rivals := range contests {
		t.add(winnersOf(rivals), cmp.Or(where[i], whole(rivals[0].Typical.Ranks)+" ranks"))
	}
	return sentences(t.sentence("The best"), failures)
}

// isStruck reports whether failures may have changed the ranks of some case.
func isStruck(summaries []summary) bool {
	return slices.ContainsFunc(summaries, func(s summary) bool { return s.Typical.Failures.Hosts+s.Typical.Unreachable != "" })
}

// winnersOf names the best of some rivals, and those that the trials cannot tell from it.
func winnersOf(rivals []*summary) string {
	best := run.Best(rivals)
	if best.Finished == 0 {
		return "none, as the job fails,"
	}
	var names []string
	for _, s := range rivals {
		if isLevel(s, best) {
			names = append(names, rivalName(s.Typical.Algorithm, s.Typical.Planner))
		}
	}
	return listed(names, "and") + onlyIf(len(names) > 1, " alike")
}

func isLevel(s, best *summary) bool {
	return s == best || s.Winner || s.Finished == best.Finished && s.Time.Value >= best.Time.Value && s.Time.Low < best.Time.High
}

func meanTime(s *summary) scenarios.Seconds { return scenarios.Seconds(s.Time.Value) }

func contestAnswer(rivals []*summary) string {
	best := run.Best(rivals)
	text := fmt.Sprintf("The best: %s, with %v", winnersOf(rivals), meanTime(best))
	others := slices.DeleteFunc(slices.Clone(rivals), func(s *summary) bool { return isLevel(s, best) || s.Finished < best.Finished })
	if len(others) == 0 {
		return text + "."
	}
	next := run.Best(others)
	return fmt.Sprintf("%s, against %v for %s.", text, meanTime(next), rivalName(next.Typical.Algorithm, next.Typical.Planner))
}

// rangeAnswer is for cases that do not compete.
func rangeAnswer(summaries []summary) string {
	most := mostFinishing(summaries)
	summaries = slices.DeleteFunc(slices.Clone(summaries), func(s summary) bool { return !finishesAsOften(&s, most) })
	if len(summaries) == 0 {
		return ""
	}
	_, labels := tellApart(summaries, func(s *summary) []string { return runTraits(s.Typical) })
	times := make([]scenarios.Seconds, len(summaries))
	for i := range summaries {
		times[i] = meanTime(&summaries[i])
	}
	least, greatest := slices.Min(times), slices.Max(times)
	if least == greatest {
		return fmt.Sprintf("Each case that finishes most often takes %v.", least)
	}
	return fmt.Sprintf("The time runs from %v (%s) to %v (%s).", least, labels[slices.Index(times, least)], greatest, labels[slices.Index(times, greatest)])
}

func caseAnswer(s *summary) string {
	r := s.Typical
	job := phrase(r.Operation+onlyIf(algorithmName(r) != "", " by "+algorithmName(r)), runTraits(r)[1], runTraits(r)[2], onlyIf(r.Iterations > 1, whole(r.Iterations)+" iterations"))
	if s.Finished == 0 {
		return fmt.Sprintf("The job (%s) fails: %s.", job, r.Reason)
	}
	parts := partTimes(r.Parts)
	largest := slices.Index(parts, slices.Max(parts))
	return sentences(
		fmt.Sprintf("The job (%s) takes %v%s.", job, meanTime(s), onlyIf(s.Finished > 1, fmt.Sprintf(" +/- %v, as the mean of %d trials", scenarios.Seconds(s.Time.High-s.Time.Value), s.Finished))),
		onlyIf(s.Finished < s.Trials, fmt.Sprintf("It fails in %d of %d trials.", s.Trials-s.Finished, s.Trials)),
		onlyIf(r.Time > 0, fmt.Sprintf("The largest part is %s, with %s%s.", partNames[largest], percent(float64(parts[largest]/r.Time)),
			onlyIf(r.Bottleneck != partNames[largest], "; the bottleneck is "+r.Bottleneck))),
		given(r.Disturbance, func(d run.Disturbance) string {
			return onlyIf(d.TimeLost > 0, fmt.Sprintf("Failures, and guarding against them, cost it %v.", d.TimeLost))
		}),
		onlyIf(losesRanks(r), "It ends with fewer ranks."))
}

func losesRanks(r *result) bool { return r.Disturbance != nil && r.Fates.Died != "" }

func planAnswer(results []planned) string {
	summaries := scenarios.SummarisePlans(results)
	var said []string
	for _, own := range lists.GroupBy(summaries, func(s *planSummary) string { return s.Planner }) {
		said = append(said, own[0].Planner+" "+planRange(results, own[0].Planner))
	}
	incomplete := slices.DeleteFunc(slices.Clone(results), func(r planned) bool { return r.Coverage == 1 })
	return sentences(onlyIf(len(incomplete) > 0, fmt.Sprintf("%d of %d plans miss members, and do not count here.", len(incomplete), len(results))), firstOf(said)+".")
}

// planRange says what a planner's complete plans cost.
func planRange(results []planned, planner string) string {
	var steps, groups []int
	var times []scenarios.Seconds
	for _, r := range results {
		switch {
		case r.Planner != planner || r.Coverage < 1:
		case r.TableCost != nil:
			groups = append(groups, r.MaxLinkGroups)
		case r.Timing != nil:
			times = append(times, r.Time)
		default:
			steps = append(steps, r.Steps)
		}
	}
	return cmp.Or(joinSome(", or ", []string{
		spanOf(steps, "needs %s step"+onlyIf(slices.ContainsFunc(steps, func(count int) bool { return count != 1 }), "s")),
		spanOf(times, "takes %s by its own estimate"), spanOf(groups, "has %s groups on its busiest link"),
	}), "has no complete plan")
}

// spanOf puts the range of some values into a format.
func spanOf[V cmp.Ordered](values []V, format string) string {
	if len(values) == 0 {
		return ""
	}
	least, most := slices.Min(values), slices.Max(values)
	return fmt.Sprintf(format, fmt.Sprint(least)+onlyIf(most > least, fmt.Sprint(" to ", most)))
}

func comparisonAnswer(rows []compared) string {
	base := &rows[0]
	if len(base.Sweep) > 0 && !varies(rows, func(c *compared) string { return c.Variant }) {
		var times []scenarios.Seconds
		for _, i := range rowsWhere(rows, func(c *compared) bool { return c.Finishing == 1 }) {
			times = append(times, rows[i].Time)
		}
		return spanOf(times, "There is no variant. Over the sweep, where it always finishes, the workload takes %s.")
	}
	if len(base.Sweep) > 0 {
		var t tally
		for _, c := range rows {
			if c.Winner {
				t.add(c.Variant, sweepWithout(c.Sweep))
			}
		}
		return onlyIf(t.winners != nil, t.sentence("The winner"))
	}
	outcome := func(c *compared) string {
		if c.Status != scenarios.OK {
			return "fails: " + c.Reason
		}
		return "takes " + c.Time.String() + given(c.Cost, func(cost float64) string { return " and costs " + money(cost) }) +
			onlyIf(c.Finishing < 1, ", and "+finishingNote(c.Finishing))
	}
	said := []string{onlyIf(winnerOf(rows) != "", winnerOf(rows)+"."), "The baseline " + outcome(base) + "."}
	for i := range rows[1:] {
		if c := &rows[i+1]; c.Winner || len(rows) == 2 {
			said = append(said, fmt.Sprintf("The variant %q %s.", c.Variant, outcome(c)))
		}
	}
	return sentences(said...)
}

func designAnswer(s whatif.Search) string {
	meeting := slices.DeleteFunc(slices.Clone(s.Results), func(d design) bool { return !d.Meets })
	if s.Cheapest != nil {
		return fmt.Sprintf("%s. It takes %v. %d of %d designs meet the target.", cheapest(s), s.Cheapest.Time, len(meeting), len(s.Results))
	}
	timed := slices.DeleteFunc(slices.Clone(s.Results), func(d design) bool { return d.Status != scenarios.OK })
	if len(timed) == 0 {
		return cheapest(s) + "."
	}
	return fmt.Sprintf("%s. The fastest of %d takes %v.", cheapest(s), len(s.Results), slices.MinFunc(timed, func(a, b design) int { return cmp.Compare(a.Time, b.Time) }).Time)
}

func billAnswer(bills []bill) string {
	var said []string
	for _, b := range bills {
		counts := map[whatif.Part]int{}
		for _, i := range b.Items {
			counts[i.Part] += i.Count
		}
		said = append(said, cmp.Or(onlyIf(len(bills) > 1, phrase(b.Variant, sweepWithout(b.Sweep))), "The fabric")+" has "+counted(counts[whatif.Switch], "switch")+
			given(b.Cost, func(cost float64) string { return " and costs " + money(cost) }))
	}
	return firstOf(said) + "."
}

func tuningAnswer(results []tuned) string {
	gain := func(t tuned) float64 { return float64(t.DefaultTime / t.Time) }
	better := slices.DeleteFunc(slices.Clone(results), func(t tuned) bool { return t.Time >= t.DefaultTime })
	if len(better) == 0 {
		return fmt.Sprintf("No rule beats Open MPI's own choice in any of %s.", counted(len(results), "case"))
	}
	best := slices.MaxFunc(better, func(a, b tuned) int { return cmp.Compare(gain(a), gain(b)) })
	return fmt.Sprintf("These rules beat Open MPI's own choice in %d of %d cases. They gain the most, %.2fx, with %s for %s.",
		len(better), len(results), gain(best), best.Algorithm, phrase(best.Operation, whole(best.Ranks)+" ranks", onlyIf(best.Size > 0, best.Size.String())))
}

func verdictAnswer(verdicts []verdict) string {
	wrong := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return v.Correct })
	if len(wrong) == 0 {
		return fmt.Sprintf("The checker finds no fault in %s.", counted(len(verdicts), "schedule"))
	}
	return fmt.Sprintf("The checker finds a fault in %d of %s. In %s %s: %s.", len(wrong), counted(len(verdicts), "schedule"), wrong[0].Operation, wrong[0].Algorithm, wrong[0].Fault)
}

// errorAnswer says how far simulated times lie from measured ones.
func errorAnswer(points []measurement) string {
	var errors []float64
	for _, p := range points {
		if p.measured > 0 {
			errors = append(errors, math.Abs(float64(p.simulated/p.measured)-1))
		}
	}
	if errors == nil {
		return ""
	}
	slices.Sort(errors)
	return fmt.Sprintf("Over %s, the simulation is off by %s in the median, and by %s at worst.",
		counted(len(errors), "measured time"), percent(units.Quantile(0.5, errors, nil)), percent(errors[len(errors)-1]))
}
