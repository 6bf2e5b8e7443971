package slurm

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Write writes a fabric as a topology.conf, which holds no rates, parallel cables, cables within a
// level or switches with no host below them. Slurm wants a switch to have either hosts or switches,
// and one switch above all hosts that a job may span, so Write adds switches where these fail.
func Write(w io.Writer, f *topology.Fabric) error {
	t := tree{Writer: bufio.NewWriter(w), fabric: f, taken: map[string]bool{}, hostsBelow: map[topology.NodeID]bool{}}
	hosts := make([]string, f.Hosts())
	for host := range hosts {
		hosts[host] = t.newName(f.HostName(topology.HostID(host)))
	}
	clear(t.taken)
	var switches []topology.NodeID
	t.names = make([]string, f.Nodes())
	for n := range topology.NodeID(f.Nodes()) {
		if f.IsSwitch(n) {
			switches = append(switches, n)
			t.names[n] = t.newName(f.NodeName(n))
		} else {
			t.names[n] = hosts[f.HostOf(n)]
		}
	}
	slices.SortStableFunc(switches, func(a, b topology.NodeID) int { return f.Level(a) - f.Level(b) })
	fmt.Fprintln(t, "# topology.conf, written by fabricsim")
	for _, s := range switches {
		t.writeSwitch(s)
	}
	t.writeRoots(slices.DeleteFunc(switches, func(s topology.NodeID) bool { return !t.hostsBelow[s] }))
	return t.Flush()
}

type tree struct {
	*bufio.Writer
	fabric     *topology.Fabric
	names      []string // by node; a NIC has its host's
	taken      map[string]bool
	hostsBelow map[topology.NodeID]bool
}

var unsafeInName = regexp.MustCompile(`[^\w.-]`)

// newName makes a name that is unique and means nothing to Slurm's parser.
func (t *tree) newName(wanted string) string {
	safe := unsafeInName.ReplaceAllString(wanted, "_")
	name := safe
	for n := 2; t.taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", safe, n)
	}
	t.taken[name] = true
	return name
}

// children lists the NICs and the lower switches with hosts that s is cabled to.
func (t *tree) children(s topology.NodeID) (children []topology.NodeID) {
	f := t.fabric
	for _, c := range f.Ports(s) {
		if peer := f.Target(c); !f.IsSwitch(peer) || f.Level(peer) < f.Level(s) && t.hostsBelow[peer] {
			children = append(children, peer)
		}
	}
	return children
}

func (t *tree) writeSwitch(s topology.NodeID) {
	var hosts, switches []string
	for _, child := range t.children(s) {
		t.hostsBelow[s] = true
		if t.fabric.IsSwitch(child) {
			switches = append(switches, t.names[child])
		} else {
			hosts = append(hosts, t.names[child])
		}
	}
	leaf := t.names[s]
	if hosts != nil && switches != nil {
		leaf = t.newName(leaf + "-hosts")
		switches = append(switches, leaf)
	}
	t.writeLine(leaf, "Nodes", hosts)
	t.writeLine(t.names[s], "Switches", switches)
}

func (t *tree) writeLine(name, key string, children []string) {
	if len(children) > 0 {
		slices.SortFunc(children, hostlist.Compare)
		fmt.Fprintf(t, "SwitchName=%s %s=%s\n", name, key, hostlist.Compress(slices.Compact(children)))
	}
}

// writeRoots adds a switch on top of each connected piece in which none is above all NICs.
func (t *tree) writeRoots(switches []topology.NodeID) {
	pieces := topology.NewHealth(t.fabric).Pieces(topology.AllLevels)
	isChild := make([]bool, t.fabric.Nodes())
	for _, s := range switches {
		for _, child := range t.children(s) {
			isChild[child] = true
		}
	}
	tops := map[topology.NodeID][]topology.NodeID{}
	for _, s := range switches {
		if !isChild[s] {
			tops[pieces[s]] = append(tops[pieces[s]], s)
		}
	}
	nics := make([]int, t.fabric.NICs()) // by piece
	for _, piece := range pieces[:len(nics)] {
		nics[piece]++
	}
	for piece, count := range nics {
		tops := tops[topology.NodeID(piece)]
		if len(tops) < 2 || slices.ContainsFunc(tops, func(top topology.NodeID) bool { return t.nicsUnder(top, map[topology.NodeID]bool{}) == count }) {
			continue
		}
		var names []string
		for _, top := range tops {
			names = append(names, t.names[top])
		}
		t.writeLine(t.newName("root"), "Switches", names)
	}
}

func (t *tree) nicsUnder(s topology.NodeID, seen map[topology.NodeID]bool) (nics int) {
	for _, child := range t.children(s) {
		if !t.fabric.IsSwitch(child) {
			nics++
		} else if !seen[child] {
			seen[child] = true
			nics += t.nicsUnder(child, seen)
		}
	}
	return nics
}
