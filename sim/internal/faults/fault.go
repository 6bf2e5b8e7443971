// Package faults keeps track of what is down or slow during a run, as it is and as it is known.
package faults

import (
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// LongAgo is the time of a fault that the fabric has always known of.
const LongAgo = -100 * units.Day

// Fault takes parts down, or slows them, for a time.
type Fault struct {
	// At may be negative. Until is units.Forever for good.
	At, Until units.Time
	Hosts     []topology.HostID
	Nodes     []topology.NodeID
	Links     []topology.LinkID
	// Rate, if not zero, is the most that the Links carry, in place of going down.
	Rate units.Rate
	// Slowdown, if not zero, multiplies the processor time of the Hosts, in place of their dying.
	Slowdown float64
}

// Frozen is the Slowdown of a host that does nothing at all. Its NIC goes on.
var Frozen = math.Inf(1)

// Outage reports whether the parts stop working altogether.
func (f *Fault) Outage() bool { return f.Rate == 0 && f.Slowdown == 0 }

// Apply marks an outage's parts as failed.
func (f *Fault) Apply(health *topology.Health) {
	if !f.Outage() {
		return
	}
	for _, host := range f.Hosts {
		health.FailHost(host)
	}
	for _, node := range f.Nodes {
		health.FailNode(node)
	}
	for _, link := range f.Links {
		health.FailLink(link)
	}
}

// Cables lists the links that the fault silences or slows.
func (f *Fault) Cables(fabric *topology.Fabric) []topology.LinkID {
	links, nodes := slices.Clone(f.Links), slices.Clone(f.Nodes)
	if f.Outage() {
		for _, host := range f.Hosts {
			for rail := range fabric.Rails(host) {
				nodes = append(nodes, fabric.NIC(host, rail))
			}
		}
	}
	for _, node := range nodes {
		for _, c := range fabric.Ports(node) {
			links = append(links, c.Link())
		}
	}
	return links
}

// CutsLinks reports whether routes must go around the fault.
func (f *Fault) CutsLinks() bool { return f.Outage() && len(f.Links)+len(f.Nodes) > 0 }

// KillsHosts reports whether ranks die of the fault.
func (f *Fault) KillsHosts() bool { return f.Outage() && len(f.Hosts) > 0 }

// Script gives the fault with an index, or false past the last. Faults are in order of At. It is
// asked for one only as the clock nears it, so it may be endless.
type Script func(index int) (Fault, bool)

// Entry is a fault with its index in the script.
type Entry struct {
	Fault
	Index int
}

// cursor reads a script in order.
type cursor struct {
	script   Script
	upcoming Entry
}

func newCursor(script Script) cursor {
	c := cursor{script: script}
	c.read(0)
	return c
}

func (c *cursor) read(index int) {
	fault, exists := c.script(index)
	if !exists {
		fault = Fault{At: units.Forever}
	}
	c.upcoming = Entry{fault, index}
}

// reaches reports whether the upcoming fault begins by the given time.
func (c *cursor) reaches(at units.Time) bool {
	return c.upcoming.At <= at && c.upcoming.At < units.Forever
}

func (c *cursor) take() Entry {
	entry := c.upcoming
	c.read(entry.Index + 1)
	return entry
}
