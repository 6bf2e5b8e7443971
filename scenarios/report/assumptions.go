package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Basis is what an answer rests on.
type Basis uint8

// The bases.
const (
	// Measurement sets measured times beside simulated ones.
	Measurement Basis = iota
	// Simulation gives times, on a fabric with its costs.
	Simulation
	// Cabling has only the fabric and what has failed in it.
	Cabling
	// Pricing is a simulation with the scenario's prices, and Counting has only those and the fabric.
	Pricing
	Counting
	// Designing is Pricing, of fabrics that a search makes.
	Designing
	// Planning has the fabric, what has failed in it, and the rule of its multicasts.
	Planning
	// Logic holds on any fabric.
	Logic
	// Fitting is Measurement, with costs that were fitted to it.
	Fitting
)

// assumptions says in a few sentences what a scenario takes for granted. It reads the text alone, so that
// it serves for merged shards too.
func assumptions(scenario string, basis Basis) string {
	d, err := spec.Parse("", scenario)
	if err != nil || basis == Logic {
		return ""
	}
	a := assumed{d, basis}
	engine := a.value("engine", "flow")
	prices := onlyIf(a.has("prices"), "Prices are the scenario's own.")
	switch basis {
	case Cabling:
		return sentences("The fabric is "+a.layout()+".", onlyIf(a.has("failures"), a.failures()))
	case Counting:
		return sentences("The fabric is "+a.layout()+".", prices)
	case Planning:
		return sentences("Plans are made for "+a.layout()+", and nothing is simulated.", a.detail("multicast.rule", "The rule is %s."), a.failures())
	case Measurement, Fitting:
		return sentences(
			"The simulated times are those of the "+engine+" engine"+onlyIf(d.HasLayout(), ", on "+a.layout())+".",
			a.costs(),
			onlyIf(basis == Fitting, "The fit starts from those, and the times are simulated with its result."))
	default:
		return sentences(
			fmt.Sprintf("Times are simulated, not measured: by the %s engine, on %s.", engine, a.layout()),
			a.costs(),
			a.detail("fabric.routing", "Routing is %s."),
			a.failures(),
			a.reliability(),
			either(a.has("background"), "Other jobs share the fabric.", "The job has the fabric to itself."),
			onlyIf(a.has("variants") && basis == Pricing, "That is the baseline, and each variant changes only what it names."),
			onlyIf(basis == Pricing || basis == Designing, prices))
	}
}

type assumed struct {
	*spec.Document
	basis Basis
}

func (a assumed) has(key string) bool { return len(settings.AsList(a.Get(key))) > 0 || a.Sweeps(key) }

// isSweptWhole reports whether the sweep sets a section that the key lies in.
func (a assumed) isSweptWhole(key string) bool {
	axes, _ := a.Axes()
	return slices.ContainsFunc(axes, func(axis spec.Axis) bool { return axis.Key != key && settings.Within(key, axis.Key) })
}

// value is that of a key, or all that the sweep gives it.
func (a assumed) value(key, otherwise string) string {
	axes, _ := a.Axes() // It has been answered, so its sweep is sound.
	values := settings.AsList(a.Get(key))
	switch i := slices.IndexFunc(axes, func(axis spec.Axis) bool { return axis.Key == key }); {
	case i >= 0:
		values = axes[i].Values
	case a.isSweptWhole(key):
		return "as swept"
	case values == nil:
		return otherwise
	default:
		values = []settings.Value{a.Get(key)}
	}
	var texts []string
	for _, value := range values {
		texts = append(texts, settings.Inline(value))
	}
	return listed(texts, "or")
}

// detail puts a key's value into a format, if the scenario has it.
func (a assumed) detail(key, format string) string {
	return onlyIf(a.has(key), fmt.Sprintf(format, a.value(key, "")))
}

func (a assumed) layout() string {
	text := "the scenario's fabrics"
	switch {
	case a.basis == Designing:
		return "each design's fat tree"
	case a.isSweptWhole("fabric.file"):
		return text
	case a.Get("fabric.file") != nil:
		text = "the cabling in " + a.value("fabric.file", "")
	case a.Get("fabric.fat_tree") != nil:
		text = "a fat tree" +
			a.detail("fabric.fat_tree.hosts", " of %s hosts") +
			a.detail("fabric.fat_tree.radix", " on switches of %s ports") +
			a.detail("fabric.fat_tree.oversubscription", ", tapered by %s")
	case a.Get("fabric.tree") != nil:
		text = a.tree()
	}
	return text + a.detail("fabric.rails", ", with %s rails") + onlyIf(a.has("fabric.edits"), ", as edited")
}

func (a assumed) tree() string {
	var tree spec.Tree
	if a.DecodeKey("fabric.tree", &tree) != nil || a.Sweeps("fabric.tree.down") || a.Sweeps("fabric.tree.up") {
		return "the trees of the sweep"
	}
	hosts := 1
	for _, children := range tree.Down {
		hosts *= children
	}
	if len(tree.Down) == 1 {
		return "one switch with " + a.value("fabric.tree.hosts", whole(hosts)) + " hosts"
	}
	return fmt.Sprintf("a tree of %s hosts in %d levels (down %s, up %s)",
		a.value("fabric.tree.hosts", whole(hosts)), len(tree.Down), a.value("fabric.tree.down", ""), a.value("fabric.tree.up", ""))
}

func (a assumed) costs() string {
	if a.isSweptWhole("fabric.preset") {
		return "Costs are those that the sweep gives."
	}
	var own []string
	for _, part := range []string{"link", "switch", "nic", "host", "gpu"} {
		if a.has("fabric." + part) {
			own = append(own, strings.NewReplacer("nic", "NIC", "gpu", "GPU").Replace(part))
		}
	}
	changes := "the scenario's own " + listed(own, "and") + " settings"
	preset := a.value("fabric.preset", onlyIf(!a.has("fabric.file"), builtin.BasePreset))
	if preset == builtin.BasePreset {
		return "Hardware is ideal, with no cost but the rate of its links" + onlyIf(own != nil, " and "+changes) + "."
	}
	return fmt.Sprintf("Costs are those of the preset %s, some of them assumed%s.", cmp.Or(preset, "that its links suggest"), onlyIf(own != nil, ", but for "+changes))
}

func (a assumed) failures() string {
	trials := a.value("trials", "1")
	switch {
	case !a.has("failures") && trials == "1":
		return "Nothing fails."
	case !a.has("failures"):
		return fmt.Sprintf("Nothing fails. Each case has %s trials.", trials)
	}
	return "Parts fail as the scenario says" + onlyIf(trials != "1", ", in "+trials+" trials for each case") + "."
}

// reliability gives the figures that the goodput of a long job hangs on.
func (a assumed) reliability() string {
	if a.isSweptWhole("failures.0") {
		return ""
	}
	var rates []string
	for i := range settings.AsList(a.Get("failures")) {
		key := fmt.Sprintf("failures.%d.", i)
		if a.Get("failures.0") == nil { // One entry stands for a list of one.
			key = "failures."
		}
		if a.has(key + "mtbf") {
			rates = append(rates, a.value(key+"mtbf", "")+" for "+a.value(key+"of", "hosts"))
		}
	}
	return sentences(
		onlyIf(rates != nil, "The mean time between failures of one part is "+listed(rates, "and")+"."),
		a.detail("recovery.mode", "The recovery mode is %s."),
		a.detail("recovery.interval", "A checkpoint follows each %s of work."))
}
