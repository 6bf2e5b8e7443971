package recovery

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (f Fault) String() string {
	if f.At == Always {
		return fmt.Sprintf("%s %s from the start", f.Name, f.Effect)
	}
	return fmt.Sprintf("%s %s at %v", f.Name, f.Effect, f.At)
}

// blame names the faults behind a loss in a window.
func (c *course) blame(loss *sim.Loss, w *window) {
	var causes []string
	ghosts := len(w.Faults.List) - len(w.past)
	for _, culprit := range loss.Culprits {
		switch index := culprit - ghosts; {
		case index >= len(w.past):
			causes = append(causes, c.script.faults[w.later+index-len(w.past)].String())
		case index >= 0:
			causes = append(causes, c.script.faults[w.past[index]].String())
		}
	}
	if causes != nil {
		c.Causes = causes
	}
}

func (c *course) note(at units.Seconds, format string, details ...any) {
	if len(c.Timeline) < MaxTimeline {
		c.Timeline = append(c.Timeline, Entry{at, fmt.Sprintf(format, details...)})
	}
}

// closeTimeline merges in the faults, each before the responses of its instant, and adds the end.
func (c *course) closeTimeline() {
	responses := c.Timeline
	c.Timeline = nil
	for {
		f := c.script.at(c.Failures)
		if f.At > c.now || f.At == c.now && f.At > 0 && c.Finished {
			break
		}
		c.Failures++
		if len(c.Timeline) == MaxTimeline {
			continue
		}
		c.note(max(f.At, 0), "%s %s", f.Name, f.Effect)
		if f.Until < c.now {
			c.note(f.Until, "%s recovered", f.Name)
		}
	}
	c.Timeline = append(c.Timeline, responses...)
	slices.SortStableFunc(c.Timeline, func(a, b Entry) int { return cmp.Compare(a.At, b.At) })
	end := Entry{c.Time, "the job finished"}
	if !c.Finished {
		end.Event = "the job failed"
	}
	c.Timeline = append(c.Timeline[:min(len(c.Timeline), MaxTimeline-1)], end)
}

var rankPattern = regexp.MustCompile(`\brank \d+\b`)

// Renumber rewrites what a round's simulation said of its ranks, which it counts from zero, with the numbers
// that they had at the start of the job.
func (r *Round) Renumber(result *sim.Result) {
	original := func(text string) string {
		return rankPattern.ReplaceAllStringFunc(text, func(named string) string {
			member, err := strconv.Atoi(strings.TrimPrefix(named, "rank "))
			if err != nil || member >= len(r.Members) {
				return named
			}
			return fmt.Sprint("rank ", r.Members[member])
		})
	}
	for i := range result.Events {
		result.Events[i].What = original(result.Events[i].What)
	}
	if result.Loss != nil {
		result.Loss.Symptom = original(result.Loss.Symptom)
	}
}
