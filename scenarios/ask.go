package scenarios

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/scenarios/sweep"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Options say how to answer a question. The zero value uses the standard catalog on all cores.
type Options struct {
	Catalog *Catalog
	// Workers is the number of cases run at once. It never changes a result.
	Workers int
	// Trial, if not nil, runs that one trial alone.
	Trial *int
	// Traffic adds who sent how much to whom to each result.
	Traffic bool
	// Links has each result of the packet engine list all links that were used, and not only the worst.
	Links bool
	// Plans adds its steps to each multicast result. PlansOfLoneTrial does so if there is no sweep and one trial.
	Plans, PlansOfLoneTrial bool
	// EveryIteration simulates them all, where a steady state would be extended. It serves to check that.
	EveryIteration bool
	// Ledger, if not nil, chooses the cases to answer, and is given each result.
	Ledger Ledger
	// Warn, if not nil, is told what is wrong with the fabric before any case runs. The notes repeat it.
	Warn func(text string)
	// Progress, if not nil, is told at the start, and from any goroutine as more cases have finished.
	Progress func(more, total int)
}

// Answer holds one result for each case and trial, in order.
type Answer[R any] struct {
	Format int `json:"format"`
	// Notes name the settings that had no effect, and the flaws of imported files.
	Notes []string `json:"notes,omitempty"`
	// Incomplete is set if an error or an interruption left cases out.
	Incomplete bool `json:"incomplete,omitempty"`
	Results    []R  `json:"results,omitzero"`
}

// question is one kind of question, put at one point: cases, each to be answered in every trial.
type question[R any] struct {
	cases  int
	answer func(ctx context.Context, site *Site, index int) (R, error)
}

// errLeftOut is the answer to a case that is to have no result.
var errLeftOut = errors.New("the case is left out")

// ask expands a document, and answers the question that pose makes of each point. Within a point the
// trials vary slowest, so that the cases of a trial share its site. On an error, the answer holds the
// results that were finished.
func ask[R any](ctx context.Context, d *Document, options Options, pose func(*study, *point) (question[R], error)) (Answer[R], error) {
	s, err := newStudy(d, options)
	if err != nil {
		return Answer[R]{}, err
	}
	ctx, stop := memory.Watch(ctx)
	defer stop()
	for i := 0; s.Warn != nil && i < len(s.notes.warnings); i++ {
		s.Warn(s.notes.warnings[i])
	}
	questions, ends, total := make([]question[R], len(s.points)), make([]int, len(s.points)), 0
	for i, p := range s.points {
		if questions[i], err = pose(s, p); err != nil {
			return Answer[R]{}, d.blame(p.locate(err))
		}
		if total += questions[i].cases * s.trials(p); total > MaxCases {
			return Answer[R]{}, d.blame(fmt.Errorf("the lists, sweep and trials are over the limit of %d cases", MaxCases))
		}
		ends[i] = total
	}
	due, err := s.due(total)
	if err != nil {
		return Answer[R]{}, err
	}
	if err := memory.Check(units.Bytes(len(due)) * bytesPerResult); err != nil {
		return Answer[R]{}, d.blame(fmt.Errorf("%d cases: %w", len(due), err))
	}
	running := sweep.Options{Workers: s.Workers}
	if s.Progress != nil && len(due) > 0 {
		s.Progress(0, len(due))
		running.Progress = func() { s.Progress(1, len(due)) }
	}
	results, err := sweep.Map(ctx, len(due), running, func(ctx context.Context, index int) (*R, error) {
		record := Record{Case: due[index], Point: sort.SearchInts(ends, due[index]+1)}
		p, q := s.points[record.Point], questions[record.Point]
		index = record.Case - (ends[record.Point] - q.cases*s.trials(p))
		site, err := s.site(p, s.trial(index/q.cases))
		var result R
		if err == nil {
			result, err = q.answer(ctx, site, index%q.cases)
		}
		switch _, badInput := errors.AsType[*settings.KeyError](err); {
		case errors.Is(err, errLeftOut):
			return nil, keep[R](s, record, nil)
		case badInput:
			return nil, d.blame(p.locate(err))
		case err != nil:
			return nil, p.locate(err)
		}
		return &result, keep(s, record, &result)
	})
	if errors.Is(err, context.Canceled) {
		err = outgrown(ctx, err)
	}
	if _, tooLarge := errors.AsType[*memory.Error](err); tooLarge {
		err = d.blame(err)
	}
	answer := Answer[R]{Format: Format, Notes: s.notes.list(), Incomplete: err != nil, Results: make([]R, 0, len(results))}
	for _, result := range results {
		if result != nil {
			answer.Results = append(answer.Results, *result)
		}
	}
	return answer, err
}

// bytesPerResult is what one takes until it has been written.
const bytesPerResult = 2 * units.KiB

// outgrown puts the lack of memory in place of an interruption that it caused.
func outgrown(ctx context.Context, err error) error {
	if refusal, caused := errors.AsType[*memory.Error](context.Cause(ctx)); caused {
		return refusal
	}
	return err
}
