package recovery

import (
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A job whose ranks all wait for each other in every iteration needs no simulation of each fault. A death ends it
// when that is noticed, and a cut or a freeze holds it up for as long as it is in the way. Only its pace has to be
// simulated, and that for a few of the states that it passes through. Faults are priced so if windows would cost too much.

// pricing is the state of a course that does that.
type pricing struct {
	// partial is the share of an iteration that is done, beyond the whole ones.
	partial float64
	samples map[condition]*sample
	// firstHosts are those of the undisturbed pace.
	firstHosts []topology.HostID
	// sampled is the effort that went into those, and unsure the time by which all may be off.
	sampled int64
	unsure  units.Seconds
}

// condition is what may slow a job down, told roughly. States that have the same share their pace.
type condition struct {
	members                  int
	moved, rerouted, lostNIC bool
	slowdown                 float64
	rate                     units.Rate
}

type sample struct {
	// pace is the undisturbed one until the condition has lasted long enough to matter.
	pace    Pace
	isOwn   bool
	takenAt units.Seconds
	// lasted is the time at this pace.
	lasted units.Seconds
	// confirmed counts the renewals in a row that changed next to nothing. Each doubles the time to the next.
	confirmed int
}

// samplingEffort is what paces may cost before old ones have to do.
const samplingEffort = steady.MaxEffort

// isWorthPricing weighs the effort of windows against the error, which is up to an iteration for each fault.
func (c *course) isWorthPricing() bool {
	const iterationsForEach, littleError = 4, 1e-3
	if !c.Steady.Alike || c.Steady.Plain || c.Policy.Mode == None || c.Neighbours != nil || !c.Undisturbed.Holds() {
		return false
	}
	if c.AlwaysPriced {
		return true
	}
	each, faults := c.Undisturbed.EffortOf(iterationsForEach), 0
	for index := 0; c.script.at(index).At < c.Undisturbed.Time && float64(faults)*each <= 4*steady.MaxEffort; index++ {
		if c.concerns(c.script.at(index).Damage) {
			faults++
		}
	}
	if float64(faults) <= littleError*float64(c.Steady.Iterations) {
		return float64(faults)*each > steady.MaxEffort/4
	}
	return float64(faults)*each > 4*steady.MaxEffort
}

func (c *course) concerns(d *Damage) bool {
	if d.Parts.Hosts != nil {
		return slices.ContainsFunc(d.Parts.Hosts, func(host topology.HostID) bool { return c.occupied.Test(uint(host)) })
	}
	atNIC, further := c.reachOf(d)
	return atNIC || further
}

// reachOf says where a fault meets the job's links. Between switches, those are taken to stay what they were at the start.
func (c *course) reachOf(d *Damage) (atNIC, further bool) {
	fabric := c.Health.Fabric()
	for _, link := range d.Parts.Cables(fabric) {
		lower, isUsed := fabric.Link(link).Lower, c.Undisturbed.Used.Test(uint(link))
		if fabric.IsSwitch(lower) {
			further = further || isUsed
			continue
		}
		host := fabric.HostOf(lower)
		atNIC = atNIC || c.occupied.Test(uint(host)) && (isUsed || !slices.Contains(c.firstHosts, host))
	}
	return atNIC, further
}

// obstruction is when a fault stops holding the job up, and whether that is because its transfers give up.
func (c *course) obstruction(f *Fault) (until units.Seconds, givesUp bool) {
	p := &c.Policy
	if f.Parts.Slowdown == sim.Frozen {
		return f.Until, false
	}
	if !f.Parts.CutsLinks() {
		return Always, false
	}
	from, rerouting := max(f.At, c.startedAt), units.SecondsOf(p.Rerouting())
	until = min(f.Until, f.At+rerouting)
	times := units.Seconds(1)
	switch atNIC, _ := c.reachOf(f.Damage); {
	case !atNIC:
	case c.FailsOver:
		until = min(f.Until, f.At+units.SecondsOf(p.Failover))
	case f.At < c.startedAt: // A job that starts later does without the NIC.
	case f.Until > f.At+rerouting: // The routes have lost it by then, and take as long to get it back.
		until = f.Until + rerouting
	default: // They lose it only afterwards, for as long again.
		times = 2
	}
	timeout, wait := units.SecondsOf(p.Timeout), until-from
	switch {
	case wait <= 0:
		return until, false
	case timeout > 0 && wait > timeout*units.Seconds(p.Retries):
		return from + timeout*units.Seconds(p.Retries+1), true
	case timeout > 0:
		wait = timeout * units.Seconds(math.Ceil(float64(wait/timeout)))
	case until == Never:
		return from + rerouting, true
	}
	return from + times*wait, false
}

// priceStep takes the job to the next change, or through so many iterations.
func (c *course) priceStep(limit int) error {
	now, next := condition{members: len(c.members), moved: !slices.Equal(c.Hosts, c.firstHosts)}, Never
	for _, index := range c.recent() {
		f := &c.script.faults[index]
		if !c.concerns(f.Damage) {
			continue
		}
		if c.suffers(f) {
			return nil
		}
		if f.Until > c.now {
			c.add(&now, f)
			next = min(next, f.Until)
		}
	}
	s, err := c.sampleOf(now)
	if err != nil {
		return err
	}
	if !s.pace.Holds() {
		delete(c.samples, now)
		c.partial = 0
		return c.simulate(c.Undisturbed, calm{since: c.now}, 1)
	}
	period := s.pace.Period()
	end := c.now + units.Seconds(float64(limit)-c.partial)*period
	next = min(next, c.script.next(c.now, end, c.concerns).At)
	done := float64(limit)
	if next < end {
		end, done = next, c.partial+float64((next-c.now)/period)
	}
	count := min(int(math.Max(done, 0)), limit)
	c.partial = done - float64(count)
	s.lasted += end - c.now
	c.working += end - c.now
	c.now, c.healthySince = end, end
	c.Sent.Add(&s.pace.Longer.Result, float64(count)/float64(s.pace.Longer.Iterations), c.members)
	c.advance(count, end)
	return nil
}

// suffers acts on a fault that stops the job, and reports whether it is one.
func (c *course) suffers(f *Fault) bool {
	until, isLoss := c.obstruction(f)
	if f.Parts.KillsHosts() && (f.At >= c.healthySince && f.At >= c.startedAt || f.Until > c.now) {
		until, isLoss = f.At+units.SecondsOf(c.Policy.Detection), true
	} else if until <= c.now && (!isLoss || f.At < c.startedAt || until < c.now) {
		return false
	}
	// The job may not need the link at once, and so lose less.
	if f.Parts.CutsLinks() {
		c.unsure += min(until-c.now, c.Undisturbed.Period())
	}
	symptom := "a transfer gave up"
	if f.Parts.KillsHosts() {
		c.now, symptom = max(c.now, until), "ranks died"
	} else if !c.pause(until - c.now) {
		c.loseWork("ranks died")
		return true
	}
	if isLoss {
		c.Causes = []string{f.String()}
		c.loseWork(symptom)
	}
	return true
}

func (c *course) loseWork(symptom string) {
	c.partial = 0
	c.note(c.now, "%s", symptom)
	if c.Policy.Mode.Recovers() {
		c.recover()
		return
	}
	c.drop(c.lost())
	c.fail("%s", symptom)
}

func (c *course) add(to *condition, f *Fault) {
	atNIC, _ := c.reachOf(f.Damage)
	switch {
	case f.Parts.Slowdown > 0:
		to.slowdown = max(to.slowdown, f.Parts.Slowdown)
	case f.Parts.Rate > 0 && (to.rate == 0 || f.Parts.Rate < to.rate):
		to.rate = f.Parts.Rate
	case f.Parts.Rate > 0:
	case atNIC:
		to.lostNIC = true
	default:
		to.rerouted = true
	}
}

// sampleOf simulates a condition once it has lasted a while, and then now and again as far as the effort allows.
// What the first simulation shows is made up for the time before it.
func (c *course) sampleOf(now condition) (*sample, error) {
	const mild, severe, renewals = 0.01, 0.0001, 8
	s := c.samples[now]
	if s == nil {
		s = &sample{pace: c.Undisturbed, isOwn: now == condition{members: len(c.Fates)} && !c.logs()}
		c.samples[now] = s
	}
	whole, share := c.Undisturbed.Time, units.Seconds(mild)
	if now.slowdown > 0 || now.rate > 0 || now.members < len(c.Fates) || c.logs() {
		share = severe
	}
	affordable := min(renewals, samplingEffort/units.Seconds(max(c.Undisturbed.Effort, 1))/2)
	lifetime := whole / affordable * units.Seconds(int(1)<<s.confirmed)
	isStale := now != condition{members: now.members} && c.now-s.takenAt > lifetime && c.sampled < samplingEffort
	if s.isOwn && !isStale || !s.isOwn && s.lasted+c.outlook() < share*whole {
		return s, nil
	}
	c.paces = map[paceKey]Pace{}
	pace, err := c.pace(c.survey(c.Undisturbed.Used, c.now), c.Undisturbed.Used)
	if err != nil {
		return nil, err
	}
	c.sampled += pace.Effort
	if pace.Holds() {
		missed := s.lasted/s.pace.Period() - s.lasted/pace.Period()
		if s.isOwn {
			c.unsure += units.Seconds(math.Abs(float64(missed))) * pace.Period() / 2
		} else {
			c.partial -= float64(missed)
		}
	}
	confirmed := 0
	if pace.Holds() && math.Abs(float64(pace.Period()/s.pace.Period()-1)) < 2*allowedError {
		confirmed = s.confirmed + 1
	}
	*s = sample{pace: pace, isOwn: true, takenAt: c.now, confirmed: confirmed}
	return s, nil
}

// outlook is how long the fabric will stay as it is, up to the job's undisturbed time.
func (c *course) outlook() units.Seconds {
	until := c.now + c.Undisturbed.Time
	for _, index := range c.recent() {
		if f := &c.script.faults[index]; f.Until > c.now && c.concerns(f.Damage) {
			until = min(until, f.Until)
		}
	}
	return min(until, c.script.next(c.now, until, c.concerns).At) - c.now
}
