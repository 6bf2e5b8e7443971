package scenarios

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/topology"
)

var hostRangePattern = regexp.MustCompile(`^(?i)h?(\d{1,9})(?:-h?(\d{1,9}))?$`)

// resolveHosts finds the hosts of a list, in its order.
func (m *Machine) resolveHosts(list HostList) ([]topology.HostID, error) {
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

func (m *Machine) resolveEntry(entry string) (hosts []topology.HostID, err error) {
	parts := hostRangePattern.FindStringSubmatch(entry)
	if parts == nil {
		return nil, fmt.Errorf("%q is not a host or a range of them, such as 5 or 17-19", entry)
	}
	first, _ := strconv.Atoi(parts[1])
	last := first
	if parts[2] != "" {
		last, _ = strconv.Atoi(parts[2])
	}
	if last < first {
		return nil, fmt.Errorf("the range %s ends before it starts", entry)
	}
	if last >= m.Hosts() {
		return nil, fmt.Errorf("there is no host %d: the hosts are 0 to %d", last, m.Hosts()-1)
	}
	return hostRange(first, last+1), nil
}

func hostRange(first, end int) []topology.HostID {
	hosts := make([]topology.HostID, end-first)
	for i := range hosts {
		hosts[i] = topology.HostID(first + i)
	}
	return hosts
}

// listHosts writes hosts in the form that resolveHosts reads.
func (m *Machine) listHosts(hosts []topology.HostID) string { return listRanges(hosts) }

// listRanges writes numbers as "0,2-4".
func listRanges[ID ~int32](numbers []ID) string {
	var entries []string
	for first, i := 0, 0; i < len(numbers); i++ {
		if i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			continue
		}
		entry := strconv.Itoa(int(numbers[first]))
		if i > first {
			entry += "-" + strconv.Itoa(int(numbers[i]))
		}
		entries, first = append(entries, entry), i+1
	}
	return strings.Join(entries, ",")
}

func (m *Machine) resolveNode(name string, isSwitch bool) (topology.NodeID, error) {
	node, err := m.Tree.NodeNamed(name)
	if err == nil && m.IsSwitch(node) != isSwitch {
		return 0, fmt.Errorf("%s is not a %s", name, map[bool]string{true: "switch", false: "NIC"}[isSwitch])
	}
	return node, err
}

// resolveLink finds the cables between two nodes, given as a pair or as "a-b".
func (m *Machine) resolveLink(ends []string) ([]topology.LinkID, error) {
	if len(ends) == 1 {
		ends = linkSeparatorPattern.Split(strings.TrimSpace(ends[0]), -1)
	}
	if len(ends) != 2 {
		return nil, fmt.Errorf("name the link's two ends, such as [s1.0, s2.1], not %d", len(ends))
	}
	var nodes [2]topology.NodeID
	for i, end := range ends {
		var err error
		if nodes[i], err = m.Tree.NodeNamed(end); err != nil {
			return nil, err
		}
	}
	links := m.LinksBetween(nodes[0], nodes[1])
	if links == nil {
		return nil, fmt.Errorf("no cable joins %s and %s", ends[0], ends[1])
	}
	return links, nil
}

var linkSeparatorPattern = regexp.MustCompile(`\s*(?:<?-+>?|,)\s*|\s+`)

// linkName names a cable by its ends, and by its number if it has parallel ones.
func (m *Machine) linkName(id topology.LinkID) string {
	link := m.Link(id)
	name := m.NodeName(link.Lower) + " - " + m.NodeName(link.Upper)
	if parallel := m.LinksBetween(link.Lower, link.Upper); len(parallel) > 1 {
		name += fmt.Sprintf(" cable %d", slices.Index(parallel, id))
	}
	return name
}
