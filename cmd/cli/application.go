package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/cmd/cli/internal/output"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/scenarios/shards"
)

// application holds what all commands share.
type application struct {
	args   []string
	stderr io.Writer
	// started tells a faulty command line from a command that failed.
	started bool
	// environment and overrides are settings, as key=value.
	environment, overrides []string
	format                 report.Format
	output                 string
	files                  output.Files
	to                     destinations
	// resultsKind limits what the results may replace.
	resultsKind output.Kind
	options     scenarios.Options
	workers     uint16
	trial       int
	sharding    sharding
	// mergers presents the shards of each command that has them.
	mergers map[string]func(*shards.File) error
	noted   sync.Map
	pictures
}

func newApplication(catalog *scenarios.Catalog, args []string) *application {
	return &application{args: args, options: scenarios.Options{Catalog: catalog}, mergers: map[string]func(*shards.File) error{}}
}

// start is called once the command line has been read.
func (a *application) start(command *cobra.Command, _ []string) error {
	a.started = true
	a.stderr = command.ErrOrStderr()
	a.files = output.Files{Stdout: command.OutOrStdout(), Stderr: a.stderr}
	a.formatByName(command)
	return a.checkPictures(command)
}

func (a *application) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringArrayVar(&a.overrides, "set", nil, "set a scenario `key=value`; the value is YAML")
	flags.TextVar(&a.format, "format", report.Text, "write results as `table|json|csv`; a name given to -o chooses by its extension")
	flags.StringVarP(&a.output, "output", "o", "", "write results to `FILE`, which is replaced only by a complete answer")
}

// addStudyFlags adds the flags of a command that answers a scenario with results.
func (a *application) addStudyFlags(command *cobra.Command) *cobra.Command {
	return a.addPictureFlags(a.addCaseFlags(command))
}

func (a *application) addCaseFlags(command *cobra.Command) *cobra.Command {
	command.Flags().Uint16Var(&a.workers, "workers", 0, "run `N` cases at once (default: one per core)")
	command.Flags().IntVar(&a.trial, "trial", 0, "run only trial `N`, counting from 0")
	return command
}

func invalid(format string, details ...any) error {
	return &scenarios.InputError{Err: fmt.Errorf(format, details...)}
}

// scenarioArgument accepts one scenario, or none if --set builds it.
func (a *application) scenarioArgument(_ *cobra.Command, args []string) error {
	if len(args) > 1 || len(args) == 0 && len(a.overrides) == 0 {
		return errors.New("name one scenario: a file, or a built-in from 'fabricsim list scenarios'")
	}
	return nil
}

func (a *application) load(args []string) (document *scenarios.Document, err error) {
	document = new(scenarios.Document)
	if len(args) > 0 {
		if document, err = scenarios.Load(args[0]); err != nil {
			return nil, err
		}
	}
	if err := a.readEnvironment(document); err != nil {
		return nil, err
	}
	for _, override := range a.overrides {
		key, value, found := strings.Cut(override, "=")
		if !found {
			return nil, invalid("--set %s: expected key=value, such as job.size=1MiB", override)
		}
		if err := document.Set(key, value); err != nil {
			return nil, err
		}
	}
	a.document = document
	a.files.Reads(args...)
	a.files.Reads(document.Files()...)
	return document, nil
}

// readEnvironment lays the FABRICSIM_ variables over a document. It says so, since they are easily forgotten.
func (a *application) readEnvironment(document *scenarios.Document) error {
	variables, err := a.options.Catalog.Environment()
	if err != nil {
		return err
	}
	for _, v := range variables {
		a.note(fmt.Sprintf("%s sets %s to %s", v.Name, v.Key, v.Text))
		if err := document.Set(v.Key, v.Text); err != nil {
			return err
		}
		a.environment = append(a.environment, v.Key+"="+v.Text)
	}
	return nil
}

func (a *application) printNotes(notes []string) {
	for _, note := range notes {
		a.note(note)
	}
}

// note prints a remark once.
func (a *application) note(text string) {
	if _, printed := a.noted.LoadOrStore(text, true); !printed {
		fmt.Fprintln(a.stderr, "note:", report.Printable(text))
	}
}
