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

// groups carries multicasts and in-switch reductions.
type groups struct {
	*simulation
	inFlight map[network.ID]groupTransfer
	sizes    []units.Bytes // by the post of each part
	// held has an entry for each channel that an exclusive transfer holds, with those who wait for it.
	held map[topology.Channel][]network.ID
	// These are for trees that faults have broken.
	stagings map[network.ID]*staging
	detours  map[*schedule.Group]*detour
}

func newGroups(s *simulation) groups {
	return groups{
		simulation: s,
		inFlight:   map[network.ID]groupTransfer{},
		held:       map[topology.Channel][]network.ID{},
		stagings:   map[network.ID]*staging{},
		detours:    map[*schedule.Group]*detour{},
	}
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
		j.sent.CountGroupSend(rank, group, op.Size())
	}
	j.work(rank, j.clock(rank, op.CPU), cost)
	own := j.newPost(j.waiter(rank, op, ticket))
	s.groups.sizes = pool.Reach(s.groups.sizes, int(own))
	s.groups.sizes[own] = op.Size()
	parts, err := j.gatherer.Post(rank, op, progress.Handle(own))
	s.fail(err)
	if parts != nil {
		j.beginGroup(group, parts)
	}
}

func (j *job) beginGroup(group *schedule.Group, parts []progress.Part) {
	s := j.sim
	id := s.messages.Take()
	m := &s.messages.Items[id]
	*m = message{kind: grouped, sender: s.posts.Items[parts[0].Handle].waiter, size: s.groups.sizes[parts[0].Handle]}
	for _, part := range parts {
		j.recordPost(id, m, part.Rank, &s.posts.Items[part.Handle].posted)
		m.when.catchUp(&s.posts.Items[part.Handle].posted)
	}
	s.groups.inFlight[id] = groupTransfer{group, slices.Clone(parts)}
	j.launchWhenReady(id, m)
}

func (g *groups) launch(id network.ID) {
	m := &g.messages.Items[id]
	t := &g.transfer
	group := g.inFlight[id].group
	if g.faults != nil && !g.mayLaunch(id) || g.takesTurns(group) && !g.acquire(id, group.Channels) {
		return
	}
	t.Channels = append(t.Channels[:0], group.Channels...)
	t.Size = g.Link.WireSize(m.unsent())
	t.Rate, _ = g.pathCost(group.Channels)
	_, t.Latency = g.pathCost(group.Longest)
	if m.streaming {
		t.Latency = 0
	}
	if g.buses.HasPCI() {
		g.buses.CrossGroupPCI(group)
	}
	m.when.at = g.kernel.Now()
	m.when.travel(2 * g.NIC.Latency)
	if j := g.jobs[m.sender.job]; j.OnGPU || j.costs.Sockets {
		j.addHostLimits(id, m)
	}
	g.start(id, m)
}

// acquire takes all the channels or, if one is held, none, and queues the transfer for that one.
func (g *groups) acquire(id network.ID, channels []topology.Channel) bool {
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

func (g *groups) delivered(id network.ID) {
	group := g.inFlight[id].group
	g.finish(id)
	g.release(group)
}

// release lets those go on who waited for a tree's channels.
func (g *groups) release(group *schedule.Group) {
	if !g.takesTurns(group) {
		return
	}
	var waiting []network.ID
	for _, c := range group.Channels {
		waiting = append(waiting, g.held[c]...)
		delete(g.held, c)
	}
	for _, next := range waiting {
		g.launch(next)
	}
}

func (g *groups) finish(id network.ID) {
	m, transfer := &g.messages.Items[id], g.inFlight[id]
	j := g.jobs[m.sender.job]
	j.inFlight--
	j.recordArrival(id)
	for _, part := range transfer.parts {
		cost := g.Host.RecvOverhead
		if part.Sent {
			cost = 0
		}
		j.complete(g.posts.Items[part.Handle].waiter, &m.when, cost)
		g.posts.Give(postID(part.Handle))
	}
	delete(g.inFlight, id)
	g.messages.Give(id)
	if m.whole != 0 {
		g.stageDelivered(m.whole)
	}
}

func (g *groups) takesTurns(group *schedule.Group) bool {
	turns := g.setting.Needs.Turns
	return turns == network.Always || turns == network.AsPlanned && group.Exclusive
}
