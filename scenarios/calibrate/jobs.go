package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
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
func jobsOf(rig *scenarios.Rig, p *measure.Point) ([]scenarios.Job, error) {
	operation, err := operationOf(rig, p)
	if err != nil {
		return nil, err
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
	if err := place(rig, &job, p.Layout); err != nil {
		return nil, err
	}
	resize(&job, p.Block(operation.Name, job.Ranks[0]))
	var jobs []scenarios.Job
	for _, name := range algorithmsOf(rig, p, operation, &job) {
		job.Algorithm = []string{name}
		jobs = append(jobs, job)
	}
	return jobs, nil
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

func place(rig *scenarios.Rig, job *scenarios.Job, l measure.Layout) error {
	switch {
	case l.RanksPerHost > 0:
		job.RanksPerHost = l.RanksPerHost
		if l.Cyclic {
			job.Placement = scenarios.Cyclic
		}
	case l.Paired && l.Ranks > 1:
		if job.RanksPerHost = min(cmp.Or(job.RanksPerHost, l.Ranks), l.Ranks/2); job.Placement == scenarios.Cyclic {
			job.Placement = scenarios.Block
		}
	}
	switch {
	case l.Ranks > schedule.MaxRanks:
		return fmt.Errorf("the ranks are over the limit of %d", schedule.MaxRanks)
	case l.Ranks > 0:
		job.Ranks = []int{l.Ranks}
	case len(job.Ranks) == 0 && (job.RanksPerHost > 0 || job.Hosts != nil):
		ranks, err := rig.Room(job)
		job.Ranks = []int{ranks}
		return err
	case len(job.Ranks) != 1:
		return errors.New("the file does not say how many ranks ran; set job.ranks to that one number, and job.ranks_per_host " +
			"if they shared hosts, as in --set job.ranks=64 --set job.ranks_per_host=32")
	}
	return nil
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
	switch hosts := hostsOf(job); {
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

func hostsOf(job *scenarios.Job) int {
	perHost := max(job.RanksPerHost, 1)
	return (job.Ranks[0] + perHost - 1) / perHost
}
