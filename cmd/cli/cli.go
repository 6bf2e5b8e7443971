// Package cli is the command line. With [Main], a program of your own has every command for its catalog.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/memory"
)

// Exit statuses.
const (
	answered = 0
	notDone  = 1
	badInput = 2
)

// Main is a whole program. It does not return.
func Main(catalog *scenarios.Catalog) {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	os.Exit(Run(ctx, catalog, os.Args[1:], os.Stdout, os.Stderr))
}

// Run does one command, and returns its exit status.
func Run(ctx context.Context, catalog *scenarios.Catalog, args []string, stdout, stderr io.Writer) int {
	app := newApplication(catalog, args)
	root := app.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return answered
	case !app.started:
		fmt.Fprintf(stderr, "fabricsim: %v\nSee '%s --help'.\n", err, command.CommandPath())
		return badInput
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "fabricsim: interrupted; the cases that had finished are kept")
		return notDone
	}
	fmt.Fprintln(stderr, "fabricsim:", err)
	_, inputError := errors.AsType[*scenarios.InputError](err)
	_, tooLarge := errors.AsType[*memory.Error](err)
	if inputError || tooLarge {
		return badInput
	}
	return notDone
}

// New makes the root command, to which you can add your own. It serves for one execution, and prints no errors.
func New(catalog *scenarios.Catalog) *cobra.Command {
	return newApplication(catalog, os.Args[1:]).rootCommand()
}

func (a *application) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "fabricsim",
		Short: "Simulate collective operations on HPC fabrics",
		Long: `Simulate collective operations on HPC fabrics.

A SCENARIO is a YAML, JSON or TOML file, or the name of a built-in one.`,
		Example: `  fabricsim list scenarios
  fabricsim run allreduce
  fabricsim show allreduce > mine.yaml
  fabricsim run mine.yaml --set fabric.preset=ndr --format csv`,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.start,
	}
	a.addFlags(root)
	root.AddCommand(
		a.addPlotFlags(a.runCommand()), a.addPlotFlags(a.multicastCommand()), a.addPlotFlags(a.mergeCommand()),
		a.addPlotFlags(a.fabricCommand()), a.addPlotFlags(a.compareCommand()), a.capacityCommand(), a.bomCommand(),
		a.tuneCommand(), a.explainCommand(), a.serveCommand(), a.checkCommand(), a.goalCommand(),
		a.replayCommand(), a.checkupCommand(), a.validateCommand(), a.calibrateCommand(), a.listCommand(), a.showCommand(), a.schemaCommand())
	return root
}
