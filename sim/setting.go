package sim

import "github.com/fabricsim/fabricsim/sim/network"

// owner tells an engine about the job of a transfer.
func (s *simulation) owner(id network.ID) network.Owner {
	j, _ := s.message(id)
	return network.Owner{Lane: j.Lane, Background: j.index > 0}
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
