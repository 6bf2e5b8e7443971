package sites

import (
	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/sim/network"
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
	// Multipath is set if the switches pick among the shortest ways. Its routes then serve handshakes, and say who reaches whom.
	Multipath network.Multipath
	// Random is set if the seed decides its routes.
	Random bool
	// ReadsTables is set if it follows the tables of fabric.tables.
	ReadsTables bool
	// Keys, if not nil, is its own section of the scenario. The values are in Site.Keys.
	Keys keys.Declared
}

// OwnKeys picks its section out.
func (r *Routing) OwnKeys(all keys.Values) keys.Values {
	if r.Keys == nil {
		return nil
	}
	return keys.Values{r.Keys.Key(): all[r.Keys.Key()]}
}

// The default routings: of a generated tree, of any other fabric, and of one with imported tables.
const (
	TreeRouting  = "dmodk"
	GraphRouting = "balanced"
	GivenRouting = "tables"
)

func StandardRoutings() []Routing {
	upDown := func(health *topology.Health) (*routing.Tables, error) { return routing.UpDown(health) }
	return []Routing{
		{Name: TreeRouting, Summary: "Climb the tree in the destination's column", Prepare: perRun(dModK), Stable: true, NeedsTree: true},
		{Name: "hash", Summary: "Climb the tree in a column hashed from both ends, as ECMP does", Prepare: perRun(hashed), Stable: true, Random: true, NeedsTree: true},
		{Name: "adaptive", Summary: "Switches spread traffic over the shortest ways, by their load", Prepare: prepareMultipath, Multipath: network.LeastLoaded},
		{Name: "ecmp", Summary: "Switches hash each queue pair to one of the shortest ways", Prepare: prepareMultipath, Multipath: network.Hashed, Random: true},
		{Name: "spray", Summary: "Switches deal packets out evenly over the shortest ways", Prepare: prepareMultipath, Multipath: network.Sprayed},
		computed(GraphRouting, "Free of credit loops on any graph, and loads links by their rates", routing.Balanced),
		computed("ftree", "One way down for each destination, after OpenSM's ftree, on any graph", routing.FatTree),
		computed("updn", "OpenSM's Up*/Down* engine", upDown),
		computed("minhop", "OpenSM's default engine", routing.MinHop),
		{Name: GivenRouting, Summary: "The forwarding tables in fabric.tables", Prepare: perRun(given), Stable: true, ReadsTables: true},
	}
}

// Spreading is what the site's switches do by themselves.
func (s *Site) Spreading() network.Spreading {
	spreading := network.Spreading{Multipath: s.Routing.Multipath}
	if spreading.Multipath == network.Hashed {
		spreading.Salt = s.Lucky("routing").Uint64()
	}
	return spreading
}

func dModK(s *Site) routing.Router { return routing.DModK(s.Tree, s.Health) }

func hashed(s *Site) routing.Router {
	return routing.Hash(s.Tree, s.Health, s.Lucky("routing").Uint64())
}

func given(s *Site) routing.Router { return s.ImportedTables.Router(s.Health) }

func perRun(router func(*Site) routing.Router) func(*Site) (func() routing.Router, error) {
	return func(s *Site) (func() routing.Router, error) {
		return func() routing.Router { return router(s) }, nil
	}
}

func computed(name, summary string, compute func(*topology.Health) (*routing.Tables, error)) Routing {
	prepare := func(s *Site) (func() routing.Router, error) {
		tables, err := s.ComputeTables(name, s.Health, compute)
		return func() routing.Router { return tables.Router(s.Health) }, err
	}
	return Routing{Name: name, Summary: summary, Prepare: prepare}
}

// prepareMultipath gives the fixed routes that handshakes take, and that say who can reach whom.
func prepareMultipath(s *Site) (func() routing.Router, error) {
	if s.Tree != nil {
		return perRun(dModK)(s)
	}
	return computed("minhop", "", routing.MinHop).Prepare(s)
}
