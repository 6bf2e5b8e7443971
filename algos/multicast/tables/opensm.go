package tables

import (
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
)

// OpenSM is the baseline, and builds the trees that the subnet manager of that name does. The root is
// the first switch whose farthest member is nearest, and every switch reaches a member through its
// first port that lies on a shortest path. It takes no account of load or of full tables.
//
// Switches count in the order of [topology.Fabric.OpenSMOrder], and ports in the order of [topology.Fabric.Ports].
type OpenSM struct{}

// Name implements [Planner].
func (OpenSM) Name() string { return "opensm" }

// Heuristic says that it reads no budget.
func (OpenSM) Heuristic() {}

// Plan implements [Planner].
func (OpenSM) Plan(ctx context.Context, p *Problem) (Plan, error) {
	meter := effort.Unlimited(ctx)
	used := p.installed.clone()
	l := make(layout, len(p.groups))
	f := p.newFlood()
	for g := range l {
		v := view{graph: &p.graph, group: &p.groups[g], meter: meter}
		root, radius := v.centres().firstForOpenSM()
		if err := ctx.Err(); err != nil {
			return Plan{}, err
		}
		// A breadth-first search in order of port finds each switch by just that path.
		unmetered := view{graph: v.graph, group: v.group, meter: effort.Unlimited(ctx)}
		unmetered.floodUpTo(f, root, radius, nil)
		l[g] = v.firstPaths(f)
		for s := range v.transit(l[g]) {
			if p.full(&used, s) {
				return Plan{}, p.inGroup(g, p.refusal(s))
			}
		}
		used.book(v.group, l[g], 1)
	}
	return p.planOf(l, meter.Spent()), nil
}

// firstForOpenSM is the best switch that OpenSM comes to first.
func (c *centres) firstForOpenSM() (root switchID, radius int32) {
	_, radius = c.first()
	if radius == far {
		return noSwitch, far
	}
	roots := c.candidates(radius)
	slices.SortFunc(roots, func(a, b switchID) int { return c.Fabric.OpenSMOrder(c.NodeOf(a), c.NodeOf(b)) })
	best := slices.IndexFunc(roots, func(root switchID) bool {
		_, reachesAll := c.within(root, radius)
		return reachesAll
	})
	return roots[best], radius
}
