package packet

import "github.com/fabricsim/fabricsim/topology"

// On a large fabric every event misses the cache several times, each miss waiting for the one before.
// Reading ahead for a batch of events, one step of that chain at a time, lets the misses overlap.
// It pays from prefetchFrom lanes on.
const prefetchFrom = 1 << 15

// prefetch reads what a batch of events will need, and changes nothing that matters.
func (e *engine) prefetch(what action, events []operands) {
	var packets [maxBatch]packetID
	var lanes [2 * maxBatch]laneID
	arriving := packets[:0]
	touched := lanes[:0]
	for _, event := range events {
		switch what {
		case arrived:
			arriving = append(arriving, packetID(event.subject))
		case sent:
			touched = append(touched, e.laneOf(topology.Channel(event.subject), 0), max(0, laneID(event.detail)))
		case credited:
			touched = append(touched, laneID(event.subject))
		default:
			return
		}
	}
	if what == arrived {
		e.prefetchWays(arriving)
		return
	}
	e.prefetchLanes(touched)
	for i := range touched {
		if l := &e.lanes[touched[i]]; what == sent && i%2 == 1 && l.behind.first != 0 {
			arriving = append(arriving, l.behind.first)
		} else {
			e.prefetched += int64(e.packets.Items[l.waiting.first].size)
		}
	}
	e.prefetchWays(arriving)
}

// prefetchWays reads packets, the lanes that they are on, and those that they will ask for.
func (e *engine) prefetchWays(ids []packetID) {
	var lanes [2 * maxBatch]laneID
	for i, id := range ids {
		lanes[i] = e.packets.Items[id].on
	}
	for i, id := range ids {
		p := &e.packets.Items[id]
		onward := &e.routes[p.stream].onward
		lanes[len(ids)+i] = e.laneOf(onward[min(int(p.hop), len(onward)-1)], 0)
	}
	e.prefetchLanes(lanes[:2*len(ids)])
}

func (e *engine) prefetchLanes(lanes []laneID) {
	sum := int64(0)
	for _, l := range lanes {
		sum += int64(e.lanes[l].credits)
	}
	e.prefetched += sum
}
