package packet

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology"
)

// DeadlockError says that packets wait for each other for ever.
type DeadlockError struct {
	// Cycle names links, each of which cannot go on before the next does.
	Cycle []string
	// Held is set if packets hold links in the cycle. Otherwise it is a loop of full buffers.
	Held bool
}

func (e *DeadlockError) Error() string {
	cause := "a credit loop: the buffer of each of these links is full of packets that wait for the next"
	if e.Held {
		cause = "packets block each other: each of these links is held by one that waits for the next"
	}
	return fmt.Sprintf("deadlock: %s: %s, and back to %s", cause, strings.Join(e.Cycle, ", "), e.Cycle[0])
}

// waits says for which lanes the packets at the heads of buffers wait.
type waits struct {
	byBuffer map[laneID][]laneID
	byStream map[streamID][]laneID
}

// findDeadlock looks for a cycle of lanes, each blocked until the next one moves. Traffic elsewhere
// cannot free such a cycle, so it is found whether or not the clock still runs.
func (e *engine) findDeadlock() error {
	blocked := e.blockedLanes()
	w := waits{map[laneID][]laneID{}, map[streamID][]laneID{}}
	for _, l := range blocked {
		for id := range e.each(e.lanes[l].waiting) {
			if p := &e.packets.Items[id]; p.on != noLane {
				w.byBuffer[p.on] = append(w.byBuffer[p.on], l)
				if e.HoldLinks {
					w.byStream[p.stream] = append(w.byStream[p.stream], l)
				}
			}
		}
	}
	holders := map[laneID]streamID{}
	for id := range w.byStream {
		for _, l := range e.circuits[id].held {
			holders[l] = id
		}
	}
	cycle := topology.FindCycle(len(e.lanes), slices.Values(blocked), func(l laneID) iter.Seq[laneID] {
		if e.lanes[l].held {
			return slices.Values(w.byStream[holders[l]])
		}
		return slices.Values(w.byBuffer[l])
	})
	if cycle == nil {
		return nil
	}
	err := &DeadlockError{}
	for _, l := range cycle {
		err.Cycle = append(err.Cycle, e.Fabric.ChannelName(e.channelOf(l)))
		err.Held = err.Held || e.lanes[l].held
	}
	return err
}

// blockedLanes lists those whose buffers stay too full even if all packets that wait for other lanes leave.
func (e *engine) blockedLanes() []laneID {
	// leaving is the bytes in each buffer that pass to a lane which is not blocked.
	leaving := make([]int32, len(e.lanes))
	var suspects []laneID
	for l := range laneID(len(e.lanes)) {
		if e.lanes[l].waiting.first != 0 {
			suspects = append(suspects, l)
		}
	}
	for before := -1; before != len(suspects); {
		before = len(suspects)
		suspects = slices.DeleteFunc(suspects, func(l laneID) bool {
			if e.isBlocked(l, leaving[l]) {
				return false
			}
			for id := range e.each(e.lanes[l].waiting) {
				if p := &e.packets.Items[id]; p.passes {
					leaving[p.on] += p.size
				}
			}
			return true
		})
	}
	return suspects
}

// isBlocked reports whether a lane's first packet cannot go, whatever credit is on its way back or soon will be.
func (e *engine) isBlocked(id laneID, leaving int32) bool {
	l := &e.lanes[id]
	room := e.bufferSize(e.channelOf(id)) - l.buffered + leaving
	return l.held || room < e.packets.Items[l.waiting.first].size
}
