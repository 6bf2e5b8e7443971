package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/cmd/cli/internal/output"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

const measurementsHelp = `A FILE is the output of the OSU or Intel MPI benchmarks, perftest, nccl-tests or replay, or a CSV with
the columns operation, algorithm, ranks, size_bytes, time_us and optionally ranks_per_host. A CSV of
training has the column step_time_s, and any of gpus and the keys of job.training.
What a file does not state, such as the ranks of an OSU collective, is taken from the scenario's job.`

func measurementArguments(_ *cobra.Command, args []string) error {
	if len(args) < 2 {
		return errors.New("name a scenario, then at least one file of measurements")
	}
	return nil
}

func (a *application) validateCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "validate SCENARIO FILE...", Short: "How far is the model from measurements?", Args: measurementArguments,
		Long:    "Simulate each measured point, and show the errors by operation and size.\n\n" + measurementsHelp,
		Example: "  fabricsim validate fitted.yaml osu_allreduce.txt --set job.ranks=64 --set job.ranks_per_host=32",
		RunE: func(command *cobra.Command, args []string) error {
			validation, err := compare(a, command, args, calibrate.Validate)
			if err != nil {
				return err
			}
			a.printNotes(validation.Notes)
			return a.write(report.Validation(validation))
		},
	})
}

func (a *application) calibrateCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "calibrate SCENARIO FILE... -o FITTED", Short: "Which costs fit my measurements?", Args: measurementArguments,
		Long:    "Fit the costs of the scenario's fabric. The report goes to stdout, and the fitted scenario to the file of -o.\n\n" + measurementsHelp,
		Example: "  fabricsim calibrate mine.yaml osu_latency.txt osu_bw.txt -o fitted.yaml",
		RunE: func(command *cobra.Command, args []string) error {
			a.reportAsText(command)
			calibration, err := compare(a, command, args, calibrate.Calibrate)
			if err != nil {
				return err
			}
			a.printNotes(calibration.Notes)
			if a.output == "" {
				a.note("the fitted scenario is not kept; name a file for it with -o")
				return a.write(report.Calibration(calibration))
			}
			return a.writeFitted(calibration.Fitted, report.Calibration(calibration))
		},
	})
}

// reportAsText is for a command whose -o names a scenario, and so chooses no format.
func (a *application) reportAsText(command *cobra.Command) {
	if !command.Flags().Changed("format") {
		a.format = report.Text
	}
}

// writeFitted writes a scenario to the place of the results, and a report to stdout.
func (a *application) writeFitted(fitted *scenarios.Document, r report.Report) (err error) {
	if err := writeScenario(a.to.results, fitted); err != nil {
		return err
	}
	if a.to.results, err = a.claim(output.Stdout, nil); err != nil {
		// The scenario took the standard output.
		return errors.Join(r.Write(a.stderr, a.format), a.illustrate(r))
	}
	return a.write(r)
}

// notMeasurements keeps a forgotten name after -o from costing the file of measurements that follows.
func notMeasurements(path string) error {
	if _, err := calibrate.Read(path); err != nil {
		return nil
	}
	// An earlier validation reads as measurements too. Only it says which line each came from.
	text, err := textfile.Read(path, units.GiB)
	if err == nil && (strings.Contains(text, ",error,file,line\n") || strings.Contains(text, `"line":`)) {
		return nil
	}
	return errors.New("it holds measurements; remove it, or give another name")
}

func writeScenario(to *output.Destination, d *scenarios.Document) error {
	text, err := d.Text(to.Name)
	if err != nil {
		return err
	}
	return to.Write(writing(text))
}

// compare loads a scenario and its measurements, and puts a question to them.
func compare[R any](a *application, command *cobra.Command, args []string,
	ask func(context.Context, *scenarios.Document, calibrate.Log, scenarios.Options) (R, error),
) (answer R, err error) {
	document, err := a.load(args[:1])
	if err != nil {
		return answer, err
	}
	a.files.Reads(args[1:]...)
	a.resultsKind = notMeasurements
	if err := a.claimOutputs(); err != nil {
		return answer, err
	}
	log, err := calibrate.Read(args[1:]...)
	if err != nil {
		return answer, &scenarios.InputError{Err: err}
	}
	options, done := a.studyOptions(command)
	defer done()
	options.Warn = a.note
	return ask(command.Context(), document, log, options)
}
