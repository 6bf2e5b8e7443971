package cluster

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Node finds a switch or a NIC by name or, on an imported fabric, by description, GUID or LID.
func (m *Cluster) Node(name string) (topology.NodeID, error) {
	if m.Tree == nil {
		return m.Inventory().Node(name)
	}
	return m.Tree.NodeNamed(name)
}

// ResolveNodes finds the switches, or else the NICs, of names and of lists such as spine[01-04].
func (m *Cluster) ResolveNodes(entries []string, switches bool) (nodes []topology.NodeID, err error) {
	for _, entry := range entries {
		names := []string{entry}
		if _, unknown := m.Node(entry); unknown != nil && strings.ContainsAny(entry, "[,") {
			if names, err = hostlist.Expand(entry); err != nil {
				return nil, err
			}
		}
		for _, name := range names {
			node, err := m.Node(name)
			if err != nil {
				return nil, err
			}
			if switches && !m.IsSwitch(node) {
				return nil, fmt.Errorf("%s is not a switch", name)
			}
			if !switches && m.IsSwitch(node) {
				return nil, fmt.Errorf("%s is not a NIC", name)
			}
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
}

// Ends finds two nodes, given as a pair or as one text such as "a-b", "a - b" or "a,b".
func (m *Cluster) Ends(ends []string) (nodes [2]topology.NodeID, err error) {
	if len(ends) == 1 {
		ends = m.splitEnds(strings.TrimSpace(ends[0]))
	}
	if len(ends) != 2 {
		return nodes, fmt.Errorf("name the two ends, such as [s1.0, s2.1], not %d", len(ends))
	}
	for i, end := range ends {
		if nodes[i], err = m.Node(end); err != nil {
			return nodes, err
		}
	}
	return nodes, nil
}

// splitEnds cuts where that leaves two known names, since a real name may hold dashes and spaces.
// Failing that, it cuts at the plainest separator that the text has.
func (m *Cluster) splitEnds(text string) []string {
	known := func(name string) bool {
		_, err := m.Node(name)
		return err == nil
	}
	const mostTried = 64
	for _, at := range endSeparatorPattern.FindAllStringIndex(text, mostTried) {
		ends := []string{text[:at[0]], text[at[1]:]}
		if known(ends[0]) && known(ends[1]) {
			return ends
		}
	}
	if ends := plainSeparatorPattern.Split(text, -1); len(ends) > 1 {
		return ends
	}
	return endSeparatorPattern.Split(text, -1)
}

var (
	endSeparatorPattern   = regexp.MustCompile(`\s*(?:<?-+>?|,)\s*|\s+`)
	plainSeparatorPattern = regexp.MustCompile(`\s*,\s*|\s+<?-+>?\s+`)
)

// ResolveLink finds the cables between two nodes.
func (m *Cluster) ResolveLink(ends []string) ([]topology.LinkID, error) {
	nodes, err := m.Ends(ends)
	if err != nil {
		return nil, err
	}
	links := m.LinksBetween(nodes[0], nodes[1])
	if links == nil {
		return nil, fmt.Errorf("no cable joins %s and %s", m.NodeName(nodes[0]), m.NodeName(nodes[1]))
	}
	return links, nil
}

// LinkName names a cable by its ends, and by its number if it has parallel ones.
func (m *Cluster) LinkName(id topology.LinkID) string {
	link := m.Link(id)
	name := m.NodeName(link.Lower) + " - " + m.NodeName(link.Upper)
	if parallel := m.LinksBetween(link.Lower, link.Upper); len(parallel) > 1 {
		name += fmt.Sprintf(" cable %d", slices.Index(parallel, id))
	}
	return name
}
