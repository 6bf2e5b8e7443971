package packet

import (
	"math"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ways knows the shortest working paths between switches, which it numbers from zero.
type ways struct {
	exits [][]exit
	// distances holds the hops from every switch to each that was asked about.
	distances [][]uint16
	// turns rotates each switch's choice among equals. It holds a port.
	turns   []int32
	reached []int32
	// outdated is set if a link has changed since the survey.
	outdated bool
}

// exit is a working channel to another switch.
type exit struct {
	channel topology.Channel
	peer    int32
	// port is its place among all the switch's channels, working or not.
	port int32
}

const unreached = math.MaxUint16

func newWays(f *topology.Fabric, health *topology.Health) *ways {
	w := &ways{exits: make([][]exit, f.Switches()), distances: make([][]uint16, f.Switches()), turns: make([]int32, f.Switches())}
	w.survey(f, health)
	return w
}

// survey finds the working exits afresh. The turns stay, so that a distant failure changes no choice.
func (w *ways) survey(f *topology.Fabric, health *topology.Health) {
	w.outdated = false
	clear(w.distances)
	for i := range w.exits {
		w.exits[i] = w.exits[i][:0]
		for port, c := range f.Ports(topology.NodeID(f.NICs() + i)) {
			if peer := f.Target(c); f.IsSwitch(peer) && (health == nil || health.LinkUp(c.Link())) {
				w.exits[i] = append(w.exits[i], exit{c, int32(int(peer) - f.NICs()), int32(port)})
			}
		}
	}
}

// to differs from [topology.Health.Distances] in leaving the NICs out, since it is kept for every leaf.
func (w *ways) to(leaf int32) []uint16 {
	if w.distances[leaf] != nil {
		return w.distances[leaf]
	}
	distances := make([]uint16, len(w.exits))
	for i := range distances {
		distances[i] = unreached
	}
	distances[leaf], w.reached = 0, append(w.reached[:0], leaf)
	for next := 0; next < len(w.reached) && len(w.reached) < len(distances); next++ {
		at := w.reached[next]
		for _, exit := range w.exits[at] {
			if distances[exit.peer] == unreached {
				distances[exit.peer], w.reached = distances[at]+1, append(w.reached, exit.peer)
			}
		}
	}
	w.distances[leaf] = distances
	return distances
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
		e.ways.survey(f, e.Health)
	}
	at := int(here) - f.NICs()
	exits, distances := e.ways.exits[at], e.ways.to(int32(int(leaf)-f.NICs()))
	own, turn := distances[at], e.ways.turns[at]
	best, most := exit{port: none}, units.Bytes(math.MinInt64)
	for _, exit := range exits {
		if distances[exit.peer] >= own {
			continue
		}
		l := &e.lanes[e.laneOf(exit.channel, p.lane)]
		room := units.Bytes(l.credits) - units.Bytes(l.backlog)*e.full
		if room > most || room == most && best.port < turn && exit.port >= turn {
			best, most = exit, room
		}
	}
	if best.port == none {
		e.strand(id)
		return
	}
	if f.Level(topology.NodeID(f.NICs())+topology.NodeID(best.peer)) >= f.Level(here) {
		e.ways.turns[at] = best.port + 1
	}
	e.ask(id, best.channel)
}

// strand loses a packet in a switch that failures have cut off from its receiver.
func (e *engine) strand(id packetID) {
	p := e.record(id)
	p.tail = max(p.tail, e.now)
	e.reachEnd(p.stream)
	e.lose(p)
	e.withdraw(id)
}
