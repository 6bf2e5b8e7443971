package tables

import (
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
)

// findLowerBound bounds each group as if it were alone, except that groups share the links out of a common terminal.
func (p *Problem) findLowerBound() Cost {
	meter := effort.Unlimited(context.Background())
	bound := Cost{Load: p.installed.mostLoad()}
	leaving := make([]int, p.Switches())
	searches := make([]centres, len(p.groups))
	for i := range p.groups {
		g := &p.groups[i]
		searches[i] = view{graph: &p.graph, group: g, meter: meter}.centres()
		_, radius := searches[i].first()
		bound.Depth = max(bound.Depth, int(radius)+1)
		if len(g.terminals) > 1 {
			for _, s := range g.terminals {
				leaving[s]++
				bound.Load = max(bound.Load, ((leaving[s]-1)/len(p.Leaving(s))+1)*p.leastWeight(s))
			}
		}
	}
	for _, c := range searches {
		radius := int32(bound.Depth - 1)
		toRoots := c.flood(c.candidates(radius)...).distance
		bound.Links += len(c.drops) + len(c.terminals) - 1 + c.switchesLacking(c.terminalSet(), toRoots, radius)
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
			next = v.neighbours(next[:0], ring, func(s switchID) bool {
				fresh := seenBy[s] != terminal && hops+toRoot[s] <= radius
				seenBy[s] = terminal
				return fresh
			})
			if slices.ContainsFunc(next, func(s switchID) bool { return taken[s] }) {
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

// neighbours appends the wanted switches that are one open arc away from any of the given ones.
func (v view) neighbours(found, of []switchID, wanted func(switchID) bool) []switchID {
	for _, s := range of {
		v.meter.Spend(1 + len(v.Leaving(s))/arcsPerNode)
		for _, a := range v.Leaving(s) {
			if v.open(a) && wanted(a.To) {
				found = append(found, a.To)
			}
		}
	}
	return found
}

func (p *Problem) leastWeight(s switchID) int {
	least := int32(far)
	for _, a := range p.Leaving(s) {
		least = min(least, p.installed.weightOf(a.Channel))
	}
	return int(least)
}
