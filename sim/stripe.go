package sim

import (
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// striping is a message that is dealt out over several rails. Each rail takes windows as it comes
// free, so a slow rail carries less.
type striping struct {
	undealt  units.Bytes
	rails    int
	carrying int
}

func (s *simulation) beginStriping(whole network.ID, usable []int, firstRail int) {
	m := s.messages.Items[whole]
	j := s.jobs[m.sender.job]
	st := &striping{undealt: m.size, rails: len(usable)}
	s.rails.stripes[whole] = st
	for i := 0; i < len(usable) && st.undealt > 0; i++ {
		rail := usable[(firstRail+i)%len(usable)]
		id := s.messages.Take()
		part := &s.messages.Items[id]
		*part = m
		part.kind, part.whole, part.streaming, part.relieved = stripe, whole, false, false
		part.from, part.to = s.fabric.NIC(j.Hosts[m.sender.rank], rail), s.fabric.NIC(j.Hosts[m.receiver.rank], rail)
		st.carrying++
		s.deal(id, st)
	}
}

// deal gives a rail its next windows: half its even share of what is left. That ends as evenly as
// dealing them singly, in logarithmically many transfers.
func (s *simulation) deal(id network.ID, st *striping) {
	part := &s.messages.Items[id]
	windows := max(1, st.undealt/s.RailWindow/units.Bytes(2*st.rails))
	part.size = min(st.undealt, windows*s.RailWindow)
	st.undealt -= part.size
	s.takeRail(id, part)
}

// shapeStripe adapts the transfer being put together to a run of windows.
func (s *simulation) shapeStripe(part *message) {
	if t := &s.transfer; s.WindowOverhead > 0 {
		windows := (part.size + s.RailWindow - 1) / s.RailWindow
		busy := float64(t.Size) * t.Rate.PicosecondsPerByte()
		t.Rate *= units.Rate(busy / (busy + float64(s.WindowOverhead.Times(int(windows)))))
	}
}

func (s *simulation) stripeDelivered(id network.ID) {
	part := &s.messages.Items[id]
	st := s.rails.stripes[part.whole]
	if st.undealt > 0 && !part.relieved {
		part.streaming = true
		s.deal(id, st)
		return
	}
	s.messages.Give(id)
	if st.carrying--; st.carrying == 0 {
		delete(s.rails.stripes, part.whole)
		m := &s.messages.Items[part.whole]
		m.when = part.when
		s.jobs[m.sender.job].arrive(part.whole, m)
	}
}
