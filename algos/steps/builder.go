package steps

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/nccl"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// TagsPerCall is more than any algorithm uses, and leaves room for MaxSteps calls.
const TagsPerCall = 1 << 20

// Library has the algorithm for each operation that a workload may call.
type Library map[*algos.Operation]algos.Algorithm

// IsNCCL reports whether its algorithms are that library's.
func (l Library) IsNCCL() bool {
	for _, algorithm := range l {
		return algorithm.Uses&algos.UsesProtocol != 0
	}
	return false
}

// Builder adds calls to the graph of a job.
type Builder struct {
	*schedule.Graph
	job *algos.Job
}

// NewBuilder starts a graph whose programs each run on a block of so many ranks.
func NewBuilder(job *algos.Job, block int) *Builder {
	return &Builder{job: job, Graph: &schedule.Graph{Ranks: job.Ranks, Block: block, Noise: job.Noise}}
}

// AddCall builds a call on the job's machine.
func (b *Builder) AddCall(algorithm algos.Algorithm, call algos.Job) (schedule.CallID, error) {
	call.Seats = b.job.Seats
	call.GPUs = b.job.GPUs
	call.Multicast = b.job.Multicast
	call.Keys = b.job.Keys
	call.OpenMPI = b.job.OpenMPI
	built, err := algorithm.Schedule(&call)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", algorithm.Name, err)
	}
	added := schedule.Call{Schedule: built, Launch: b.job.GPUs.Launch, Inside: true}
	for _, team := range call.AllTeams() {
		added.Teams = append(added.Teams, team.Ranks)
		added.Inside = added.Inside && b.isInside(team.Ranks)
	}
	b.WorkingSet = max(b.WorkingSet, call.Vector())
	return b.add(added), nil
}

// AddCollective builds a call with the library's algorithm, for teams of the job's ranks.
func (b *Builder) AddCollective(library Library, operation *algos.Operation, size units.Bytes, teams []algos.Team) (schedule.CallID, error) {
	const usualElement = 4
	algorithm := library[operation]
	if algorithm.Operation != operation { // NCCL's users make a barrier of a small allreduce.
		size = usualElement
	}
	call := algos.Job{
		Operation: algorithm.Operation, Ranks: b.job.Ranks, Hosts: b.job.Hosts, Rails: b.job.Rails, Seed: b.job.Seed,
		Teams: teams, Size: size, Element: cmp.Or(min(usualElement, size&-size), 1),
	}
	return b.AddCall(algorithm, call)
}

// AddTransfers gives the calls that send and receive the message of a task. NCCL's depend on the size of their communicator.
func (b *Builder) AddTransfers(byNCCL bool, communicator int) (send, receive schedule.CallID) {
	sending := b.Transfer(true, nil)
	if byNCCL {
		paces, shape := nccl.Sends(b.job, communicator)
		sending = b.Transfer(true, shape)
		sending.Paces = paces
	}
	return b.add(schedule.Call{Schedule: sending, Sends: true}), b.add(schedule.Call{Schedule: b.Transfer(false, nil)})
}

func (b *Builder) add(call schedule.Call) schedule.CallID {
	b.Calls = append(b.Calls, call)
	return schedule.CallID(len(b.Calls))
}

func (b *Builder) isInside(team schedule.Communicator) bool {
	return !slices.ContainsFunc(team, func(rank schedule.Rank) bool { return b.job.DomainOf(rank) != b.job.DomainOf(team[0]) })
}
