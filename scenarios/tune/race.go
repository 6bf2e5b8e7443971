package tune

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/topology/units"
)

// race times the rivals of one call, and spares what cannot change the answer. A rival stops once it
// is sure to be slower than the best so far, and one whose schedule has been timed already takes that time.
type race struct {
	// rivals are indices of cases.
	rivals []int
	// before is the race of the same operation's previous call, or nil.
	before *race
	start  sync.Once
	mutex  sync.Mutex
	// toBeat is the least time so far of a rival that a rule can name, or zero.
	toBeat units.Seconds
	// leader is that rival.
	leader *workload.Case
	timed  []entrant
}

type entrant struct {
	index    int
	schedule *schedule.Schedule
	// ran names the algorithm that made the schedule.
	ran    string
	result run.Result
}

func (c *race) answer(ctx context.Context, r *run.Runner, site *sites.Site, index int) (run.Result, error) {
	if r.Point.TrialsRun() > 1 || r.Point.Study.EveryIteration { // One slow trial says nothing of a mean.
		return r.Answer(ctx, site, index)
	}
	c.start.Do(func() { c.timeLikelyWinners(ctx, r, site) })
	return c.time(ctx, r, site, index)
}

// timeLikelyWinners begins with the library's own choice, the algorithm that it names, and the winner of the call
// before. Their errors come again in their turns.
func (c *race) timeLikelyWinners(ctx context.Context, r *run.Runner, site *sites.Site) {
	timeFirst := func(isLikely func(*workload.Case) bool) (result run.Result) {
		if i := slices.IndexFunc(c.rivals, func(index int) bool { return isLikely(&r.Cases[index]) }); i >= 0 {
			result, _ = c.time(ctx, r, site, c.rivals[i])
		}
		return result
	}
	library := timeFirst(func(w *workload.Case) bool { return w.Uses(algos.UsesRules) })
	timeFirst(func(w *workload.Case) bool { return w.Algorithm.Name == library.Ran })
	if winner := c.before.currentLeader(); winner != nil {
		timeFirst(func(w *workload.Case) bool {
			return w.Algorithm.Name == winner.Algorithm.Name && w.Segment == winner.Segment
		})
	}
}

func (c *race) currentLeader() *workload.Case {
	if c == nil {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.leader
}

// hasOneSchedule reports whether an algorithm reads nothing in which rivals differ. All that fall back on it then do the same.
func (c *race) hasOneSchedule(r *run.Runner, algorithm string) bool {
	return slices.ContainsFunc(c.rivals, func(index int) bool {
		w := &r.Cases[index]
		return w.Algorithm.Name == algorithm && !w.Uses(algos.UsesSegment) && !w.Uses(algos.UsesFanout)
	})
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
		own.ran = cmp.Or(s.Ran, w.Algorithm.Name)
		isFixed := c.hasOneSchedule(r, own.ran)
		for _, other := range timed {
			isUsable := other.schedule != nil && (deadline > 0 || other.result.Status == study.OK)
			if isUsable && (isFixed && other.ran == own.ran || schedule.Same(other.schedule, s)) {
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
		c.leader = w
	}
	return result, nil
}
