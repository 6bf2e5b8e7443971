// Package dot draws fabrics in Graphviz's DOT language.
package dot

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/encoding"
	"gonum.org/v1/gonum/graph/encoding/dot"
	"gonum.org/v1/gonum/graph/multi"

	"github.com/fabricsim/fabricsim/topology"
)

// Write draws each host and switch as a node, and each link as an edge with its rate. Failed parts
// are dashed. Graphviz's dot puts the top level first.
func Write(w io.Writer, health *topology.Health) error {
	f := health.Fabric()
	g := multi.NewUndirectedGraph()
	nodes := make([]graph.Node, f.Nodes())
	for n := range topology.NodeID(f.Nodes()) {
		// The encoder writes an edge from its lower ID, which dot draws above the other.
		id := int64(topology.AllLevels-f.Level(n))<<32 | int64(n)
		if f.IsSwitch(n) {
			nodes[n] = node{id, fmt.Sprint("s", int(n)-f.NICs()), attributes(f.NodeName(n), health.NodeUp(n), encoding.Attribute{Key: "shape", Value: "box"})}
		} else if host := f.HostOf(n); n == f.NIC(host, 0) {
			nodes[n] = node{id, fmt.Sprint("h", host), attributes(f.HostName(host), health.HostUp(host))}
		} else {
			nodes[n] = nodes[n-1]
			continue
		}
		g.AddNode(nodes[n])
	}
	for l := range topology.LinkID(f.Links()) {
		ends := multi.Line{F: nodes[f.Link(l).Upper], T: nodes[f.Link(l).Lower], UID: int64(l)}
		g.SetLine(line{ends, attributes(f.Spec(l).Rate.String(), health.LinkUp(l))})
	}
	text, err := dot.MarshalMulti(g, "fabric", "", "\t")
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

// escapes keep a label text. The encoder would pass on one that looks like HTML, and Graphviz
// expands backslashes and entities.
var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func attributes(label string, working bool, more ...encoding.Attribute) *encoding.Attributes {
	label = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, label)
	all := append(encoding.Attributes{{Key: "label", Value: `"` + escapes.Replace(label) + `"`}}, more...)
	if !working {
		all = append(all, encoding.Attribute{Key: "style", Value: "dashed"})
	}
	return &all
}

type node struct {
	id   int64
	name string
	encoding.Attributer
}

func (n node) ID() int64     { return n.id }
func (n node) DOTID() string { return n.name }

type line struct {
	multi.Line
	encoding.Attributer
}

func (l line) ReversedLine() graph.Line {
	l.F, l.T = l.T, l.F
	return l
}
