package cli

import (
	"cmp"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

// consult loads a scenario, puts a question to it, and prints the notes.
func consult[R any](a *application, command *cobra.Command, args []string, ask scenarios.Question[R]) (answer scenarios.Answer[R], err error) {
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

// respond consults a scenario and writes what was answered, even if not all was.
func respond[R any](a *application, command *cobra.Command, args []string, ask scenarios.Question[R], present func(scenarios.Answer[R]) report.Report) error {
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
	options = a.options
	done = func() {}
	options.Workers = int(a.workers)
	if command.Flags().Changed("trial") {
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

// respondOrFail is respond for a command that fails if a result does.
func respondOrFail[R any](a *application, command *cobra.Command, args []string, ask scenarios.Question[R],
	present func(scenarios.Answer[R]) report.Report, faultOf func(*R) error,
) error {
	var fault error
	err := respond(a, command, args, ask, func(answer scenarios.Answer[R]) report.Report {
		for i := range answer.Results {
			fault = cmp.Or(fault, faultOf(&answer.Results[i]))
		}
		return present(answer)
	})
	return cmp.Or(err, fault)
}

// wrongIf is the fault of a schedule.
func wrongIf(fault string) error {
	if fault == "" {
		return nil
	}
	return errors.New("a schedule is wrong")
}
