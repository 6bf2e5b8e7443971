package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
)

// runAnswer is the sentences that a page of timings opens with.
func runAnswer(results []result) string {
	summaries := scenarios.SummariseRuns(results)
	contests := run.Rivals(summaries)
	switch {
	case len(summaries) == 0:
		return "No algorithm can do the job."
	case len(summaries) == 1:
		return caseAnswer(&summaries[0])
	case len(contests) == len(summaries):
		return sentences(rangeAnswer(summaries), lossesAnswer(summaries))
	case len(contests) == 1 && run.Best(contests[0]).Finished > 0:
		return sentences(contestAnswer(contests[0]), lossesAnswer(summaries))
	}
	struck := isStruck(summaries)
	_, where := tellApart(contests, func(rivals *[]*summary) []string {
		r := (*rivals)[0].Typical
		t := traitsOf(r)
		return []string{t.operation, onlyIf(!struck, t.ranks), t.size, sweepWithout(r.Sweep, "job.operation", "job.size", "job.algorithm", "multicast.planner")}
	})
	var wins []win
	for i, rivals := range contests {
		wins = append(wins, win{winnersOf(rivals), cmp.Or(where[i], traitsOf(rivals[0].Typical).ranks)})
	}
	return sentences(winsSentence("The best", wins), lossesAnswer(summaries))
}

func lossesAnswer(summaries []summary) string {
	failing := rowsWhere(summaries, func(s *summary) bool { return s.Finished < s.Trials })
	shrinking := rowsWhere(summaries, func(s *summary) bool { return s.Finished > 0 && losesRanks(s.Typical) })
	return sentences(
		onlyIf(failing != nil, fmt.Sprintf("The job does not always finish in %d of %d cases.", len(failing), len(summaries))),
		onlyIf(shrinking != nil, fmt.Sprintf("In %s it ends with fewer ranks.", counted(len(shrinking), "case"))))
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
	if len(names) == len(rivals) && len(rivals) > 2 {
		return "all alike"
	}
	return listed(names, "and") + onlyIf(len(names) > 1, " alike")
}

func isLevel(s, best *summary) bool {
	return s == best || s.Winner || s.Finished == best.Finished && s.Time.Value >= best.Time.Value && s.Time.Low < best.Time.High
}

func meanTime(s *summary) scenarios.Seconds { return scenarios.Seconds(s.Time.Value) }

// marginOf is half the width of the mean time's interval.
func marginOf(s *summary) scenarios.Seconds { return scenarios.Seconds(s.Time.High - s.Time.Value) }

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
	_, labels := caseLabels(summaries)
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
	t := traitsOf(r)
	job := phrase(r.Operation+onlyIf(t.algorithm != "", " by "+algorithmName(r)), t.ranks, t.size, onlyIf(r.Iterations > 1, whole(r.Iterations)+" iterations"))
	if s.Finished == 0 {
		return fmt.Sprintf("The job (%s) fails: %s.", job, r.Reason)
	}
	overTrials := fmt.Sprintf(" +/- %v, as the mean of %d trials", marginOf(s), s.Finished)
	return sentences(
		fmt.Sprintf("The job (%s) takes %v%s.", job, meanTime(s), onlyIf(s.Finished > 1, overTrials)),
		onlyIf(s.Finished < s.Trials, fmt.Sprintf("It fails in %d of %d trials.", s.Trials-s.Finished, s.Trials)),
		largestPart(r),
		goodputAnswer(s),
		onlyIf(losesRanks(r), "It ends with fewer ranks."))
}

func largestPart(r *result) string {
	if r.Time == 0 {
		return ""
	}
	parts := partTimes(r.Parts)
	largest := slices.Index(parts, slices.Max(parts))
	bottleneck := onlyIf(r.Bottleneck != partNames[largest], "; the bottleneck is "+r.Bottleneck)
	return fmt.Sprintf("The largest part is %s, with %s%s.", partNames[largest], percent(float64(parts[largest]/r.Time)), bottleneck)
}

// goodputAnswer gives the goodput of all trials, so that those which failed count against it.
func goodputAnswer(s *summary) string {
	d := s.Typical.Disturbance
	if d == nil || s.Slowdown == nil || d.TimeLost == 0 && s.Slowdown.Goodput.Value == 1 {
		return ""
	}
	if s.Trials == 1 {
		return fmt.Sprintf("Its goodput is %s: failures, and guarding against them, cost it %v.", percent(d.Goodput), d.TimeLost)
	}
	return fmt.Sprintf("Its mean goodput is %s. In the median trial, failures and guarding against them cost it %v.", interval(s.Slowdown.Goodput), d.TimeLost)
}

func losesRanks(r *result) bool { return r.Disturbance != nil && r.Fates.Died != "" }
