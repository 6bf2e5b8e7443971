package algos

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Operation is what a collective or a pattern must achieve, whichever algorithm does it.
type Operation struct {
	Name    string
	Summary string
	Uses    Settings
	// Contract says what the ranks of a job start and end with.
	Contract func(job *Job) Contract
	// Volume gives the bytes that, over the time, make the algorithm and the bus bandwidth. For
	// collectives they are defined as in nccl-tests.
	Volume func(job *Job) (algorithm, bus float64)
	// Axes is the number that its grid has.
	Axes int
	// FromRoot is set if the root starts with the only copy of the data.
	FromRoot bool
	// RoundTrip is set if half the time is reported.
	RoundTrip bool
	// Opaque is set if nothing is known of what it should achieve, so that only its ending can be proved.
	Opaque bool
}

// Contract is the outcome that the checker demands.
type Contract struct {
	// Given is where a rank's own data lies at the start. Nil means that there is none.
	Given func(rank schedule.Rank) schedule.Span
	// Wanted lists what a rank must hold at the end. Nil means nothing.
	Wanted func(rank schedule.Rank) []Want
	// Synchronises is set if no rank may finish before all have started.
	Synchronises bool
}

// Everyone stands in a Want for the reduction over all ranks.
const Everyone schedule.Rank = -1

// Want says that a span holds the data that a rank was given at an offset.
type Want struct {
	Span   schedule.Span
	From   schedule.Rank
	Offset units.Bytes
}
