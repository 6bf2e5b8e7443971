package failure

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/topology"
)

// picker chooses the parts that one failure takes down.
type picker struct {
	*spec.Failure
	machine *cluster.Cluster
	health  *topology.Health
	random  *rand.Rand
	casualties
	// candidates are the parts among which mtbf and each choose.
	candidates candidates
}

// way is one of the keys by which a failure names its parts.
type way struct {
	key   string
	given bool
	pick  func() error
}

func (p *picker) ways() []way {
	return []way{
		{"hosts", p.Hosts != nil, p.pickHosts},
		{"nic", p.NIC != nil, func() error { return p.pickNodes(p.NIC, false) }},
		{"switch", p.Switch != nil, func() error { return p.pickNodes(p.Switch, true) }},
		{"subtree", p.Subtree != nil, p.pickSubtrees},
		{"link", p.Link != nil, p.pickLink},
		{"random_hosts", p.RandomHosts != nil, p.drawHosts},
		{"random_links", p.RandomLinks != nil, p.drawLinks},
		{"random_switches", p.RandomSwitches != nil, p.drawSwitches},
		{"random_subtrees", p.RandomSubtrees != nil, p.drawSubtrees},
		{"mtbf", p.MTBF > 0, p.listCandidates},
		{"each", p.Each != "", p.listCandidates},
	}
}

func (p *picker) pick(key string) error {
	given, err := settings.ExactlyOne(key, p.ways(), func(w way) (string, bool) { return w.key, w.given })
	switch {
	case err != nil:
		return err
	case p.Cable != nil && p.Link == nil:
		return settings.Errorf(key+".cable", "it goes only with link")
	case p.Level != nil && (!p.IsRandom() || p.RandomHosts != nil):
		return settings.Errorf(key+".level", "it goes only with random_links, random_switches, random_subtrees, mtbf and each")
	}
	if err := given.pick(); err != nil {
		return &settings.KeyError{Key: key + "." + given.key, Err: err}
	}
	if amount := p.Amount(); amount != nil && amount.Number > 0 && p.isEmpty() {
		p.machine.Notes.Add(fmt.Sprintf("%s.%s: %v rounds to none of the parts that work, so nothing fails", key, given.key, amount))
	}
	return p.CheckTiming(key)
}

func (p *picker) pickHosts() (err error) {
	p.hosts, err = p.machine.ResolveHosts(p.Hosts)
	return err
}

func (p *picker) pickNodes(names []string, switches bool) (err error) {
	p.nodes, err = p.machine.ResolveNodes(names, switches)
	return err
}

func (p *picker) pickSubtrees() error {
	err := p.pickNodes(p.Subtree, true)
	p.failHostsUnderNodes()
	return err
}

func (p *picker) failHostsUnderNodes() {
	for _, top := range p.nodes {
		p.hosts = append(p.hosts, p.machine.HostsUnder(top)...)
	}
	p.nodes = nil
}

func (p *picker) pickLink() (err error) {
	if p.links, err = p.machine.ResolveLink(p.Link); err != nil || p.Cable == nil {
		return err
	}
	if uint(*p.Cable) >= uint(len(p.links)) {
		return fmt.Errorf("there is no cable %d: the cables are 0 to %d", *p.Cable, len(p.links)-1)
	}
	p.links = p.links[*p.Cable:][:1]
	return nil
}

// draw picks an amount of the parts below end that qualify, from among those that still work.
func draw[ID ~int32](random *rand.Rand, amount *spec.Amount, end int, qualifies, works func(ID) bool) ([]ID, error) {
	all := lists.Matching(end, qualifies)
	total := len(all)
	working := slices.DeleteFunc(all, func(id ID) bool { return !works(id) })
	count := amount.Of(total)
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
	p.nodes, err = draw(p.random, p.RandomSubtrees, p.machine.Nodes(), p.machine.StandsForSubtree(level), func(topology.NodeID) bool { return true })
	p.failHostsUnderNodes()
	return err
}

// CablesOf finds the cables of a link, or one of them.
func CablesOf(m *cluster.Cluster, key string, link []string, cable *int) ([]topology.LinkID, error) {
	p := picker{Failure: &spec.Failure{Link: link, Cable: cable}, machine: m}
	err := p.pick(key)
	return p.links, err
}
