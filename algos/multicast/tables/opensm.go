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
	for g := range l {
		v := view{graph: &p.graph, group: &p.groups[g], meter: meter}
		f := v.centres().firstForOpenSM()
		if err := ctx.Err(); err != nil {
			return Plan{}, err
		}
		// A breadth-first search in order of port finds each switch by just that path.
		l[g] = v.firstPaths(f)
		for s := range v.transit(l[g]) {
			if p.full(used, s) {
				return Plan{}, p.inGroup(g, p.refusal(s))
			}
		}
		used.book(v.group, l[g], 1)
	}
	return p.planOf(l, meter.Spent()), nil
}

// firstForOpenSM floods from the best switch that OpenSM comes to first.
func (c centres) firstForOpenSM() flood {
	f, radius := c.first()
	if radius == far {
		return f
	}
	roots := c.candidates(radius)
	slices.SortFunc(roots, func(a, b switchID) int { return c.Fabric.OpenSMOrder(c.NodeOf(a), c.NodeOf(b)) })
	for _, root := range roots {
		if own, best := c.within(root, radius); best {
			return own
		}
	}
	return f
}
