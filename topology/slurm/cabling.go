package slurm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/inventory"
)

// level puts a switch one above its highest child.
func (p *parser) level(s, depth int) (int, error) {
	const underWay = -1
	device := &p.parts.Devices[s]
	e := p.entries[s]
	switch {
	case device.Level == underWay:
		return 0, fmt.Errorf("line %d: switch %s is among its own descendants", e.line, device.Name)
	case max(depth, device.Level) >= topology.AllLevels:
		return 0, fmt.Errorf("line %d: switches nest over the limit of %d levels", e.line, topology.AllLevels-1)
	case device.Level > 0:
		return device.Level, nil
	}
	device.Level = underWay
	highest := 0
	for _, name := range e.switches {
		child, known := p.switches[name]
		if !known {
			return 0, fmt.Errorf("line %d: switch %s has no line of its own; the file may be cut short", e.line, name)
		}
		level, err := p.level(child, depth+1)
		if err != nil {
			return 0, err
		}
		highest = max(highest, level)
	}
	device.Level = highest + 1
	return device.Level, nil
}

// checkEmptySwitches lets a leaf wait for its nodes, as Slurm does. One that no switch lists is more
// likely the end of a file that was cut short.
func (p *parser) checkEmptySwitches() error {
	listed := map[string]bool{}
	for _, e := range p.entries {
		for _, child := range e.switches {
			listed[child] = true
		}
	}
	for s, e := range p.entries {
		name := p.parts.Devices[s].Name
		if len(e.hosts)+len(e.switches) > 0 || listed[name] {
			continue
		}
		if p.names == 0 {
			return fmt.Errorf("line %d: switch %s has neither Nodes nor Switches", e.line, name)
		}
		p.parts.Damage.Addf(e.line, "switch %s has no nodes, switches or parent; the file may be cut short", name)
	}
	return nil
}

// dropIndirectHosts leaves each host to the lowest switches that list it. Those above reach it through them.
func (p *parser) dropIndirectHosts() {
	lowest := map[string]int{}
	for s, e := range p.entries {
		level := p.parts.Devices[s].Level
		for _, host := range e.hosts {
			lowest[host] = min(level, cmp.Or(lowest[host], level))
		}
	}
	for s, e := range p.entries {
		p.entries[s].hosts = slices.DeleteFunc(e.hosts, func(host string) bool { return lowest[host] < p.parts.Devices[s].Level })
	}
}

// cable gives hosts the first ports of their switch, in the order listed.
func (p *parser) cable() {
	used := make([]int, len(p.entries))
	nextPort := func(s int) inventory.End {
		used[s]++
		return inventory.End{Device: s, Port: used[s]}
	}
	p.parts.Uncounted = true
	nics := map[string]int{}
	for s, e := range p.entries {
		for _, host := range p.distinct(e.line, e.hosts) {
			hca := inventory.End{Device: len(p.parts.Devices), Port: 1}
			p.parts.Devices = append(p.parts.Devices, inventory.Device{Kind: inventory.HCA, Name: host, Unit: inventory.UnitName(nics[host])})
			p.parts.Cables = append(p.parts.Cables, inventory.Cable{Ends: [2]inventory.End{hca, nextPort(s)}, Line: e.line})
			nics[host]++
		}
	}
	for s, e := range p.entries {
		for _, child := range p.distinct(e.line, e.switches) {
			p.parts.Cables = append(p.parts.Cables, inventory.Cable{Ends: [2]inventory.End{nextPort(p.switches[child]), nextPort(s)}, Line: e.line})
		}
	}
}

func (p *parser) distinct(line int, names []string) (kept []string) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			p.parts.Damage.Addf(line, "%s is listed twice, and counts once", name)
		} else {
			seen[name] = true
			kept = append(kept, name)
		}
	}
	return kept
}
