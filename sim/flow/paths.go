package flow

import (
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
)

// pathStore keeps each flow's channels. Nearly all paths fit a slot that holds no pointer, so the
// garbage collector has nothing to scan among a million flows.
type pathStore struct {
	slots []pathSlot
	long  [][]topology.Channel
}

type pathSlot struct {
	length   int32
	channels [11]topology.Channel
}

func (p *pathStore) put(id network.ID, channels []topology.Channel) {
	slot := &p.slots[id]
	slot.length = int32(len(channels))
	if copy(slot.channels[:], channels) < len(channels) {
		p.long = pool.Reach(p.long, int(id))
		p.long[id] = append(p.long[id][:0], channels...)
	}
}

func (p *pathStore) get(id network.ID) []topology.Channel {
	if slot := &p.slots[id]; int(slot.length) <= len(slot.channels) {
		return slot.channels[:slot.length]
	}
	return p.long[id]
}
