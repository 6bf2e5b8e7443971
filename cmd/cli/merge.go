package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/scenarios/shards"
)

func (a *application) mergeCommand() *cobra.Command {
	return a.addPictureFlags(&cobra.Command{
		Use: "merge SHARD...|FOLDER", Short: "Join the shards of a sweep into the answer of one run", Args: cobra.MinimumNArgs(1),
		Example: "  fabricsim merge 1.shard 2.shard 3.shard\n  fabricsim merge shards --format csv -o sweep.csv",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(a.overrides) > 0 {
				return invalid("the shards have been run, so merge takes no --set")
			}
			paths := shardPaths(args)
			a.files.Reads(paths...)
			if err := a.claimOutputs(); err != nil {
				return err
			}
			whole, err := shards.Merge(paths)
			if err != nil {
				return err
			}
			present, known := a.mergers[whole.Command]
			if !known {
				return invalid("this release cannot merge the shards of %q", whole.Command)
			}
			a.options.Plans = whole.Flags.Plans
			a.options.Traffic = whole.Flags.Traffic
			a.options.Links = whole.Flags.Links
			return present(whole)
		},
	})
}

// shardPaths puts the shards in a folder in its place.
func shardPaths(args []string) (paths []string) {
	for _, arg := range args {
		entries, notFolder := os.ReadDir(arg)
		if notFolder != nil {
			paths = append(paths, arg)
		}
		for _, entry := range entries {
			if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".gz"), shards.Extension) {
				paths = append(paths, filepath.Join(arg, entry.Name()))
			}
		}
	}
	return paths
}

func presentMerged[R any](a *application, whole *shards.File, present func(scenarios.Answer[R]) report.Report) error {
	if err := a.checkRows(); err != nil {
		return err
	}
	answer, err := shards.Restore[R](whole)
	if err != nil {
		return &scenarios.InputError{Err: err}
	}
	a.printNotes(answer.Notes)
	a.scenario = whole.Scenario
	return a.write(present(answer))
}
