package calibrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/measure"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	ncclPrefix = "nccl_"
	ncclRing   = "nccl_ring"
	ncclTree   = "nccl_tree"
)

// jobsOf lists the ways in which a point may have run, taking from the scenario's job what its file
// does not state. There are several only where the library picks the fastest.
func jobsOf(rig *scenarios.Rig, p *measure.Point) (jobs []scenarios.Job, notes []string, err error) {
	operation, err := operationOf(rig, p)
	if err != nil {
		return nil, nil, err
	}
	job := rig.Job
	job.Operation, job.Iterations = []string{operation.Name}, cmp.Or(p.Iterations, job.Iterations)
	if p.Library != measure.Unstated { // A benchmark makes its own calls.
		job.Root, job.Offset, job.Element, job.Goal = 0, nil, 0, ""
	}
	if p.OnGPU {
		job.Buffers = scenarios.OnGPU
	} else if p.Library == measure.MPI {
		job.Buffers = scenarios.OnHost
	}
	job.Fanout = cmp.Or(p.Window, job.Fanout)
	notes, err = place(rig, &job, p)
	if err != nil {
		return nil, nil, err
	}
	resize(&job, p.Block(operation.Name, groupOf(&job).Size))
	for _, name := range algorithmsOf(rig, p, operation, &job) {
		job.Algorithm = []string{name}
		jobs = append(jobs, job)
	}
	return jobs, notes, nil
}

func resize(job *scenarios.Job, size units.Bytes) {
	job.Size = []scenarios.SizeRange{{First: size, Last: size}}
}

func operationOf(rig *scenarios.Rig, p *measure.Point) (*algos.Operation, error) {
	names := p.Operations
	if len(names) > 1 {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !named(rig.Job.Operation, name) })
	}
	if len(names) != 1 {
		return nil, fmt.Errorf("the file does not say which operation it timed; set job.operation to one of %s", strings.Join(p.Operations, ", "))
	}
	return rig.Operation(names[0])
}

func named(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return settings.Normal(entry) == name })
}

func algorithmsOf(rig *scenarios.Rig, p *measure.Point, operation *algos.Operation, job *scenarios.Job) []string {
	const libraryChoice = "ompi"
	switch offered := rig.AlgorithmsOf(operation); {
	case len(offered) == 1:
		return []string{offered[0].Name}
	case strings.EqualFold(p.Algorithm, "default"):
		return []string{libraryChoice}
	case p.Algorithm != "":
		return []string{settings.Normal(p.Algorithm)}
	}
	if asked := rig.Job.Algorithm; len(asked) == 1 && (rig.Job.Operation == nil || named(rig.Job.Operation, operation.Name)) {
		forced, err := rig.Algorithm(operation, asked[0])
		if err == nil && (p.Library != measure.NCCL || strings.HasPrefix(forced.Name, ncclPrefix) || forced.Uses&algos.UsesMulticast != 0) {
			return []string{forced.Name}
		}
	}
	if p.Library == measure.NCCL {
		return ncclAlgorithms(operation, job)
	}
	return []string{libraryChoice}
}

// ncclAlgorithms are those among which NCCL chooses. A tree saves latency, but bandwidth only on two hosts.
func ncclAlgorithms(operation *algos.Operation, job *scenarios.Job) []string {
	const latencyMatters = 256 * units.MiB
	switch hosts := hostsOfGroup(job); {
	case operation == algos.Alltoall:
		return []string{"linear"}
	case operation == algos.Gather:
		return []string{"linear_sync"}
	case operation == algos.Scatter:
		return []string{"linear_nb"}
	case operation == algos.Allreduce && (hosts == 2 || hosts > 2 && job.Size[0].First <= latencyMatters):
		return []string{ncclRing, ncclTree}
	}
	return []string{ncclRing}
}
