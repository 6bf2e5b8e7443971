package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Question is one kind of question, put at one point: cases, each to be answered in every trial.
type Question[R any] struct {
	Cases  int
	Answer func(ctx context.Context, site *sites.Site, index int) (R, error)
}

// ErrLeftOut is the answer to a case that is to have no result.
var ErrLeftOut = errors.New("the case is left out")

// Ask expands a document, and answers the question that pose makes of each point. Within a point the
// trials vary slowest, so that the cases of a trial share its site. On an error, the answer holds the
// results that were finished.
func Ask[R any](ctx context.Context, d *spec.Document, options Options, pose func(*Point) (Question[R], error)) (Answer[R], error) {
	s, err := newStudy(d, options)
	if err != nil {
		return Answer[R]{}, err
	}
	ctx, stop := memory.Watch(ctx)
	defer stop()
	if s.Warn != nil {
		for _, warning := range s.Notes.Warnings {
			s.Warn(warning)
		}
	}
	a := &agenda[R]{Study: s}
	if err := a.fill(pose); err != nil {
		return Answer[R]{}, d.Blame(err)
	}
	due, err := s.due(a.total)
	if err != nil {
		return Answer[R]{}, err
	}
	if err := memory.Check(units.Bytes(len(due)) * bytesPerResult); err != nil {
		return Answer[R]{}, d.Blame(fmt.Errorf("%d cases: %w", len(due), err))
	}
	results, err := sweep.Map(ctx, len(due), s.running(len(due)), func(ctx context.Context, index int) (*R, error) {
		return a.answer(ctx, due[index])
	})
	if errors.Is(err, context.Canceled) {
		err = outgrown(ctx, err)
	}
	if _, tooLarge := errors.AsType[*memory.Error](err); tooLarge {
		err = d.Blame(err)
	}
	answer := Answer[R]{Format: spec.Format, Notes: s.Notes.List(), Incomplete: err != nil, Results: make([]R, 0, len(results))}
	for _, result := range results {
		if result != nil {
			answer.Results = append(answer.Results, *result)
		}
	}
	return answer, err
}

// Inspect asks about a scenario's fabric, and needs no job. Reads lists the keys that look reads, besides
// those of the cabling, its rates and its routes.
func Inspect[R any](ctx context.Context, d *spec.Document, options Options, look func(context.Context, *Point, *sites.Site) (R, error), reads ...string) (Answer[R], error) {
	reads = slices.Concat(reads, []string{"fabric.link.rate", "fabric.level_rates", "fabric.routing", "fabric.tables"})
	return Ask(ctx, d, options, func(p *Point) (Question[R], error) {
		p.ReadsOnly(reads, p.Routing.Keys)
		answer := func(ctx context.Context, site *sites.Site, _ int) (R, error) { return look(ctx, p, site) }
		return Question[R]{Cases: 1, Answer: answer}, nil
	})
}

// running starts the report of progress through so many cases.
func (s *Study) running(cases int) sweep.Options {
	running := sweep.Options{Workers: s.Workers}
	if s.Progress != nil && cases > 0 {
		s.Progress(0, cases)
		running.Progress = func() { s.Progress(1, cases) }
	}
	return running
}

// agenda numbers the cases of all points and trials.
type agenda[R any] struct {
	*Study
	// questions has one for each point, and starts the number of its first case.
	questions []Question[R]
	starts    []int
	total     int
}

func (a *agenda[R]) fill(pose func(*Point) (Question[R], error)) error {
	for _, p := range a.Points {
		q, err := pose(p)
		if err != nil {
			return p.Locate(err)
		}
		a.questions = append(a.questions, q)
		a.starts = append(a.starts, a.total)
		a.total += q.Cases * p.TrialsRun()
		if a.total > spec.MaxCases {
			return fmt.Errorf("the lists, sweep and trials are over the limit of %d cases", spec.MaxCases)
		}
	}
	return nil
}

// Answer gives nil for a case that is left out.
func (a *agenda[R]) answer(ctx context.Context, number int) (*R, error) {
	record := Record{Case: number, Point: sort.SearchInts(a.starts, number+1) - 1}
	p := a.Points[record.Point]
	q := a.questions[record.Point]
	index := number - a.starts[record.Point]
	site, err := p.site(p.firstTrial() + index/q.Cases)
	var result R
	if err == nil {
		result, err = q.Answer(ctx, site, index%q.Cases)
	}
	_, badInput := errors.AsType[*settings.KeyError](err)
	switch {
	case errors.Is(err, ErrLeftOut):
		return nil, keep[R](a.Study, record, nil)
	case badInput:
		return nil, a.Blame(p.Locate(err))
	case err != nil:
		return nil, p.Locate(err)
	}
	return &result, keep(a.Study, record, &result)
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
