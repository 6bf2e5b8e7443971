package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"sync"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/scenarios/sweep"
	"github.com/fabricsim/fabricsim/topology/routing"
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
	// Progress, if not nil, is told at the start, and from any goroutine as more cases have finished.
	Progress func(more, total int)
}

// Answer holds one result for each case and trial, in order.
type Answer[R any] struct {
	Format int `json:"format"`
	// Notes name the settings that had no effect.
	Notes []string `json:"notes,omitempty"`
	// Incomplete is set if an error or an interruption left cases out.
	Incomplete bool `json:"incomplete,omitempty"`
	Results    []R  `json:"results,omitzero"`
}

// study is a document whose sweep has been expanded and checked.
type study struct {
	*Document
	Options
	points   []*point
	notes    notes
	machines cache[*Machine]
	sites    cache[*Site]
}

// point is the scenario at one point of the sweep.
type point struct {
	*Scenario
	tree      settings.Tree
	swept     Swept
	blueprint blueprint
	routing   Routing
	rule      multicast.Rule
	// siteKey is the same for points whose trials find the same site.
	siteKey string
	// contest is the same for points that differ only in algorithm or planner.
	contest string
	// random is set if the site differs from trial to trial.
	random bool
}

func newStudy(d *Document, options Options) (*study, error) {
	if options.Catalog == nil {
		options.Catalog = StandardCatalog()
	}
	s := &study{Document: d, Options: options}
	g, err := readGrid(d.tree)
	if err != nil {
		return nil, d.blame(err)
	}
	for index := range g.points() {
		p := &point{swept: g.at(index)}
		if err := s.prepare(p); err != nil {
			return nil, d.blame(p.locate(err))
		}
		s.points = append(s.points, p)
	}
	return s, nil
}

func (s *study) prepare(p *point) (err error) {
	p.tree, _ = s.tree.With("sweep", nil)
	for _, setting := range p.swept {
		if p.tree, err = override(p.tree, setting.Key, setting.Value); err != nil {
			return err
		}
	}
	if p.Scenario, err = decode(p.tree); err != nil {
		return err
	}
	if p.blueprint, err = p.Fabric.blueprint(); err != nil {
		return err
	}
	if p.routing, err = find("routing", cmp.Or(p.Fabric.Routing, "dmodk"), s.Catalog.Routings, func(r Routing) string { return r.Name }); err != nil {
		return &settings.KeyError{Key: "fabric.routing", Err: err}
	}
	if err := s.checkMulticast(p); err != nil {
		return err
	}
	if s.Trial != nil && uint(*s.Trial) >= uint(p.Trials) {
		return settings.Errorf("trials", "there is no trial %d: they are numbered from 0 to %d", *s.Trial, p.Trials-1)
	}
	p.siteKey = fmt.Sprint(p.blueprint, p.routing.Name, p.Seed, p.tree.Get("failures"))
	p.contest = slices.DeleteFunc(slices.Clone(p.swept), func(s Setting) bool {
		return s.Key == "job.algorithm" || s.Key == "multicast.planner"
	}).String() + " "
	p.random = slices.ContainsFunc(p.Failures, func(f Failure) bool { return f.isRandom() })
	_, err = s.site(p, s.trial(0))
	return err
}

// locate says at which point of the sweep an error arose.
func (p *point) locate(err error) error {
	if err == nil || len(p.swept) == 0 {
		return err
	}
	return fmt.Errorf("%w (with %v)", err, p.swept)
}

func (s *study) trials(p *point) int {
	if s.Trial != nil {
		return 1
	}
	return p.Trials
}

// trial is the number of the index-th trial that is run.
func (s *study) trial(index int) int {
	if s.Trial != nil {
		return *s.Trial
	}
	return index
}

func (s *study) site(p *point, trial int) (*Site, error) {
	return s.sites.get(p.siteKey+" "+strconv.Itoa(trial), func() (*Site, error) {
		machine, err := s.machines.get(p.blueprint.String(), p.blueprint.build)
		if err != nil {
			return nil, err
		}
		site, err := newSite(machine, p.Scenario, trial)
		if err == nil {
			site.routers = sync.OnceValues(func() (func() routing.Router, error) { return p.routing.Prepare(site) })
		}
		return site, err
	})
}

// Router makes a router for one goroutine.
func (s *Site) Router() (routing.Router, error) {
	newRouter, err := s.routers()
	if err != nil {
		return nil, &settings.KeyError{Key: "fabric.routing", Err: err}
	}
	return newRouter(), nil
}

// question is one kind of question, put at one point: cases, each to be answered in every trial.
type question[R any] struct {
	cases  int
	answer func(ctx context.Context, site *Site, index int) (R, error)
}

// ask expands a document, and answers the question that pose makes of each point. Within a point the
// trials vary slowest, so that the cases of a trial share its site. On an error, the answer holds the
// results that were finished.
func ask[R any](ctx context.Context, d *Document, options Options, pose func(*study, *point) (question[R], error)) (Answer[R], error) {
	s, err := newStudy(d, options)
	if err != nil {
		return Answer[R]{}, err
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
	running := sweep.Options{Workers: s.Workers}
	if s.Progress != nil {
		s.Progress(0, total)
		running.Progress = func() { s.Progress(1, total) }
	}
	results, err := sweep.Map(ctx, total, running, func(ctx context.Context, index int) (result R, err error) {
		i := sort.SearchInts(ends, index+1)
		p, q := s.points[i], questions[i]
		index -= ends[i] - q.cases*s.trials(p)
		site, err := s.site(p, s.trial(index/q.cases))
		if err == nil {
			result, err = q.answer(ctx, site, index%q.cases)
		}
		if _, badInput := errors.AsType[*settings.KeyError](err); badInput {
			return result, d.blame(p.locate(err))
		}
		return result, p.locate(err)
	})
	return Answer[R]{Format: Format, Notes: s.notes.list(), Incomplete: err != nil, Results: results}, err
}
