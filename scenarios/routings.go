package scenarios

import (
	"cmp"
	"fmt"

	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

// Routing is a named way to route unicasts.
type Routing struct {
	Name, Summary string
	// Prepare is called once for a site, and the function that it returns once for each run there.
	Prepare func(site *Site) (func() routing.Router, error)
	// Stable is set if a failure changes only the routes that cross it.
	Stable bool
	// NeedsTree is set if it cannot route an imported or edited fabric.
	NeedsTree bool
}

// The default routings: of a generated tree, of any other fabric, and of one with imported tables.
const (
	treeRouting  = "dmodk"
	graphRouting = "balanced"
	givenRouting = "tables"
)

func standardRoutings() []Routing {
	upDown := func(health *topology.Health) (*routing.Tables, error) { return routing.UpDown(health) }
	return []Routing{
		{Name: treeRouting, Summary: "Climb the tree in the destination's column", Prepare: perRun(dModK), Stable: true, NeedsTree: true},
		{Name: "hash", Summary: "Climb the tree in a column hashed from both ends, as ECMP does", Prepare: perRun(hashed), Stable: true, NeedsTree: true},
		{Name: adaptiveRouting, Summary: "Each switch picks the least loaded shortest way for each packet (packet engine)", Prepare: prepareAdaptive},
		computed(graphRouting, "Free of credit loops on any graph, and loads links by their rates", routing.Balanced),
		computed("ftree", "One way down for each destination, after OpenSM's ftree, on any graph", routing.FatTree),
		computed("updn", "OpenSM's Up*/Down* engine", upDown),
		computed("minhop", "OpenSM's default engine", routing.MinHop),
		{Name: givenRouting, Summary: "The forwarding tables in fabric.tables", Prepare: perRun(given), Stable: true},
	}
}

func dModK(s *Site) routing.Router { return routing.DModK(s.Tree, s.Health) }

func hashed(s *Site) routing.Router {
	return routing.Hash(s.Tree, s.Health, s.Random("routing").Uint64())
}

func given(s *Site) routing.Router { return s.given.Router(s.Health) }

func perRun(router func(*Site) routing.Router) func(*Site) (func() routing.Router, error) {
	return func(s *Site) (func() routing.Router, error) {
		return func() routing.Router { return router(s) }, nil
	}
}

func computed(name, summary string, compute func(*topology.Health) (*routing.Tables, error)) Routing {
	return Routing{Name: name, Summary: summary, Prepare: func(s *Site) (func() routing.Router, error) { return s.computeTables(name, compute) }}
}

// computeTables routes the site as a subnet manager's sweep would. Failed hosts and NICs change no
// route, so all trials in which the same links between switches are down share their tables.
func (s *Site) computeTables(name string, compute func(*topology.Health) (*routing.Tables, error)) (func() routing.Router, error) {
	core, key := topology.NewHealth(s.Fabric), []byte(name)
	for link := range s.Health.LinksDown {
		if s.IsSwitch(s.Link(link).Lower) {
			core.FailLink(link)
			key = fmt.Append(key, " ", link)
		}
	}
	tables, err := s.computed.get(string(key), func() (*routing.Tables, error) { return compute(core) })
	if err != nil {
		return nil, err
	}
	if tables.Note != "" {
		s.notes.add("fabric.routing: " + tables.Note)
	}
	return func() routing.Router { return tables.Router(s.Health) }, nil
}

func (s *study) chooseRouting(p *point) (err error) {
	const key = "fabric.routing"
	b, fallback := &p.blueprint, graphRouting
	if p.isTree {
		fallback = treeRouting
	} else if b.tables != "" {
		fallback = givenRouting
	}
	if p.routing, err = find("routing", cmp.Or(p.Fabric.Routing, fallback), s.Catalog.Routings, func(r Routing) string { return r.Name }); err != nil {
		return &settings.KeyError{Key: key, Err: err}
	}
	if p.routing.NeedsTree && !p.isTree {
		return settings.Errorf(key, "%s works only on a generated tree whose cabling was not edited; try %s", p.routing.Name, graphRouting)
	}
	if p.routing.Name == givenRouting && b.tables == "" {
		return settings.Errorf(key, "name the tables' file in fabric.tables")
	}
	s.notes.require(p, p.routing.Name == givenRouting, "fabric.routing: tables, which is its default", "fabric.tables")
	return nil
}

// Router makes a router for one goroutine.
func (s *Site) Router() (routing.Router, error) {
	newRouter, err := s.routers()
	if err != nil {
		return nil, &settings.KeyError{Key: "fabric.routing", Err: err}
	}
	return newRouter(), nil
}
