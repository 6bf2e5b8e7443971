package failure

import (
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
)

// casualties are the parts that failures take down.
type casualties struct {
	hosts []topology.HostID
	nodes []topology.NodeID
	links []topology.LinkID
}

// Damage names the parts that were down in a trial.
type Damage struct {
	Hosts    string   `json:"hosts,omitempty"`
	NICs     []string `json:"nics,omitempty"`
	Switches []string `json:"switches,omitempty"`
	Links    []string `json:"links,omitempty"`
}

func (c *casualties) isEmpty() bool { return len(c.hosts)+len(c.nodes)+len(c.links) == 0 }

func (c *casualties) outage() *sim.Fault {
	return &sim.Fault{Hosts: c.hosts, Nodes: c.nodes, Links: c.links}
}

func (c *casualties) add(more casualties) {
	c.hosts = append(c.hosts, more.hosts...)
	c.nodes = append(c.nodes, more.nodes...)
	c.links = append(c.links, more.links...)
}

func (c *casualties) describe(m *cluster.Cluster) Damage {
	d := Damage{Hosts: m.ListHosts(lists.Set(c.hosts))}
	for _, node := range lists.Set(c.nodes) {
		if m.IsSwitch(node) {
			d.Switches = append(d.Switches, m.NodeName(node))
		} else {
			d.NICs = append(d.NICs, m.NodeName(node))
		}
	}
	for _, link := range lists.Set(c.links) {
		d.Links = append(d.Links, m.LinkName(link))
	}
	return d
}

// NameParts lists a fault's parts in a line.
func NameParts(m *cluster.Cluster, f *sim.Fault) string {
	if len(f.Hosts) == 1 {
		return m.HostName(f.Hosts[0])
	}
	parts := casualties{slices.Clone(f.Hosts), slices.Clone(f.Nodes), slices.Clone(f.Links)}
	d := parts.describe(m)
	if d.Hosts != "" {
		return "hosts " + d.Hosts
	}
	return strings.Join(slices.Concat(d.NICs, d.Switches, d.Links), ", ")
}
