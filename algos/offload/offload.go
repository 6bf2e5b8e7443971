// Package offload holds the algorithms in which switches copy or combine data. They plan for the
// network in Job.Multicast. One rank of each host takes part, and serves the host's other ranks.
package offload

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
)

// Short names, so that an algorithm reads like its slide.
type (
	job  = algos.Job
	rank = schedule.Rank
	step = schedule.Step
)

const (
	input   = schedule.Input
	output  = schedule.Output
	scratch = schedule.Scratch
)

// Algorithms lists every algorithm of this package.
func Algorithms() []algos.Algorithm {
	return []algos.Algorithm{
		define(algos.Bcast, "multicast", "Hardware multicasts along a planned tree, pipelined", algos.UsesSegment, bcastMulticast),
		define(algos.Barrier, "multicast", "Arrivals combine up a planned tree of multicasts, which then releases all", 0, barrierMulticast),
		define(algos.Allgather, "multicast", "Every host multicasts its blocks along a tree of its own", algos.UsesSegment, allgatherMulticast),
		define(algos.Allreduce, "in_network", "Switches add the vectors up a tree, and stream the sum back down", 0, allreduceInNetwork),
		define(algos.Reduce, "in_network", "Switches add the vectors on their way to the root", 0, reduceInNetwork),
		define(algos.Barrier, "in_network", "Switches combine arrivals up a tree, and release all", 0, barrierInNetwork),
		define(algos.Bcast, "qsnet_stock", "One hardware multicast if the hosts are consecutive, else a software tree", 0, stock(bcastMulticast, bcastSoftware)),
		define(algos.Barrier, "qsnet_stock", "One hardware barrier if the hosts are consecutive, else a software tree", 0, stock(barrierMulticast, barrierSoftware)),
	}
}

// builder makes the schedule of a job whose ranks have been placed.
type builder func(p *placement) (schedule.Schedule, error)

func define(operation *algos.Operation, name, summary string, uses algos.Settings, build builder) algos.Algorithm {
	return algos.Algorithm{
		Operation: operation, Name: name, Summary: summary, Uses: uses | algos.UsesMulticast,
		Build: func(j *job) (schedule.Schedule, error) {
			if j.Multicast == nil || j.Multicast.Health == nil {
				return schedule.Schedule{}, errors.New(name + " needs a network with hardware multicast")
			}
			root := rank(0)
			if operation.Uses&algos.UsesRoot != 0 {
				root = j.Root
			}
			return build(place(onOwnRail(j), root))
		},
	}
}

// onOwnRail has a job multicast on the rail of its first seat, if all its hosts have that rail.
func onOwnRail(j *job) *job {
	if j.Seats == nil || j.Rails <= 1 {
		return j
	}
	rail := int(slices.Min(j.Seats)) % j.Rails
	lacksRail := func(host topology.HostID) bool { return j.Multicast.Fabric().Rails(host) <= rail }
	if rail == 0 || slices.ContainsFunc(j.Hosts, lacksRail) {
		return j
	}
	return onRail(j, rail)
}

func onRail(j *job, rail int) *job {
	moved := *j
	moved.Multicast = new(*j.Multicast)
	moved.Multicast.Rail = rail
	return &moved
}
