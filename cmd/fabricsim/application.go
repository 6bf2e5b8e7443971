package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fabricsim/fabricsim/cmd/fabricsim/internal/output"
	"github.com/fabricsim/fabricsim/cmd/fabricsim/internal/report"
	"github.com/fabricsim/fabricsim/scenarios"
)

// application holds what all commands share.
type application struct {
	args           []string
	stdout, stderr io.Writer
	// started tells a faulty command line from a command that failed.
	started   bool
	overrides []string
	format    report.Format
	output    string
	files     output.Files
	to        destinations
	// resultsKind limits what the results may replace.
	resultsKind output.Kind
	options     scenarios.Options
	workers     uint16
	trial       int
	sharding    sharding
	noted       sync.Map
	pictures
}

func (a *application) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringArrayVar(&a.overrides, "set", nil, "set a scenario `key=value`; the value is YAML")
	flags.TextVar(&a.format, "format", report.Text, "write results as `table|json|csv`; a name given to -o chooses by its extension")
	flags.StringVarP(&a.output, "output", "o", "", "write results to `FILE`, which is replaced only by a complete answer")
}

// addStudyFlags adds the flags of a command that answers a scenario.
func (a *application) addStudyFlags(command *cobra.Command) *cobra.Command {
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

// question is one of the functions of package scenarios that answer a document.
type question[R any] func(context.Context, *scenarios.Document, scenarios.Options) (scenarios.Answer[R], error)

// consult loads a scenario, puts a question to it, and prints the notes.
func consult[R any](a *application, command *cobra.Command, args []string, ask question[R]) (answer scenarios.Answer[R], err error) {
	document, err := a.load(args)
	if err != nil {
		return answer, err
	}
	if err := a.claimOutputs(); err != nil {
		return answer, err
	}
	options, done := a.studyOptions(command)
	options.Warn = a.note
	answer, err = ask(command.Context(), document, options)
	done()
	a.printNotes(answer.Notes)
	return answer, err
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

// respond consults a scenario and writes what was answered, even if not all was.
func respond[R any](a *application, command *cobra.Command, args []string, ask question[R], present func(scenarios.Answer[R]) report.Report) error {
	answer, err := consult(a, command, args, ask)
	switch {
	case err == nil:
		return a.write(present(answer))
	case len(answer.Results) == 0:
		return err
	}
	return errors.Join(err, a.writePartial(present(answer)))
}

// studyOptions adds a progress bar if stderr is a terminal. The caller ends it with done.
func (a *application) studyOptions(command *cobra.Command) (options scenarios.Options, done func()) {
	options, done = a.options, func() {}
	if options.Workers = int(a.workers); command.Flags().Changed("trial") {
		options.Trial = &a.trial
	}
	if file, ok := a.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return options, done
	}
	var bar *progressbar.ProgressBar
	var create sync.Once
	options.Progress = func(finished, total int) {
		create.Do(func() {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(a.stderr), progressbar.OptionSetDescription("cases"), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true))
		})
		_ = bar.Add(finished) // A bar that cannot be drawn is no reason to stop.
	}
	return options, func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
}
