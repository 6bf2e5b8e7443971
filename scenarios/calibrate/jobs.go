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

// jobOf says how a point ran, taking from the scenario's job what its file does not state.
func jobOf(bed *testbed, p *measure.Point) (job spec.Job, notes []string, err error) {
	operation, err := operationOf(bed, p)
	if err != nil {
		return job, nil, err
	}
	job = bed.Job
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
		return job, nil, err
	}
	job.RanksPerHost = max(job.RanksPerHost, 1) // A GPU preset has a default of its own.
	resize(&job, p.Block(operation.Name, groupOf(&job).Size))
	job.Algorithm = []string{algorithmOf(bed, p, operation)}
	return job, notes, nil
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

func algorithmOf(bed *testbed, p *measure.Point, operation *algos.Operation) string {
	offered := bed.Study.Catalog.AlgorithmsOf(operation)
	libraryChoice := offered[0].Name
	if i := slices.IndexFunc(offered, func(a algos.Algorithm) bool { return a.Chooses }); i >= 0 && p.Library == measure.NCCL {
		libraryChoice = offered[i].Name
	}
	switch {
	case len(offered) == 1 || strings.EqualFold(p.Algorithm, "default"):
		return libraryChoice
	case p.Algorithm != "":
		return settings.Normal(p.Algorithm)
	}
	if asked := bed.Job.Algorithm; len(asked) == 1 && (bed.Job.Operation == nil || named(bed.Job.Operation, operation.Name)) {
		forced, err := bed.Study.Catalog.Algorithm(operation, asked[0])
		if err == nil && (p.Library != measure.NCCL || forced.Uses&(algos.UsesProtocol|algos.UsesMulticast) != 0) {
			return forced.Name
		}
	}
	return libraryChoice
}
