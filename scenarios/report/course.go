package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/topology/units"
)

// course is several lessons, with what tells them apart.
type course struct {
	lessons []explained
	facets  [][]facet
}

func newCourse(lessons []explained) course {
	c := course{lessons: lessons}
	ranks := ranksRole(lessons, func(e *explained) (scenarios.Swept, int, int) { return e.Sweep, e.Trial, e.Ranks })
	severalAlgorithms := varies(lessons, func(e *explained) string { return e.Algorithm })
	for _, e := range lessons {
		rival := namedFacet("multicast.planner", e.Planner, rivalry)
		if severalAlgorithms {
			rival = namedFacet("job.algorithm", rivalName(e.Algorithm, e.Planner), rivalry)
		}
		trial := facet{key: "trial", label: "trial", value: whole(e.Trial), phrase: "trial " + whole(e.Trial)}
		swept := slices.DeleteFunc(slices.Clone(e.Sweep), func(s spec.Setting) bool { return s.Key == "job.algorithm" || s.Key == "multicast.planner" })
		operation := namedFacet("job.operation", e.Operation, subject)
		c.facets = append(c.facets, withSwept(swept, operation, rival, ranksFacet(e.Ranks, "ranks", ranks), sizeFacet(e.Size), trial))
	}
	return c
}

// differences names a lesson's facets of a role, where they are not those of all.
func (c course) differences(index int, as role) string {
	var phrases []string
	for i, f := range c.facets[index] {
		phrases = append(phrases, onlyIf(f.role == as && varies(c.facets, func(own *[]facet) string { return (*own)[i].value }), f.phrase))
	}
	return phrase(phrases...)
}

// rival names a lesson's algorithm, with its planner if lessons have several.
func (c course) rival(index int) string {
	e := &c.lessons[index]
	severalPlanners := slices.ContainsFunc(c.lessons, func(other explained) bool { return other.Planner != "" && other.Planner != e.Planner })
	return rivalName(e.Algorithm, onlyIf(severalPlanners, e.Planner)) + onlyIf(e.Ran != "", " -> "+e.Ran)
}

// name says what a lesson is about, and how it differs from the others.
func (c course) name(index int) string {
	return phrase(strings.Join(slices.Compact([]string{c.lessons[index].Operation, c.rival(index)}), " "), c.differences(index, condition))
}

// contests groups the lessons that differ only in algorithm or planner.
func (c course) contests() (contests [][]int) {
	places := map[string]int{}
	for i := range c.lessons {
		contest := phrase(c.differences(i, subject), c.differences(i, condition))
		if _, known := places[contest]; !known {
			places[contest] = len(contests)
			contests = append(contests, nil)
		}
		contests[places[contest]] = append(contests[places[contest]], i)
	}
	return contests
}

// answer is the verdict of the one contest, or else who wins each.
func (c course) answer() string {
	contests := c.contests()
	if len(contests) == 1 {
		return c.verdict(contests[0])
	}
	var outcomes []string
	for _, rivals := range contests {
		first := c.byTime(rivals)[0]
		e := &c.lessons[first]
		outcome := "is wrong"
		if e.Timing != nil {
			outcome = "takes " + e.Simulated.String()
		}
		outcomes = append(outcomes, phrase(c.differences(first, subject), c.differences(first, condition))+": "+c.rival(first)+" "+outcome)
	}
	return onlyIf(len(contests) < len(c.lessons), "The fastest of each case. ") + firstOf(outcomes) + "."
}

// byTime puts the fastest first, and those that are wrong last.
func (c course) byTime(rivals []int) []int {
	time := func(i int) float64 {
		if c.lessons[i].Timing == nil {
			return math.Inf(1)
		}
		return float64(c.lessons[i].Simulated)
	}
	return slices.SortedStableFunc(slices.Values(rivals), func(a, b int) int { return cmp.Compare(time(a), time(b)) })
}

