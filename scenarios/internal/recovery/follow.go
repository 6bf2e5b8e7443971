package recovery

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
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
	// loners is as in [sim.Loners].
	loners []bool
	// occupied marks the hosts of all jobs.
	occupied *bitset.BitSet
	// done and saved count iterations: those completed, and those up to the last checkpoint.
	done, saved, perCheckpoint int
	// The ranks last started together at startedAt, with startedAfter iterations done.
	startedAt    units.Seconds
	startedAfter int
	// furthest is the most iterations that were ever done, and setbacks the losses since.
	furthest, setbacks int
	// healthySince is when all members were last known to be alive.
	healthySince units.Seconds
	// working is the time that went into iterations that were completed.
	working units.Seconds
	// paces holds the members' steady states, by the key of their calm.
	paces map[paceKey]Pace
	// checked marks those that the job was seen to take up. Strayed is set if it took up another.
	checked map[paceKey]bool
	strayed bool
	windows
	pricing
	ledger
	over bool
}

// Follow takes a job to its end.
func Follow(ctx context.Context, job Job) (Outcome, error) {
	return follow(ctx, job, newScript(job.Faults))
}

func follow(ctx context.Context, job Job, faults *script) (Outcome, error) {
	c := &course{Job: job, ctx: ctx, script: faults}
	c.Hosts = slices.Clone(job.Hosts)
	c.Spares = slices.Clone(job.Spares)
	c.Fates = make([]sim.Fate, len(job.Hosts))
	for rank := range schedule.Rank(len(job.Hosts)) {
		c.members = append(c.members, rank)
	}
	c.regroup()
	c.openLedger(0)
	if !c.logs() {
		c.paces[paceKey{}] = job.Undisturbed
	}
	if c.Policy.Mode.Checkpoints() && c.Policy.Interval > 0 {
		iterations := math.Round(float64(c.Policy.Interval / job.Undisturbed.Period()))
		c.perCheckpoint = int(max(1, min(iterations, float64(job.Steady.Iterations))))
	}
	c.pricing = pricing{samples: map[condition]*sample{}, firstHosts: job.Hosts}
	c.Priced = c.isWorthPricing()
	for !c.over && c.left() > 0 {
		if err := cmp.Or(c.step(), c.script.err, ctx.Err()); err != nil {
			return Outcome{}, err
		}
		if c.strayed {
			job.Steady.Plain = true
			if job.Retable != nil {
				job.Retable(ctx, Round{Members: lists.Matching(len(job.Hosts), func(schedule.Rank) bool { return true }), Hosts: job.Hosts})
			}
			faults.rewind()
			return follow(ctx, job, faults)
		}
	}
	c.close()
	return c.Outcome, nil
}

func (c *course) left() int  { return c.Steady.Iterations - c.done }
func (c *course) logs() bool { return c.Policy.Mode == Logging && c.Policy.LogRate > 0 }

// regroup is called when the members or their hosts have changed.
func (c *course) regroup() {
	c.paces, c.checked = map[paceKey]Pace{}, map[paceKey]bool{}
	c.loners = nil
	c.occupied = new(bitset.BitSet)
	for _, host := range slices.Concat(c.Hosts, c.Neighbours) {
		c.occupied.Set(uint(host))
	}
	for _, host := range c.ghosts {
		if !slices.Contains(c.Neighbours, host) {
			c.occupied.Clear(uint(host))
		}
	}
}

func (c *course) close() {
	c.Finished, c.Time = !c.over, c.now
	undisturbed := c.Undisturbed.Time
	if math.Abs(float64(c.Time-undisturbed)) <= float64(undisturbed)*1e-12 && c.Finished {
		c.Time = undisturbed // Only rounding tells them apart.
	}
	c.Lost = max(0, c.Time-undisturbed)
	if c.living() < len(c.Fates) { // Fewer ranks may be quicker, which does not make up for what was lost.
		c.Lost = max(c.Lost, c.Time-c.working)
	}
	c.Useful = min(1, c.Useful/float64(c.Steady.Iterations))
	if c.unsure > 0 {
		c.Doubt = max(c.Doubt, float64(c.unsure/c.Time))
	}
	c.closeTimeline()
}

// untilPause is the number of iterations up to the next checkpoint, or the end.
func (c *course) untilPause() int {
	if c.perCheckpoint == 0 {
		return c.left()
	}
	return min(c.left(), c.saved+c.perCheckpoint-c.done)
}

// step writes a checkpoint that is due, or else does some iterations.
func (c *course) step() error {
	limit := c.untilPause()
	if limit <= 0 {
		c.writeCheckpoint()
		return nil
	}
	if c.Priced {
		return c.priceStep(limit)
	}
	intact, err := c.pace(calm{}, nil)
	if err != nil {
		return err
	}
	if c.perCheckpoint == 0 && !c.Steady.Plain { // A checkpoint waits for all.
		c.loners = intact.loners(c.Steady.Compute)
	}
	if c.Steady.Plain {
		return c.simulate(intact, calm{since: c.now}, limit)
	}
	if !intact.Holds() {
		return c.simulate(intact, calm{since: c.now}, 1)
	}
	state := c.survey(intact.Used, c.now+intact.Span(c.position(), limit))
	if state.faults == nil && state.until >= c.now+intact.Span(c.position(), limit) {
		return c.skip(intact, state, limit)
	}
	return c.stepThrough(intact, state, limit)
}

