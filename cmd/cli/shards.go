package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fabricsim/fabricsim/cmd/cli/internal/output"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/scenarios/shards"
)

// sharding holds the flags that cut a sweep up.
type sharding struct {
	shard  shards.Shard
	tasks  int
	folder string
}

// shardable has a command put a question that can be cut up, and that merge can join again.
func shardable[R any](a *application, command *cobra.Command, ask scenarios.Question[R], present func(scenarios.Answer[R]) report.Report) *cobra.Command {
	command.Args = a.scenarioArgument
	command.RunE = func(command *cobra.Command, args []string) error {
		a.options.PlansOfLoneTrial = a.format == report.Text
		if err := a.checkRows(); err != nil {
			return err
		}
		return respondInParts(a, command, args, ask, present)
	}
	a.mergers[command.Name()] = func(whole *shards.File) error { return presentMerged(a, whole, present) }
	flags := command.Flags()
	flags.TextVar(&a.sharding.shard, "shard", shards.Shard{}, "run only part `i/n` of the cases, and write a shard for merge")
	flags.IntVar(&a.sharding.tasks, "sbatch", 0, "run nothing, and write a script for a Slurm array of `N` shards")
	flags.StringVar(&a.sharding.folder, "shard-folder", "shards", "the `FOLDER` in which that script puts its shards")
	return a.addStudyFlags(command)
}

// respondInParts is respond for a question that can be sharded, and that resumes if it writes to a file.
func respondInParts[R any](a *application, command *cobra.Command, args []string, ask scenarios.Question[R], present func(scenarios.Answer[R]) report.Report) error {
	given := command.Flags().Changed
	var journal *output.Destination
	var file *shards.File
	inParts := func(ctx context.Context, d *scenarios.Document, options scenarios.Options) (answer scenarios.Answer[R], err error) {
		if !a.to.results.IsFile() && !given("shard") {
			return ask(ctx, d, options)
		}
		work := shards.Work{Command: command.Name(), Shard: a.sharding.shard}
		if work.Program, err = program(); err != nil {
			return answer, err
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

func writeArray[R any](a *application, command *cobra.Command, args []string, ask scenarios.Question[R]) error {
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
	for _, setting := range slices.Concat(a.environment, a.overrides) {
		array.Arguments = append(array.Arguments, "--set", setting)
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"sbatch", "shard-folder", "workers", "output", "format", "set"}, flag.Name) {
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

func (a *application) checkRows() error {
	if a.options.Traffic && a.options.Links && a.format == report.CSV {
		return invalid("a CSV has rows for either --traffic or --links; JSON holds both")
	}
	return nil
}
