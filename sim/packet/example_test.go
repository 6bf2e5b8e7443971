package packet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A buffer that is smaller than the link's round trip starves it of credit.
func ExampleEngine() {
	tree, err := fattree.New(fattree.Shape{Down: []int{2}, Up: []int{1}}, topology.LinkSpec{Rate: 100 * units.Gbps, Latency: units.Microsecond})
	if err != nil {
		log.Fatal(err)
	}
	send := schedule.New(2, schedule.Once("send", func(s *schedule.Step, rank schedule.Rank) {
		if rank == 0 {
			s.Send(1, schedule.Input.First(units.MiB))
		} else {
			s.Recv(0, schedule.Output.First(units.MiB))
		}
	}))
	for _, buffer := range []units.Bytes{32 * units.KiB, 8 * units.KiB} {
		result, err := sim.Run(context.Background(), sim.Config{
			Fabric: tree.Fabric, Router: routing.DModK(tree, topology.NewHealth(tree.Fabric)),
			Engine: packet.Engine(packet.Config{Buffer: buffer}), Job: sim.Job{Schedule: send, Hosts: []topology.HostID{0, 1}},
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(buffer, result.Time, result.Packets.Sent)
	}
	// Output:
	// 32KiB 85.886us 256
	// 8KiB 298.27us 256
}
