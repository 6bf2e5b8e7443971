package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Point is the scenario at one point of the sweep.
type Point struct {
	*spec.Scenario
	Study    *Study
	Swept    spec.Swept
	Routing  sites.Routing
	Rule     multicast.Rule
	Planners []catalog.Planner
	// Rails is the most NICs that a host has.
	Rails int
	// Contest is the same for points that differ only in algorithm or planner.
	Contest string
	// Exhaustive is set if the trials enumerate failures, and share all else.
	Exhaustive bool
	origin     origin
}

// origin is all that decides the sites of a point's trials.
type origin struct {
	seed      uint64
	routing   string
	keys      keys.Values
	failures  []spec.Failure
	blueprint cluster.Blueprint
}

type siteKey struct {
	trial  int
	origin *origin
}

// PointWith checks the document with some settings changed.
func (s *Study) PointWith(swept spec.Swept) (*Point, error) {
	p := &Point{Study: s, Swept: swept}
	picksRival := func(s spec.Setting) bool { return s.Key == "job.algorithm" || s.Key == "multicast.planner" }
	p.Contest = slices.DeleteFunc(slices.Clone(swept), picksRival).String() + " "
	for _, step := range []func() error{p.decode, p.build, p.enumerateFailures} {
		if err := step(); err != nil {
			return p, err
		}
	}
	if s.Trial != nil && uint(*s.Trial) >= uint(p.Trials) {
		return p, settings.Errorf("trials", "there is no trial %d: they are numbered from 0 to %d", *s.Trial, p.Trials-1)
	}
	_, err := p.FirstSite()
	return p, err
}

func (p *Point) decode() error {
	tree, err := p.Study.TreeAt(p.Swept)
	if err != nil {
		return err
	}
	sections := p.Study.Catalog.Sections()
	if p.Scenario, err = spec.Decode(tree, "", sections); err != nil {
		return err
	}
	preset, err := p.Study.workshop.SuggestPreset(p.Scenario)
	if preset != "" {
		p.Scenario, err = spec.Decode(tree, preset, sections)
	}
	return err
}

// build makes the cluster, and settles what depends on its kind.
func (p *Point) build() error {
	workshop := &p.Study.workshop
	if err := workshop.Draw(p.Scenario, &p.origin.blueprint); err != nil {
		return err
	}
	m, err := workshop.Build(&p.origin.blueprint)
	if err != nil {
		return err
	}
	p.Rails = m.MostRails
	if err := p.chooseRouting(m.Tree != nil); err != nil {
		return err
	}
	p.origin.seed = p.Seed
	p.origin.routing = p.Routing.Name
	p.origin.keys = p.Routing.OwnKeys(p.Keys)
	p.origin.failures = p.Failures
	return p.chooseRule(m.Tree != nil)
}

func (p *Point) chooseRouting(isTree bool) (err error) {
	const key = "fabric.routing"
	hasTables := p.Fabric.Tables != ""
	name := sites.GraphRouting
	if isTree {
		name = sites.TreeRouting
	} else if hasTables {
		name = sites.GivenRouting
	}
	if p.Given.Has(key) || !hasTables { // Tables go before a preset's routing.
		name = cmp.Or(p.Fabric.Routing, name)
	}
	p.Routing, err = settings.Pick("routing", name, p.Study.Catalog.Routings, func(r sites.Routing) string { return r.Name })
	switch {
	case err != nil:
		return &settings.KeyError{Key: key, Err: err}
	case p.Routing.NeedsTree && !isTree:
		return settings.Errorf(key, "%s works only on a generated tree whose cabling was not edited; try %s", p.Routing.Name, sites.GraphRouting)
	case p.Routing.ReadsTables && !hasTables:
		return settings.Errorf(key, "name the tables' file in fabric.tables")
	}
	p.Require(p.Routing.ReadsTables, "fabric.routing: tables, which is its default", "fabric.tables")
	return nil
}

// enumerateFailures gives an exhaustive study one trial for each choice of parts.
func (p *Point) enumerateFailures() error {
	enumerates := func(f spec.Failure) bool { return f.Each != "" }
	each := slices.IndexFunc(p.Failures, enumerates)
	if each < 0 {
		return nil
	}
	if p.Trials > 1 || slices.ContainsFunc(p.Failures[each+1:], enumerates) {
		return settings.Errorf(fmt.Sprintf("failures[%d].each", each), "it makes the trials, so there is only one such entry and no trials key")
	}
	p.Exhaustive = true
	site, err := p.site(0)
	if err == nil {
		p.Trials = site.Drawn.Choices()
	}
	return err
}

// Locate says at which point of the sweep an error arose.
func (p *Point) Locate(err error) error {
	if err == nil || len(p.Swept) == 0 {
		return err
	}
	return fmt.Errorf("%w (with %v)", err, p.Swept)
}

// Killed tells a job that a trial's random failures left no room for from one that never had any.
func (p *Point) Killed(err error) bool {
	return errors.Is(err, sites.ErrNoRoom) && slices.ContainsFunc(p.Failures, func(f spec.Failure) bool { return f.IsRandom() })
}

// TrialsRun is the number of its trials that are run.
func (p *Point) TrialsRun() int {
	if p.Study.Trial != nil {
		return 1
	}
	return p.Trials
}

// IsLone reports whether the study has no other point, and one trial.
func (p *Point) IsLone() bool { return len(p.Study.Points) == 1 && p.TrialsRun() == 1 }

func (p *Point) firstTrial() int { return *cmp.Or(p.Study.Trial, new(0)) }

// FirstSite is that of the first trial that is run.
func (p *Point) FirstSite() (*sites.Site, error) { return p.site(p.firstTrial()) }

func (p *Point) site(trial int) (*sites.Site, error) {
	if p.Exhaustive && trial > 0 {
		site, err := p.site(0)
		if err != nil {
			return nil, err
		}
		numbered := *site
		numbered.Number = trial
		return &numbered, nil
	}
	return p.Study.sites.Get(siteKey{trial, &p.origin}, func() (*sites.Site, error) {
		m, err := p.Study.workshop.Build(&p.origin.blueprint)
		if err != nil {
			return nil, err
		}
		site, err := sites.New(m, p.Scenario, p.Routing, trial)
		if err != nil {
			return nil, err
		}
		return site.WithLuck(p.Study.Luck), nil
	})
}
