package algos

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Team is ranks of a job that make its call among themselves.
type Team struct {
	Ranks schedule.Communicator
	// Root is an index into Ranks.
	Root schedule.Rank
	// Flows and Blocks, if not nil, replace the job's.
	Flows  []Flow
	Blocks func(from, to schedule.Rank) units.Bytes
}

// StridedTeams divides ranks into teams of a size, whose members lie stride apart. The ranks must be a
// multiple of size times stride.
func StridedTeams(ranks, size, stride int, root schedule.Rank) []Team {
	teams := make([]Team, ranks/size)
	for i := range teams {
		first := i/stride*size*stride + i%stride
		teams[i] = Team{Ranks: make(schedule.Communicator, size), Root: root}
		for member := range size {
			teams[i].Ranks[member] = schedule.Rank(first + member*stride)
		}
	}
	return teams
}

// AllTeams lists the job's teams. One that has none is itself a team.
func (j *Job) AllTeams() []Team {
	if j.Teams == nil {
		return StridedTeams(j.Ranks, j.Ranks, 1, j.Root)
	}
	return j.Teams
}

// OfTeam is the call as one team makes it.
func (j *Job) OfTeam(index int) *Job {
	if j.Teams == nil {
		return j
	}
	team := j.Teams[index]
	own := *j
	own.Teams = nil
	own.Ranks = len(team.Ranks)
	own.Root = team.Root
	own.Offset %= own.Ranks
	if team.Flows != nil {
		own.Flows = team.Flows
	}
	if team.Blocks != nil {
		own.Blocks = team.Blocks
	}
	if j.Granted != nil {
		own.Granted = j.Granted[index : index+1]
	}
	own.Seed += uint64(index)
	own.Hosts = make([]topology.HostID, own.Ranks)
	for i, rank := range team.Ranks {
		own.Hosts[i] = j.Host(rank)
	}
	if j.Seats != nil {
		own.Seats = make([]Seat, own.Ranks)
		for i, rank := range team.Ranks {
			own.Seats[i] = j.Seats[rank]
		}
	}
	return &own
}

// Schedule builds the algorithm for each of a job's teams, and runs them side by side.
func (a *Algorithm) Schedule(job *Job) (schedule.Schedule, error) {
	if job.Teams == nil {
		return a.Build(job)
	}
	parts := make([]schedule.Part, len(job.Teams))
	for i, team := range job.Teams {
		built, err := a.Build(job.OfTeam(i))
		if err != nil {
			return schedule.Schedule{}, fmt.Errorf("in the group of rank %d: %w", team.Ranks[0], err)
		}
		parts[i] = schedule.Part{Communicator: team.Ranks, Schedule: built}
	}
	whole := schedule.SideBySide(job.Ranks, parts...)
	alike := 0
	for _, part := range parts {
		if part.Schedule.Ran == whole.Ran {
			alike++
		}
	}
	if alike < len(parts) {
		whole.Why = fmt.Sprintf("in %d of %d groups, %s", alike, len(parts), whole.Why)
	}
	return whole, nil
}

// Terms is one rank's share of a job's contract, in the ranks of the whole job.
type Terms struct {
	// Team is the ranks that Everyone stands for, and that a barrier waits for.
	Team         schedule.Communicator
	Given        schedule.Span
	Wanted       []Want
	Synchronises bool
}

// Terms yields every rank with its terms.
func (j *Job) Terms(yield func(schedule.Rank, Terms) bool) {
	for index, team := range j.AllTeams() {
		contract := j.Operation.Contract(j.OfTeam(index))
		for own, rank := range team.Ranks {
			if !yield(rank, contract.termsOf(schedule.Rank(own), team.Ranks)) {
				return
			}
		}
	}
}

// TermsOf gives the terms of one rank.
func (j *Job) TermsOf(rank schedule.Rank) Terms {
	for index, team := range j.AllTeams() {
		if own := slices.Index(team.Ranks, rank); own >= 0 {
			contract := j.Operation.Contract(j.OfTeam(index))
			return contract.termsOf(schedule.Rank(own), team.Ranks)
		}
	}
	return Terms{Team: schedule.Communicator{rank}}
}

func (c *Contract) termsOf(own schedule.Rank, team schedule.Communicator) Terms {
	terms := Terms{Team: team, Synchronises: c.Synchronises}
	if c.Given != nil {
		terms.Given = c.Given(own)
	}
	if c.Wanted == nil {
		return terms
	}
	for _, want := range c.Wanted(own) {
		if want.From != Everyone {
			want.From = team[want.From]
		}
		terms.Wanted = append(terms.Wanted, want)
	}
	return terms
}
