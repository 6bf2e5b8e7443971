package verbs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A job of one process. On a cluster, team.Join gives the team, and ibverbs.Provider the devices.
func ExampleProcess_Replay() {
	alone, err := team.Launch(context.Background(), 1, 0, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer alone.Leave(nil)
	network := inmemory.New(inmemory.Config{Rails: 1, MTU: 4 * units.KiB, MaxMessage: units.MiB, HostMemory: units.GiB})
	rails, _ := network.Ports()

	short := schedule.New(1, schedule.Once("copy", func(s *schedule.Step, _ schedule.Rank) {
		s.Copy(schedule.Output.First(60), schedule.Input.First(60))
	}))
	process := verbs.Process{Team: alone, Provider: network, Rails: rails}
	result, err := process.Replay(verbs.Case{Call: &algos.Job{Operation: algos.Allreduce, Ranks: 1, Size: 64}, Job: sim.Job{Schedule: short}, Timed: 3})
	fmt.Println(len(result.Times) > 0, err)
	fmt.Println(result.Fault)
	// Output:
	// true <nil>
	// rank 0 ends wrong: byte 60 of output is not what the allreduce should leave there
}
