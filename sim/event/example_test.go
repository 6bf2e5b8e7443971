package event_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/topology/units"
)

func ExampleKernel() {
	var kernel event.Kernel
	arrive := kernel.Handle(func(message int32) { fmt.Println(kernel.Now(), "message", message) })
	kernel.Schedule(2*units.Microsecond, arrive, 1)
	kernel.Schedule(units.Microsecond, arrive, 2)
	kernel.Schedule(2*units.Microsecond, arrive, 3)
	for kernel.Advance() {
		kernel.Fire()
	}
	// Output:
	// 1us message 2
	// 2us message 1
	// 2us message 3
}
