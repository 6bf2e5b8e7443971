package cluster

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

var hostRangePattern = regexp.MustCompile(`^(?i)h?(\d{1,9})(?:-h?(\d{1,9}))?$`)

var ErrNoHosts = errors.New("no host has a cable, so no job can run")

// ResolveHosts finds the hosts of a list, in its order.
func (m *Cluster) ResolveHosts(list spec.HostList) ([]topology.HostID, error) {
	hosts, listed := []topology.HostID{}, make([]bool, m.Hosts())
	for _, entry := range list {
		named, err := m.resolveEntry(entry)
		if err != nil {
			return nil, err
		}
		for _, host := range named {
			if listed[host] {
				return nil, fmt.Errorf("%s is listed twice", m.HostName(host))
			}
			listed[host] = true
		}
		hosts = append(hosts, named...)
	}
	return hosts, nil
}

var stridePattern = regexp.MustCompile(`^([^:]*[-*?][^:]*):(\d{1,9})$`)

// everyNth takes the first of a range or a glob, and then those so far apart.
func (m *Cluster) everyNth(entry, digits string) (hosts []topology.HostID, err error) {
	stride, _ := strconv.Atoi(digits)
	if stride == 0 {
		return nil, fmt.Errorf("the stride of %s is 0", entry)
	}
	all, err := m.resolveEntry(entry)
	for i := 0; i < len(all); i += stride {
		hosts = append(hosts, all[i])
	}
	return hosts, err
}

// hostsMatching gives, in the fabric's order, those whose names fit a glob. Brackets in it are a host list's.
func (m *Cluster) hostsMatching(glob string) ([]topology.HostID, error) {
	const mostGlobs = 1000
	globs, err := hostlist.Expand(strings.ToLower(glob))
	if err != nil {
		return nil, err
	}
	if len(globs) > mostGlobs {
		return nil, fmt.Errorf("%.80s is over the limit of %d globs", glob, mostGlobs)
	}
	hosts := lists.Matching(m.Hosts(), func(host topology.HostID) bool {
		name := strings.ToLower(m.HostName(host))
		return slices.ContainsFunc(globs, func(glob string) bool {
			matches, _ := path.Match(glob, name) // One that is malformed matches none.
			return matches
		})
	})
	if hosts == nil {
		return nil, fmt.Errorf("no host matches %.80s", glob)
	}
	return hosts, nil
}

// resolveEntry takes bare numbers for positions, and all else for names.
func (m *Cluster) resolveEntry(entry string) (hosts []topology.HostID, err error) {
	if parts := stridePattern.FindStringSubmatch(entry); parts != nil {
		return m.everyNth(parts[1], parts[2])
	}
	if strings.ContainsAny(entry, "*?") {
		return m.hostsMatching(entry)
	}
	parts := hostRangePattern.FindStringSubmatch(entry)
	switch named := strings.ContainsAny(entry, "hH"); {
	case parts == nil:
		return m.hostsNamed(entry)
	case m.Tree == nil && named:
		if host, err := m.Inventory().Host(entry); err == nil || parts[2] == "" {
			return []topology.HostID{host}, err
		}
		return m.hostsNamed(fmt.Sprintf("h[%s-%s]", parts[1], parts[2]))
	}
	first, _ := strconv.Atoi(parts[1])
	last := first
	if parts[2] != "" {
		last, _ = strconv.Atoi(parts[2])
	}
	if last < first {
		return nil, fmt.Errorf("the range %s ends before it starts", entry)
	}
	if m.Hosts() == 0 {
		return nil, ErrNoHosts
	}
	if last >= m.Hosts() {
		return nil, fmt.Errorf("there is no host %d: the hosts are 0 to %d", last, m.Hosts()-1)
	}
	return lists.Hosts(first, last+1), nil
}

func (m *Cluster) hostsNamed(list string) (hosts []topology.HostID, err error) {
	if m.Tree == nil {
		return m.Inventory().Hosts(list)
	}
	names, err := hostlist.Expand(list)
	for i := 0; err == nil && i < len(names); i++ {
		if !hostRangePattern.MatchString(names[i]) {
			return nil, fmt.Errorf("%q is not a host or a range of them, such as 5, 17-19 or h[17-19]", list)
		}
		var named []topology.HostID
		named, err = m.resolveEntry(names[i])
		hosts = append(hosts, named...)
	}
	return hosts, err
}

// ListHosts writes hosts in the form that resolveHosts reads.
func (m *Cluster) ListHosts(hosts []topology.HostID) string {
	if m.Tree == nil {
		return m.Inventory().HostList(hosts)
	}
	return hostlist.Numbers(hosts)
}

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
			if m.IsSwitch(node) != switches {
				return nil, fmt.Errorf("%s is not a %s", name, map[bool]string{true: "switch", false: "NIC"}[switches])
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
	for i := 0; err == nil && i < len(nodes); i++ {
		nodes[i], err = m.Node(ends[i])
	}
	return nodes, err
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
		if first, second := text[:at[0]], text[at[1]:]; known(first) && known(second) {
			return []string{first, second}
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
