package recovery

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// course is a job under way.
type course struct {
	Job
	Outcome
	ctx    context.Context
	script *script
	now    units.Seconds
	// members holds the original number of each rank that still takes part, and Hosts its host.
	members []schedule.Rank
	// ghosts are the hosts of dead ranks that the others go on beside, under the mode None.
	ghosts []topology.HostID
	// done and saved count rounds: those completed, and those up to the last checkpoint.
	done, saved, perCheckpoint int
	// furthest is the most rounds that were ever done, and setbacks the losses since.
	furthest, setbacks int
	// healthySince is when all members were last known to be alive.
	healthySince units.Seconds
	typical      units.Seconds
	calm         calm
	steady       map[string]Attempt
	over         bool
}

// calm is a stretch of time in which nothing changes.
type calm struct {
	until  units.Seconds
	faults []sim.Fault
	// key tells states apart, and round is the time of a round in this one, if it is known to succeed.
	key   string
	round *units.Seconds
}

// Follow takes a job to its end.
func Follow(ctx context.Context, job Job) (Outcome, error) {
	c := &course{Job: job, ctx: ctx, script: newScript(job.Faults), steady: map[string]Attempt{}}
	c.Hosts, c.Spares, c.Fates = slices.Clone(job.Hosts), slices.Clone(job.Spares), make([]sim.Fate, len(job.Hosts))
	for rank := range schedule.Rank(len(job.Hosts)) {
		c.members = append(c.members, rank)
	}
	err := c.measureUndisturbed()
	for ; err == nil && !c.over && c.done < c.Rounds; err = cmp.Or(err, c.script.err, ctx.Err()) {
		if c.perCheckpoint > 0 && c.done >= c.saved+c.perCheckpoint {
			c.writeCheckpoint()
		} else {
			err = c.work()
		}
	}
	c.Finished, c.Time = !c.over, c.now
	c.closeTimeline()
	return c.Outcome, err
}

func seconds(t units.Time) units.Seconds { return units.Seconds(t.Seconds()) }

func (c *course) measureUndisturbed() error {
	first, err := c.steadily(c.round(nil, false, false), calm{}.key)
	later := first
	if err == nil && c.Rounds > 1 {
		later, err = c.steadily(c.round(nil, true, false), calm{}.key)
	}
	c.First, c.Last, c.typical = first.Result, first.Result, seconds(later.Time)
	c.Undisturbed = seconds(first.Time) + units.Seconds(c.Rounds-1)*c.typical
	if c.Policy.Mode.Checkpoints() && c.Policy.Interval > 0 {
		c.perCheckpoint = int(max(1, min(math.Round(float64(c.Policy.Interval/c.typical)), float64(c.Rounds))))
	}
	return err
}

func (c *course) round(faults []sim.Fault, resumed, logged bool) Round {
	r := Round{Hosts: c.Hosts, Root: schedule.Rank(max(0, slices.Index(c.members, c.Root))), Compute: c.Compute, Resumed: resumed, Logged: logged, Faults: faults}
	if c.Policy.Mode == Shrink {
		r.Compute = units.Picoseconds(float64(c.Compute) * float64(len(c.Fates)) / float64(len(c.members)))
	}
	if c.ghosts != nil {
		r.Faults = append([]sim.Fault{{At: sim.LongAgo, Until: units.Forever, Hosts: c.ghosts}}, faults...)
	}
	return r
}

func (c *course) nextRound(faults []sim.Fault) Round {
	return c.round(faults, c.done > 0, c.Policy.Mode == Logging && c.Policy.LogRate > 0)
}

// keptStates bounds the memory of a long job, whose results may hold traffic.
const keptStates = 32

// steadily simulates a round once for each state.
func (c *course) steadily(round Round, state string) (attempt Attempt, err error) {
	key := fmt.Sprint(round.Resumed, round.Logged, state)
	attempt, known := c.steady[key]
	if !known {
		attempt, err = c.Simulate(c.ctx, round)
		if len(c.steady) >= keptStates {
			clear(c.steady)
		}
		c.steady[key] = attempt
	}
	return attempt, err
}

