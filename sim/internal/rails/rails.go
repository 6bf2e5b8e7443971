// Package rails chooses among a host's NICs, for simulation and replay alike.
package rails

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Way is how a message gets its rail.
type Way uint8

// The ways.
const (
	// Fixed takes the rail that was picked.
	Fixed Way = iota
	// InTurn takes the sender's next, and LeastBusy the one that it uses least.
	InTurn
	LeastBusy
	// Reserved waits for one that is idle at both ends.
	Reserved
	// Striped uses all, from the one that was picked on.
	Striped
)

// Message is what the policies look at.
type Message struct {
	From, To topology.HostID
	// Seat is that of the sender, and Asked the rail that its operation asks for, as in [schedule.Op].
	Seat  algos.Seat
	Asked uint8
	Size  units.Bytes
}

// Choose follows the policy. The pick is to be counted round the rails.
func Choose(spec *hardware.Spec, m Message) (way Way, pick int) {
	policy, large := spec.RailPolicy, m.Size > spec.RailWindow
	switch {
	case m.Asked > 0:
		return Fixed, int(m.Asked - 1)
	case policy == hardware.Static:
		return Fixed, int(m.From + m.To)
	case policy == hardware.RoundRobin:
		way = InTurn
	case policy == hardware.Dynamic || policy == hardware.Hybrid && large:
		way = Reserved
	case policy == hardware.LocalDynamic || policy == hardware.Hybrid:
		way = LeastBusy
	case policy != hardware.PerRank && large && spec.RailWindow > 0:
		way = Striped
	}
	return way, int(m.Seat)
}

// Reserves reports whether a policy ever has a message wait for a rail.
func Reserves(policy hardware.RailPolicy) bool {
	return policy == hardware.Dynamic || policy == hardware.Hybrid
}

// Among is the rail that was picked, counting round. Those who picked a dead one spread over the usable.
func Among(usable []int, pick, rails int) int {
	if len(usable) == rails || slices.Contains(usable, pick%rails) {
		return pick % rails
	}
	return usable[pick%len(usable)]
}
