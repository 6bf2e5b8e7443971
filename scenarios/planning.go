package scenarios

import (
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Planning is the part of a scenario that only package whatif reads.
type Planning struct {
	Variants []Variant `key:"variants"`
	Prices   []Prices  `key:"prices"`
	Capacity Capacity  `key:"capacity"`
}

var planningKeys = []string{"variants", "prices", "capacity"}

// Variant is a named change to a scenario.
type Variant struct {
	Name string `key:"name"`
	// Edits follow those of the scenario. Set holds any keys, and is laid over the scenario.
	Edits settings.Value `key:"edits"`
	Set   settings.Value `key:"set"`
}

// Prices are those of parts that run at up to Rate, or at any if that is zero.
type Prices struct {
	Rate   units.Rate `key:"rate"`
	Switch float64    `key:"switch"`
	// Port is added for each port of a switch, cabled or not.
	Port  float64 `key:"port"`
	Cable float64 `key:"cable"`
	NIC   float64 `key:"nic"`
	Host  float64 `key:"host"`
}

// Capacity is a search for the cheapest fat tree. An empty list leaves the scenario's own value.
type Capacity struct {
	Target units.Seconds `key:"target"`
	// Percentile is the share of trials that must meet the target. Without it, their mean must.
	Percentile       *Share       `key:"percentile"`
	Radix            []int        `key:"radix"`
	Oversubscription []Ratio      `key:"oversubscription"`
	Rails            []int        `key:"rails"`
	Rate             []units.Rate `key:"rate"`
}

// Planning splits a document into its planning keys and the rest.
func (d *Document) Planning() (planning Planning, rest *Document, err error) {
	var own settings.Tree
	rest = new(*d)
	for _, key := range planningKeys {
		if d.Sweeps(key) {
			return planning, nil, d.blame(settings.Errorf("sweep", "it cannot change %s", key))
		}
		own, _ = own.With(key, d.tree.Get(key))
		rest.tree, _ = rest.tree.With(key, nil)
	}
	return planning, rest, d.blame(own.Decode(&planning))
}

// Get returns what the scenario itself gives a dotted key, or nil.
func (d *Document) Get(key string) settings.Value { return d.tree.Get(key) }

// Sweeps reports whether an axis of the sweep would undo a setting of key, or a part of it.
func (d *Document) Sweeps(key string) bool {
	g, _ := readGrid(d.tree) // Asking a question reports a faulty sweep.
	return slices.ContainsFunc(g, func(a Axis) bool { return within(a.Key, key) || within(key, a.Key) })
}

// Overlaid is a copy with a value laid over a dotted key: tables are merged, and all else is replaced.
func (d *Document) Overlaid(key string, value settings.Value) (laid *Document, err error) {
	laid = new(*d)
	table, isTable := value.(map[string]settings.Value)
	if !isTable {
		if d.Sweeps(key) {
			return nil, settings.Errorf(key, "the sweep sets it too")
		}
		laid.tree, err = override(d.tree, key, value)
		return laid, err
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		inner := name
		if key != "" {
			inner = key + "." + name
		}
		if laid, err = laid.Overlaid(inner, table[name]); err != nil {
			return nil, err
		}
	}
	return laid, nil
}
