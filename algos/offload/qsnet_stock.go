package offload

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
)

// softwareFanout is the number of children in the software tree.
const softwareFanout = 4

// buildAsStock is QsNet's library: it uses the hardware only if one multicast reaches all hosts.
func (r recipe) buildAsStock(asked *job) (schedule.Schedule, error) {
	j := onRail(asked, r.rails(r.place(asked))[0])
	j.Multicast.RangePlanner = ranges.LargestFirst{}
	j.Multicast.Costs = nil
	j.Segment = 0
	p := r.place(j)
	why, err := p.obstacle()
	if err != nil {
		return schedule.Schedule{}, err
	}
	if why == "" {
		return r.buildInHardware(j)
	}
	if err := p.unreachable(p.cutOff(), "unicast"); err != nil {
		return schedule.Schedule{}, err
	}
	software := barrierSoftware
	if r.operation == algos.Bcast {
		software = bcastSoftware
	}
	s := schedule.New(j.Ranks, software(p)...)
	s.Ran = "software_tree"
	s.Why = why
	return s, nil
}

// obstacle says why one multicast cannot reach all hosts. It is empty if one can.
func (p *placement) obstacle() (string, error) {
	if !p.isConsecutive() {
		return "the hosts are not consecutive", nil
	}
	if p.Multicast.Rule == multicast.Table {
		return "", nil
	}
	_, plan, err := p.Multicast.PlanRanges(p.Host(p.root), p.hosts)
	if len(plan.Steps) > 1 || len(plan.Unreachable) > 0 {
		return "failures leave no switch that reaches all the hosts", err
	}
	return "", err
}

// cutOff lists the hosts that not even unicasts reach.
func (p *placement) cutOff() []topology.HostID {
	health := p.Multicast.Health
	lost := health.Unreachable()
	return slices.DeleteFunc(slices.Clone(p.hosts), func(host topology.HostID) bool {
		_, isLost := slices.BinarySearch(lost, host)
		return health.HostUp(host) && !isLost
	})
}

func bcastSoftware(p *placement) []schedule.Phase {
	vector := output.First(p.Size)
	return slices.Concat(p.balancedTree().spread("software tree", vector), p.local.spread("within hosts", vector))
}

func barrierSoftware(p *placement) []schedule.Phase {
	tree := p.balancedTree()
	return slices.Concat(
		p.local.collect("arrive within hosts", nothing), tree.collect("arrive", nothing),
		tree.spread("release", schedule.Span{}), p.local.spread("release within hosts", schedule.Span{}),
	)
}

// balancedTree spans the leaders. Each subtree is a range of hosts, counted round from the root's.
func (p *placement) balancedTree() forest {
	parents := slices.Repeat([]rank{noRank}, p.Ranks)
	var adopt func(parent rank, descendants []rank)
	adopt = func(parent rank, descendants []rank) {
		for children := softwareFanout; len(descendants) > 0; children-- {
			size := (len(descendants) + children - 1) / children
			parents[descendants[0]] = parent
			adopt(descendants[0], descendants[1:size])
			descendants = descendants[size:]
		}
	}
	root := p.index(p.Host(p.root))
	adopt(p.root, slices.Concat(p.leaders[root+1:], p.leaders[:root]))
	return newForest(parents)
}
