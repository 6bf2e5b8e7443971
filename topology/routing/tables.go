package routing

import (
	"fmt"
	"math"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits on the fabrics that tables are made for.
const (
	// maxTableEntries bounds NICs times switches. An entry takes two bytes.
	maxTableEntries = 1 << 28
	// maxTableWork bounds NICs times links, to which the time to compute tables is proportional.
	maxTableWork = 1 << 33
)

// NoChannel is the way out of a switch that has none.
const NoChannel topology.Channel = -1

// entry is one more than the place of an arc among those of its switch. Zero is no entry.
type entry uint16

// Tables say for every switch and destination which way to go, as InfiniBand's do. They are
// immutable, and are a Router that any number of goroutines may share.
type Tables struct {
	// Note says why the tables are not of the kind asked for. It is usually empty.
	Note string

	*mesh
	entries []entry // by destination, then switch
	// lost marks the NICs whose own switch does not deliver to them.
	lost []bool
}

func newTables(health *topology.Health) (*Tables, error) {
	f := health.Fabric()
	nics := int64(f.NICs())
	tooLarge := nics*int64(f.Switches()) > maxTableEntries
	tooSlow := f.Switches() > 1 && nics*int64(f.Links()) > maxTableWork
	if tooLarge || tooSlow {
		return nil, fmt.Errorf("forwarding tables for %d NICs, %d switches and %d links are over the limits of %d NICs x switches and %d NICs x links; dmodk and hash route a generated tree of any size",
			nics, f.Switches(), f.Links(), maxTableEntries, int64(maxTableWork))
	}
	if err := memory.Check(2 * units.Bytes(f.NICs()) * units.Bytes(f.Switches())); err != nil {
		return nil, err
	}
	m := newMesh(health)
	for s := range switchID(m.Switches()) {
		if len(m.Leaving(s)) > math.MaxUint16 {
			return nil, fmt.Errorf("%s is over the limit of %d cables to other switches that a forwarding table can number", f.NodeName(m.NodeOf(s)), math.MaxUint16)
		}
	}
	return &Tables{mesh: m, entries: make([]entry, f.NICs()*f.Switches()), lost: make([]bool, f.NICs())}, nil
}

// Given makes tables from entries found elsewhere. For each switch in turn, fill sets exits[nic] to
// the channel by which the switch sends to that NIC, or leaves it at [NoChannel].
func Given(f *topology.Fabric, fill func(s topology.NodeID, exits []topology.Channel)) (*Tables, error) {
	t, err := newTables(topology.NewHealth(f))
	if err != nil {
		return nil, err
	}
	exits := make([]topology.Channel, f.NICs())
	for s := range switchID(t.Switches()) {
		for nic := range exits {
			exits[nic] = NoChannel
		}
		fill(t.NodeOf(s), exits)
		for nic, c := range exits {
			switch {
			case c != NoChannel && f.Source(c) != t.NodeOf(s):
				return nil, fmt.Errorf("%s cannot send by %s", f.NodeName(t.NodeOf(s)), f.ChannelName(c))
			case t.leaf[nic] == s:
				t.lost[nic] = c != t.exit[nic].Reverse()
			case c != NoChannel && f.IsSwitch(f.Target(c)):
				t.set(t.row(topology.NodeID(nic)), t.arcOf[c])
			}
		}
	}
	return t, nil
}

// row holds every switch's entry for one destination.
func (t *Tables) row(to topology.NodeID) []entry {
	return t.entries[int(to)*t.Switches():][:t.Switches()]
}

func (t *Tables) set(row []entry, a arcID) {
	s := t.Arcs[a].From
	row[s] = entry(a - t.First[s] + 1)
}

// next is the arc that a switch's entry names. There must be an entry.
func (t *Tables) next(row []entry, s switchID) arcID { return t.First[s] + arcID(row[s]) - 1 }

// Route implements [Router]. A missing entry or a loop gives no route.
func (t *Tables) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	at := t.leaf[from]
	last := t.leaf[to]
	exit := t.exit[from]
	if at == noSwitch && exit != NoChannel && t.Fabric.Target(exit) == to {
		return append(path, exit)
	}
	if at == noSwitch || last == noSwitch || t.lost[to] {
		return path
	}
	row := t.row(to)
	start := len(path)
	path = append(path, exit)
	for at != last {
		if row[at] == 0 || len(path)-start > len(row) {
			return path[:start]
		}
		a := &t.Arcs[t.next(row, at)]
		path = append(path, a.Channel)
		at = a.To
	}
	return append(path, t.exit[to].Reverse())
}

// Router gives one goroutine the tables' routes on a fabric where more may have failed since they
// were made. A route that crosses a failed link is replaced by a shortest working path.
func (t *Tables) Router(health *topology.Health) Router {
	if health.AllLinksUp() || !t.crossFailures(health) {
		return t
	}
	return &patchedTables{t, health, newShortestRouter(health, 0)}
}

func (t *Tables) crossFailures(health *topology.Health) bool {
	for _, a := range t.Arcs {
		if !health.LinkUp(a.Channel.Link()) {
			return true
		}
	}
	for _, exit := range t.exit {
		if exit != NoChannel && !health.LinkUp(exit.Link()) {
			return true
		}
	}
	return false
}

type patchedTables struct {
	tables *Tables
	health *topology.Health
	detour *shortestRouter
}

func (r *patchedTables) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	start := len(path)
	path = r.tables.Route(path, from, to)
	if r.health.PathUp(path[start:]) {
		return path
	}
	if !r.health.LinkUp(path[start].Link()) || !r.health.LinkUp(path[len(path)-1].Link()) {
		return path[:start]
	}
	return r.detour.Route(path[:start], from, to)
}
