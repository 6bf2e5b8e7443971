package device_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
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

func TestDefaultPortsAreThoseForComputing(t *testing.T) {
	// As on a host of eight GPUs: four of its twelve ports lead to storage and management.
	compute := []int{0, 3, 4, 5, 6, 9, 10, 11}
	for name, demote := range map[string]func(*device.Port){
		"slower":         func(p *device.Port) { p.Rate /= 2 },
		"another subnet": func(p *device.Port) { p.Subnet = "storage" },
		"Ethernet":       func(p *device.Port) { p.Link = device.Ethernet },
	} {
		var ports []device.Port
		for _, number := range []int{1, 0, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9} {
			port := device.Port{Device: fmt.Sprint("mlx5_", number), Number: 1, State: device.Active, Link: device.InfiniBand, Rate: 400 * units.Gbps}
			if !slices.Contains(compute, number) {
				demote(&port)
			}
			ports = append(ports, port)
		}
		chosen, err := device.Choose(ports, nil, len(compute))
		if want := "[mlx5_0:1 mlx5_3:1 mlx5_4:1 mlx5_5:1 mlx5_6:1 mlx5_9:1 mlx5_10:1 mlx5_11:1]"; err != nil || fmt.Sprint(chosen) != want {
			t.Errorf("beside ports that are %s it picks %v, %v; want %s", name, chosen, err, want)
		}
	}
}

func TestFasterEthernetComesBeforeInfiniBand(t *testing.T) {
	ports := []device.Port{
		{Device: "ib", State: device.Active, Link: device.InfiniBand, Rate: 100 * units.Gbps},
		{Device: "roce", State: device.Active, Link: device.Ethernet, Rate: 400 * units.Gbps},
	}
	if chosen, err := device.Choose(ports, nil, 1); err != nil || chosen[0].Device != "roce" {
		t.Errorf("it picks %v, %v", chosen, err)
	}
}
