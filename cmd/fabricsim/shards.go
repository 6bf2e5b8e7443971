package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fabricsim/fabricsim/cmd/fabricsim/internal/output"
	"github.com/fabricsim/fabricsim/cmd/fabricsim/internal/report"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/shards"
)

// sharding holds the flags that cut a sweep up.
type sharding struct {
	shard  shards.Shard
	tasks  int
	folder string
}

func (a *application) addShardFlags(command *cobra.Command) *cobra.Command {
	flags := command.Flags()
	flags.TextVar(&a.sharding.shard, "shard", shards.Shard{}, "run only part `i/n` of the cases, and write a shard for merge")
	flags.IntVar(&a.sharding.tasks, "sbatch", 0, "run nothing, and write a script for a Slurm array of `N` shards")
	flags.StringVar(&a.sharding.folder, "shard-folder", "shards", "the `FOLDER` in which that script puts its shards")
	return command
}

// respondInParts is respond for a question that can be sharded, and that resumes if it writes to a file.
func respondInParts[R any](a *application, command *cobra.Command, args []string, ask question[R], present func(scenarios.Answer[R]) report.Report) error {
	given := command.Flags().Changed
	var journal *output.Destination
	var file *shards.File
	inParts := func(ctx context.Context, d *scenarios.Document, options scenarios.Options) (answer scenarios.Answer[R], err error) {
		work := shards.Work{Program: version(), Command: command.Name(), Shard: a.sharding.shard}
		if !a.to.results.IsFile() && !given("shard") {
			return ask(ctx, d, options)
		}
		if a.to.results.IsFile() {
			if journal, err = a.claim(a.output+".journal", nil); err != nil {
				return answer, err
			}
			work.Journal = journal.Name
		}
		if a.to.results.IsFile() && given("shard") {
			work.Earlier = a.output
		}
		options.PlansOfLoneTrial = true // Shards and journals serve every format.
		answer, file, err = shards.Do(ctx, d, options, work, ask)
		return answer, err
	}
	if given("format") && (given("shard") || given("sbatch")) {
		a.note("--format has no effect on shards; give it to merge")
	}
	var err error
	switch {
	case given("sbatch"):
		return writeArray(a, command, args, ask)
	case given("shard-folder"):
		return invalid("--shard-folder goes only with --sbatch; -o names the file of one shard")
	case given("shard"):
		if _, err = consult(a, command, args, inParts); err == nil {
			err = a.emit(file.Write)
		}
	default:
		err = respond(a, command, args, inParts, present)
	}
	if journal == nil {
		return err
	}
	return a.settleJournal(journal, file, err)
}

// settleJournal removes what an earlier attempt left, once the answer is safe.
func (a *application) settleJournal(journal *output.Destination, file *shards.File, failure error) error {
	if _, err := os.Stat(journal.Name); err == nil && errors.Is(failure, context.Canceled) {
		a.note("the same command goes on from " + journal.Name)
	}
	if failure != nil {
		return failure
	}
	if !file.FoundJournal {
		return journal.Remove()
	}
	partial, notOurs := a.claimPartial()
	if notOurs != nil {
		return journal.Remove()
	}
	return errors.Join(partial.Remove(), journal.Remove())
}

func writeArray[R any](a *application, command *cobra.Command, args []string, ask question[R]) error {
	array := shards.Array{
		Arguments: []string{command.Name()}, Scenario: strings.Join(args, ""), Shards: a.sharding.tasks, Results: a.sharding.folder, CPUs: int(a.workers),
	}
	switch {
	case command.Flags().Changed("shard"):
		return invalid("--sbatch runs every shard, so it takes no --shard")
	case array.Shards < 1 || array.Shards > shards.MaxShards || array.Results == "":
		return invalid("--sbatch needs from 1 to %d shards, and a folder for them", shards.MaxShards)
	}
	_, err := consult(a, command, args, func(ctx context.Context, d *scenarios.Document, options scenarios.Options) (scenarios.Answer[R], error) {
		cases, notes, err := shards.Count(ctx, d, options, ask)
		if err == nil && cases < array.Shards {
			notes = append(notes, fmt.Sprintf("there are only %d cases, so some of the %d tasks have none", cases, array.Shards))
		}
		return scenarios.Answer[R]{Notes: notes}, err
	})
	if err != nil {
		return err
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "sbatch", "shard-folder", "workers", "output", "format":
		case "set":
			for _, override := range a.overrides {
				array.Arguments = append(array.Arguments, "--set", override)
			}
		default:
			array.Arguments = append(array.Arguments, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	var programErr, folderErr error
	array.Program, programErr = os.Executable()
	array.Folder, folderErr = os.Getwd()
	script, err := array.Script()
	if err = errors.Join(programErr, folderErr, err); err != nil {
		return err
	}
	return a.emitText(script)
}

func (a *application) mergeCommand() *cobra.Command {
	return &cobra.Command{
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
			switch {
			case err != nil:
				return err
			case whole.Command == "multicast":
				a.options.Plans = whole.Flags.Plans
				return presentMerged(a, whole, a.presentPlans)
			case whole.Command != "run":
				return invalid("this release cannot merge the shards of %q", whole.Command)
			case whole.Flags.Traffic && whole.Flags.Links && a.format == report.CSV:
				return errTwoKindsOfRow
			}
			return presentMerged(a, whole, report.Runs)
		},
	}
}

// presentPlans drops the plan of a lone trial, which only a table shows unasked.
func (a *application) presentPlans(answer scenarios.Answer[scenarios.Planned]) report.Report {
	for i := 0; a.format != report.Text && !a.options.Plans && i < len(answer.Results); i++ {
		answer.Results[i].Plan, answer.Results[i].Trees = nil, nil
	}
	return report.Plans(answer)
}

var errTwoKindsOfRow = invalid("a CSV has rows for either --traffic or --links; JSON holds both")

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
	answer, err := shards.Restore[R](whole)
	if err != nil {
		return &scenarios.InputError{Err: err}
	}
	for _, note := range answer.Notes {
		a.note(note)
	}
	a.scenario = whole.Scenario
	return a.write(present(answer))
}
