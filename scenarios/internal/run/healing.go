package run

import (
	"context"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/topology"
)

// multicastsVector reports whether the job is a broadcast in hardware.
func (d *disturbed) multicastsVector() bool {
	return d.jobs[0].Call.Operation == algos.Bcast && d.jobs[0].Uses(algos.UsesMulticast)
}

// adopts reports whether the job is a broadcast whose orphans are adopted as soon as a loss is noticed.
func (d *disturbed) adopts() bool {
	if d.multicastsVector() {
		return d.Point.Recovery.Multicast == recovery.Repair
	}
	return d.jobs[0].Call.Operation == algos.Bcast && d.Point.Recovery.AdoptOrphans
}

// stopsAtDeaths reports whether the survivors are better served by a new plan than by going on. Only a
// broadcast can do without its dead, and one of datagrams does not miss them.
func (d *disturbed) stopsAtDeaths(s *schedule.Schedule) bool {
	waitsForNobody := len(s.Groups) > 0 && s.Ran == "" && s.Groups[0].SendsDatagrams()
	return (d.adopts() || d.multicastsVector()) && !waitsForNobody
}

func rescueCall(whole *algos.Job, round recovery.Round) *algos.Job {
	call := *whole
	call.Ranks = len(round.Hosts)
	call.Hosts = round.Hosts
	call.Seats = nil
	call.Root = 0
	call.Teams = nil
	if len(round.Rescue.Teams) > 1 {
		call.Teams = round.Rescue.Teams
	}
	call.Size = (round.Rescue.Size + call.Element - 1) / call.Element * call.Element
	return &call
}

// retable plans the trees of a round, and compares them with those in the switches. A rescue's are
// groups of their own, beside those.
func (d *disturbed) retable(ctx context.Context, round recovery.Round) (change recovery.Tables) {
	var planned [][]multicast.Grant
	if d.Point.Rule == multicast.Table || d.jobs[0].Uses(algos.UsesReduction) {
		_, jobs, err := d.restage(ctx, d.asRouted(round), round)
		if err != nil {
			return change
		}
		planned = jobs[0].Call.Granted
	}
	before := treesOf(d.installed)
	if round.Rescue != nil {
		_, change.Entries = d.compare(before, nil)
		change.Changed, _ = d.compare(nil, treesOf(planned))
		return change
	}
	d.installed = planned
	change.Changed, change.Entries = d.compare(before, treesOf(planned))
	return change
}

// treeKey is a team and a rail.
type treeKey [2]int

func treesOf(granted [][]multicast.Grant) map[treeKey][]topology.Channel {
	trees := map[treeKey][]topology.Channel{}
	for team, grants := range granted {
		for _, grant := range grants {
			if grant.HasTree() {
				trees[treeKey{team, grant.Rail}] = grant.Tree.Channels
			}
		}
	}
	return trees
}

func (d *disturbed) compare(before, after map[treeKey][]topology.Channel) (changed, entries int) {
	add := func(key treeKey) {
		switches, all := tables.Changes(d.site.Fabric, before[key], after[key])
		changed += len(switches)
		entries += all
	}
	for key := range before {
		add(key)
	}
	for key := range after {
		if before[key] == nil {
			add(key)
		}
	}
	return changed, entries
}
