package sim

import (
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/faults"
	"github.com/fabricsim/fabricsim/sim/internal/pipeline"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// streams carries each of a schedule's pipelines as one transfer over all its links and buses. It waits out the
// time to fill, and then goes at the pace that its slices would keep, or at less where it has to share.
// The ranks of a stream start it together, as the sources of a group, and are done when all its pipelines are.
type streams struct {
	*simulation
	pipes map[network.ID]*pipe
	// left counts, by the transfer of a stream's group, the pipelines that have yet to arrive.
	left map[network.ID]int
	// channels gathers those of a pipeline's unicasts, and trees those of its groups.
	channels, trees []topology.Channel
	timer           pipeline.Timer
}

type pipe struct {
	*schedule.Pipeline
	of        *schedule.Stream
	ranks     []schedule.Rank
	isCarried bool
	// filled is the time for which it had been carried before since. A pipeline that stalls stays as full as it was.
	filled, since units.Time
	// isHeld is set while it waits for a frozen host or for broken, a tree. Any other stall is that of one of its hops.
	isHeld bool
	broken *schedule.Group
}

func (p *pipe) pause(now units.Time) {
	p.isCarried = false
	p.filled += now - p.since
}

func (s *streams) begin(whole network.ID) {
	j, m := s.message(whole)
	transfer, first := s.groups.inFlight[whole], *m
	stream := transfer.group.Stream
	if len(stream.Pipelines) == 0 {
		s.groups.finish(whole)
		return
	}
	j.sent.Messages += stream.Messages
	s.left[whole] = len(stream.Pipelines)
	j.inFlight += len(stream.Pipelines) - 1 // They count in its place.
	for i := range stream.Pipelines {
		id := s.messages.Take()
		s.messages.Items[id] = message{kind: streamed, whole: whole, sender: first.sender, when: first.when, from: noNIC}
		s.pipes[id] = &pipe{Pipeline: &stream.Pipelines[i], of: stream, ranks: transfer.group.Sources}
		if j.sent.Pairs != nil {
			j.sent.CountPipeline(&stream.Pipelines[i], j.Schedule.Groups)
		}
		s.transmit(id)
	}
}

// transmit starts a pipeline, or what is left of it. If one of its hops is broken, it stalls as that would.
func (s *streams) transmit(id network.ID) {
	j, m := s.message(id)
	p, t := s.pipes[id], &s.transfer
	if s.faults != nil && s.isFrozen(j, p) {
		p.isHeld = true
		s.faults.holdUp(id, stall{})
		return
	}
	s.channels, s.trees = s.channels[:0], s.trees[:0]
	s.timer.Begin(p.Pipeline, len(j.Hosts))
	var wire units.Bytes
	for hop := range p.Hops {
		cost, works := s.lay(j, id, &hop)
		if !works {
			return
		}
		wire = max(wire, t.Size)
		if hop.IsGroup {
			s.trees = append(s.trees, t.Channels...)
		} else {
			s.channels = append(s.channels, t.Channels...)
		}
		s.timer.Add(&hop, j.Schedule.Groups, cost)
	}
	routed := len(s.channels)
	s.channels = append(s.channels, s.trees...)
	s.fired += int64(len(s.channels) / 16)

	timing := s.timer.End(j.logTime(p))
	if m.size == 0 {
		m.size = max(wire, 1) * units.Bytes(p.Slices)
	}
	*t = network.Transfer{Channels: s.channels, Routed: routed, Size: m.unsent(), Latency: max(0, timing.Fill-p.filled), Rate: units.Unlimited}
	if timing.Flow > 0 {
		t.Rate = rateOf(m.size, timing.Flow)
	}
	// A ring that waits for its hops' latency moves slowly, which is not the bytes' doing.
	waiting := units.Picoseconds(float64(timing.Flow-timing.Moving) * float64(m.unsent()) / float64(m.size))
	m.when.latency += waiting
	m.when.transfer -= waiting
	m.when.at = s.kernel.Now()
	p.isCarried, p.since = true, s.kernel.Now()
	s.start(id, m)
	s.channels, t.Channels = t.Channels, nil
}

// logTime is what a rank needs to keep a copy of one slice of each pipeline.
func (j *job) logTime(p *pipe) units.Time {
	if j.LogRate == 0 {
		return 0
	}
	sends := len(p.of.Pipelines)
	if p.Ahead == 0 && !p.of.Staggered { // Up and down.
		sends *= 2
	}
	return j.LogRate.TimeFor(p.Slice).Times(sends)
}

// lay puts one slice of a hop together. If that cannot go, it takes the pipeline over.
func (s *streams) lay(j *job, id network.ID, hop *schedule.Hop) (cost pipeline.Cost, works bool) {
	m, p, t := &s.messages.Items[id], s.pipes[id], &s.transfer
	from, to := j.Hosts[hop.From], j.Hosts[hop.To]
	switch {
	case hop.IsGroup:
		group := &j.Schedule.Groups[hop.Group]
		if s.faults != nil && !s.groups.works(j, group) {
			p.isHeld, p.broken = true, group
			s.faults.holdUp(id, stall{})
			return cost, false
		}
		cost.Latency = j.paceGroup(group, p.Slice)
	case j.isInside(from, to):
		if j.noticeAt != nil && (j.isDead(hop.From) || j.isDead(hop.To)) {
			s.faults.abandon(id)
			return cost, false
		}
		cost.Latency = j.paceInside(j.paceOf(hop.Pace), hop.From, hop.To, p.Slice)
	default:
		m.sender.rank, m.receiver.rank = hop.From, hop.To
		m.from, m.to = j.channelNICs(from, to, hop.Rail)
		routed := s.route(m.from, m.to)
		if s.faults != nil && !s.faults.mayTransmit(id, routed) {
			return cost, false
		}
		if !routed {
			s.fail(j.unreachable(m))
			return cost, false
		}
		cost.Credit = t.Latency + 2*s.NIC.Latency
		cost.Latency, cost.Idle = j.paceAcross(j.paceOf(hop.Pace), ends{hop.From, hop.To, m.from, m.to}, p.Slice)
	}
	cost.Latency += t.Latency
	cost.Transfer = t.Rate.TimeFor(t.Size)
	return cost, true
}

func (s *streams) delivered(id network.ID) {
	j, m := s.message(id)
	whole, when := m.whole, m.when
	delete(s.pipes, id)
	s.messages.Give(id)
	s.left[whole]--
	if s.left[whole] > 0 {
		j.inFlight--
		return
	}
	delete(s.left, whole)
	s.messages.Items[whole].when = when
	for _, part := range s.groups.inFlight[whole].parts {
		if j.receipts != nil {
			j.receipts.Received(part.Rank, schedule.Span{}, when.at)
		}
	}
	s.groups.finish(whole)
}

func (s *streams) isFrozen(j *job, p *pipe) bool {
	return slices.ContainsFunc(s.faults.Actual.Active, func(e faults.Entry) bool { return e.Slowdown == Frozen && j.runsOn(p.ranks, e.Hosts) })
}

func (j *job) runsOn(ranks []schedule.Rank, hosts []topology.HostID) bool {
	sorted := slices.Sorted(slices.Values(hosts))
	return slices.ContainsFunc(ranks, func(rank schedule.Rank) bool {
		_, found := slices.BinarySearch(sorted, j.Hosts[rank])
		return found
	})
}

// stopOnStrickenHosts withdraws the pipelines that have a rank on a host that has just died or frozen.
func (s *streams) stopOnStrickenHosts(changed []faults.Entry) (stopped []network.ID) {
	if len(s.pipes) == 0 {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(s.pipes)) {
		j, _ := s.message(id)
		strikes := func(e faults.Entry) bool {
			return (e.KillsHosts() || e.Slowdown == Frozen) && e.Until > s.kernel.Now() && j.runsOn(s.pipes[id].ranks, e.Hosts)
		}
		if s.pipes[id].isCarried && slices.ContainsFunc(changed, strikes) {
			s.keep(id, s.network.Stop(id))
			stopped = append(stopped, id)
		}
	}
	return stopped
}

// review looks at a stalled pipeline, and reports whether it was one that is held.
func (s *streams) review(id network.ID) bool {
	j, _ := s.message(id)
	p, f := s.pipes[id], s.faults
	switch {
	case !p.isHeld:
		return false
	case j.noticeAt != nil && slices.ContainsFunc(p.ranks, j.isDead):
		delete(f.stalls, id)
		f.abandon(id)
	case s.isFrozen(j, p):
	case p.broken == nil || s.groups.works(j, p.broken):
		p.isHeld, p.broken = false, nil
		delete(f.stalls, id)
		s.transmit(id)
	case j.repeats:
		delete(f.stalls, id)
		j.giveUp(f.Culprits(p.broken.Channels), "a multicast tree is broken")
		f.abandon(id)
	default:
		s.groups.stopForNewTrees(j, p.broken)
	}
	return true
}
