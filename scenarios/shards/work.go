package shards

import (
	"cmp"
	"context"
	"errors"

	"github.com/fabricsim/fabricsim/scenarios"
)

// Work is one process's part of a sweep.
type Work struct {
	// Program and Command are as in [Identity].
	Program, Command string
	Shard            Shard
	// Journal, if not empty, is a file that gets each case as it finishes. Work that finds its own
	// journal there goes on from it. The caller removes it once the answer is safe.
	Journal string
	// Earlier, if not empty, may hold the finished shard already.
	Earlier string
}

// Do answers the cases of a shard that are still to do. Both the answer and the file hold all of the
// shard's cases that have finished, now or before. Work on a whole sweep needs no file, and may get none.
func Do[R any](ctx context.Context, d *scenarios.Document, options scenarios.Options, work Work, ask scenarios.Question[R]) (scenarios.Answer[R], *File, error) {
	scenario, err := d.YAML()
	if err != nil {
		return scenarios.Answer[R]{}, nil, err
	}
	l := &ledger{Work: work, warn: options.Warn}
	l.file.Header = Header{Format, work.Shard, Identity{
		Program: work.Program, Command: work.Command, Scenario: scenario,
		Flags: Flags{*cmp.Or(options.Trial, new(-1)), options.Traffic, options.Links, options.Plans},
	}}
	options.Ledger = l
	answer, err := ask(ctx, d, options)
	err = errors.Join(err, l.close())
	l.file.Notes = append(l.file.Notes, answer.Notes...)
	l.file.tidy()
	if l.resumed {
		var unreadable error
		answer, unreadable = Restore[R](&l.file)
		err = errors.Join(err, unreadable)
	}
	return answer, &l.file, err
}

// Count checks a scenario, and counts its cases over all points and trials.
func Count[R any](ctx context.Context, d *scenarios.Document, options scenarios.Options, ask scenarios.Question[R]) (cases int, notes []string, err error) {
	options.Ledger = counter{&cases}
	answer, err := ask(ctx, d, options)
	return cases, answer.Notes, err
}

type counter struct{ cases *int }

func (c counter) Open(_ []string, cases int) ([]int, error) {
	*c.cases = cases
	return nil, nil
}

func (counter) Keep(scenarios.Record, []string) error { return nil }
