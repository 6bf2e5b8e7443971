package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

func (a *application) compareCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "compare SCENARIO", Short: "What if? Compare a scenario's variants with it", Args: a.scenarioArgument,
		Example: `  fabricsim compare what-if
  fabricsim compare mine.yaml --set 'variants=[{name: two more spines, edits: {add_spines: 2}}]'`,
		RunE: func(command *cobra.Command, args []string) error {
			return respond(a, command, args, whatif.Compare, report.Comparison)
		},
	})
}

func (a *application) capacityCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "capacity SCENARIO", Short: "Which is the cheapest fabric that meets my target?", Args: a.scenarioArgument,
		Example: `  fabricsim capacity capacity
  fabricsim capacity capacity --set capacity.target=10ms --format csv`,
		RunE: func(command *cobra.Command, args []string) error {
			var search whatif.Search
			return respond(a, command, args, func(ctx context.Context, d *scenarios.Document, options scenarios.Options) (_ scenarios.Answer[whatif.Design], err error) {
				search, err = whatif.Capacity(ctx, d, options)
				return search.Answer, err
			}, func(scenarios.Answer[whatif.Design]) report.Report { return report.Designs(search) })
		},
	})
}

func (a *application) bomCommand() *cobra.Command {
	return a.addStudyFlags(&cobra.Command{
		Use: "bom SCENARIO", Short: "What must I buy? List the switches, NICs and cables, with price and power", Args: a.scenarioArgument,
		Example: `  fabricsim bom superpod
  fabricsim bom what-if --format csv`,
		RunE: func(command *cobra.Command, args []string) error {
			return respond(a, command, args, whatif.Materials, report.Bills)
		},
	})
}
