package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios/checkup"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
)

func (a *application) checkupCommand() *cobra.Command {
	r := &replaying{application: a}
	command := &cobra.Command{
		Use: "checkup [SCENARIO|DUMP]", Short: "Is this cluster sound, and does the model predict it?", Args: cobra.MaximumNArgs(1),
		Long: `Check every rank's ports, name hosts and links that are slower than their peers, replay a short suite,
fit the scenario's costs to a part of it, and predict the rest. Start one process on each host.
The report goes to stdout, the fitted scenario to checkup.yaml or the file of -o, and a page to checkup.html
or the file of --html.

` + meetingHelp,
		Example: `  srun -N 16 --exclusive fabricsim checkup
  srun -N 64 --exclusive fabricsim checkup ibnetdiscover.txt -o fitted.yaml --html cluster.html`,
		RunE: r.examine,
	}
	r.addHardwareFlags(command.Flags())
	return a.addStudyFlags(command)
}

func (r *replaying) examine(command *cobra.Command, args []string) error {
	if err := r.readFlags(command); err != nil {
		return err
	}
	if r.seat.Size < 2 {
		return invalid("start checkup with srun or mpirun, on two hosts or more")
	}
	document, err := r.load(args)
	if err == nil && r.seat.Rank == team.Leader {
		r.output = cmp.Or(r.output, "checkup.yaml")
		r.html = cmp.Or(r.html, "checkup.html")
		r.resultsKind = notMeasurements
		r.reportAsText(command)
		err = r.claimOutputs()
	}
	if err != nil {
		return err
	}
	found, err := checkup.Examiner{Replayer: r.Replayer, Devices: r.devices}.Examine(command.Context(), document, r.quietOptions(command))
	if err != nil || found == nil {
		return err
	}
	r.printNotes(found.Notes)
	r.note("the fitted scenario is " + r.output + ", and the page " + r.html)
	r.document = found.Calibration.Fitted
	return r.writeFitted(found.Calibration.Fitted, report.Checkup(found))
}
