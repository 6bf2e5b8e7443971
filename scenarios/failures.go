package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/scenarios/sweep"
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

// picker chooses the parts that one failure takes down.
type picker struct {
	*Failure
	machine *Machine
	health  *topology.Health
	random  *rand.Rand
	casualties
	// candidates are the parts among which mtbf and each choose.
	candidates candidates
}

// way is one of the keys by which a failure names its parts.
type way struct {
	key    string
	given  bool
	pick   func() error
	random bool
}

func (p *picker) ways() []way {
	return []way{
		{"hosts", p.Hosts != nil, p.pickHosts, false},
		{"nic", p.NIC != nil, func() error { return p.pickNodes(p.NIC, false) }, false},
		{"switch", p.Switch != nil, func() error { return p.pickNodes(p.Switch, true) }, false},
		{"subtree", p.Subtree != nil, p.pickSubtrees, false},
		{"link", p.Link != nil, p.pickLink, false},
		{"random_hosts", p.RandomHosts != nil, p.drawHosts, true},
		{"random_links", p.RandomLinks != nil, p.drawLinks, true},
		{"random_switches", p.RandomSwitches != nil, p.drawSwitches, true},
		{"random_subtrees", p.RandomSubtrees != nil, p.drawSubtrees, true},
		{"mtbf", p.MTBF > 0, p.listCandidates, true},
		{"each", p.Each != "", p.listCandidates, true},
	}
}

func (f *Failure) isRandom() bool {
	return slices.ContainsFunc((&picker{Failure: f}).ways(), func(w way) bool { return w.given && w.random })
}

func (p *picker) pick(key string) error {
	var names []string
	var given []way
	for _, w := range p.ways() {
		if names = append(names, w.key); w.given {
			given = append(given, w)
		}
	}
	switch {
	case len(given) != 1:
		return settings.Errorf(key, "each entry needs exactly one of %s", strings.Join(names, ", "))
	case p.Cable != nil && p.Link == nil:
		return settings.Errorf(key+".cable", "it goes only with link")
	case p.Level != nil && (!given[0].random || p.RandomHosts != nil):
		return settings.Errorf(key+".level", "it goes only with random_links, random_switches, random_subtrees, mtbf and each")
	}
	if err := given[0].pick(); err != nil {
		return &settings.KeyError{Key: key + "." + given[0].key, Err: err}
	}
	if amount := cmp.Or(p.RandomHosts, p.RandomLinks, p.RandomSwitches, p.RandomSubtrees); amount != nil && amount.Number > 0 && p.isEmpty() {
		p.machine.notes.add(fmt.Sprintf("%s.%s: %v rounds to none of the parts that work, so nothing fails", key, given[0].key, amount))
	}
	return p.checkTiming(key)
}

func (p *picker) pickHosts() (err error) {
	p.hosts, err = p.machine.resolveHosts(p.Hosts)
	return err
}

func (p *picker) pickNodes(names []string, switches bool) (err error) {
	p.nodes, err = p.machine.resolveNodes(names, switches)
	return err
}

func (p *picker) pickSubtrees() error {
	err := p.pickNodes(p.Subtree, true)
	p.failHostsUnderNodes()
	return err
}

func (p *picker) failHostsUnderNodes() {
	for _, top := range p.nodes {
		p.hosts = append(p.hosts, p.machine.hostsUnder(top)...)
	}
	p.nodes = nil
}

func (p *picker) pickLink() (err error) {
	if p.links, err = p.machine.resolveLink(p.Link); err != nil || p.Cable == nil {
		return err
	}
	if uint(*p.Cable) >= uint(len(p.links)) {
		return fmt.Errorf("there is no cable %d: the cables are 0 to %d", *p.Cable, len(p.links)-1)
	}
	p.links = p.links[*p.Cable:][:1]
	return nil
}

// draw picks an amount of the parts below end that qualify, from among those that still work.
func draw[ID ~int32](random *rand.Rand, amount *Amount, end int, qualifies, works func(ID) bool) ([]ID, error) {
	all := matching(end, qualifies)
	total := len(all)
	working := slices.DeleteFunc(all, func(id ID) bool { return !works(id) })
	count := amount.of(total)
	if total == 0 && amount.Number > 0 {
		return nil, errors.New("the fabric has none of these")
	}
	if count > total {
		return nil, fmt.Errorf("there are only %d to choose from", total)
	}
	return sweep.Draw(random, working, min(count, len(working))), nil
}

func (p *picker) drawHosts() (err error) {
	p.hosts, err = draw(p.random, p.RandomHosts, p.machine.Hosts(), func(topology.HostID) bool { return true }, p.health.HostUp)
	return err
}

// atLevel holds for the nodes of the level that the failure names or, without one, for all switches.
func (p *picker) atLevel(node topology.NodeID) bool {
	if p.Level == nil {
		return p.machine.IsSwitch(node)
	}
	return p.machine.Level(node) == *p.Level
}

func (p *picker) drawLinks() (err error) {
	qualifies := func(link topology.LinkID) bool { return p.atLevel(p.machine.Link(link).Lower) }
	p.links, err = draw(p.random, p.RandomLinks, p.machine.Links(), qualifies, p.health.LinkUp)
	return err
}

func (p *picker) drawSwitches() (err error) {
	qualifies := func(node topology.NodeID) bool { return p.machine.IsSwitch(node) && p.atLevel(node) }
	p.nodes, err = draw(p.random, p.RandomSwitches, p.machine.Nodes(), qualifies, p.health.NodeUp)
	return err
}

// drawSubtrees takes leaves unless a level is given.
func (p *picker) drawSubtrees() (err error) {
	level := 1
	if p.Level != nil {
		level = *p.Level
	}
	p.nodes, err = draw(p.random, p.RandomSubtrees, p.machine.Nodes(), p.machine.standsForSubtree(level), func(topology.NodeID) bool { return true })
	p.failHostsUnderNodes()
	return err
}

func (c *casualties) isEmpty() bool { return len(c.hosts)+len(c.nodes)+len(c.links) == 0 }

func (c *casualties) outage() *sim.Fault {
	return &sim.Fault{Hosts: c.hosts, Nodes: c.nodes, Links: c.links}
}

func (c *casualties) add(more casualties) {
	c.hosts, c.nodes, c.links = append(c.hosts, more.hosts...), append(c.nodes, more.nodes...), append(c.links, more.links...)
}

func (c *casualties) describe(m *Machine) Damage {
	d := Damage{Hosts: m.listHosts(sortedSet(c.hosts))}
	for _, node := range sortedSet(c.nodes) {
		if m.IsSwitch(node) {
			d.Switches = append(d.Switches, m.NodeName(node))
		} else {
			d.NICs = append(d.NICs, m.NodeName(node))
		}
	}
	for _, link := range sortedSet(c.links) {
		d.Links = append(d.Links, m.linkName(link))
	}
	return d
}

func sortedSet[ID ~int32](ids []ID) []ID {
	slices.Sort(ids)
	return slices.Compact(ids)
}
