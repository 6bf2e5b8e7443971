package sim

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// detour is a broken group's repair. It serves for as long as it works.
type detour struct {
	schedule.Detour
	readyAt units.Time
	// err says why there is none yet, and hopeless is set if there never will be.
	err      error
	hopeless bool
	// isNew is set until it is first used, unless it was ready before the run.
	isNew    bool
	reported bool
}

func (g *groups) detourWorks(j *job, d *detour) bool {
	return !slices.ContainsFunc(slices.Concat(d.Stages...), func(part schedule.Group) bool { return !g.works(j, &part) })
}

func (g *groups) detourOf(j *job, planned *schedule.Group) *detour {
	f := g.faults
	old := g.detours[planned]
	if old != nil && old.err == nil && g.detourWorks(j, old) {
		return old
	}
	d := new(detour)
	group := planned.Laid()
	g.detours[planned] = d
	d.Detour, d.err = g.repair(j, group, f.Live)
	if d.err == nil && !g.detourWorks(j, d) {
		d.err = errors.New("the new tree is broken too")
	}
	if d.err != nil {
		_, lasting := g.repair(j, group, f.Ruin())
		d.hopeless = lasting != nil || f.isSettled()
		return d
	}
	// Work on it begins when the need for it, or the chance of it, has been noticed.
	since := g.kernel.Now()
	if old == nil || old.err == nil {
		since = g.brokenSince(j, group, old)
	}
	d.readyAt = since + f.Detection + f.TableTime(len(d.Changed), d.Switches)
	d.isNew = d.readyAt >= g.kernel.Now()
	return d
}

func (g *groups) repair(j *job, group *schedule.Group, health *topology.Health) (schedule.Detour, error) {
	health = health.Clone()
	for rank := range j.noticeAt {
		health.FailHost(j.Hosts[rank])
	}
	return g.faults.Repair(int(j.index), group, health)
}

// brokenSince is the time of the latest fault that has struck a group or its earlier detour.
func (g *groups) brokenSince(j *job, group *schedule.Group, old *detour) units.Time {
	broken := []schedule.Group{*group}
	if old != nil {
		broken = append(broken, slices.Concat(old.Stages...)...)
	}
	since := LongAgo
	for _, part := range broken {
		for _, culprit := range g.faults.Actual.Silencing(part.Channels) {
			since = max(since, culprit.At)
		}
		for _, rank := range part.Sinks {
			if j.isDead(rank) {
				since = max(since, j.since[rank])
			}
		}
	}
	return since
}

// tableEntry is a group's ports in a switch, as they were written at a time.
type tableEntry struct {
	address int32
	in      topology.NodeID
	at      units.Time
}

// countEntries counts each once, though every group on a tree has a detour of its own.
func (j *job) countEntries(group *schedule.Group, d *detour) {
	if !d.isNew {
		return
	}
	d.isNew = false
	if j.entries == nil {
		j.entries = map[tableEntry]bool{}
	}
	for _, n := range d.Changed {
		j.entries[tableEntry{group.Address, n, d.readyAt}] = true
	}
}
