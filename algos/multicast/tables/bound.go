package tables

import (
	"context"
	"iter"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/topology"
)

// findLowerBound bounds each group as if it were alone, except that groups share the links out of a common terminal.
func (p *Problem) findLowerBound() Cost {
	meter := effort.Unlimited(context.Background())
	bound := Cost{Load: p.installed.mostLoad()}
	leaving := make([]int, p.Switches())
	atLeast := make([][]int32, len(p.groups))
	for i := range p.groups {
		g := &p.groups[i]
		c := view{graph: &p.graph, group: g, meter: meter}.centres()
		_, radius := c.first()
		atLeast[i] = c.atLeast
		bound.Depth = max(bound.Depth, int(radius)+1)
		if len(g.terminals) > 1 {
			for _, s := range g.terminals {
				leaving[s]++
				bound.Load = max(bound.Load, ((leaving[s]-1)/len(p.Leaving(s))+1)*p.leastWeight(s))
			}
		}
	}
	radius := int32(bound.Depth - 1)
	toRoots := make([]int32, p.Switches())
	for i := range p.groups {
		v := view{graph: &p.graph, group: &p.groups[i], meter: meter}
		topology.Flood(&p.Mesh, toRoots, far, switchesWithin(atLeast[i], radius)...)
		bound.Links += len(v.drops) + len(v.terminals) - 1 + v.switchesLacking(v.terminalSet(), toRoots, radius)
	}
	return bound
}

func (v view) terminalSet() []bool {
	set := make([]bool, v.Switches())
	for _, s := range v.terminals {
		set[s] = true
	}
	return set
}

// switchesLacking is a lower bound on the switches that a tree needs beyond those inside it. On its
// way to the root, a terminal's path crosses every ring of switches around the terminal, at a switch
// from which the root is still within the radius. Rings that share no switch need one each.
func (v view) switchesLacking(inside []bool, toRoot []int32, radius int32) int {
	taken := slices.Clone(inside)
	seenBy := slices.Repeat([]switchID{noSwitch}, v.Switches())
	rings := 0
	var ring, next []switchID
	for _, terminal := range v.terminals {
		ring = append(ring[:0], terminal)
		seenBy[terminal] = terminal
		for hops := int32(1); hops <= toRoot[terminal]; hops++ {
			next = next[:0]
			isShared := false
			for s := range v.neighbours(ring) {
				if seenBy[s] != terminal && hops+toRoot[s] <= radius {
					isShared = taken[s]
					next = append(next, s)
				}
				if isShared {
					break
				}
				seenBy[s] = terminal
			}
			if isShared {
				break
			}
			for _, s := range next {
				taken[s] = true
			}
			ring, next = next, ring
			rings++
		}
	}
	return rings
}

// neighbours yields the switches that are one open arc away from any of the given ones, once for each arc.
func (v *view) neighbours(of []switchID) iter.Seq[switchID] {
	for _, s := range of {
		v.meter.Spend(1 + len(v.Leaving(s))/arcsPerNode)
	}
	return func(yield func(switchID) bool) {
		for _, s := range of {
			for _, a := range v.Leaving(s) {
				if v.open(a) && !yield(a.To) {
					return
				}
			}
		}
	}
}

func (p *Problem) leastWeight(s switchID) int {
	least := int32(far)
	for _, a := range p.Leaving(s) {
		least = min(least, p.installed.weightOf(a.Channel))
	}
	return int(least)
}
