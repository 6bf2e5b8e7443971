package spec

import (
	"cmp"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology/units"
)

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

func (f *Failure) IsTimed() bool {
	return f.At != nil || f.Until != nil || f.MTBF > 0 || f.Each != "" || !f.IsOutage()
}

func (f *Failure) IsOutage() bool { return f.Rate == 0 && f.Slowdown == 0 && !f.Freeze }

func (f *Failure) Kind() Kind {
	switch {
	case f.MTBF > 0 || f.Each != "":
		return cmp.Or(f.Each, f.Of, Hosts)
	case f.Link != nil || f.RandomLinks != nil:
		return Links
	case f.NIC != nil || f.Switch != nil || f.RandomSwitches != nil:
		return Switches
	}
	return Hosts
}

func (f *Failure) CheckTiming(key string) error {
	onHosts := f.Kind() == Hosts || f.Kind() == Racks
	ends := f.Until != nil || f.Repair != nil
	for _, rule := range []struct {
		key    string
		broken bool
		why    string
	}{
		{"of", f.Of != "" && f.MTBF == 0, "it goes only with mtbf"},
		{"repair", f.Repair != nil && f.MTBF == 0, "it goes only with mtbf; until ends a listed failure"},
		{"mtbf", f.MTBF > 0 && (f.At != nil || f.Until != nil || f.Every > 0), "it draws its own times, so it takes no at, until or every"},
		{"rack_size", f.RackSize < 0 || f.RackSize > 0 && f.Kind() != Racks, "it is a number of hosts, and goes only with racks"},
		{"level", f.Level != nil && (f.MTBF > 0 || f.Each != "") && f.Kind() != Links && f.Kind() != Switches, "only links and switches have levels"},
		{"together", f.Together != 0 && (f.Each == "" || f.Together < 1 || f.Together > 2), "it is 1 or 2, and goes only with each"},
		{"until", f.Until != nil && *f.Until <= *cmp.Or(f.At, new(units.Seconds)), "it must be later than at"},
		{"every", f.Every > 0 && (f.At == nil || f.Until == nil || f.Every <= *f.Until-*f.At), "it needs at and until, and must be longer than from one to the other"},
		{"rate", f.Rate > 0 && onHosts, "it slows links, NICs and switches; slowdown slows hosts"},
		{"slowdown", f.Slowdown != 0 && (!onHosts || f.Slowdown < 1 || f.Freeze), "it is a factor of 1 or more for hosts that do not freeze"},
		{"freeze", f.Freeze && (!onHosts || !ends), "it is for hosts, and needs an end"},
	} {
		if rule.broken {
			return settings.Errorf(key+"."+rule.key, "%s", rule.why)
		}
	}
	return nil
}

// Amount is the number of parts to draw, or nil.
func (f *Failure) Amount() *Amount {
	return cmp.Or(f.RandomHosts, f.RandomLinks, f.RandomSwitches, f.RandomSubtrees)
}

// IsRandom reports whether its parts differ from trial to trial.
func (f *Failure) IsRandom() bool { return f.Amount() != nil || f.MTBF > 0 || f.Each != "" }
