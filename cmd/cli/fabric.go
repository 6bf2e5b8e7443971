package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/scenarios/survey"
)

func (a *application) fabricCommand() *cobra.Command {
	var request survey.Request
	var export string
	command := &cobra.Command{
		Use: "fabric SCENARIO|DUMP", Short: "What is this fabric, and what is wrong with it?", Args: a.scenarioArgument,
		Long: "Describe, audit, probe or export a fabric.\n\nA DUMP is the output of ibnetdiscover or iblinkinfo, opensm-subnet.lst, or Slurm's topology.conf.",
		Example: `  fabricsim fabric cluster.ibnetdiscover --loads
  fabricsim fabric cluster.ibnetdiscover --set fabric.tables=cluster.dump_fts --trace node01,node77
  fabricsim fabric two-hosts --nodes --ping 1,6
  fabricsim fabric --set 'fabric.fat_tree={radix: 64, hosts: 2048}' --export topology.conf`,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("export") {
				return a.export(command, args, export)
			}
			if request.Nodes && len(request.Ping)+len(request.Trace) > 0 && a.format == report.CSV {
				return invalid("a CSV has rows for either --nodes or probes; JSON holds both")
			}
			return respond(a, command, args, func(ctx context.Context, d *scenarios.Document, options scenarios.Options) (scenarios.Answer[survey.Report], error) {
				return survey.Take(ctx, d, options, request)
			}, report.Fabrics)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&request.Nodes, "nodes", false, "list the NICs and switches, with their GUIDs and LIDs")
	flags.BoolVar(&request.Loads, "loads", false, "count the routes on each link, and look for credit loops")
	flags.StringArrayVar(&request.Ping, "ping", nil, "simulate a round trip between `FROM,TO`: names, GUIDs or LIDs")
	flags.StringArrayVar(&request.Trace, "trace", nil, "list the hops between `FROM,TO`, with simulated round trips")
	flags.StringVar(&export, "export", "", "write the fabric as `"+strings.Join(survey.Exports(), "|")+"`")
	return a.addStudyFlags(command)
}

func (a *application) export(command *cobra.Command, args []string, format string) error {
	for _, flag := range []string{"format", "nodes", "loads", "ping", "trace"} {
		if command.Flags().Changed(flag) {
			return invalid("--export writes only the fabric, so it takes no --%s", flag)
		}
	}
	answer, err := consult(a, command, args, func(ctx context.Context, d *scenarios.Document, options scenarios.Options) (scenarios.Answer[[]byte], error) {
		return survey.Export(ctx, d, options, format)
	})
	if err != nil {
		return err
	}
	return a.emitText(string(answer.Results[0]))
}
