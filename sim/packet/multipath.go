package packet

import (
	"math"

	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (e *engine) spreads() bool { return e.Multipath != network.OnePath }

// steer sends a packet towards the last of its stream's links, by one of the shortest ways.
func (e *engine) steer(id packetID, s *stream) {
	p := &e.packets.Items[id]
	f := e.Fabric
	last := s.channels[s.links-1]
	came := e.channelOf(p.on)
	if f.Target(came) == f.Source(last) {
		e.ask(id, last)
		return
	}
	if e.ways == nil {
		e.ways = routing.NewWays(e.Working())
	}
	leaf := e.ways.SwitchOf(f.Source(last))
	closer := e.ways.Closer(e.ways.SwitchOf(f.Target(came)), leaf)
	var exit topology.Channel
	switch {
	case len(closer) == 0:
		e.strand(id)
		return
	case len(closer) == 1:
		exit = closer[0].Channel
	case e.Multipath == network.Hashed:
		pair := routing.QueuePair{From: f.Source(s.channels[0]), To: f.Target(last), Number: int(e.sequences[id].number) % max(e.Hardware.NIC.QueuePairs, 1)}
		exit = pair.Pick(e.Salt, closer).Channel
	default:
		exit = e.takeTurn(closer, leaf, p.lane)
	}
	if e.escapes > 0 && routing.TurnsBack(f, came, exit) {
		p.lane = e.escape(p.lane)
	}
	e.ask(id, exit)
}

// takeTurn deals a switch's packets for one leaf out over its ways. Under LeastLoaded, it passes over those that have
// clearly less room than the best. Room is the credits of the lane, less the packets that wait for them.
func (e *engine) takeTurn(ways []topology.Arc, leaf topology.SwitchID, lane uint8) topology.Channel {
	// To heed less than this many packets would upset the even dealing, on which the links further down depend.
	const noticed = 4
	roomOn := func(way topology.Arc) units.Bytes {
		l := &e.lanes[e.laneOf(way.Channel, lane)]
		return units.Bytes(l.credits) - units.Bytes(l.backlog)*e.full
	}
	turn := e.turnOf(ways[0].From, leaf)
	next := int(*turn) % len(ways)
	if e.Multipath == network.LeastLoaded {
		most := units.Bytes(math.MinInt64)
		for _, way := range ways {
			most = max(most, roomOn(way))
		}
		for roomOn(ways[next]) < most-noticed*e.full {
			next = (next + 1) % len(ways)
		}
	}
	*turn = uint16(next + 1)
	return ways[next].Channel
}

func (e *engine) turnOf(at, leaf topology.SwitchID) *uint16 {
	if e.nextWays == nil {
		e.nextWays = make([][]uint16, e.Fabric.Switches())
	}
	if e.nextWays[leaf] == nil {
		e.nextWays[leaf] = make([]uint16, e.Fabric.Switches())
		for s := range e.nextWays[leaf] { // Switches that all began with their first way would crowd it.
			e.nextWays[leaf][s] = uint16(s) + uint16(leaf)
		}
	}
	return &e.nextWays[leaf][at]
}

// escape is the next lane of the same job, if there is one.
func (e *engine) escape(lane uint8) uint8 {
	if jobs := max(e.Lanes, 1); int(lane) < e.escapes*jobs {
		return lane + uint8(jobs)
	}
	return lane
}

// countEscapes gives the lanes that each job needs besides its own: one for each turn back that a shortest way makes.
func (e *engine) countEscapes() int {
	const most = 15
	if !e.spreads() {
		return 0
	}
	e.ways = routing.NewWays(e.Working())
	return min(most, e.ways.MostTurnsBack())
}

// strand loses a packet in a switch that failures have cut off from its receiver.
func (e *engine) strand(id packetID) {
	p := e.record(id)
	p.tail = max(p.tail, e.now)
	e.reachEnd(p.stream)
	e.lose(p)
	e.withdraw(id)
}
