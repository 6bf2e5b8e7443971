// Package scenarios turns a user's question into runs: it loads a scenario, checks it, expands its
// lists and sweeps into cases, and answers them on all cores.
package scenarios

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/recovery"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Format is the version of the scenario and result formats.
const Format = 1

// Scenario is a scenario file at one point of its sweep, laid over its preset and the defaults.
type Scenario struct {
	Format      int             `key:"format"`
	Description string          `key:"description"`
	Fabric      Fabric          `key:"fabric"`
	Job         Job             `key:"job"`
	Background  []Job           `key:"background"`
	Multicast   Multicast       `key:"multicast"`
	Failures    []Failure       `key:"failures"`
	Recovery    recovery.Policy `key:"recovery"`
	Engine      string          `key:"engine"`
	Packet      Packet          `key:"packet"`
	Seed        uint64          `key:"seed"`
	Trials      int             `key:"trials"`
	Sweep       []Axis          `key:"sweep"`
	Planning    `key:",squash"`
}

// Fabric is the machine.
type Fabric struct {
	Preset  string   `key:"preset"`
	Tree    *Tree    `key:"tree"`
	FatTree *FatTree `key:"fat_tree"`
	// File, Tables and NICs name dumps, relative to the scenario's file.
	File          string `key:"file"`
	Tables        string `key:"tables"`
	NICs          string `key:"nics"`
	Edits         []Edit `key:"edits"`
	hardware.Spec `key:",squash"`
	// LevelRates replaces the link rate level by level, from the hosts' links up.
	LevelRates []units.Rate       `key:"level_rates"`
	Rails      int                `key:"rails"`
	RailLayout fattree.RailLayout `key:"rail_layout"`
	Routing    string             `key:"routing"`
}

// Tree is an XGFT. See [fattree.Shape].
type Tree struct {
	Down   []int `key:"down"`
	Up     []int `key:"up"`
	Cables []int `key:"cables"`
	Hosts  int   `key:"hosts"`
}

// FatTree is a tree as a planner orders it. See [fattree.Order].
type FatTree struct {
	Radix            int   `key:"radix"`
	Hosts            int   `key:"hosts"`
	Oversubscription Ratio `key:"oversubscription"`
	Levels           int   `key:"levels"`
}

// Job is the workload. Each combination of its lists is a case.
type Job struct {
	Operation    []string      `key:"operation"`
	Algorithm    []string      `key:"algorithm"`
	Size         []SizeRange   `key:"size"`
	Ranks        []int         `key:"ranks"`
	RanksPerHost int           `key:"ranks_per_host"`
	Hosts        HostList      `key:"hosts"`
	Placement    Placement     `key:"placement"`
	Root         schedule.Rank `key:"root"`
	Element      units.Bytes   `key:"element"`
	Segment      units.Bytes   `key:"segment"`
	Fanout       int           `key:"fanout"`
	Offset       *int          `key:"offset"`
	Flows        []Flow        `key:"flows"`
	Iterations   int           `key:"iterations"`
	Compute      units.Time    `key:"compute"`
	Buffers      Buffers       `key:"buffers"`
	// Lane is the virtual lane of its packets.
	Lane int `key:"lane"`
	// Rules and Goal name files, relative to the scenario's.
	Rules string `key:"rules"`
	Goal  string `key:"goal"`
	IO    IO     `key:"io"`
	// Mix makes the workload a weighted list of calls.
	Mix []Ingredient `key:"mix"`
	// Group divides the ranks into groups, which all make the call at once.
	Group *Group `key:"group"`
}

// Flow is one transfer of the flows pattern, between ranks.
type Flow struct {
	From *schedule.Rank `key:"from"`
	To   *schedule.Rank `key:"to"`
	Size *units.Bytes   `key:"size"`
}

// IO picks the hosts that the io pattern writes to.
type IO struct {
	Hosts     int         `key:"hosts"`
	Placement IOPlacement `key:"placement"`
	// Shared lets I/O hosts run the ranks of jobs too.
	Shared bool `key:"shared"`
}

// Multicast says how to plan multicasts.
type Multicast struct {
	Rule    string   `key:"rule"`
	Planner []string `key:"planner"`
	Budget  int64    `key:"budget"`
	// Groups asks the multicast command for that many random groups of GroupSize hosts.
	Groups    int `key:"groups"`
	GroupSize int `key:"group_size"`
	// Changes makes the groups by joins and leaves instead.
	Changes []Change `key:"changes"`
}

// Failure takes parts of the fabric down. It names them in exactly one way.
type Failure struct {
	Hosts          HostList `key:"hosts"`
	NIC            []string `key:"nic"`
	Switch         []string `key:"switch"`
	Subtree        []string `key:"subtree"`
	Link           []string `key:"link"`
	RandomHosts    *Amount  `key:"random_hosts"`
	RandomLinks    *Amount  `key:"random_links"`
	RandomSwitches *Amount  `key:"random_switches"`
	RandomSubtrees *Amount  `key:"random_subtrees"`
	// Cable picks one of a link's parallel cables.
	Cable *int `key:"cable"`
	// Level confines a random choice to the switches of a level, or the links that go up from it.
	Level *int `key:"level"`

	// MTBF draws failures of the parts that Of names at random times, each lasting Repair.
	MTBF     units.Seconds  `key:"mtbf"`
	Of       Kind           `key:"of"`
	Repair   *units.Seconds `key:"repair"`
	RackSize int            `key:"rack_size"`
	// Each makes a trial of every part of a kind or, with Together at 2, of every pair.
	Each     Kind `key:"each"`
	Together int  `key:"together"`

	// At and Until time a failure, and Every repeats it.
	At    *units.Seconds `key:"at"`
	Until *units.Seconds `key:"until"`
	Every units.Seconds  `key:"every"`
	// Rate degrades links, Slowdown has hosts straggle and Freeze stops them, in place of taking them down.
	Rate     units.Rate `key:"rate"`
	Slowdown float64    `key:"slowdown"`
	Freeze   bool       `key:"freeze"`
}

// Axis is one key of a sweep.
type Axis struct {
	Key    string           `key:"key"`
	Values []settings.Value `key:"values"`
}
