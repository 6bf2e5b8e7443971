// Package offload holds the algorithms in which switches copy or combine data. They plan for the
// network in Job.Multicast. One rank of each host takes part, and serves the host's other ranks.
package offload

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Short names, so that an algorithm reads like its slide.
type (
	job  = algos.Job
	rank = schedule.Rank
	step = schedule.Step
)

const (
	input   = schedule.Input
	output  = schedule.Output
	scratch = schedule.Scratch
)

// Algorithms lists every algorithm of this package.
func Algorithms() []algos.Algorithm {
	var all []algos.Algorithm
	for _, r := range []recipe{
		{algos.Bcast, "multicast", copies, algos.UsesSegment, bcastMulticast, "Hardware multicasts along a planned tree, pipelined"},
		{algos.Barrier, "multicast", copies, 0, barrierMulticast, "Arrivals combine up a planned tree of multicasts, which then releases all"},
		{algos.Allgather, "multicast", copies, algos.UsesSegment | algos.UsesFanout, allgatherMulticast, "Hosts multicast their blocks, a few at a time"},
		{algos.Allreduce, "in_network", reduces, 0, allreduceInNetwork, "Switches add the vectors up a tree, and stream the sum back down"},
		{algos.Reduce, "in_network", reduces, 0, reduceInNetwork, "Switches add the vectors on their way to the root"},
		{algos.ReduceScatter, "in_network", reduces, algos.UsesFanout, reduceScatterInNetwork, "Switches add each block on its way to its rank"},
		{algos.Barrier, "in_network", reduces, 0, barrierInNetwork, "Switches combine arrivals up a tree, and release all"},
		{algos.Bcast, "qsnet_stock", stockCopies, 0, bcastMulticast, "One hardware multicast if the hosts are consecutive, else a software tree"},
		{algos.Barrier, "qsnet_stock", stockCopies, 0, barrierMulticast, "One hardware barrier if the hosts are consecutive, else a software tree"},
	} {
		uses := r.uses | algos.UsesMulticast
		if r.means == reduces {
			uses |= algos.UsesReduction
		}
		all = append(all, algos.Algorithm{Operation: r.operation, Name: r.name, Summary: r.summary, Uses: uses, Wants: r.wants, Build: r.build})
	}
	return all
}

// recipe is an algorithm whose ranks have been placed, and whose rails have been chosen.
type recipe struct {
	operation *algos.Operation
	name      string
	means     means
	uses      algos.Settings
	phases    func(c *call) ([]schedule.Phase, error)
	summary   string
}

// means is what an algorithm has the switches do.
type means uint8

const (
	copies means = iota
	// stockCopies is QsNet's library, which has one rail and no planner.
	stockCopies
	reduces
)

func (r recipe) place(j *job) *placement {
	if r.operation.Uses&algos.UsesRoot != 0 {
		return place(j, j.Root, anyRail)
	}
	return place(j, 0, anyRail)
}

func (r recipe) wants(j *job) (wants []multicast.Want) {
	p := r.place(j)
	usesTrees := r.means == reduces || j.Multicast.Rule == multicast.Table
	inSoftware := r.means == stockCopies && !p.isConsecutive()
	if !usesTrees || inSoftware || len(p.hosts) == 1 {
		return nil
	}
	rails := r.rails(p)
	for _, rail := range rails {
		wants = append(wants, multicast.Want{Rail: rail, Hosts: p.hosts, Size: r.volume(j) / units.Bytes(len(rails)), Reduces: r.means == reduces})
	}
	return wants
}

func (r recipe) rails(p *placement) []int {
	if r.means == stockCopies {
		return p.rails(0)
	}
	return p.rails(r.volume(p.job))
}

// volume is what crosses the link of a host.
func (r recipe) volume(j *job) units.Bytes {
	vector, _ := r.operation.Volume(j)
	return units.Bytes(vector)
}

func (r recipe) build(j *job) (schedule.Schedule, error) {
	if j.Multicast == nil || j.Multicast.Health == nil {
		return schedule.Schedule{}, errors.New(r.name + " needs a network with hardware multicast")
	}
	if r.means == stockCopies {
		return r.buildAsStock(j)
	}
	return r.buildInHardware(j)
}

func (r recipe) buildInHardware(j *job) (schedule.Schedule, error) {
	c := &call{placement: r.place(j)}
	grants, err := r.grants(j)
	if err != nil {
		return schedule.Schedule{}, err
	}
	if grants == nil {
		c.onRails(r.rails(c.placement))
	} else if !c.onTrees(grants) {
		return r.without(c.placement, grants)
	}
	phases, err := r.phases(c)
	s := schedule.New(j.Ranks, phases...)
	s.Groups = c.groups
	s.Plan = c.deepest
	return s, err
}

func (r recipe) grants(j *job) ([]multicast.Grant, error) {
	if j.Granted != nil {
		return j.Granted[0], nil
	}
	if wants := r.wants(j); wants != nil {
		return j.Multicast.Allot(wants)
	}
	return nil, nil
}

// without is for a job that got no tree. It runs in software if that was for lack of room.
func (r recipe) without(p *placement, grants []multicast.Grant) (schedule.Schedule, error) {
	for _, grant := range grants {
		if grant.Refusal != nil {
			return InSoftware(p.job, grant.Refusal.Error())
		}
	}
	return schedule.Schedule{}, p.unreachable(grants[0].Unreachable, "spanning tree")
}

var software = sync.OnceValue(collective.Algorithms)

// SoftwareRivals lists the algorithms of an operation that use only sends and receives. Open MPI's own choice is the first.
func SoftwareRivals(operation *algos.Operation) []algos.Algorithm {
	return slices.DeleteFunc(slices.Clone(software()), func(a algos.Algorithm) bool { return a.Operation != operation })
}

// InSoftware is what a job runs in place of an offload, for the given reason: Open MPI's own choice.
func InSoftware(j *job, why string) (schedule.Schedule, error) {
	choice := SoftwareRivals(j.Operation)[0]
	s, err := choice.Schedule(j)
	s.Ran = cmp.Or(s.Ran, choice.Name)
	s.Why = why
	return s, err
}
