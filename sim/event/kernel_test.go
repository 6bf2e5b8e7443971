package event

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology/units"
)

func TestEventsFireByTimeThenInTheOrderScheduled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		delays := rapid.SliceOfN(rapid.OneOf(rapid.Int64Range(0, 3), rapid.Int64Range(0, 5000), rapid.Int64Range(0, 1<<52)), 100, 500).Draw(t, "delays")
		var k Kernel
		var times []units.Time // by subject, which counts events as they are scheduled
		var fired []int32
		var kind Kind
		scheduleMore := func(count int) {
			for ; count > 0 && len(times) < len(delays); count-- {
				times = append(times, k.Now()+units.Time(delays[len(times)]))
				k.Schedule(times[len(times)-1], kind, int32(len(times)-1))
			}
		}
		kind = k.Handle(func(subject int32) {
			if k.Now() != times[subject] {
				t.Fatalf("event %d fired at %d, not %d", subject, k.Now(), times[subject])
			}
			fired = append(fired, subject)
			scheduleMore(2)
		})
		for scheduleMore(80); k.Advance(); {
			k.Fire()
		}
		inOrder := slices.IsSortedFunc(fired, func(a, b int32) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) })
		if len(fired) != len(delays) || !inOrder {
			t.Fatalf("fired %v of %d events", fired, len(delays))
		}
	})
}

func TestThePastIsRefused(t *testing.T) {
	var k Kernel
	kind := k.Handle(func(int32) {})
	k.Schedule(10, kind, 0)
	k.Advance()
	defer func() {
		if refusal, _ := recover().(*PastError); refusal == nil || *refusal != (PastError{At: 9, Now: 10}) {
			t.Errorf("got %v", refusal)
		}
	}()
	k.Schedule(9, kind, 0)
}
