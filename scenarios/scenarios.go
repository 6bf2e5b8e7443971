// Package scenarios answers questions about a scenario: [Load] one, and give it to [Run].
//
// Its subpackages each answer another question, in the same way. Package report presents the answers.
package scenarios

import (
	"context"

	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

// Format is the version of the scenario and result formats.
const Format = spec.Format

type (
	// Document is a scenario as it was written. Its zero value is empty, and its method Set changes a key.
	Document = spec.Document
	// InputError marks an error as a fault of the input, and names the File.
	InputError = spec.InputError
	// Scenario is a document at one point of its sweep, laid over its preset. It has a field for each key.
	Scenario = spec.Scenario
	// Swept is a point of a sweep: a Key and a Value for each axis.
	Swept = spec.Swept
)

// Load reads a YAML, JSON or TOML file or, if there is no such file, the built-in scenario of that name.
// A GOAL file stands for the scenario that runs it on one switch, and a dump for one with its fabric.
func Load(name string) (*Document, error) { return spec.Load(name) }

// Parse reads a scenario from text, as if from a file of the given name.
func Parse(name, text string) (*Document, error) { return spec.Parse(name, text) }

// BuiltIns names the built-in scenarios and presets.
func BuiltIns() []string { return append(builtin.Scenarios.Names(), builtin.Presets.Names()...) }

// BuiltIn is the text of a built-in scenario or preset, or empty if there is none of that name.
func BuiltIn(name string) string { return builtin.Presets.Text(name) + builtin.Scenarios.Text(name) }

type (
	// Catalog is all that a scenario can name. Append your own to its Algorithms, RangePlanners,
	// TablePlanners, Routings or Engines.
	Catalog = catalog.Catalog
	// Engine is a named model of the network. It has a function Prepare, says what it Can do, and may own
	// Keys and Check them.
	Engine = catalog.Engine
	// Review is what an engine's Check is given.
	Review = catalog.Review
	// Routing is a named way to route unicasts. It has a function Prepare, and may own Keys.
	Routing = sites.Routing
	// Site is a fabric as one trial finds it: its Fabric, its Tree if it is one, and its Health.
	Site = sites.Site
)

// StandardCatalog lists what comes with fabricsim.
func StandardCatalog() *Catalog { return catalog.Standard() }

// KeyErrorf lets an entry of the catalog refuse the value of a key.
func KeyErrorf(key, format string, details ...any) error {
	return settings.Errorf(key, format, details...)
}

type (
	// Options say how to answer a question: with which Catalog, how many Workers, and which Trial alone.
	// The zero value uses the standard catalog on all cores.
	Options = study.Options
	// Answer holds the Results, one for each case and trial, and Notes on the settings that had no effect.
	Answer[R any] = study.Answer[R]
	// Question is a function such as [Run].
	Question[R any] = func(context.Context, *Document, Options) (Answer[R], error)
	// Ledger is given in the options. It chooses the cases to answer, and keeps each as a Record.
	Ledger = study.Ledger
	// Record is a finished case, in a form that JSON holds without loss.
	Record = study.Record
)

// Restore turns a document's records back into results. It reads no file and builds no fabric.
func Restore[R any](d *Document, records []Record) ([]R, error) { return study.Restore[R](d, records) }
