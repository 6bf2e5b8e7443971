package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

func (a *application) checkCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "check SCENARIO|FILE.goal", Short: "Does every rank end with the right data?", Args: a.scenarioArgument,
		Example: "  fabricsim check mine.goal\n  fabricsim check allreduce --set job.ranks=13",
		RunE: func(command *cobra.Command, args []string) error {
			return respondOrFail(a, command, args, scenarios.Check, report.Verdicts, func(v *scenarios.Verdict) error { return wrongIf(v.Fault) })
		},
	})
}

func (a *application) goalCommand() *cobra.Command {
	return a.addCaseFlags(&cobra.Command{
		Use: "goal SCENARIO", Short: "Write the schedule of one case as GOAL, LogGOPSim's format", Args: a.scenarioArgument,
		Example: "  fabricsim goal allreduce --set job.ranks=4 --set job.algorithm=ring --set job.size=4KiB -o ring.goal",
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("format") {
				return invalid("goal writes GOAL, so it takes no --format")
			}
			answer, err := consult(a, command, args, scenarios.Schedules)
			if err != nil {
				return err
			}
			if len(answer.Results) != 1 {
				return invalid("a GOAL file holds one case, and the scenario has %d; pick one with --set and --trial", len(answer.Results))
			}
			built := answer.Results[0]
			if len(built.Schedule.Groups) > 0 {
				return invalid("GOAL cannot express the multicast or in-switch reduction of %s", built.Algorithm)
			}
			if built.Job.Teams != nil {
				built.Job = nil // GOAL's annotation names one call of all ranks.
			}
			return a.emit(func(w io.Writer) error {
				return goal.Write(interruptible{command.Context(), w}, built.Job, built.Schedule)
			})
		},
	})
}

// interruptible ends a long write on Ctrl-C.
type interruptible struct {
	ctx context.Context
	io.Writer
}

func (w interruptible) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}
