// Package spec is the document and its keys: it reads a scenario, expands its sweep, and decodes each point.
package spec

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Format is the version of the scenario and result formats.
const Format = 1

// Scenario is a scenario file at one point of its sweep, laid over its preset and the defaults.
type Scenario struct {
	Format      int             `key:"format" range:"1..format"`
	Description string          `key:"description"`
	Fabric      Fabric          `key:"fabric"`
	Job         Job             `key:"job"`
	Background  []Job           `key:"background"`
	Taken       Taken           `key:"taken"`
	Multicast   Multicast       `key:"multicast"`
	Failures    []Failure       `key:"failures"`
	Recovery    recovery.Policy `key:"recovery"`
	Engine      string          `key:"engine"`
	Seed        uint64          `key:"seed"`
	Trials      int             `key:"trials" range:"1..cases"`
	Sweep       []Axis          `key:"sweep"`
	Planning    `key:",squash"`
	// Keys holds the sections that the entries of the catalog own.
	Keys keys.Values
	// Given is what the user wrote, without the preset and the defaults.
	Given settings.Tree
}

// Taken is hosts that other users have, and that send nothing: those listed, and so many more at random.
type Taken struct {
	Hosts  HostList `key:"hosts"`
	Random Amount   `key:"random"`
}

// Fabric is the machine.
type Fabric struct {
	Preset string `key:"preset"`
	// Network names a preset whose links, switches, NICs and routing replace those of Preset.
	Network string   `key:"network"`
	Tree    *Tree    `key:"tree"`
	FatTree *FatTree `key:"fat_tree"`
	// File, Tables and NICs name dumps, relative to the scenario's file.
	File          string `key:"file" names:"file"`
	Tables        string `key:"tables" names:"file"`
	NICs          string `key:"nics" names:"file"`
	Edits         []Edit `key:"edits"`
	hardware.Spec `key:",squash"`
	// LevelRates replaces the link rate level by level, from the hosts' links up.
	LevelRates []units.Rate `key:"level_rates"`
	// LevelLatencies does so for the links' latency.
	LevelLatencies []units.Time       `key:"level_latencies"`
	Rails          int                `key:"rails" range:"1..rails"`
	RailLayout     fattree.RailLayout `key:"rail_layout"`
	Routing        string             `key:"routing"`
}

// Tree is an XGFT. See [fattree.Shape].
type Tree struct {
	Down   []int `key:"down"`
	Up     []int `key:"up"`
	Cables []int `key:"cables"`
	Hosts  int   `key:"hosts" range:"1..hosts"`
}

// FatTree is a tree as a planner orders it. See [fattree.Order].
type FatTree struct {
	Radix            int    `key:"radix"`
	Hosts            int    `key:"hosts" range:"1..hosts"`
	Oversubscription Tapers `key:"oversubscription"`
	Levels           int    `key:"levels" range:"1..levels"`
}

// Multicast says how to plan multicasts.
type Multicast struct {
	Rule    string   `key:"rule"`
	Planner []string `key:"planner"`
	// Objective is empty for the question's own.
	Objective multicast.Objective `key:"objective"`
	Budget    int64               `key:"budget" range:"1..int64"`
	// Groups asks for that many random groups of GroupSize hosts.
	Groups    int `key:"groups" range:"1..65536"`
	GroupSize int `key:"group_size" range:"1..hosts"`
	// Changes makes the groups by joins and leaves instead.
	Changes []Change `key:"changes"`
}

// Axis is one key of a sweep.
type Axis struct {
	Key    string           `key:"key"`
	Values []settings.Value `key:"values"`
}

// Jobs yields the job and the background jobs, each with its key.
func (s *Scenario) Jobs(yield func(key string, job *Job) bool) {
	if !yield("job", &s.Job) {
		return
	}
	for i := range s.Background {
		if !yield(fmt.Sprintf("background[%d]", i), &s.Background[i]) {
			return
		}
	}
}

// IsDisturbed reports whether a run has to follow failures, or the cost of preparing for them.
func (s *Scenario) IsDisturbed() bool {
	return s.Recovery.Mode.Recovers() || slices.ContainsFunc(s.Failures, func(f Failure) bool { return f.IsTimed() })
}

// Change has hosts join or leave a group of table multicast.
type Change struct {
	Group tables.GroupID `key:"group"`
	Join  HostList       `key:"join"`
	Leave HostList       `key:"leave"`
}

// Planners lists the planners' names.
func (m *Multicast) Planners() (names []string) {
	for _, name := range lists.OrElse(m.Planner, "greedy") {
		names = append(names, settings.Normal(name))
	}
	return names
}

// DrawsGroups reports whether the groups are random ones.
func (m *Multicast) DrawsGroups() bool { return m.Groups > 0 || m.GroupSize > 0 }
