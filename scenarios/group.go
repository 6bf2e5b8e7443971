package scenarios

import (
	"cmp"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/settings"
)

// Group is the shape of the groups that a job's ranks are divided into.
type Group struct {
	// Size is the number of ranks in each. Zero means as many as fit.
	Size int `key:"size"`
	// Stride is the distance between two ranks of one group. Zero means 1.
	Stride int `key:"stride"`
}

// block is the least number of ranks that makes whole groups.
func (g *Group) block() int {
	if g == nil {
		return 1
	}
	return max(g.Size, 1) * max(g.Stride, 1)
}

// among is the shape with its defaults filled in, for so many ranks.
func (g *Group) among(ranks int) Group {
	stride := max(g.Stride, 1)
	return Group{Size: cmp.Or(g.Size, ranks/stride), Stride: stride}
}

// teams divides a job's ranks. It gives nil for a job that has no groups.
func (w *workload) teams(ranks int) ([]algos.Team, error) {
	if w.Group == nil {
		return nil, nil
	}
	key := w.key + ".group"
	if w.uses(algos.UsesServers) {
		return nil, settings.Errorf(key, "the ranks of io all write to the same hosts, so it has no groups")
	}
	if ranks%w.Group.block() != 0 {
		return nil, settings.Errorf(key, "%d ranks do not make whole groups; they must be a multiple of size times stride, which is %d", ranks, w.Group.block())
	}
	shape := w.Group.among(ranks)
	return algos.StridedTeams(ranks, shape.Size, shape.Stride, w.root()), nil
}
