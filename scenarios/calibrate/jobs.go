package calibrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	ncclPrefix = "nccl_"
	ncclRing   = "nccl_ring"
	ncclTree   = "nccl_tree"
)

// jobsOf lists the ways in which a point may have run, taking from the scenario's job what its file
// does not state. There are several only where the library picks the fastest.
func jobsOf(bed *testbed, p *measure.Point) (jobs []spec.Job, notes []string, err error) {
	operation, err := operationOf(bed, p)
	if err != nil {
		return nil, nil, err
	}
	job := bed.Job
	job.Operation = []string{operation.Name}
	job.Iterations = cmp.Or(p.Iterations, job.Iterations)
	if p.Library != measure.Unstated { // A benchmark makes its own calls.
		job.Root = 0
		job.Offset = nil
		job.Element = 0
		job.Goal = ""
	}
	if p.OnGPU {
		job.Buffers = spec.OnGPU
	} else if p.Library == measure.MPI {
		job.Buffers = spec.OnHost
	}
	job.Fanout = cmp.Or(p.Window, job.Fanout)
	notes, err = place(bed, &job, p)
	if err != nil {
		return nil, nil, err
	}
	resize(&job, p.Block(operation.Name, groupOf(&job).Size))
	for _, name := range algorithmsOf(bed, p, operation, &job) {
		job.Algorithm = []string{name}
		jobs = append(jobs, job)
	}
	return jobs, notes, nil
}

func resize(job *spec.Job, size units.Bytes) {
	job.Size = []spec.SizeRange{{First: size, Last: size}}
}

func operationOf(bed *testbed, p *measure.Point) (*algos.Operation, error) {
	names := p.Operations
	if len(names) > 1 {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !named(bed.Job.Operation, name) })
	}
	if len(names) != 1 {
		return nil, fmt.Errorf("the file does not say which operation it timed; set job.operation to one of %s", strings.Join(p.Operations, ", "))
	}
	return bed.Study.Catalog.Operation(names[0])
}

func named(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return settings.Normal(entry) == name })
}

func algorithmsOf(bed *testbed, p *measure.Point, operation *algos.Operation, job *spec.Job) []string {
	const libraryChoice = "ompi"
	switch offered := bed.Study.Catalog.AlgorithmsOf(operation); {
	case len(offered) == 1:
		return []string{offered[0].Name}
	case strings.EqualFold(p.Algorithm, "default"):
		return []string{libraryChoice}
	case p.Algorithm != "":
		return []string{settings.Normal(p.Algorithm)}
	}
	if asked := bed.Job.Algorithm; len(asked) == 1 && (bed.Job.Operation == nil || named(bed.Job.Operation, operation.Name)) {
		forced, err := bed.Study.Catalog.Algorithm(operation, asked[0])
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
func ncclAlgorithms(operation *algos.Operation, job *spec.Job) []string {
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
