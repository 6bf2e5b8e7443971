package cli

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

func (a *application) explainCommand() *cobra.Command {
	var scenario string
	command := &cobra.Command{
		Use: "explain OPERATION ALGORITHM [RIVAL]", Short: "How does it work, step by step?",
		Long: `Show each round of an algorithm: who sends what, and who then holds what. Then set its alpha-beta cost
beside the simulated time. With --html it is a player, with a rival beside it.

A GOAL file can stand for an algorithm, and then needs no OPERATION.`,
		Example: `  fabricsim explain allreduce ring --ranks 4
  fabricsim explain allreduce ring rabenseifner --html lesson.html
  fabricsim explain mine.goal binomial`,
		RunE: func(command *cobra.Command, args []string) error {
			settings, err := lessonSettings(command, args)
			if err != nil {
				return err
			}
			a.overrides = append(settings, a.overrides...)
			var base []string
			if scenario != "" {
				base = []string{scenario}
			}
			return respondOrFail(a, command, base, a.explain, report.Lessons, func(e *scenarios.Explained) error { return wrongIf(e.Fault) })
		},
	}
	command.Flags().Uint("ranks", 8, "the number of ranks, `N`")
	command.Flags().String("size", "1MiB", "the `SIZE` of the vector, or of one rank's block")
	command.Flags().StringVar(&scenario, "scenario", "", "take the fabric, and the rest of the job, from `SCENARIO`")
	return a.addPictureFlags(command)
}

// explain completes the document first, so that a page shows the scenario that was run.
func (a *application) explain(ctx context.Context, d *scenarios.Document, options scenarios.Options) (answer scenarios.Answer[scenarios.Explained], err error) {
	if a.document, err = lesson.ForTeaching(d, options.Catalog); err != nil {
		return answer, err
	}
	return scenarios.Explain(ctx, a.document, options)
}

// lessonSettings turns the command line into settings of the job.
func lessonSettings(command *cobra.Command, args []string) (settings []string, err error) {
	isGoal := func(arg string) bool { return strings.EqualFold(filepath.Ext(arg), ".goal") }
	operation := ""
	if len(args) > 0 && !isGoal(args[0]) {
		operation = strconv.Quote(args[0])
		args = args[1:]
	}
	if len(args) > 2 || operation == "" && len(args) == 0 {
		return nil, invalid("name an operation and one or two of its algorithms, such as 'allreduce ring'; see 'fabricsim list algorithms'")
	}
	var algorithms []string
	for _, arg := range args {
		if isGoal(arg) {
			if settings != nil {
				return nil, invalid("a job has one GOAL file; explain each by itself")
			}
			settings = []string{"job.goal=" + strconv.Quote(arg)}
			arg = "goal"
		}
		algorithms = append(algorithms, strconv.Quote(arg))
	}
	settings = append(settings, "job.operation="+operation, "job.algorithm=")
	if algorithms != nil {
		settings[len(settings)-1] += "[" + strings.Join(algorithms, ", ") + "]"
	}
	for _, name := range []string{"ranks", "size"} {
		if flag := command.Flags().Lookup(name); flag.Changed {
			settings = append(settings, "job."+name+"="+flag.Value.String())
		}
	}
	return settings, nil
}
