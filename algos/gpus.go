package algos

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// GPUs is what NCCL finds out about a machine, and what it is told.
type GPUs struct {
	Generation Generation
	// NVLink is set if the ranks' buffers lie in GPUs that it joins, and Multicast if their NVSwitches can copy and add.
	NVLink, Multicast bool
	// Domain is the number of consecutive hosts that NVLink joins. Zero means one.
	Domain int
	// NICRate is that of the fastest NIC.
	NICRate units.Rate
	// Launch is what starting a call costs.
	Launch units.Time
	// Sharp lets NCCL choose to reduce in the network's switches.
	Sharp bool
	// Protocol, if not empty, is the only one allowed.
	Protocol schedule.Protocol
}

// DomainOf numbers the hosts that NVLink joins to that of a rank. Without such a domain, it is the host.
func (j *Job) DomainOf(rank schedule.Rank) int { return int(j.Host(rank)) / max(j.GPUs.Domain, 1) }

// Generation picks the figures by which NCCL chooses.
type Generation string

// The generations.
const (
	Ampere    Generation = "ampere"
	Hopper    Generation = "hopper"
	Blackwell Generation = "blackwell"
)

// Choices lists the generations.
func (Generation) Choices() []Generation { return []Generation{Ampere, Hopper, Blackwell} }
