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
	if j.Workload != nil {
		var err error
		if call.Workload, err = j.Workload.Among(survivors, hosts); err != nil {
			return nil, err
		}
	}
	if call.Ranks == j.Ranks {
		return &call, nil
	}
	call.Grid = nil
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
	if j.Noise.Slowdowns != nil {
		call.Noise.Slowdowns = nil
		for _, rank := range survivors {
			call.Noise.Slowdowns = append(call.Noise.Slowdowns, j.Noise.Slowdowns[rank])
		}
	}
	call.Teams = nil
	for _, team := range j.AllTeams() {
		if left := team.among(renumber, j); left.Ranks != nil {
			call.Teams = append(call.Teams, left)
		}
	}
	if j.Teams == nil {
		only := call.Teams[0]
		call.Root = only.Root
		call.Flows = only.Flows
		call.Blocks = only.Blocks
		call.Teams = nil
	}
	return &call, nil
}

func (t Team) among(renumber func(schedule.Rank) (schedule.Rank, bool), j *Job) Team {
	left := Team{Flows: []Flow{}}
	places := map[schedule.Rank]schedule.Rank{}
	var oldPlaces []schedule.Rank
	for place, rank := range t.Ranks {
		if renumbered, lives := renumber(rank); lives {
			oldPlaces = append(oldPlaces, schedule.Rank(place))
			places[schedule.Rank(place)] = schedule.Rank(len(left.Ranks))
			left.Ranks = append(left.Ranks, renumbered)
		}
	}
	left.Root = places[t.Root]
	if j.Blocks != nil {
		left.Blocks = func(from, to schedule.Rank) units.Bytes { return j.Blocks(oldPlaces[from], oldPlaces[to]) }
	}
	for _, flow := range j.Flows {
		from, sends := places[flow.From]
		to, receives := places[flow.To]
		if sends && receives {
			left.Flows = append(left.Flows, Flow{From: from, To: to, Size: flow.Size})
		}
	}
	return left
}