// verdict says which of some rivals wins, and why.
func (c course) verdict(rivals []int) string {
	var right []int
	var faults []string
	for _, i := range c.byTime(rivals) {
		if e := &c.lessons[i]; e.Timing == nil {
			faults = append(faults, fmt.Sprintf("The schedule%s is wrong%s: %s.", onlyIf(len(c.lessons) > 1, " of "+c.rival(i)), placeOfFault(e), e.Fault))
		} else {
			right = append(right, i)
		}
	}
	if faults != nil {
		return sentences(faults...)
	}
	best := &c.lessons[right[0]]
	if len(right) == 1 {
		return fmt.Sprintf("%s takes %v in %s, where the formula gives %v.", c.rival(right[0]), best.Simulated, counted(len(best.Rounds), "round"), best.Textbook)
	}
	var winners []string
	for _, i := range right {
		if isTie(best.Simulated, c.lessons[i].Simulated) {
			winners = append(winners, c.rival(i))
		}
	}
	lead := fmt.Sprintf("%s wins with %v", winners[0], best.Simulated)
	if len(winners) > 1 {
		lead = fmt.Sprintf("%s tie at %v", listed(winners, "and"), best.Simulated)
	}
	if len(winners) == len(right) {
		return lead + "."
	}
	next := right[len(winners)]
	reason := advantage(best, &c.lessons[next], either(len(winners) == 1, "It", "The first"))
	return fmt.Sprintf("%s, against %v for %s. %s", lead, c.lessons[next].Simulated, c.rival(next), reason)
}

// isTie reports whether two times are too close to tell apart in five digits.
func isTie(a, b scenarios.Seconds) bool { return a.String() == b.String() }

// advantage names the term in which a winner gains the most, and what gives it that.
func advantage(winner, loser *explained, name string) string {
	gains := make([]scenarios.Seconds, len(winner.Terms))
	for i := range gains {
		gains[i] = loser.Terms[i].Simulated - winner.Terms[i].Simulated
	}
	largest := slices.Index(gains, slices.Max(gains))
	term := winner.Terms[largest].Cause
	spending := map[string]string{lesson.Latency: "on latency", lesson.Bytes: "on moving bytes", lesson.Hosts: "in its hosts"}[term]
	text := fmt.Sprintf("%s spends %v less %s", name, gains[largest], spending)
	// The formula, or else one measured cause, must account for half of the gain to be called its reason.
	inN := func(bytes units.Bytes) string { return multipleOf(bytes, winner.Size) }
	own := winner.Cost
	theirs := loser.Cost
	foreseen := loser.Terms[largest].Textbook - winner.Terms[largest].Textbook
	if term == lesson.Latency { // A round of real messages has more of it than one of empty ones.
		foreseen = loser.Terms[largest].Simulated * scenarios.Seconds(theirs.Alpha-own.Alpha) / scenarios.Seconds(theirs.Alpha)
	}
	switch {
	case foreseen < gains[largest]/2:
	case term == lesson.Bytes && own.Beta < theirs.Beta:
		return fmt.Sprintf("%s, as its rounds carry %s in all, against %s.", text, inN(own.Beta), inN(theirs.Beta))
	case term == lesson.Hosts && own.Gamma < theirs.Gamma:
		return fmt.Sprintf("%s, as its rounds combine %s in all, against %s.", text, inN(own.Gamma), inN(theirs.Gamma))
	case own.Alpha < theirs.Alpha:
		return fmt.Sprintf("%s, as it needs %s, against %d.", text, counted(own.Alpha, "round"), theirs.Alpha)
	}
	amount := func(e *explained, what string) scenarios.Seconds {
		if i := slices.IndexFunc(e.Causes, func(c lesson.Cause) bool { return c.What == what }); i >= 0 {
			return e.Causes[i].Amount
		}
		return 0
	}
	gain := func(c lesson.Cause) scenarios.Seconds { return amount(loser, c.What) - amount(winner, c.What) }
	causes := slices.DeleteFunc(slices.Concat(loser.Causes, winner.Causes), func(c lesson.Cause) bool { return c.Term != term || gain(c) < gains[largest]/2 })
	if len(causes) == 0 {
		return text + "."
	}
	cause := slices.MaxFunc(causes, func(a, b lesson.Cause) int { return cmp.Compare(gain(a), gain(b)) })
	if amount(loser, cause.What) > -amount(winner, cause.What) {
		return fmt.Sprintf("%s; in its rival, %s.", text, cause.What)
	}
	return fmt.Sprintf("%s, as %s.", text, cause.What)
}

func multipleOf(bytes, n units.Bytes) string {
	if n == 0 || bytes == 0 {
		return bytes.String()
	}
	return onlyIf(bytes != n, fmt.Sprintf("%.4g ", float64(bytes)/float64(n))) + "n"
}
