package cli

import (
	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/scenarios/tune"
)

func (a *application) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run SCENARIO", Short: "How long does it take, and why?",
		Example: `  fabricsim run allreduce
  fabricsim run allreduce --set job.size=8B..1MiB --set job.algorithm=all`,
	}
	command.Flags().BoolVar(&a.options.Traffic, "traffic", false, "add the messages and bytes between each two ranks")
	command.Flags().StringVar(&a.trace, "trace", "", "also write one case to `FILE` as a trace that Perfetto opens")
	command.Flags().BoolVar(&a.options.Links, "links", false, "list every link that packets used, and not only the worst")
	return shardable(a, command, scenarios.Run, report.Runs)
}

func (a *application) multicastCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "multicast SCENARIO", Short: "Which multicast tree, in how many steps?",
		Example: `  fabricsim multicast multicast-example
  fabricsim multicast multicast-study --set trials=100`,
	}
	command.Flags().BoolVar(&a.options.Plans, "plan", false, "add every plan, step by step (a table of one trial always has it)")
	return shardable(a, command, scenarios.PlanMulticasts, a.presentPlans)
}

func (a *application) tuneCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "tune SCENARIO", Short: "Which Open MPI rules file suits this fabric?", Args: a.scenarioArgument,
		Long: "Write an Open MPI dynamic rules file with the fastest algorithm for each operation, rank count and size of the job.",
		Example: `  fabricsim tune mine.yaml --set 'job={ranks: [16, 64, 128]}' -o tuned.rules
  mpirun ` + ompirules.Flags + ` tuned.rules ./app`,
		RunE: func(command *cobra.Command, args []string) error {
			return respond(a, command, args, tune.Tune, report.Tuning)
		},
	})
}

// presentPlans drops the plan of a lone trial, which only a table shows unasked.
func (a *application) presentPlans(answer scenarios.Answer[scenarios.Planned]) report.Report {
	if a.format != report.Text && !a.options.Plans {
		for i := range answer.Results {
			answer.Results[i].Plan = nil
			answer.Results[i].Trees = nil
		}
	}
	return report.Plans(answer)
}
