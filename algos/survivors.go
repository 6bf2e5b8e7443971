package algos

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Roots lists the root of each of the job's teams.
func (j *Job) Roots() (roots []schedule.Rank) {
	for _, team := range j.AllTeams() {
		roots = append(roots, team.Ranks[team.Root])
	}
	return roots
}

// Among is the call as some of its ranks make it, on the given hosts. Survivors lists them in order.
// Flows from or to the others are dropped, and a team that has lost its root takes its first rank.
func (j *Job) Among(survivors []schedule.Rank, hosts []topology.HostID) (*Job, error) {
	call := *j
	call.Ranks = len(survivors)
	call.Hosts = slices.Clone(hosts)
	call.Seats = nil
	call.Offset %= call.Ranks
	call.Steps = slices.Clone(j.Steps)
	for i, step := range j.Steps {
		if step.Call == nil {
			continue
		}
		var err error
		if call.Steps[i].Call, err = step.Call.Among(survivors, hosts); err != nil {
			return nil, err
		}
	}
	if call.Ranks == j.Ranks {
		return &call, nil
	}
	renumber := func(rank schedule.Rank) (schedule.Rank, bool) {
		index, lives := slices.BinarySearch(survivors, rank)
		return schedule.Rank(index), lives
	}
	if j.Servers > 0 {
		firstServer, _ := renumber(schedule.Rank(j.Ranks - j.Servers))
		call.Servers = call.Ranks - int(firstServer)
		if call.Servers == 0 {
			return nil, errors.New("no I/O host is left")
		}
	}
	if j.Blocks != nil && j.Teams == nil {
		call.Blocks = func(from, to schedule.Rank) units.Bytes { return j.Blocks(survivors[from], survivors[to]) }
	}
	call.Teams = nil
	for _, team := range j.AllTeams() {
		if left := team.among(renumber, j.Flows); left.Ranks != nil {
			call.Teams = append(call.Teams, left)
		}
	}
	if j.Teams == nil {
		call.Root, call.Flows = call.Teams[0].Root, call.Teams[0].Flows
		call.Teams = nil
	}
	return &call, nil
}

func (t Team) among(renumber func(schedule.Rank) (schedule.Rank, bool), flows []Flow) Team {
	left := Team{Flows: []Flow{}}
	places := map[schedule.Rank]schedule.Rank{}
	for place, rank := range t.Ranks {
		if renumbered, lives := renumber(rank); lives {
			places[schedule.Rank(place)] = schedule.Rank(len(left.Ranks))
			left.Ranks = append(left.Ranks, renumbered)
		}
	}
	left.Root = places[t.Root]
	for _, flow := range flows {
		from, sends := places[flow.From]
		to, receives := places[flow.To]
		if sends && receives {
			left.Flows = append(left.Flows, Flow{From: from, To: to, Size: flow.Size})
		}
	}
	return left
}