// work does as many rounds as fit before the next change or checkpoint or, if none does, one in detail.
func (c *course) work() error {
	if c.now >= c.calm.until {
		c.calm = c.survey()
	}
	if c.calm.until > c.now && c.calm.round == nil {
		attempt, err := c.steadily(c.nextRound(c.calm.faults), c.calm.key)
		if err != nil {
			return err
		}
		if c.succeeded(attempt) && (attempt.Loss == nil || c.ghosts != nil) {
			c.calm.round, c.Last = new(seconds(attempt.Time)), attempt.Result
		}
	}
	count := c.roundsThatFit()
	if count == 0 {
		return c.workInDetail()
	}
	c.advance(count, units.Seconds(count)**c.calm.round)
	return nil
}

func (c *course) roundsThatFit() int {
	count := c.Rounds - c.done
	switch {
	case c.calm.round == nil:
		return 0
	case c.done == 0:
		count = 1
	case c.perCheckpoint > 0:
		count = min(count, c.saved+c.perCheckpoint-c.done)
	}
	if *c.calm.round == 0 {
		return count
	}
	return int(min(float64(count), float64((c.calm.until-c.now) / *c.calm.round)))
}

func (c *course) advance(rounds int, duration units.Seconds) {
	if c.done == 0 {
		c.calm.round = nil // The first round has no compute.
	}
	c.now, c.done = c.now+duration, c.done+rounds
	c.healthySince = c.now
	if c.done > c.furthest {
		working := 1.0
		if c.Policy.Mode == Blank || c.Policy.Mode == None {
			working = float64(c.living()) / float64(len(c.Fates))
		}
		c.Useful += working * float64(c.done-c.furthest) / float64(c.Rounds)
		c.furthest, c.setbacks = c.done, 0
	}
}

// settling is how long the fabric takes to respond to a change.
func (c *course) settling() units.Seconds {
	return seconds(max(c.Policy.Rerouting(), c.Policy.Failover))
}

// recent lists the faults that begin by the given time, and may still matter.
func (c *course) recent(by units.Seconds) []int {
	return c.script.between(min(c.healthySince, c.now-c.settling()-c.grain()), by)
}

// survey finds how long the fabric stays as it is. That is no time while it responds to a change.
func (c *course) survey() calm {
	settling, recent := c.settling(), c.recent(c.now)
	state := calm{until: c.script.firstAfter(c.now)}
	for _, index := range recent {
		f := &c.script.faults[index]
		switch {
		case f.At > c.now-settling || f.At == c.now || f.Until > c.now-settling && f.Until <= c.now:
			return calm{}
		case f.Until > c.now:
			state.until = min(state.until, f.Until)
			parts := f.Parts
			parts.At, parts.Until = sim.LongAgo, units.Forever
			state.faults, state.key = append(state.faults, parts), state.key+fmt.Sprint(parts)
		}
	}
	return state
}

// workInDetail simulates one round with the faults that fall in it.
func (c *course) workInDetail() error {
	c.calm = calm{}
	for horizon := 2 * c.typical; ; {
		indices := c.recent(c.now + horizon)
		faults := make([]sim.Fault, len(indices))
		for i, index := range indices {
			faults[i] = c.script.faults[index].relative(c.now)
		}
		round := c.nextRound(faults)
		attempt, err := c.Simulate(c.ctx, round)
		if err = cmp.Or(err, c.script.err); err != nil {
			return err
		}
		took := seconds(attempt.Time)
		if took > horizon && c.script.firstAfter(c.now+horizon) < c.now+took {
			horizon = 2 * took
			continue
		}
		c.Last = attempt.Result
		for _, event := range attempt.Events {
			c.note(c.now+seconds(event.At), "%s", event.What)
		}
		if attempt.Loss != nil {
			c.blame(attempt.Loss, indices, len(round.Faults)-len(faults))
		}
		c.conclude(attempt)
		return nil
	}
}

func (c *course) succeeded(attempt Attempt) bool {
	return attempt.Loss == nil || c.Policy.Mode == None && !attempt.Replan && slices.Contains(attempt.Loss.Fates, sim.Finished) && slices.Max(attempt.Loss.Fates) <= sim.Died
}

func (c *course) writeCheckpoint() {
	if c.pause(c.Policy.Checkpoint) {
		c.saved, c.Checkpoints = c.done, c.Checkpoints+1
	} else {
		c.recover()
	}
}
