package sim

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// striping is a message that is dealt out over several rails. Each rail takes windows as it comes
// free, so a slow rail carries less.
type striping struct {
	undealt units.Bytes
	// taking has a bit for each rail that will take more windows.
	taking uint64
	// carrying counts the stripes under way.
	carrying int
	// lost is set if one of them was abandoned.
	lost bool
}

func (r *multirail) beginStriping(whole network.ID, usable []int, firstRail int) {
	r.stripes[whole] = &striping{undealt: r.messages.Items[whole].unsent()}
	r.spread(whole, usable, firstRail)
}

// spread puts those of the given rails to work on a message that are not yet.
func (r *multirail) spread(whole network.ID, usable []int, firstRail int) {
	st, m := r.stripes[whole], r.messages.Items[whole]
	j, idle := r.jobs[m.sender.job], uint64(0)
	for _, rail := range usable {
		idle |= 1 << rail &^ st.taking
	}
	st.taking |= idle
	m.kind, m.whole, m.streaming, m.relieved, m.when.at = stripe, whole, false, false, max(m.when.at, r.kernel.Now())
	rails := r.commonRails(j.endsOf(&m))
	first := usable[firstRail%len(usable)]
	for i := range rails {
		rail := (first + i) % rails
		if idle>>rail&1 == 0 {
			continue
		}
		if st.undealt == 0 {
			st.taking &^= 1 << rail
			continue
		}
		m.from, m.to = r.fabric.NIC(j.Hosts[m.sender.rank], rail), r.fabric.NIC(j.Hosts[m.receiver.rank], rail)
		id := r.messages.Take()
		r.messages.Items[id] = m
		st.carrying++
		r.deal(id, st)
	}
}

// deal gives a rail its next windows: half its even share of what is left. That ends as evenly as
// dealing them singly, in logarithmically many transfers.
func (r *multirail) deal(id network.ID, st *striping) {
	part := &r.messages.Items[id]
	windows := max(1, st.undealt/r.RailWindow/units.Bytes(2*max(2, bits.OnesCount64(st.taking))))
	part.size = min(st.undealt, windows*r.RailWindow)
	part.kept = 0
	st.undealt -= part.size
	r.take(id, part)
}

// shapeStripe adapts the transfer being put together to a run of windows.
func (r *multirail) shapeStripe(part *message) {
	if t := &r.transfer; r.WindowOverhead > 0 {
		windows := (part.unsent() + r.RailWindow - 1) / r.RailWindow
		busy := float64(t.Size) * t.Rate.PicosecondsPerByte()
		t.Rate *= units.Rate(busy / (busy + float64(r.WindowOverhead.Times(int(windows)))))
	}
}

func (r *multirail) stripeDelivered(id network.ID) {
	part := &r.messages.Items[id]
	if st := r.stripes[part.whole]; st.undealt > 0 && !part.relieved {
		part.streaming = true
		r.deal(id, st)
	} else {
		r.retireStripe(id)
	}
}

// retireStripe ends a stripe, and with the last one its message.
func (r *multirail) retireStripe(id network.ID) {
	j, part := r.message(id)
	whole, st := part.whole, r.stripes[part.whole]
	if !part.relieved {
		st.taking &^= 1 << (part.from - r.fabric.NIC(j.Hosts[part.sender.rank], 0))
	}
	r.messages.Give(id)
	st.carrying--
	if st.carrying > 0 || st.undealt > 0 {
		return
	}
	delete(r.stripes, whole)
	if m := &r.messages.Items[whole]; st.lost {
		r.faults.abandon(whole)
	} else {
		m.when = part.when
		j.arrive(whole, m)
	}
}

// handBack gives the rest of a stalled stripe to the rails that work.
func (r *multirail) handBack(id network.ID) {
	part := &r.messages.Items[id]
	whole, st := part.whole, r.stripes[part.whole]
	if !st.lost {
		st.undealt += part.unsent()
	}
	r.retireStripe(id)
	r.respread(whole)
}

func (r *multirail) respread(whole network.ID) {
	j, m := r.message(whole)
	st := r.stripes[whole]
	if st == nil || st.undealt == 0 {
		return
	}
	if usable := r.usableRails(j.endsOf(m)); len(usable) > 0 {
		r.spread(whole, usable, 0)
	} else if st.carrying == 0 { // The rest must cross between rails, in one piece.
		delete(r.stripes, whole)
		m.kept = m.size - st.undealt
		m.when.at = r.kernel.Now()
		r.launch(whole, m)
	}
}

// respreadStripes puts rails that have come back to work on the messages under way.
func (r *multirail) respreadStripes() {
	if len(r.stripes) == 0 {
		return
	}
	for _, whole := range slices.Sorted(maps.Keys(r.stripes)) {
		r.respread(whole)
	}
}

// relieve deals a rail its next windows as soon as a stripe has left the NIC.
func (r *multirail) relieve(id network.ID) {
	part := &r.messages.Items[id]
	st := r.stripes[part.whole]
	if st.undealt == 0 || part.relieved {
		return
	}
	next := *part
	next.when.at = r.kernel.Now()
	next.streaming = true
	part.relieved = true
	id = r.messages.Take()
	r.messages.Items[id] = next
	st.carrying++
	r.deal(id, st)
}
