package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// groupTransfers is the state of multicasts and in-switch reductions.
type groupTransfers struct {
	inFlight map[network.ID]groupTransfer
	sizes    []units.Bytes // by the post of each part
	// held has an entry for each channel that an exclusive transfer holds, with those who wait for it.
	held     map[topology.Channel][]network.ID
	stagings map[network.ID]*staging
}

type groupTransfer struct {
	group *schedule.Group
	parts []progress.Part
}

func (j *job) joinGroup(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	s, group := j.sim, &j.Schedule.Groups[op.Group()]
	var cost units.Time
	if op.Kind == schedule.GroupSend {
		cost = j.sendOverhead(op.Size())
		j.countGroupSend(rank, group, op.Size())
	}
	j.work(rank, j.clock(rank, op.CPU), cost)
	own := j.newPost(j.waiter(rank, op, ticket))
	s.groups.sizes = pool.Reach(s.groups.sizes, int(own))
	s.groups.sizes[own] = op.Size()
	parts, err := j.gatherer.Post(rank, op, progress.Handle(own))
	if s.fail(err); parts != nil {
		j.beginGroup(group, parts)
	}
}

func (j *job) beginGroup(group *schedule.Group, parts []progress.Part) {
	s := j.sim
	id := s.messages.Take()
	m := &s.messages.Items[id]
	*m = message{kind: grouped, sender: s.posts.Items[parts[0].Handle].waiter, size: s.groups.sizes[parts[0].Handle]}
	for _, part := range parts {
		if j.recorder != nil {
			j.recorder.posted(id, m, part.Rank, &s.posts.Items[part.Handle].posted)
		}
		m.when.catchUp(&s.posts.Items[part.Handle].posted)
	}
	s.groups.inFlight[id] = groupTransfer{group, slices.Clone(parts)}
	j.launchWhenReady(id, m)
}

func (s *simulation) launchGroup(id network.ID) {
	m, t, group := &s.messages.Items[id], &s.transfer, s.groups.inFlight[id].group
	if s.faults != nil && !s.mayLaunchGroup(id) || s.takesTurns(group) && !s.groups.acquire(id, group.Channels) {
		return
	}
	t.Channels, t.Size = append(t.Channels[:0], group.Channels...), s.Link.WireSize(m.unsent())
	t.Rate, _ = s.pathCost(group.Channels)
	_, t.Latency = s.pathCost(group.Longest)
	if m.streaming {
		t.Latency = 0
	}
	if len(s.buses.pci) > 0 {
		s.crossGroupPCI(group)
	}
	m.when.at = s.kernel.Now()
	m.when.travel(2 * s.NIC.Latency)
	if j := s.jobs[m.sender.job]; j.OnGPU || j.sockets {
		j.addHostLimits(id, m)
	}
	s.start(id, m)
}

// crossGroupPCI adds the bus of every NIC on a tree. A NIC that both sends and receives loads its
// bus twice, which the channel's appearing twice expresses.
func (s *simulation) crossGroupPCI(group *schedule.Group) {
	for _, c := range group.Channels {
		if from := s.fabric.Source(c); !s.fabric.IsSwitch(from) {
			s.crossPCI(from, outward)
		}
		// A multicast to a range comes back to a sender inside it, whose NIC drops it.
		echo := len(group.Sources) == 1 && len(group.Longest) > 0 && c == group.Longest[0].Reverse()
		if to := s.fabric.Target(c); !s.fabric.IsSwitch(to) && !echo {
			s.crossPCI(to, inward)
		}
	}
}

// acquire takes all the channels or, if one is held, none, and queues the transfer for that one.
func (g *groupTransfers) acquire(id network.ID, channels []topology.Channel) bool {
	for _, c := range channels {
		if waiting, held := g.held[c]; held {
			g.held[c] = append(waiting, id)
			return false
		}
	}
	for _, c := range channels {
		g.held[c] = nil
	}
	return true
}

func (g *groupTransfers) release(channels []topology.Channel) (waiting []network.ID) {
	for _, c := range channels {
		waiting = append(waiting, g.held[c]...)
		delete(g.held, c)
	}
	return waiting
}

func (s *simulation) groupDelivered(id network.ID) {
	group := s.groups.inFlight[id].group
	s.finishGroup(id)
	s.releaseGroup(group)
}

func (s *simulation) releaseGroup(group *schedule.Group) {
	if s.takesTurns(group) {
		for _, next := range s.groups.release(group.Channels) {
			s.launchGroup(next)
		}
	}
}

func (s *simulation) finishGroup(id network.ID) {
	m, transfer := &s.messages.Items[id], s.groups.inFlight[id]
	j := s.jobs[m.sender.job]
	if j.inFlight--; j.recorder != nil {
		j.recorder.arrived(id, m)
	}
	for _, part := range transfer.parts {
		cost := s.Host.RecvOverhead
		if part.Sent {
			cost = 0
		}
		j.complete(s.posts.Items[part.Handle].waiter, &m.when, cost)
		s.posts.Give(postID(part.Handle))
	}
	delete(s.groups.inFlight, id)
	s.messages.Give(id)
	if m.whole != 0 {
		s.stageDelivered(m.whole)
	}
}

func (s *simulation) takesTurns(group *schedule.Group) bool {
	turns := s.setting.Needs.Turns
	return turns == network.Always || turns == network.AsPlanned && group.Exclusive
}
