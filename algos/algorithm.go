package algos

import (
	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Settings is a set of the fields of a Job that something reads.
type Settings uint32

// The members of Settings.
const (
	UsesSize Settings = 1 << iota
	UsesElement
	UsesRoot
	UsesSegment
	UsesFanout
	UsesOffset
	UsesFlows
	UsesServers
	UsesMulticast
	// UsesReduction marks an algorithm that has switches combine data.
	UsesReduction
	// UsesSharp marks one that does so if the scenario allows it.
	UsesSharp
	// UsesProtocol marks one of NCCL's.
	UsesProtocol
	UsesBlocks
	// UsesRules marks Open MPI's own choice, which a rules file governs.
	UsesRules
	// UsesGoal marks the schedule of a GOAL file.
	UsesGoal
	UsesGrid
	// UsesTasks marks a graph of compute and calls.
	UsesTasks
)

// Algorithm is one way to carry out an operation.
type Algorithm struct {
	Operation *Operation
	// Name is in lower case, with _ between words.
	Name string
	// Number is Open MPI's number for the algorithm, or zero if it has none.
	Number int
	// Since is the first major version of Open MPI that has it, or zero if 4 does.
	Since int
	// Summary says in a line how it works.
	Summary string
	// Uses lists what the algorithm reads beyond what its operation does.
	Uses Settings
	// Sole is set if it is its operation's only way, which needs no naming.
	Sole bool
	// Chooses is set on NCCL's own choice among its algorithms.
	Chooses bool
	// Keys, if not nil, is its own section of the scenario. The values are in Job.Keys.
	Keys keys.Declared
	// Wants, if not nil, lists the spanning trees that Build would use for a job of one team. The trees of
	// all jobs are planned together, and reach Build in Job.Granted.
	Wants func(job *Job) []multicast.Want
	// Build makes the schedule. It fails if the algorithm cannot do this job.
	Build func(job *Job) (schedule.Schedule, error)
}

// Always adapts a builder that can do any job to Algorithm.Build.
func Always(build func(job *Job) schedule.Schedule) func(job *Job) (schedule.Schedule, error) {
	return func(job *Job) (schedule.Schedule, error) { return build(job), nil }
}
