package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/topology"
)

// Limits on a level of a Layout. One with more parts than it can show singly is folded.
const (
	maxSingleHosts, maxSingleSwitches = 64, 32
	foldedBoxes                       = 16
)

// Layout places any fabric by its levels, with hosts at level 0, and folds neighbours into boxes.
type Layout struct {
	Fabric *topology.Fabric
	Levels []Level
	Boxes  []Box
	// Bundles holds the links between each two boxes.
	Bundles []Bundle

	boxOfNode []int32
}

// Level is one row of boxes.
type Level struct {
	Parts, Boxes int
}

// Box is one host or switch, or several.
type Box struct {
	Level int `json:"level"`
	// X is its centre, from 0 to 1.
	X float64 `json:"x"`
	// Name says what it holds, and Short does so in less room.
	Name  string `json:"name"`
	Short string `json:"short"`
	// Folded is set if it holds several parts.
	Folded bool `json:"folded,omitempty"`
	// It has either hosts or switches.
	Hosts    []topology.HostID `json:"-"`
	Switches []topology.NodeID `json:"-"`
}

// Failures counts the hosts or switches in the box that are down.
func (b Box) Failures(health *topology.Health) (count int) {
	for _, host := range b.Hosts {
		if !health.HostUp(host) {
			count++
		}
	}
	for _, node := range b.Switches {
		if !health.NodeUp(node) {
			count++
		}
	}
	return count
}

// Bundle is the links between two boxes, given as indices.
type Bundle struct {
	Lower int32             `json:"lower"`
	Upper int32             `json:"upper"`
	Links []topology.LinkID `json:"-"`
}

// NewLayout takes time about linear in the links.
func NewLayout(f *topology.Fabric) *Layout {
	l := &Layout{Fabric: f, Levels: make([]Level, f.TopLevel()+1), boxOfNode: make([]int32, f.Nodes())}
	for level, switches := range orderSwitches(f) {
		size := 1
		if len(switches) > maxSingleSwitches {
			size = (len(switches) + foldedBoxes - 1) / foldedBoxes
		}
		for group := range slices.Chunk(switches, size) {
			box := Box{Level: level, Name: f.NodeName(group[0]), Switches: group}
			l.add(box, group)
		}
	}
	l.placeHosts()
	for i := range l.Boxes {
		l.Boxes[i].X /= float64(l.Levels[l.Boxes[i].Level].Boxes)
	}
	l.bundle()
	return l
}

// orderSwitches sorts each level by the mean place of what lies below, so that few links cross.
func orderSwitches(f *topology.Fabric) [][]topology.NodeID {
	levels := make([][]topology.NodeID, f.TopLevel()+1)
	place := make([]float64, f.Nodes())
	for node := range topology.NodeID(f.Nodes()) {
		place[node] = float64(node)
		if f.IsSwitch(node) {
			levels[f.Level(node)] = append(levels[f.Level(node)], node)
		}
	}
	for level, switches := range levels {
		for _, node := range switches {
			var sum, below float64
			for _, c := range f.Ports(node) {
				if peer := f.Target(c); f.Level(peer) == level-1 {
					sum += place[peer]
					below++
				}
			}
			place[node] = sum / max(below, 1)
		}
		slices.SortStableFunc(switches, func(a, b topology.NodeID) int { return cmp.Compare(place[a], place[b]) })
		for i, node := range switches {
			place[node] = float64(i)
		}
	}
	return levels
}

// placeHosts puts hosts under their first leaves. Folded, they follow those leaves' boxes if there are enough.
func (l *Layout) placeHosts() {
	const fewestLeaves = 4
	f := l.Fabric
	under := make([][]topology.HostID, len(l.Boxes)+1) // The last has those on no switch.
	for host := range topology.HostID(f.Hosts()) {
		leaf := len(l.Boxes)
		if ports := f.Ports(f.NIC(host, 0)); len(ports) > 0 && f.IsSwitch(f.Target(ports[0])) {
			leaf = int(l.boxOfNode[f.Target(ports[0])])
		}
		under[leaf] = append(under[leaf], host)
	}
	groups := slices.DeleteFunc(under, func(hosts []topology.HostID) bool { return hosts == nil })
	if f.Hosts() <= maxSingleHosts {
		groups = slices.Collect(slices.Chunk(slices.Concat(groups...), 1))
	} else if len(groups) < fewestLeaves {
		groups = slices.Collect(slices.Chunk(slices.Concat(groups...), (f.Hosts()+foldedBoxes-1)/foldedBoxes))
	}
	for _, hosts := range groups {
		first := hosts[0]
		box := Box{Name: f.HostName(first), Short: strconv.Itoa(int(first)), Hosts: hosts}
		var nics []topology.NodeID
		for _, host := range hosts {
			for rail := range f.Rails(host) {
				nics = append(nics, f.NIC(host, rail))
			}
		}
		l.add(box, nics)
	}
}

func (l *Layout) add(box Box, nodes []topology.NodeID) {
	level := &l.Levels[box.Level]
	parts := len(box.Hosts) + len(box.Switches)
	box.Folded = parts > 1
	if box.Folded {
		box.Name = fmt.Sprintf("%s and %d more", box.Name, parts-1)
		box.Short = "×" + strconv.Itoa(parts)
	}
	box.X = float64(level.Boxes) + 0.5
	level.Parts += parts
	level.Boxes++
	for _, node := range nodes {
		l.boxOfNode[node] = int32(len(l.Boxes))
	}
	l.Boxes = append(l.Boxes, box)
}

func (l *Layout) bundle() {
	index := map[[2]int32]int{}
	for id := range topology.LinkID(l.Fabric.Links()) {
		ends := l.Ends(id.Up())
		if _, known := index[ends]; !known {
			index[ends] = len(l.Bundles)
			l.Bundles = append(l.Bundles, Bundle{Lower: ends[0], Upper: ends[1]})
		}
		l.Bundles[index[ends]].Links = append(l.Bundles[index[ends]].Links, id)
	}
}

// Ends gives the boxes that a channel leaves and enters.
func (l *Layout) Ends(c topology.Channel) [2]int32 {
	return [2]int32{l.boxOfNode[l.Fabric.Source(c)], l.boxOfNode[l.Fabric.Target(c)]}
}

// BoxOf is the box of a host.
func (l *Layout) BoxOf(host topology.HostID) int32 { return l.boxOfNode[l.Fabric.NIC(host, 0)] }

// BoxOfNode is the box of a switch or a NIC.
func (l *Layout) BoxOfNode(node topology.NodeID) int32 { return l.boxOfNode[node] }

// Folded reports whether any box stands for several parts.
func (l *Layout) Folded() bool {
	return slices.ContainsFunc(l.Boxes, func(b Box) bool { return b.Folded })
}
