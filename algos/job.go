// Package algos defines what a job asks for, and what an algorithm that does it looks like.
package algos

import (
	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Job is one call of a collective or a pattern.
type Job struct {
	Operation *Operation
	Ranks     int
	// Size is the whole vector for bcast, reduce and allreduce, and one rank's block otherwise.
	// It is a whole number of elements.
	Size units.Bytes
	// Element is the size of one element, at least 1. No reduction splits an element.
	Element units.Bytes
	Root    schedule.Rank
	// Segment is the size of a pipeline's pieces. Zero means no segments.
	Segment units.Bytes
	// Fanout is the number of chains or channels, a k-nomial tree's radix, or a window of messages.
	// Zero means the algorithm's default.
	Fanout int
	// OpenMPI is the major version of the library whose own choice is meant. Zero means 4.
	OpenMPI int
	// Offset is the distance of a shift.
	Offset int
	// Flows are the transfers of the flows pattern.
	Flows []Flow
	// Grid has the sides of that of a halo exchange. Nil means as even as can be.
	Grid []int
	// Servers is the number of ranks, the last ones, that the io pattern writes to.
	Servers int
	// Seed drives random patterns.
	Seed uint64
	// Hosts gives each rank's host. Nil means that rank i is alone on host i.
	Hosts []topology.HostID
	// Seats gives each rank's place in its host. Nil means that a host's ranks take them in order.
	Seats []Seat
	// Teams, if not nil, each make the call among themselves, all at once. An algorithm sees one at a time.
	Teams []Team
	// Rails is the number of NICs that each host uses. Zero means one.
	Rails int
	// Blocks, for alltoallv, gives what one rank sends to another. Nil means Size.
	Blocks func(from, to schedule.Rank) units.Bytes
	GPUs   GPUs
	// Multicast is the network's multicast hardware. Algorithms that use it fail if it is nil.
	Multicast *multicast.Network
	// Granted answers, team by team, what the algorithm wants. If it is nil, the job has the tables to itself.
	Granted [][]multicast.Grant
	Keys    keys.Values
	// Workload is nil unless the job is a graph of compute and calls. Noise is that of its compute.
	Workload Workload
	Noise    schedule.Noise
	// Load, if not zero, multiplies the compute of steps, for ranks that have taken over that of others.
	Load float64
}

// Workload is a source of graphs.
type Workload interface {
	// Graph makes the one for a job's ranks.
	Graph(job *Job) (*schedule.Graph, error)
	// Among is as [Job.Among].
	Among(survivors []schedule.Rank, hosts []topology.HostID) (Workload, error)
}

// Flow is one transfer between two ranks.
type Flow struct {
	From, To schedule.Rank
	Size     units.Bytes
}

// Count is the number of elements in Size.
func (j *Job) Count() int64 { return int64(j.Size / j.Element) }

// Vector is all the data that a rank's copies and sums range over. A pattern has none.
func (j *Job) Vector() units.Bytes {
	if j.Operation.Uses&UsesElement == 0 {
		return 0
	}
	vector, _ := j.Operation.Volume(j.OfTeam(0))
	return units.Bytes(vector)
}

// Block is what one rank sends to another in an alltoall or alltoallv.
func (j *Job) Block(from, to schedule.Rank) units.Bytes {
	if j.Blocks == nil {
		return j.Size
	}
	return j.Blocks(from, to)
}

// RanksOnFirstHost counts those on the host of rank 0.
func (j *Job) RanksOnFirstHost() (count int) {
	for rank := range schedule.Rank(j.Ranks) {
		if j.Host(rank) == j.Host(0) {
			count++
		}
	}
	return count
}

// Host is where a rank runs.
func (j *Job) Host(rank schedule.Rank) topology.HostID {
	if j.Hosts == nil {
		return topology.HostID(rank)
	}
	return j.Hosts[rank]
}

// Around is the rank at the given distance round the ring of all ranks.
func (j *Job) Around(rank schedule.Rank, distance int) schedule.Rank {
	position := int(rank) + distance
	if position < 0 {
		position += j.Ranks
	} else if position >= j.Ranks {
		position -= j.Ranks
	}
	if uint(position) >= uint(j.Ranks) { // Rare, and division is slow.
		position = (position%j.Ranks + j.Ranks) % j.Ranks
	}
	return schedule.Rank(position)
}
