package main

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/cmd/fabricsim/internal/report"
	"github.com/fabricsim/fabricsim/scenarios"
)

func (a *application) checkCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "check SCENARIO|FILE.goal", Short: "Does every rank end with the right data?", Args: a.scenarioArgument,
		Example: "  fabricsim check mine.goal\n  fabricsim check allreduce --set job.ranks=13",
		RunE: func(command *cobra.Command, args []string) error {
			wrong := false
			err := respond(a, command, args, scenarios.Check, func(answer scenarios.Answer[scenarios.Verdict]) report.Report {
				wrong = slices.ContainsFunc(answer.Results, func(v scenarios.Verdict) bool { return !v.Correct })
				return report.Verdicts(answer)
			})
			if err == nil && wrong {
				return errors.New("a schedule is wrong")
			}
			return err
		},
	})
}

func (a *application) goalCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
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
