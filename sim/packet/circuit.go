package packet

import "github.com/fabricsim/fabricsim/sim/internal/pool"

// circuit is the lanes that a stream's packet holds, under Config.HoldLinks. A receiver acknowledges
// a packet's head, so a round trip that is shorter than the packet costs nothing.
type circuit struct {
	held []laneID
	// heads counts the copies that have yet to reach an end.
	heads int32
}

func (e *engine) hold(id streamID, l laneID, atSource bool) {
	e.circuits = pool.Reach(e.circuits, int(id))
	c := &e.circuits[id]
	if atSource {
		c.heads = 1
	}
	c.held = append(c.held, l)
	e.lanes[l].held = true
}

// reachEnd notes that a head has come as far as it will. After the last, the acknowledgement sets off.
func (e *engine) reachEnd(id streamID) {
	if !e.HoldLinks {
		return
	}
	c := &e.circuits[id]
	s := &e.streams.Items[id]
	c.heads--
	if c.heads == 0 {
		s.users++
		e.after(s.wayBack, acked, int32(id), 0)
	}
}

// breakCircuit frees the source's lane last, since the stream's next packet may take it at once.
func (e *engine) breakCircuit(id streamID) {
	e.circuits = pool.Reach(e.circuits, int(id))
	for len(e.circuits[id].held) > 0 {
		c := &e.circuits[id]
		last := len(c.held) - 1
		l := c.held[last]
		c.held = c.held[:last]
		e.lanes[l].held = false
		e.credit(l, 0)
		if last == 0 {
			return
		}
	}
}
