package packet

import (
	"math"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ways knows the shortest working paths between switches.
type ways struct {
	// all has the failed links too, so that an arc keeps its place among its switch's.
	all, working topology.Mesh
	// distances holds the hops from every switch to each that was asked about.
	distances [][]uint16
	// turns rotates each switch's choice among equals.
	turns []int32
	// outdated is set if a link has changed since the survey.
	outdated bool
}

func newWays(f *topology.Fabric, health *topology.Health) *ways {
	w := &ways{all: topology.NewHealth(f).Mesh(), distances: make([][]uint16, f.Switches()), turns: make([]int32, f.Switches())}
	w.survey(health)
	return w
}

// survey finds the working links afresh. The turns stay, so that a distant failure changes no choice.
func (w *ways) survey(health *topology.Health) {
	w.outdated = false
	clear(w.distances)
	w.working = w.all
	if health != nil && !health.AllLinksUp() {
		w.working = health.Mesh()
	}
}

func (w *ways) to(leaf topology.SwitchID) []uint16 {
	if w.distances[leaf] == nil {
		w.distances[leaf] = make([]uint16, w.all.Switches())
		topology.Flood(&w.working, w.distances[leaf], math.MaxUint16, leaf)
	}
	return w.distances[leaf]
}

// adapt sends a packet towards its last channel by the shortest way with the most room: the credits
// of its lane, less the packets that wait for them.
func (e *engine) adapt(id packetID, last topology.Channel) {
	p, f := &e.packets.Items[id], e.Fabric
	here, leaf := f.Target(e.channelOf(p.on)), f.Source(last)
	if here == leaf {
		e.ask(id, last)
		return
	}
	if e.ways == nil {
		e.ways = newWays(f, e.Health)
	} else if e.ways.outdated {
		e.ways.survey(e.Health)
	}
	mesh := &e.ways.all
	at := mesh.SwitchOf(here)
	exits, distances := mesh.Leaving(at), e.ways.to(mesh.SwitchOf(leaf))
	own, turn := distances[at], int(e.ways.turns[at])
	isDamaged := len(e.ways.working.Arcs) < len(mesh.Arcs)
	best, most := none, units.Bytes(math.MinInt64)
	for i, exit := range exits {
		if distances[exit.To] >= own || isDamaged && !e.Health.LinkUp(exit.Channel.Link()) {
			continue
		}
		l := &e.lanes[e.laneOf(exit.Channel, p.lane)]
		room := units.Bytes(l.credits) - units.Bytes(l.backlog)*e.full
		if room > most || room == most && best < turn && i >= turn {
			best, most = i, room
		}
	}
	if best == none {
		e.strand(id)
		return
	}
	if mesh.Level(exits[best].To) >= mesh.Level(at) {
		e.ways.turns[at] = int32(best + 1)
	}
	e.ask(id, exits[best].Channel)
}

// strand loses a packet in a switch that failures have cut off from its receiver.
func (e *engine) strand(id packetID) {
	p := e.record(id)
	p.tail = max(p.tail, e.now)
	e.reachEnd(p.stream)
	e.lose(p)
	e.withdraw(id)
}
