package spec

import (
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Planning is the part of a scenario that only package whatif reads.
type Planning struct {
	Variants []Variant `key:"variants"`
	Prices   []Prices  `key:"prices"`
	// Cabling has the kind of cable at each level, from the hosts' up. The last stands for all above it.
	Cabling  []Medium `key:"cabling"`
	Capacity Capacity `key:"capacity"`
}

var PlanningKeys = []string{"variants", "prices", "cabling", "capacity"}

// Medium is a kind of cable.
type Medium string

// The kinds of cable. An optical one has a transceiver at each end.
const (
	Copper  Medium = "copper"
	Optical Medium = "optical"
)

// Choices lists them.
func (Medium) Choices() []Medium { return []Medium{Copper, Optical} }

// Variant is a named change to a scenario.
type Variant struct {
	Name string `key:"name"`
	// Edits follow those of the scenario. Set holds any keys, and is laid over the scenario.
	Edits settings.Value `key:"edits"`
	Set   settings.Value `key:"set"`
}

// Prices are those of parts that run at up to Rate, or at any if that is zero.
type Prices struct {
	Rate    units.Rate `key:"rate"`
	PerPart `key:",squash"`
	Cable   float64 `key:"cable"`
	// Fibre is an optical cable without its transceivers. It is Cable unless it is given.
	Fibre *float64 `key:"fibre"`
	Watts PerPart  `key:"watts"`
}

// PerPart has a figure for each kind of part that draws power.
type PerPart struct {
	Switch float64 `key:"switch"`
	// Port is added for each port of a switch, cabled or not.
	Port        float64 `key:"port"`
	NIC         float64 `key:"nic"`
	Transceiver float64 `key:"transceiver"`
	Host        float64 `key:"host"`
}

// Capacity is a search for the cheapest fat tree. An empty list leaves the scenario's own value.
type Capacity struct {
	Target units.Seconds `key:"target"`
	// Percentile is the share of trials that must meet the target. Without it, their mean must.
	Percentile       *Share               `key:"percentile"`
	Radix            []int                `key:"radix"`
	Oversubscription []Tapers             `key:"oversubscription"`
	Rails            []int                `key:"rails"`
	Rate             []units.Rate         `key:"rate"`
	RailLayout       []fattree.RailLayout `key:"rail_layout"`
	Routing          []string             `key:"routing"`
	// WholeFrontier has designs timed that miss the target. Without it, all but a vast search do so.
	WholeFrontier *bool `key:"whole_frontier"`
}

// Planning splits a document into its planning keys and the rest.
func (d *Document) Planning() (planning Planning, rest *Document, err error) {
	var own settings.Tree
	rest = new(*d)
	for _, key := range PlanningKeys {
		if d.Sweeps(key) {
			return planning, nil, d.Blame(settings.Errorf("sweep", "it cannot change %s", key))
		}
		own, _ = own.With(key, d.tree.Get(key))
		rest.tree, _ = rest.tree.With(key, nil)
	}
	return planning, rest, d.Blame(own.Decode(&planning))
}
