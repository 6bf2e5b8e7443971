package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

// starter is the scenario in assets that the view opens with.
const starter = "a small cluster"

var unchanged = option{"", "as it is"}

// change is what the controls do to a scenario. What is empty stays as it is.
type change struct{ taper, rate, rails, routing string }

func poseWhatIf(f *form) work {
	files := f.folder.names(".yaml", ".yml", ".json", ".toml")
	name := f.choose(control{Name: "scenario", Label: "Scenario", Resets: []string{"text"}}, plainOptions(slices.Concat([]string{starter}, files, builtInJobs())...)...)
	knob := func(name, label string, values ...string) string {
		return f.choose(control{Name: name, Label: label}, append([]option{unchanged}, plainOptions(values...)...)...)
	}
	var routings []string
	for _, r := range f.catalog.Routings {
		routings = append(routings, r.Name)
	}
	c := change{
		taper: knob("taper", "Taper", "1:1", "2:1", "3:1", "4:1", "7:1"), rate: knob("rate", "Rate", "FDR", "EDR", "HDR", "NDR", "XDR"),
		rails: knob("rails", "Rails", "1", "2", "4", "8"), routing: knob("routing", "Routing", routings...),
	}
	usual, err := f.scenarioText(name, slices.Contains(files, name))
	source := f.add(control{Name: "text", Label: "Its text", Kind: editor, Usual: usual})
	f.refuse(source, err)
	return func(ctx context.Context, options scenarios.Options) (*answer, error) {
		d, err := scenarios.Parse(f.folder.path(name), source.Value)
		if err != nil {
			return nil, err
		}
		d.Name = name
		if err := f.folder.confine(d); err != nil {
			return nil, err
		}
		return compare(ctx, d, options, c)
	}
}

func (f *form) scenarioText(name string, isFile bool) (string, error) {
	switch {
	case isFile:
		return f.folder.read(name)
	case name == starter:
		content, err := assets.ReadFile("assets/cluster.yaml")
		return string(content), err
	}
	return builtin.Scenarios.Text(name), nil
}

// builtInJobs names the built-in scenarios that have a job, and one fabric to change.
var builtInJobs = sync.OnceValue(func() []string {
	return slices.DeleteFunc(builtin.Scenarios.Names(), func(name string) bool {
		d, err := scenarios.Parse(name, builtin.Scenarios.Text(name))
		return err != nil || d.Get("capacity") != nil || !d.NamesOperation() && d.Get("job.mix") == nil
	})
})

// compare sets the change beside the scenario and its own variants, and looks closer at its links.
func compare(ctx context.Context, d *scenarios.Document, options scenarios.Options, c change) (*answer, error) {
	_, changed, err := d.Planning()
	if err != nil {
		return nil, err
	}
	subject := whatif.Baseline
	if c != (change{}) {
		subject = c.name()
		set, err := c.settings(d)
		if err != nil {
			return nil, err
		}
		variant := map[string]settings.Value{"name": subject, "set": set}
		if d, err = d.Overlaid("variants", append([]settings.Value{variant}, settings.AsList(d.Get("variants"))...)); err != nil {
			return nil, err
		}
		if changed, err = changed.Overlaid("", set); err != nil {
			return nil, err
		}
	}
	compared, err := whatif.Compare(ctx, d, options)
	if err != nil {
		return nil, err
	}
	a := &answer{Page: report.Page{Title: "What if: " + d.Name, Description: d.Description(), Report: report.Comparison(compared), Notes: compared.Notes}, document: d}
	if a.command, err = commandOf("compare", d); err != nil {
		return nil, err
	}
	if a, err = illustrated(ctx, options, a); err != nil {
		return nil, err
	}
	return a, a.addBusiestLinks(ctx, changed, options, subject)
}

// addBusiestLinks takes the first trial, at the first point of any sweep.
func (a *answer) addBusiestLinks(ctx context.Context, d *scenarios.Document, options scenarios.Options, subject string) error {
	axes, _ := d.Axes() // It has been compared, so its sweep is sound.
	var first []settings.Value
	for _, axis := range axes {
		first = append(first, map[string]settings.Value{"key": axis.Key, "values": axis.Values[:1]})
	}
	d, err := d.Overlaid("sweep", first)
	if err != nil {
		return err
	}
	options.Trial = new(0)
	options.OnlyMeasured = true
	runs, err := scenarios.Run(ctx, d, options)
	if err != nil {
		return err
	}
	links, loads, err := report.BusiestLinks(report.Source{Context: ctx, Document: d, Options: options}, runs.Results)
	if err != nil {
		return err
	}
	links.Title += " (" + subject + ")"
	loads.Title += " (" + subject + ")"
	links.Leads = true
	tables := a.Report.Summary
	a.Report.Summary = func() []report.Block { return slices.Insert(tables(), 1, links) }
	a.Figures = append(a.Figures, loads)
	return nil
}

func (c change) name() string {
	var parts []string
	for _, part := range [][2]string{{"taper ", c.taper}, {"", c.rate}, {"rails ", c.rails}, {"routing ", c.routing}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return "with " + strings.Join(parts, ", ")
}

// settings are those of a variant that makes the change.
func (c change) settings(d *scenarios.Document) (set map[string]settings.Value, err error) {
	all := []setting{{"fabric.rails", c.rails}, {"fabric.routing", c.routing}}
	if c.taper != "" {
		taper, err := tapered(d, c.taper)
		if err != nil {
			return nil, err
		}
		all = append(all, taper)
	}
	if c.rate != "" {
		if d.Get("fabric.level_rates") != nil {
			return nil, errors.New("the scenario gives each level a rate of its own; change fabric.level_rates in its text")
		}
		all = append(all, setting{"fabric.link.rate", "4x" + c.rate})
		// Faster links alone would wait for the old bus.
		if slices.Contains(spec.Generations, fmt.Sprint(d.Get("fabric.preset"))) {
			all = append(all, setting{"fabric.preset", strings.ToLower(c.rate)})
		}
	}
	own, err := documentOf(all...)
	if err != nil {
		return nil, err
	}
	// Setting one layout leaves the others there, with no value.
	fabric, _ := own.Get("fabric").(map[string]settings.Value)
	maps.DeleteFunc(fabric, func(_ string, value settings.Value) bool { return value == nil })
	return map[string]settings.Value{"fabric": fabric}, nil
}

// tapered gives the leaves of a generated tree so many links down for each one up.
func tapered(d *scenarios.Document, ratio string) (setting, error) {
	if d.Get("fabric.fat_tree") != nil {
		return setting{"fabric.fat_tree.oversubscription", strings.TrimSuffix(ratio, ":1")}, nil
	}
	var tree spec.Tree
	if err := d.DecodeKey("fabric.tree", &tree); err != nil {
		return setting{}, err
	}
	if len(tree.Down) < 2 || len(tree.Up) < 2 {
		return setting{}, errors.New("only a generated tree of two levels or more has a taper to change")
	}
	each, _ := strconv.Atoi(strings.TrimSuffix(ratio, ":1")) // It is one of the options.
	cables := slices.Concat(tree.Cables, []int{1, 1})
	down := tree.Down[0] * cables[0]
	perSpine := each * cables[1]
	if perSpine < 1 || down%perSpine != 0 {
		return setting{}, fmt.Errorf("no whole number of spines tapers a leaf of %d links down by %s", down, ratio)
	}
	tree.Up[1] = down / perSpine
	return setting{"fabric.tree.up", strings.ReplaceAll(fmt.Sprint(tree.Up), " ", ", ")}, nil
}
