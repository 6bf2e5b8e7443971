package offload

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// rails picks one for each window of so many bytes, from those that join all the hosts. The ranks' own come first.
func (p *placement) rails(volume units.Bytes) []int {
	n := p.Multicast
	common := p.Rails
	for _, host := range p.hosts {
		common = min(common, n.Fabric().Rails(host))
	}
	if common <= 1 || len(p.hosts) == 1 {
		return []int{n.Rail}
	}
	var own, others []int
	for rail := range common {
		switch {
		case !n.Health.AllLinksUp() && !n.Joins(rail, p.hosts):
		case slices.ContainsFunc(p.Seats, func(seat algos.Seat) bool { return int(seat)%p.Rails == rail }):
			own = append(own, rail)
		default:
			others = append(others, rail)
		}
	}
	count := 1
	if n.Window > 0 {
		count = int(min(max(volume-1, 0)/n.Window+1, units.Bytes(common)))
	}
	if n.OwnRails {
		count = min(count, max(len(own), 1))
	}
	if usable := slices.Concat(own, others); usable != nil {
		return usable[:min(count, len(usable))]
	}
	return []int{n.Rail}
}

// call is a schedule in the making.
type call struct {
	*placement
	ways   []*way
	groups []schedule.Group
	// deepest is the plan of the way that has the most steps.
	deepest schedule.Plan
}

// way is the share of a call that one rail carries.
type way struct {
	*placement
	call  *call
	index int
	// tree is nil if the way has none of its own, and uses range multicasts.
	tree *tables.Tree
	// transfers is the plan of a broadcast, and timing is nil unless that is for time.
	transfers []transfer
	timing    *ranges.Timing
}

func (c *call) addWay(rail int, tree *tables.Tree) {
	own := *c.placement
	own.job = onRail(c.job, rail)
	c.ways = append(c.ways, &way{placement: &own, call: c, index: len(c.ways), tree: tree})
}

func (c *call) onRails(rails []int) {
	for _, rail := range rails {
		c.addWay(rail, nil)
	}
}

// onTrees reports whether any was granted.
func (c *call) onTrees(grants []multicast.Grant) bool {
	for i := range grants {
		if grant := &grants[i]; grant.HasTree() {
			c.addWay(grant.Rail, &grant.Tree)
		}
	}
	return c.ways != nil
}

func onRail(j *job, rail int) *job {
	moved := *j
	moved.Multicast = new(*j.Multicast)
	moved.Multicast.Rail = rail
	return &moved
}

// spreadLeaders has each way led by the ranks that sit on its rail, so that they share the work within a host.
func (c *call) spreadLeaders() {
	if len(c.ways) == 1 || len(c.hosts) == c.Ranks {
		return
	}
	root := noRank
	if c.Operation.Uses&algos.UsesRoot != 0 {
		root = c.root
	}
	for _, w := range c.ways {
		w.placement = place(w.job, root, w.Multicast.Rail)
		w.local.tag = schedule.Tag(w.index)
	}
}

// plan plans each way, and leaves out those that miss a host. It fails if all do.
func (c *call) plan(planWay func(w *way) error) error {
	var planned []*way
	var unreachable error
	for _, w := range c.ways {
		switch err := planWay(w); {
		case errors.Is(err, ErrUnreachable):
			unreachable = cmp.Or(unreachable, err)
		case err != nil:
			return err
		default:
			w.index = len(planned)
			planned = append(planned, w)
		}
	}
	c.ways = planned
	if planned == nil {
		return unreachable
	}
	return nil
}

// together runs the phases of all ways side by side.
func (c *call) together(phases func(w *way) []schedule.Phase) []schedule.Phase {
	if len(c.ways) == 1 {
		return phases(c.ways[0])
	}
	lanes := make([][]schedule.Phase, len(c.ways))
	for i, w := range c.ways {
		lanes[i] = phases(w)
	}
	return []schedule.Phase{schedule.Together("on all rails", lanes...)}
}

// part is the way's share of a span.
func (w *way) part(whole schedule.Span) schedule.Span {
	return whole.Part(w.index, len(w.call.ways), w.Element)
}

// add puts a group in the schedule.
func (w *way) add(group schedule.Group) schedule.GroupID {
	if w.tree != nil {
		group.Address = int32(w.index + 1)
	}
	w.call.groups = append(w.call.groups, group)
	return schedule.GroupID(len(w.call.groups) - 1)
}
