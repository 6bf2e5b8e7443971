package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Four senders share the receiver's link, so 4 MB take 320 us at 100 Gb/s, after two links' latency.
func ExampleRun() {
	tree, err := fattree.New(fattree.Shape{Down: []int{5}, Up: []int{1}}, topology.LinkSpec{Rate: 100 * units.Gbps, Latency: units.Microsecond})
	if err != nil {
		log.Fatal(err)
	}
	data := schedule.Untracked.First(1_000_000)
	incast := schedule.New(5, schedule.Once("incast", func(s *schedule.Step, rank schedule.Rank) {
		if rank > 0 {
			s.Send(0, data)
			return
		}
		for sender := schedule.Rank(1); sender < 5; sender++ {
			s.Recv(sender, data)
		}
	}))
	result, err := sim.Run(context.Background(), sim.Config{
		Fabric: tree.Fabric, Router: routing.DModK(tree, topology.NewHealth(tree.Fabric)),
		Job: sim.Job{Schedule: incast, Hosts: []topology.HostID{0, 1, 2, 3, 4}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Time, result.Bottleneck())
	// Output: 322us s1.0 -> h0
}
