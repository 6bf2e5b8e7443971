package sim

import "github.com/fabricsim/fabricsim/sim/network"

// provideForPackets adds to the setting what only an engine of packets needs.
func (s *simulation) provideForPackets() {
	s.setting.PCI, s.setting.Lanes = s.buses.layout(), s.lanes()
	s.setting.Owner, s.setting.Departed, s.setting.Fail = s.owner, s.departed, s.fail
}

// owner tells an engine about the job of a transfer.
func (s *simulation) owner(id network.ID) network.Owner {
	j, m := s.message(id)
	return network.Owner{Lane: j.Lane, Background: j.index > 0, Followed: m.holdsSlot || m.kind == stripe}
}

// departed starts what waited for a transfer to leave its NIC. Without it, that happens on delivery.
func (s *simulation) departed(id network.ID) {
	m := &s.messages.Items[id]
	if m.holdsSlot {
		m.holdsSlot = false
		s.freeSlot(m.from)
	}
	if m = &s.messages.Items[id]; m.kind != stripe {
		return
	}
	if st := s.rails.stripes[m.whole]; st.undealt > 0 && !m.relieved {
		next := *m
		next.when.at, next.streaming, m.relieved = s.kernel.Now(), true, true
		id = s.messages.Take()
		s.messages.Items[id] = next
		st.carrying++
		s.deal(id, st)
	}
}

// lanes is the number of virtual lanes up to the highest that a job uses.
func (s *simulation) lanes() (count int) {
	for _, j := range s.jobs {
		count = max(count, int(j.Lane)+1)
	}
	return count
}

// layout tells an engine which buses belong to which NIC.
func (b *buses) layout() network.PCI {
	pci := network.PCI{PerNIC: len(b.pci)}
	if b.pciWays >= 0 {
		pci.Outward, pci.Inward = []int{b.pciWays + int(outward)}, []int{b.pciWays + int(inward)}
	}
	if b.pciDuplex >= 0 {
		pci.Outward, pci.Inward = append(pci.Outward, b.pciDuplex), append(pci.Inward, b.pciDuplex)
	}
	return pci
}

// packets is nil unless the engine moves packets.
func (s *simulation) packets() *network.Packets {
	if counter, counts := s.network.(network.PacketCounter); counts {
		return counter.Packets()
	}
	return nil
}
