package progress

import "github.com/fabricsim/fabricsim/algos/schedule"

// An operation in flight is counted in a slot. Waits take turns at the slots below PoolSlot, whose number is
// a power of two, and each wait also drains the pool down to its limit.
const (
	PoolSlot = int32(schedule.Pooled)
	Slots    = PoolSlot + 1
)

// Turn is the slot of a strand's present or next wait.
type Turn uint8

// Slot is the one that the wait empties.
func (t Turn) Slot() int32 { return int32(t & Turn(schedule.MaxPatience)) }

// Next is the turn after the wait.
func (t Turn) Next() Turn { return (t + 1) & Turn(schedule.MaxPatience) }

// SlotOf is the slot of an operation that starts in this turn.
func (t Turn) SlotOf(op *schedule.Op) int32 {
	if op.Patience >= schedule.Pooled {
		return PoolSlot
	}
	return (t + Turn(op.Patience)).Slot()
}
