package steps

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxSteps is the limit on a list.
const MaxSteps = 4000

// List is a workload whose ranks all take the same steps.
type List []Step

// Step is some compute or, if Call is not nil, a call by all the ranks of a job.
type Step struct {
	Name string
	// After lists the earlier steps that each rank must have done before it.
	After     []schedule.TaskID
	Compute   units.Time
	Algorithm algos.Algorithm
	Call      *algos.Job
}

// Graph implements [algos.Workload].
func (l List) Graph(job *algos.Job) (*schedule.Graph, error) {
	b := NewBuilder(job, job.Ranks)
	program := new(schedule.Program)
	for i, step := range l {
		work := &schedule.Work{Name: step.Name, Compute: step.Compute, Tag: schedule.Tag(i) * TagsPerCall}
		if job.Load > 1 {
			work.Compute = units.Picoseconds(job.Load * float64(step.Compute))
		}
		if step.Call != nil {
			var err error
			work.Cause = schedule.Communicating
			if work.Call, err = b.AddCall(step.Algorithm, *step.Call); err != nil {
				return nil, fmt.Errorf("in step %s, %w", step.Name, err)
			}
		}
		program.Add(work, int32(i), step.After...)
	}
	b.Programs = []*schedule.Program{program}
	return b.Graph, nil
}

// Among implements [algos.Workload]. Each step keeps its groups without the dead.
func (l List) Among(survivors []schedule.Rank, hosts []topology.HostID) (algos.Workload, error) {
	left := slices.Clone(l)
	for i, step := range l {
		if step.Call == nil {
			continue
		}
		call, err := step.Call.Among(survivors, hosts)
		if err != nil {
			return nil, err
		}
		left[i].Call = call
	}
	return left, nil
}
