package device_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
)

func ExampleChoose() {
	ports := []device.Port{
		{Device: "eth", Number: 1, State: device.Active, Link: device.Ethernet},
		{Device: "ib", Number: 1, State: "down", Link: device.InfiniBand},
		{Device: "ib", Number: 2, State: device.Active, Link: device.InfiniBand},
	}
	fmt.Println(device.Choose(ports, nil, 1))
	fmt.Println(device.Choose(ports, []string{"ib", "eth:1"}, 2))
	fmt.Println(device.Choose(ports[:2], nil, 2))
	fmt.Println(device.Choose(ports[1:], []string{"ib:1"}, 1))
	// Output:
	// [ib:2] <nil>
	// [ib:2 eth:1] <nil>
	// [] each rail needs an active port, and there are 1 for 2; this host has eth:1 (Ethernet, active), ib:1 (InfiniBand, down)
	// [] "ib:1" names no active port that is not taken; this host has ib:1 (InfiniBand, down), ib:2 (InfiniBand, active)
}
