package tables

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
)

// Limits on the roots that Greedy tries: for one group, and in arcs searched for all groups.
const (
	maxRoots = 64
	rootWork = 4 << 20
)

// Greedy gives each group in turn a shallowest tree. It tries several roots, least used first, and
// under each covers every layer with few switches of the layer above. With many groups it then
// closes links at ever lower loads and starts again, for as long as all groups still find a tree.
type Greedy struct{}

// Name implements [Planner].
func (Greedy) Name() string { return "greedy" }

// Heuristic says that it reads no budget.
func (Greedy) Heuristic() {}

// Plan implements [Planner].
func (Greedy) Plan(ctx context.Context, p *Problem) (Plan, error) {
	meter := effort.Unlimited(ctx)
	l, err := p.layOutGreedily(meter)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return Plan{}, err
	}
	return p.planOf(l, meter.Spent()), nil
}

func (p *Problem) layOutGreedily(meter *effort.Meter) (layout, error) {
	best := p.layOutWithin(anyLoad, meter)
	if len(best) < len(p.groups) {
		return nil, p.inGroup(len(best), fmt.Errorf("%w: every way between the members crosses a switch whose %d entries are all in use", ErrTableFull, p.TableSize))
	}
	least := p.LowerBound().Load
	for low, high := least, p.costOf(best).Load; low < high; {
		// The answer mostly lies near the bound, so limits climb from there until one is met.
		limit := min(low+(low-least)/2, (low+high)/2)
		if l := p.layOutWithin(limit, meter); len(l) == len(p.groups) {
			best = l
			high = p.costOf(l).Load
		} else {
			low = limit + 1
		}
	}
	return best, nil
}

// layOutWithin lays out the groups up to the first that finds no tree within a limit on load.
func (p *Problem) layOutWithin(limit int, meter *effort.Meter) layout {
	var l layout
	used := p.installed.clone()
	roots := min(maxRoots, 1+rootWork/(1+len(p.Arcs)*len(p.groups)))
	for g := range p.groups {
		v := p.viewWithin(used, &p.groups[g], limit, meter)
		k, found := v.shallowest(used, roots)
		if !found {
			break
		}
		used.book(v.group, k, 1)
		l = append(l, k)
	}
	return l
}

// shallowest is the best tree of least radius under so many roots. If there is any tree, it finds one.
func (v view) shallowest(used usage, roots int) (skeleton, bool) {
	c := v.centres()
	f, radius := c.first()
	if radius == far {
		return skeleton{}, false
	}
	best := v.cover(f, used)
	candidates := slices.DeleteFunc(c.candidates(radius), func(s switchID) bool { return s == best.root })
	slices.SortStableFunc(candidates, func(a, b switchID) int { return int(used.entries[a] - used.entries[b]) })
	for i := 0; i < len(candidates) && roots > 1 && !v.meter.Stopped(); i++ {
		if c.atLeast[candidates[i]] > radius {
			continue
		}
		roots--
		if f, ok := c.within(candidates[i], radius); ok {
			if k := v.cover(f, used); used.compare(k, best) < 0 {
				best = k
			}
		}
	}
	return best, true
}

// compare prefers the skeleton with less load on its busiest link, then with fewer arcs, then with less load in all.
func (u usage) compare(a, b skeleton) int {
	loads := func(k skeleton) (most, sum int) {
		for _, a := range k.arcs {
			load := u.loadWithOneMore(a.Channel) - 1
			most = max(most, load)
			sum += load
		}
		return most, sum
	}
	mostA, sumA := loads(a)
	mostB, sumB := loads(b)
	return cmp.Or(mostA-mostB, len(a.arcs)-len(b.arcs), sumA-sumB)
}

// covering builds a tree of shortest paths from the terminals inwards.
type covering struct {
	view
	usage
	distance []int32
	needed   []bool
	// gain is, by switch, the needed switches one layer out that it could be the first to serve.
	gain    []int32
	covered []bool
}

func (v view) cover(f *flood, used usage) skeleton {
	c := covering{v, used, f.distance, v.terminalSet(), make([]int32, v.Switches()), make([]bool, v.Switches())}
	k := skeleton{root: f.found[0].To}
	_, k.radius = v.farthest(f)
	layers := make([][]switchID, k.radius+1)
	for _, s := range v.terminals {
		layers[f.distance[s]] = append(layers[f.distance[s]], s)
	}
	for depth := k.radius; depth > 0; depth-- {
		layers[depth-1] = c.coverLayer(layers[depth], layers[depth-1])
		for _, s := range layers[depth] {
			k.arcs = append(k.arcs, arc{To: s, Channel: c.bestParent(s).Channel.Reverse()})
		}
	}
	slices.Reverse(k.arcs)
	return k
}

// coverLayer adds to parents until every child has one. Children with the fewest ways choose first.
func (c *covering) coverLayer(children, parents []switchID) []switchID {
	type child struct {
		id   switchID
		ways int
	}
	waiting := make([]child, len(children))
	for i, s := range children {
		waiting[i] = child{s, c.offer(s, 1)}
	}
	slices.SortStableFunc(waiting, func(a, b child) int { return a.ways - b.ways })
	for _, parent := range parents {
		c.adopt(parent)
	}
	for _, w := range waiting {
		if !c.covered[w.id] {
			parent := c.bestParent(w.id).To
			parents = append(parents, parent)
			c.adopt(parent)
		}
	}
	return parents
}

func (c *covering) inwards(from switchID, a arc) bool {
	return c.distance[a.To] == c.distance[from]-1 && c.open(a)
}

// offer adds to the gain of a child's possible parents, and counts them.
func (c *covering) offer(child switchID, gain int32) (ways int) {
	c.meter.Spend(1 + len(c.Leaving(child))/arcsPerNode)
	for _, a := range c.Leaving(child) {
		if c.inwards(child, a) {
			c.gain[a.To] += gain
			ways++
		}
	}
	return ways
}

func (c *covering) adopt(parent switchID) {
	c.needed[parent] = true
	for _, a := range c.Leaving(parent) {
		if c.distance[a.To] == c.distance[parent]+1 && c.needed[a.To] && !c.covered[a.To] && c.open(a) {
			c.covered[a.To] = true
			c.offer(a.To, -1)
		}
	}
}

// bestParent prefers a switch of the tree, then the one with the most gain, then the least loaded link.
func (c *covering) bestParent(child switchID) arc {
	best, bestGain := arc{Channel: noChannel}, int32(-1)
	for _, a := range c.Leaving(child) {
		gain := c.gain[a.To]
		if c.needed[a.To] {
			gain = far
		}
		if c.inwards(child, a) && (gain > bestGain || gain == bestGain && c.loadWithOneMore(a.Channel) < c.loadWithOneMore(best.Channel)) {
			best, bestGain = a, gain
		}
	}
	return best
}
