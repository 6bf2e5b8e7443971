package tune

import (
	"context"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology/units"
)

// race times the rivals of one call, and spares what cannot change the answer. A rival stops once it
// is sure to be slower than the best so far, and one whose schedule has been timed already takes that time.
type race struct {
	// rivals are indices of cases.
	rivals []int
	start  sync.Once
	mutex  sync.Mutex
	// toBeat is the least time so far of a rival that a rule can name, or zero.
	toBeat units.Seconds
	timed  []entrant
}

type entrant struct {
	index    int
	schedule *schedule.Schedule
	result   run.Result
}

func (c *race) answer(ctx context.Context, r *run.Runner, site *sites.Site, index int) (run.Result, error) {
	if r.Point.TrialsRun() > 1 || r.Point.Study.EveryIteration { // One slow trial says nothing of a mean.
		return r.Answer(ctx, site, index)
	}
	c.start.Do(func() { c.timeLikelyWinners(ctx, r, site) })
	return c.time(ctx, r, site, index)
}

// timeLikelyWinners begins with the library's own choice, and the algorithm that it names. Their errors come again in their turns.
func (c *race) timeLikelyWinners(ctx context.Context, r *run.Runner, site *sites.Site) {
	chosen := ""
	for _, index := range c.rivals {
		if w := &r.Cases[index]; w.Uses(algos.UsesRules) {
			result, _ := c.time(ctx, r, site, index)
			chosen = result.Ran
		} else if w.Algorithm.Name == chosen {
			_, _ = c.time(ctx, r, site, index)
		}
	}
}

func (c *race) time(ctx context.Context, r *run.Runner, site *sites.Site, index int) (run.Result, error) {
	// A tie is settled by the order of the rivals, so it must be run to its end.
	const margin = 1 + 1e-9
	w := &r.Cases[index]
	c.mutex.Lock()
	deadline, timed := c.toBeat*margin, slices.Clone(c.timed)
	c.mutex.Unlock()
	if known := slices.IndexFunc(timed, func(e entrant) bool { return e.index == index }); known >= 0 {
		return timed[known].result, nil
	}
	if w.Uses(algos.UsesRules) { // Its time is part of the answer.
		deadline = 0
	}
	own := entrant{index: index}
	result, err := r.AnswerWithin(ctx, site, index, run.Bounds{Deadline: deadline, Known: func(s *schedule.Schedule) *run.Result {
		own.schedule = s
		for _, other := range timed {
			if (deadline > 0 || other.result.Status == study.OK) && other.schedule != nil && schedule.Same(other.schedule, s) {
				return &other.result
			}
		}
		return nil
	}})
	if err != nil {
		return result, err
	}
	own.result = result
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.timed = append(c.timed, own)
	if _, _, named := ruleFor(w, &result); named && result.Status == study.OK && (c.toBeat == 0 || result.Time < c.toBeat) {
		c.toBeat = result.Time
	}
	return result, nil
}
