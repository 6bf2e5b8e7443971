package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
)

// scatter is a multicast of datagrams whose sinks failures have parted. Those that the tree still reaches
// go on. The others are a transfer of their own, which waits for a way to them. The source is done when
// all are, and when it knows of any that died.
type scatter struct {
	source progress.Handle
	// stream is the transfer of those who were never parted from it, or zero once that is over.
	stream network.ID
	// listeners get the stream again, and afterwards what they missed of it.
	listeners []network.ID
	transfers int
	dead      []schedule.Rank
}

// part drops a transfer's dead sinks, and detaches those that its tree misses. It reports whether it can go on.
func (g *groups) part(id network.ID) bool {
	j, _ := g.message(id)
	transfer := g.inFlight[id]
	reached, orphans, dead := g.sortSinks(j, transfer.group)
	if transfer.scatter == nil {
		transfer.scatter = &scatter{source: transfer.parts[0].Handle, stream: id, transfers: 1}
	}
	sc := transfer.scatter
	sc.dead = append(sc.dead, dead...)
	if orphans != nil && sc.stream == id && sc.listeners != nil {
		g.dismissListeners(id)
		reached, orphans, _ = g.sortSinks(j, transfer.group)
	}
	switch {
	case reached == nil || orphans != nil && g.isMended(j, transfer):
		transfer.group = g.prune(j, transfer.group, slices.Concat(reached, orphans))
		return false
	case orphans != nil:
		g.detach(id, orphans)
	}
	transfer.group = g.prune(j, transfer.group, reached)
	return true
}

func (g *groups) sortSinks(j *job, group *schedule.Group) (reached, orphans, dead []schedule.Rank) {
	if len(group.Sinks) == 0 {
		return nil, nil, nil
	}
	lit := make([]bool, g.fabric.Nodes())
	lit[g.fabric.Source(group.Channels[0])] = true
	for _, c := range group.Channels {
		lit[g.fabric.Target(c)] = lit[g.fabric.Source(c)] && g.faults.Live.LinkUp(c.Link())
	}
	for _, sink := range group.Sinks {
		switch {
		case j.isDead(sink):
			dead = append(dead, sink)
		case lit[j.nicIn(group, sink)]:
			reached = append(reached, sink)
		default:
			orphans = append(orphans, sink)
		}
	}
	return reached, orphans, dead
}

// nicIn is a rank's NIC on the rail of a group, whose first channel leaves a NIC.
func (j *job) nicIn(group *schedule.Group, rank schedule.Rank) topology.NodeID {
	f := j.sim.fabric
	first := f.Source(group.Channels[0])
	return f.NIC(j.Hosts[rank], int(first-f.NIC(f.HostOf(first), 0)))
}

// prune is the part of a multicast that leads to some of its sinks. For none it has no channels.
func (g *groups) prune(j *job, group *schedule.Group, sinks []schedule.Rank) *schedule.Group {
	nics := make([]topology.NodeID, len(sinks))
	for i, sink := range sinks {
		nics[i] = j.nicIn(group, sink)
	}
	tree := tables.Tree{Channels: group.Channels}.Pruned(g.fabric, nics)
	pruned := *group
	pruned.Sinks, pruned.Channels, pruned.Longest = sinks, tree.Channels, tree.Deepest(g.fabric)
	return &pruned
}

// detach makes a transfer of its own for sinks that have lost the stream.
func (g *groups) detach(from network.ID, orphans []schedule.Rank) {
	id := g.messages.Take()
	j, m := g.message(from)
	transfer := g.inFlight[from]
	sorted := slices.Sorted(slices.Values(orphans))
	own := &groupTransfer{planned: transfer.planned, group: g.prune(j, transfer.group, orphans), scatter: transfer.scatter, gap: m.unsent()}
	own.parts = []progress.Part{transfer.parts[0]}
	transfer.parts = slices.DeleteFunc(transfer.parts, func(part progress.Part) bool {
		_, isOrphan := slices.BinarySearch(sorted, part.Rank)
		if isOrphan {
			own.parts = append(own.parts, part)
		}
		return isOrphan
	})
	j.recordParting(from, orphans)
	own.scatter.transfers++
	g.inFlight[id] = own
	g.messages.Items[id] = *m
	g.messages.Items[id].when.at = g.kernel.Now()
	j.launchWhenReady(id, &g.messages.Items[id])
}

// rejoin sends a transfer on, over a tree that reaches its sinks again. If the stream is still going, they
// get the rest of that first.
func (g *groups) rejoin(id network.ID, tree *schedule.Group) {
	j, m := g.message(id)
	transfer := g.inFlight[id]
	delete(g.faults.stalls, id)
	transfer.group = g.prune(j, tree, transfer.group.Sinks)
	sc := transfer.scatter
	if sc.stream == 0 || sc.stream == id || !g.inFlight[sc.stream].isCarried {
		g.launch(id)
		return
	}

	stream := g.inFlight[sc.stream]
	g.stop(sc.stream)
	m.kept += g.messages.Items[sc.stream].unsent()
	transfer.gap = m.unsent()
	sc.listeners = append(sc.listeners, id)
	before := stream.group
	stream.group = g.prune(j, tree, slices.Concat(before.Sinks, transfer.group.Sinks))
	g.release(before, nil)
	g.launch(sc.stream)
}

// dismissListeners is for a stream that has broken again. They go without the rest of it.
func (g *groups) dismissListeners(id network.ID) {
	j, m := g.message(id)
	stream := g.inFlight[id]
	for _, listener := range stream.scatter.listeners {
		own := &g.messages.Items[listener]
		own.kept -= m.unsent()
		g.inFlight[listener].gap = own.unsent()
		g.faults.holdUp(listener, stall{})
	}
	stream.scatter.listeners = nil
	var sinks []schedule.Rank
	for _, part := range stream.parts[1:] {
		sinks = append(sinks, part.Rank)
	}
	stream.group = g.prune(j, stream.group, sinks)
}

// gather is told that one of a scatter's transfers is over.
func (g *groups) gather(j *job, transfer *groupTransfer, when *moment) {
	sc := transfer.scatter
	if g.inFlight[sc.stream] == nil || g.inFlight[sc.stream] == transfer {
		listeners := sc.listeners
		sc.stream, sc.listeners = 0, nil
		for _, id := range listeners {
			g.launch(id)
		}
	}
	sc.transfers--
	if sc.transfers > 0 {
		return
	}
	source := g.posts.Items[sc.source].waiter
	g.posts.Give(postID(sc.source))
	if unknown := slices.DeleteFunc(sc.dead, j.knownDead); len(unknown) > 0 {
		j.release(source, unknown[len(unknown)-1])
	} else {
		j.complete(source, when, 0)
	}
}
