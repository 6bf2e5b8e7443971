package sim

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
)

// turns keeps exclusive trees apart. Transfers over one tree go in order, each on the heels of the last.
type turns struct {
	tenures map[*schedule.Group]*tenure
	// holders is by channel, and made on first use.
	holders []*tenure
	// waiting has the transfers of other trees that found a channel held.
	waiting map[topology.Channel][]network.ID
}

func newTurns() turns {
	return turns{tenures: map[*schedule.Group]*tenure{}, waiting: map[topology.Channel][]network.ID{}}
}

// tenure is a tree's hold on its channels.
type tenure struct {
	// channels is nil for a tree that only keeps its own transfers in order.
	channels []topology.Channel
	carrying int
	// departed is set once the latest transfer has left its NIC, if the engine says so.
	departed  bool
	hasRivals bool
	followers []network.ID
}

func (g *groups) takesTurns(group *schedule.Group) bool {
	turns := g.setting.Needs.Turns
	return turns == network.Always || turns == network.AsPlanned && group.Exclusive
}

// acquire takes all of a tree's channels or, if one is held, none, and queues the transfer for that one.
func (g *groups) acquire(id network.ID, group *schedule.Group) bool {
	if own := g.tenures[group]; own != nil {
		if !own.departed || own.hasRivals {
			own.followers = append(own.followers, id)
			return false
		}
		own.carrying++
		own.departed = false
		return true
	}
	if g.holders == nil {
		g.holders = make([]*tenure, g.fabric.Channels())
	}
	own := &tenure{carrying: 1}
	if g.takesTurns(group) {
		own.channels = group.Channels
	}
	for _, c := range own.channels {
		if holder := g.holders[c]; holder != nil {
			holder.hasRivals = true
			g.waiting[c] = append(g.waiting[c], id)
			return false
		}
	}
	g.tenures[group] = own
	for _, c := range own.channels {
		g.holders[c] = own
	}
	return true
}

// departed lets the next transfer over a tree follow, unless another tree waits.
func (g *groups) departed(id network.ID) {
	own := g.tenures[g.inFlight[id].group]
	if own == nil {
		return
	}
	own.departed = true
	if len(own.followers) > 0 && !own.hasRivals {
		next, ahead := own.followers[0], g.messages.Items[id].when
		own.followers = own.followers[1:]
		g.follow(next, &ahead)
	}
}

// release ends a transfer's share in a tenure. After the last, those who waited go on, other trees first.
// Ahead is nil unless the transfer was delivered.
func (g *groups) release(group *schedule.Group, ahead *moment) {
	own := g.tenures[group]
	if own == nil {
		return
	}
	own.carrying--
	if own.carrying > 0 {
		return
	}
	delete(g.tenures, group)
	var rivals []network.ID
	for _, c := range own.channels {
		g.holders[c] = nil
		if own.hasRivals {
			rivals = append(rivals, g.waiting[c]...)
			delete(g.waiting, c)
		}
	}
	for _, rival := range rivals {
		g.launch(rival)
	}
	for _, follower := range own.followers {
		g.follow(follower, ahead)
	}
}
