package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// groups carries multicasts and in-switch reductions.
type groups struct {
	*simulation
	inFlight map[network.ID]*groupTransfer
	spans    []schedule.Span // by the post of each part
	turns
	// These are for trees that faults have broken.
	stagings map[network.ID]*staging
	detours  map[*schedule.Group]*detour
}

func newGroups(s *simulation) groups {
	return groups{
		simulation: s, inFlight: map[network.ID]*groupTransfer{}, turns: newTurns(),
		stagings: map[network.ID]*staging{}, detours: map[*schedule.Group]*detour{},
	}
}

type groupTransfer struct {
	// planned is the group as the schedule has it, and group what carries the transfer now.
	planned, group *schedule.Group
	parts          []progress.Part
	// isCarried is set while the engine has it.
	isCarried bool
	// scatter is nil unless failures have parted some of its sinks from the others, and gap is what
	// those of this transfer have missed.
	scatter *scatter
	gap     units.Bytes
}

func (j *job) joinGroup(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	s := j.sim
	var cost units.Time
	if op.Kind == schedule.GroupSend && j.Schedule.Groups[op.Group()].Stream == nil {
		cost = j.sendOverhead(op.Size())
		j.sent.CountGroupSend(rank, &j.Schedule.Groups[op.Group()], op.Size())
	}
	j.work(rank, j.clock(rank, op.CPU), cost)
	own := j.newPost(j.waiter(rank, op, ticket))
	if int(own) >= len(s.groups.spans) {
		s.groups.spans = pool.Reach(s.groups.spans, int(own))
	}
	s.groups.spans[own] = op.Data()
	parts, err := j.gatherer.Post(rank, op, progress.Handle(own))
	s.fail(err)
	if parts != nil {
		j.beginGroup(op.Group(), parts)
	}
}

func (j *job) beginGroup(group schedule.GroupID, parts []progress.Part) {
	s := j.sim
	id := s.messages.Take()
	m := &s.messages.Items[id]
	*m = message{kind: grouped, sender: s.posts.Items[parts[0].Handle].waiter, size: s.groups.spans[parts[0].Handle].Size}
	for _, part := range parts {
		j.recordPost(id, m, part.Rank, &s.posts.Items[part.Handle].posted)
		m.when.catchUp(&s.posts.Items[part.Handle].posted)
	}
	planned := &j.Schedule.Groups[group]
	s.groups.inFlight[id] = &groupTransfer{planned: planned, group: planned.Laid(), parts: slices.Clone(parts)}
	j.launchWhenReady(id, m)
}

func (g *groups) launch(id network.ID) {
	if g.inFlight[id].group.Stream != nil {
		g.streams.begin(id)
	} else {
		g.follow(id, nil)
	}
}

// follow launches a transfer. Ahead, if not nil, is the moment of one on the same tree that it has queued behind.
func (g *groups) follow(id network.ID, ahead *moment) {
	if g.faults != nil && !g.mayLaunch(id) {
		return
	}
	if group := g.inFlight[id].group; !g.takesTurns(group) && group.Pace == 0 || g.acquire(id, group) {
		g.carry(id, ahead)
	}
}

func (g *groups) carry(id network.ID, ahead *moment) {
	j, m := g.message(id)
	t, transfer := &g.transfer, g.inFlight[id]
	group := transfer.group
	transfer.isCarried = true
	delay := g.shape(j, group, m.unsent())
	if ahead == nil {
		m.when.at = g.kernel.Now()
	}
	if m.streaming {
		t.Latency = 0
	} else {
		m.when.travel(delay)
	}
	if (j.OnGPU || j.costs.Sockets) && group.Pace == 0 {
		j.addHostLimits(id, m)
	}
	g.start(id, m)
	if ahead != nil { // What it waited for was the other's transfer, and no contention.
		m.when = *ahead
		m.when.latency += t.Latency
		m.when.transfer += t.Rate.TimeFor(t.Size)
	}
}

// shape puts the transfer together, and returns the delay beyond that of its links.
func (g *groups) shape(j *job, group *schedule.Group, size units.Bytes) units.Time {
	if group.Pace != 0 {
		return j.paceGroup(group, size)
	}
	delay := g.crossTree(group, size)
	if g.buses.HasPCI() {
		g.buses.CrossGroupPCI(group)
	}
	return delay
}

// crossTree begins the transfer with a group's links, and returns the delay of the NICs at its ends.
func (s *simulation) crossTree(group *schedule.Group, size units.Bytes) units.Time {
	t := &s.transfer
	t.Channels = append(t.Channels[:0], group.Channels...)
	t.Routed = 0
	t.Size = s.Link.WireSize(size)
	t.Rate, _ = s.pathCost(group.Channels)
	_, t.Latency = s.pathCost(group.Longest)
	return 2 * s.NIC.Latency
}

func (g *groups) delivered(id network.ID) {
	group, when := g.inFlight[id].group, g.messages.Items[id].when
	g.finish(id)
	g.release(group, &when)
}

func (g *groups) finish(id network.ID) {
	j, m := g.message(id)
	transfer, when, whole := g.inFlight[id], m.when, m.whole
	j.inFlight--
	j.recordArrival(id)
	j.resent += transfer.gap
	for _, part := range transfer.parts {
		own := g.posts.Items[part.Handle].waiter
		switch {
		case !part.Sent:
			j.complete(own, &when, j.costs.OfReceipt())
			j.noteReceipt(own, g.spans[part.Handle])
		case transfer.scatter == nil:
			j.complete(own, &when, 0)
		default:
			continue
		}
		g.posts.Give(postID(part.Handle))
	}
	delete(g.inFlight, id)
	g.messages.Give(id)
	if transfer.scatter != nil {
		g.gather(j, transfer, &when)
	}
	if whole != 0 {
		g.stageDelivered(whole)
	}
}
