// Command fabricsim simulates collective operations on HPC fabrics.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/cmd/fabricsim/internal/output"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/memory"
)

// Exit statuses.
const (
	answered = 0
	notDone  = 1
	badInput = 2
)

func main() {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute is the whole program.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	app := &application{args: args, stdout: stdout, stderr: stderr, files: output.Files{Stdout: stdout, Stderr: stderr}}
	root := &cobra.Command{
		Use:   "fabricsim",
		Short: "Simulate collective operations on HPC fabrics",
		Long: `Simulate collective operations on HPC fabrics.

A SCENARIO is a YAML, JSON or TOML file, or the name of a built-in one.`,
		Example: `  fabricsim list scenarios
  fabricsim run allreduce
  fabricsim show allreduce > mine.yaml
  fabricsim run mine.yaml --set fabric.preset=ndr --format csv`,
		Version:      version(),
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			app.started = true
			app.formatByName(command)
			return app.checkPictures(command)
		},
	}
	app.addFlags(root)
	root.AddCommand(app.runCommand(), app.multicastCommand(), app.fabricCommand(), app.tuneCommand(), app.checkCommand(), app.goalCommand(),
		app.listCommand(), app.showCommand(), app.schemaCommand())
	root.AddCommand(app.compareCommand(), app.capacityCommand(), app.mergeCommand(), app.replayCommand())
	root.AddCommand(app.explainCommand(), app.calibrateCommand(), app.validateCommand())
	app.addPictureFlags(root)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	_, inputError := errors.AsType[*scenarios.InputError](err)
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
	if _, tooLarge := errors.AsType[*memory.Error](err); inputError || tooLarge {
		return badInput
	}
	return notDone
}

// release is set by the linker in release archives.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
