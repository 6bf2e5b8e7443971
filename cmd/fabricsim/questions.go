package main

import (
	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/cmd/fabricsim/internal/report"
	"github.com/fabricsim/fabricsim/scenarios"
)

func (a *application) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run SCENARIO", Short: "How long does it take, and why?", Args: a.scenarioArgument,
		Example: `  fabricsim run allreduce
  fabricsim run allreduce --set job.size=8B..1MiB --set job.algorithm=all`,
		RunE: func(command *cobra.Command, args []string) error {
			if a.options.Traffic && a.options.Links && a.format == report.CSV {
				return errTwoKindsOfRow
			}
			return respondInParts(a, command, args, scenarios.Run, report.Runs)
		},
	}
	command.Flags().BoolVar(&a.options.Traffic, "traffic", false, "add the messages and bytes between each two ranks")
	command.Flags().StringVar(&a.trace, "trace", "", "also write one case to `FILE` as a trace that Perfetto opens")
	command.Flags().BoolVar(&a.options.Links, "links", false, "list every link that packets used, and not only the worst")
	return a.addStudyFlags(a.addShardFlags(command))
}

func (a *application) multicastCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "multicast SCENARIO", Short: "Which multicast tree, in how many steps?", Args: a.scenarioArgument,
		Example: `  fabricsim multicast multicast-example
  fabricsim multicast multicast-study --set trials=100`,
		RunE: func(command *cobra.Command, args []string) error {
			a.options.PlansOfLoneTrial = a.format == report.Text
			return respondInParts(a, command, args, scenarios.PlanMulticasts, a.presentPlans)
		},
	}
	command.Flags().BoolVar(&a.options.Plans, "plan", false, "add every plan, step by step (a table of one trial always has it)")
	return a.addStudyFlags(a.addShardFlags(command))
}

func (a *application) tuneCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "tune SCENARIO", Short: "Which Open MPI rules file suits this fabric?", Args: a.scenarioArgument,
		Long: "Write an Open MPI dynamic rules file with the fastest algorithm for each operation, rank count and size of the job.",
		Example: `  fabricsim tune mine.yaml --set 'job={ranks: [16, 64, 128]}' -o tuned.rules
  mpirun --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename tuned.rules ./app`,
		RunE: func(command *cobra.Command, args []string) error {
			return respond(a, command, args, scenarios.Tune, report.Tuning)
		},
	})
}