func (c *course) stepThrough(intact Pace, state calm, limit int) (err error) {
	least := c.shortestPiece(intact, limit)
	pace := intact
	room := intact.Fitting(c.position(), limit, state.until-c.now)
	if room < least || state.until <= c.now || state.faults != nil && !c.isWorthAPace(state, room, least) {
		return c.simulate(intact, state, c.windowLength(intact, least, limit))
	}
	if state.faults != nil {
		if pace, err = c.pace(state, intact.Used); err != nil {
			return err
		}
		if !pace.Holds() || pace.Longer.Loss != nil && c.diesIn(pace.Longer.Loss) {
			return c.simulate(intact, state, c.windowLength(intact, least, limit))
		}
		end := c.now + pace.Span(c.position(), limit)
		state = c.survey(intact.Used, end)
		room = limit
		if state.until < end {
			room = pace.Fitting(c.position(), limit, state.until-c.now)
		}
	}
	if room == 0 {
		return c.simulate(pace, state, c.windowLength(pace, least, limit))
	}
	return c.skip(pace, state, room)
}

// isWorthAPace reports whether finding the steady state in a calm is cheaper than simulating through it.
func (c *course) isWorthAPace(state calm, room, least int) bool {
	const costOfFinding = 8 // iterations
	if least == c.left() {
		return false
	}
	_, known := c.paces[c.keyOf(state)]
	return known || c.perCheckpoint > 0 || room >= min(costOfFinding, c.left())
}

// diesIn reports whether a loss has a rank die that is not dead yet.
func (c *course) diesIn(loss *sim.Loss) bool {
	for member, fate := range loss.Fates {
		if fate == sim.Died && c.Fates[c.members[member]] != sim.Died {
			return true
		}
	}
	return false
}

// position is the number of iterations since the ranks last started together.
func (c *course) position() int { return c.done - c.startedAfter }

// round describes the members, and adds the ghosts to the faults.
func (c *course) round(faults *sim.Faults, used *bitset.BitSet) Round {
	r := Round{Members: c.members, Hosts: c.Hosts, Compute: c.Steady.Compute, Logged: c.logs(), Faults: faults, Used: used}
	r.Afresh = c.position() == 0
	r.Recoveries = c.Recoveries
	if c.Policy.Mode == Shrink {
		r.Compute = units.Picoseconds(float64(r.Compute) * float64(len(c.Fates)) / float64(len(c.members)))
	}
	if c.ghosts != nil {
		faults.List = append([]sim.Fault{{At: sim.LongAgo, Until: units.Forever, Hosts: c.ghosts}}, faults.List...)
	}
	if faults.List == nil && faults.Later == nil {
		r.Faults = nil
	}
	return r
}

// connectedAt is when the ranks last started together, for a simulation that starts at origin.
func (c *course) connectedAt(origin units.Seconds) units.Time {
	return min(0, max((c.startedAt-origin).Time(), sim.LongAgo+2))
}

// lonersFrom describes the loners to a simulation that starts at origin.
func (c *course) lonersFrom(origin units.Seconds, compute units.Time) sim.Loners {
	computes := c.Steady.Iterations - max(c.startedAfter, 1)
	end := c.startedAt + units.Seconds(computes)*units.SecondsOf(compute)
	return sim.Loners{Marks: c.loners, End: (end - origin).Time()}
}

// skip counts iterations that follow a steady state.
func (c *course) skip(pace Pace, state calm, count int) error {
	if err := c.checkPace(pace, state, count); err != nil {
		return err
	}
	c.Sent.Add(&pace.Longer.Result, float64(count)/float64(pace.Longer.Iterations), c.members)
	c.Doubt = max(c.Doubt, pace.Doubt)
	c.inARow = 0
	end := c.now + pace.Span(c.position(), count)
	if r := pace.Longer.Receipts; r != nil && (count == c.left() || c.iteration >= c.done) {
		c.enter(r, c.done+count-1, end-units.SecondsOf(pace.Longer.Time), c.members, 0)
	}
	c.advance(count, end)
	return nil
}

// advance completes iterations at a time.
func (c *course) advance(count int, end units.Seconds) {
	if count == 0 {
		return
	}
	c.working += max(0, end-c.now)
	c.now = max(c.now, end)
	c.healthySince = c.now
	c.done += count
	if c.done > c.furthest {
		c.Useful += c.shareOfWork() * float64(c.done-c.furthest)
		c.furthest, c.setbacks = c.done, 0
	}
}

// shareOfWork is how much of an iteration's work the living do. Under Shrink they take over the compute
// of the lost, but their data is missing from the operation.
func (c *course) shareOfWork() float64 {
	share := float64(c.living()) / float64(len(c.Fates))
	if period := c.Undisturbed.Period(); c.Policy.Mode == Shrink && period > 0 && c.Steady.Iterations > 1 {
		computing := min(1, float64((units.SecondsOf(c.Steady.Compute)+c.Computes)/period))
		return computing + (1-computing)*share
	}
	return share
}

func (c *course) writeCheckpoint() {
	if !c.pause(c.Policy.Checkpoint) {
		c.recover()
		return
	}
	c.saved = c.done
	c.Checkpoints++
}
