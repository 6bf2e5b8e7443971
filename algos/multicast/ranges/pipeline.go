package ranges

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Timing is how long a plan takes, in segments of the best size.
//
// The first segment takes each multicast in the plan's order, once its sender has it and its links are
// free. The others follow at the pace of the busiest link or host. A multicast that has its links to
// itself sends each segment on the heels of the last. Those that take turns pay their latency each time.
type Timing struct {
	Time    units.Time
	Segment units.Bytes
	// LowerBound is a time that no plan beats, however it cuts the problem's runs.
	LowerBound units.Time
	// Unplanned is set if the planner looked only at steps, and the plan was timed afterwards.
	Unplanned bool
}

// resource is a channel or, numbered on from those, a host as a sender.
type resource int32

// leg is a multicast with its cables chosen.
type leg struct {
	Multicast
	// needs lists the resources that it may have to share: its sender, and its channels between switches.
	needs   []resource
	latency units.Time
	rate    units.Rate
}

func (p *Problem) senderResource(host topology.HostID) resource {
	return resource(p.Tree.Channels()) + resource(host)
}

// newLeg takes the channels in the order of [Problem.Channels].
func (p *Problem) newLeg(m Multicast, channels []topology.Channel) leg {
	path := channels[:2*p.Tree.Level(m.Root)]
	l := leg{Multicast: m, rate: p.Tree.PathSpec(channels).Rate, needs: make([]resource, 0, 2*len(path))}
	l.latency = p.Tree.PathSpec(path).Latency + p.Costs.Switch.Times(len(path)-1) + 2*p.Costs.NIC
	l.needs = append(l.needs, p.senderResource(m.Source))
	for _, c := range channels {
		if p.Tree.IsSwitch(p.Tree.Link(c.Link()).Lower) {
			l.needs = append(l.needs, resource(c))
		}
	}
	return l
}

// pipeline times legs for one size of segment.
type pipeline struct {
	*Problem
	segment, wire units.Bytes
	// following is the number of segments after the first, of which the last may be short.
	following float64
	// holdsFrom is, by host, when it has the first segment.
	holdsFrom []units.Time
	uses      []use // by resource
	pace
}

type use struct {
	// free is when the first segment has passed, and busy the time that each one takes in turns.
	free, busy units.Time
	users      int32
}

type pace struct {
	// first is when the first segment has reached all, and cycle the time from each to the next.
	first, cycle units.Time
}

func (p *Problem) newPipeline() *pipeline {
	hosts := p.Tree.Hosts()
	return &pipeline{Problem: p, holdsFrom: make([]units.Time, hosts), uses: make([]use, p.Tree.Channels()+hosts)}
}

// begin starts timing with a size of segment. All uses must be zero.
func (l *pipeline) begin(segment units.Bytes) {
	l.segment = segment
	l.wire = segment
	if l.Costs.Wire != nil {
		l.wire = l.Costs.Wire(segment)
	}
	l.following = 0
	if segment > 0 {
		l.following = float64(l.Costs.Size)/float64(segment) - 1
	}
	l.pace = pace{}
}

// timeOf adds a picosecond to each cycle, so that rounding never favours more segments.
func (l *pipeline) timeOf(p pace) units.Time {
	return p.first.Plus(units.Picoseconds(l.following * float64(p.cycle+1)))
}

func (l *pipeline) transfer(rate units.Rate) units.Time {
	return max(rate.TimeFor(l.wire), busTime(l.Costs.Bus, l.segment), busTime(l.Costs.Duplex, l.segment))
}

// alone is the cycle of a multicast that shares nothing. It has two segments under way at a time.
func (l *pipeline) alone(transfer, latency units.Time) units.Time {
	return max(transfer, (transfer+latency+l.Costs.Send+l.Costs.Receive)/2)
}

func (l *pipeline) add(g *leg) {
	transfer := l.transfer(g.rate)
	start := l.holdsFrom[g.Source] + l.Costs.Send
	for _, r := range g.needs {
		start = max(start, l.uses[r].free)
	}
	end := start.Plus(g.latency + transfer)

	l.cycle = max(l.cycle, l.alone(transfer, g.latency))
	for _, r := range g.needs {
		u := &l.uses[r]
		u.free = end
		u.busy += end - start
		u.users++
		if u.users > 1 {
			l.cycle = max(l.cycle, u.busy)
		}
	}
	l.cycle = max(l.cycle, l.hostCycle(int(l.uses[l.senderResource(g.Source)].users), g.Source != l.Source))

	held := end + l.Costs.Receive
	for host := g.First; host <= g.Last; host++ {
		l.holdsFrom[host] = held
	}
	l.holdsFrom[l.Source] = 0
	l.first = max(l.first, held)
}

// hostCycle is what a sender's processor and bus need for each segment.
func (l *pipeline) hostCycle(sends int, relays bool) units.Time {
	processor, crossings := l.Costs.Send.Times(sends), sends
	if relays {
		processor += l.Costs.Receive
		crossings++
	}
	return max(processor, busTime(l.Costs.Duplex, l.segment).Times(crossings))
}

// Time times valid steps, whose multicasts may serve any pieces of the runs. The problem must have Costs.
func (p *Problem) Time(steps [][]Multicast) Timing { return p.newPipeline().time(steps) }

func (l *pipeline) time(steps [][]Multicast) Timing {
	var legs []leg
	for k, routes := range l.Routes(steps) {
		for i, channels := range routes {
			legs = append(legs, l.newLeg(steps[k][i], channels))
		}
	}
	best := Timing{Time: units.Forever, LowerBound: units.Forever}
	for _, segment := range l.Costs.segments() {
		l.begin(segment)
		best.LowerBound = min(best.LowerBound, l.timeOf(l.leastPace()))
		for i := range legs {
			l.add(&legs[i])
		}
		if time := l.timeOf(l.pace); time < best.Time || best.Segment == 0 {
			best.Time, best.Segment = time, segment
		}
		for i := range legs {
			for _, r := range legs[i].needs {
				l.uses[r] = use{}
			}
		}
	}
	return best
}

// leastPace is a lower bound on the pace of any plan. Each multicast occupies its sender for a while, so the
// bound on steps that ignores links also bounds the time. Some multicast must cross the lowest level above all members.
func (l *pipeline) leastPace() pace {
	if len(l.runs) == 0 {
		return pace{}
	}
	all := Run{l.runs[0].First, l.runs[len(l.runs)-1].Last}
	shortest, longest := l.leastLatency(1), l.leastLatency(l.rootLevel(l.Source, all))
	transfer := l.transfer(l.Tree.FastestRate())
	first := l.transfer(l.Tree.Spec(l.Tree.Uplink(l.Rail, 0, l.Source, 0, 0)).Rate)

	least := pace{first: max((shortest+transfer).Times(l.lowerBound), longest+transfer) + l.Costs.Send + l.Costs.Receive}
	least.cycle = max(l.alone(transfer, longest), l.hostCycle(1, false))
	if l.Tree.Tier(0).Cables == 1 {
		least.cycle = max(least.cycle, first)
	}
	if len(l.runs) > 1 { // Either the source sends twice, or another host relays.
		least.cycle = max(least.cycle, min(l.hostCycle(2, false), l.hostCycle(1, true)))
	}
	return least
}

// leastLatency is that of a multicast whose root is at a level. The links of one tier have one latency.
func (p *Problem) leastLatency(top int) units.Time {
	latency := p.Costs.Switch.Times(2*top-1) + 2*p.Costs.NIC
	for level := range top {
		latency += 2 * p.Tree.Spec(p.Tree.Tier(level).First).Latency
	}
	return latency
}
