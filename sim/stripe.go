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

func (s *simulation) beginStriping(whole network.ID, usable []int, firstRail int) {
	s.rails.stripes[whole] = &striping{undealt: s.messages.Items[whole].unsent()}
	s.spread(whole, usable, firstRail)
}

// spread puts those of the given rails to work on a message that are not yet.
func (s *simulation) spread(whole network.ID, usable []int, firstRail int) {
	st, m := s.rails.stripes[whole], s.messages.Items[whole]
	j, idle := s.jobs[m.sender.job], uint64(0)
	for _, rail := range usable {
		idle |= 1 << rail &^ st.taking
	}
	st.taking |= idle
	m.kind, m.whole, m.streaming, m.relieved, m.when.at = stripe, whole, false, false, max(m.when.at, s.kernel.Now())
	rails, first := s.commonRails(j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]), usable[firstRail%len(usable)]
	for i := range rails {
		rail := (first + i) % rails
		if idle>>rail&1 == 0 {
			continue
		}
		if st.undealt == 0 {
			st.taking &^= 1 << rail
			continue
		}
		m.from, m.to = s.fabric.NIC(j.Hosts[m.sender.rank], rail), s.fabric.NIC(j.Hosts[m.receiver.rank], rail)
		id := s.messages.Take()
		s.messages.Items[id] = m
		st.carrying++
		s.deal(id, st)
	}
}

// deal gives a rail its next windows: half its even share of what is left. That ends as evenly as
// dealing them singly, in logarithmically many transfers.
func (s *simulation) deal(id network.ID, st *striping) {
	part := &s.messages.Items[id]
	windows := max(1, st.undealt/s.RailWindow/units.Bytes(2*max(2, bits.OnesCount64(st.taking))))
	part.size = min(st.undealt, windows*s.RailWindow)
	part.kept = 0
	st.undealt -= part.size
	s.takeRail(id, part)
}

// shapeStripe adapts the transfer being put together to a run of windows.
func (s *simulation) shapeStripe(part *message) {
	if t := &s.transfer; s.WindowOverhead > 0 {
		windows := (part.unsent() + s.RailWindow - 1) / s.RailWindow
		busy := float64(t.Size) * t.Rate.PicosecondsPerByte()
		t.Rate *= units.Rate(busy / (busy + float64(s.WindowOverhead.Times(int(windows)))))
	}
}

func (s *simulation) stripeDelivered(id network.ID) {
	part := &s.messages.Items[id]
	if st := s.rails.stripes[part.whole]; st.undealt > 0 && !part.relieved {
		part.streaming = true
		s.deal(id, st)
	} else {
		s.retireStripe(id)
	}
}

// retireStripe ends a stripe, and with the last one its message.
func (s *simulation) retireStripe(id network.ID) {
	j, part := s.message(id)
	whole, st := part.whole, s.rails.stripes[part.whole]
	if !part.relieved {
		st.taking &^= 1 << (part.from - s.fabric.NIC(j.Hosts[part.sender.rank], 0))
	}
	s.messages.Give(id)
	if st.carrying--; st.carrying > 0 || st.undealt > 0 {
		return
	}
	delete(s.rails.stripes, whole)
	if m := &s.messages.Items[whole]; st.lost {
		s.abandon(whole)
	} else {
		m.when = part.when
		j.arrive(whole, m)
	}
}

// handBack gives the rest of a stalled stripe to the rails that work.
func (s *simulation) handBack(id network.ID) {
	part := &s.messages.Items[id]
	whole, st := part.whole, s.rails.stripes[part.whole]
	if !st.lost {
		st.undealt += part.unsent()
	}
	s.retireStripe(id)
	s.respread(whole)
}

func (s *simulation) respread(whole network.ID) {
	j, m := s.message(whole)
	st := s.rails.stripes[whole]
	if st == nil || st.undealt == 0 {
		return
	}
	if usable := s.usableRails(j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]); len(usable) > 0 {
		s.spread(whole, usable, 0)
	} else if st.carrying == 0 { // The rest must cross between rails, in one piece.
		delete(s.rails.stripes, whole)
		m.kept, m.when.at = m.size-st.undealt, s.kernel.Now()
		s.launchOnRails(whole, m)
	}
}

// respreadStripes puts rails that have come back to work on the messages under way.
func (s *simulation) respreadStripes() {
	if len(s.rails.stripes) == 0 {
		return
	}
	for _, whole := range slices.Sorted(maps.Keys(s.rails.stripes)) {
		s.respread(whole)
	}
}
