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
	hosts := []topology.HostID{}
	listed := make([]bool, m.Hosts())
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
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !hostRangePattern.MatchString(name) {
			return nil, fmt.Errorf("%q is not a host or a range of them, such as 5, 17-19 or h[17-19]", list)
		}
		named, err := m.resolveEntry(name)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, named...)
	}
	return hosts, nil
}

// ListHosts writes hosts in the form that ResolveHosts reads.
func (m *Cluster) ListHosts(hosts []topology.HostID) string {
	if m.Tree == nil {
		return m.Inventory().HostList(hosts)
	}
	return hostlist.Numbers(hosts)
}
