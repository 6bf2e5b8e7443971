package scenarios

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/ibdiag"
)

// study is a document whose sweep has been expanded and checked.
type study struct {
	*Document
	Options
	points []*point
	notes  notes
	// mutex guards files, which has the path of each file that was read, and the Ledger.
	mutex    sync.Mutex
	files    map[string]string
	machines cache[*Machine]
	sites    cache[*Site]
	listings cache[*dump.Listing]
	rules    cache[*ompirules.Rules]
	nics     cache[[]ibdiag.HostPort]
	goals    cache[*goal.File]
	// keepsRoutes has each multicast plan remember its channels.
	keepsRoutes bool
}

// point is the scenario at one point of the sweep.
type point struct {
	*Scenario
	tree      settings.Tree
	swept     Swept
	blueprint blueprint
	routing   Routing
	rule      multicast.Rule
	// rails is the most NICs that a host has.
	rails int
	// isTree is set if the Machine has a Tree.
	isTree bool
	// siteKey is the same for points whose trials find the same site.
	siteKey string
	// contest is the same for points that differ only in algorithm or planner.
	contest string
	// random is set if the site differs from trial to trial.
	random bool
	// exhaustive is set if the trials enumerate failures, and share all else.
	exhaustive bool
}

func newStudy(d *Document, options Options) (*study, error) {
	if options.Catalog == nil {
		options.Catalog = StandardCatalog()
	}
	s := &study{Document: d, Options: options, files: map[string]string{}}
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
	s.notes.aboutRoutings(s.points)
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
	for _, step := range []func(*point) error{s.suggestPreset, s.draw, s.lookAtMachine, s.chooseRouting, s.checkMulticast} {
		if err := step(p); err != nil {
			return err
		}
	}
	p.siteKey = fmt.Sprint(p.blueprint.String(), p.routing.Name, p.Seed, p.tree.Get("failures"))
	p.contest = slices.DeleteFunc(slices.Clone(p.swept), func(s Setting) bool {
		return s.Key == "job.algorithm" || s.Key == "multicast.planner"
	}).String() + " "
	p.random = slices.ContainsFunc(p.Failures, func(f Failure) bool { return f.isRandom() })
	if err := s.enumerateFailures(p); err != nil {
		return err
	}
	if s.Trial != nil && uint(*s.Trial) >= uint(p.Trials) {
		return settings.Errorf("trials", "there is no trial %d: they are numbered from 0 to %d", *s.Trial, p.Trials-1)
	}
	_, err = s.site(p, s.trial(0))
	return err
}

func (s *study) lookAtMachine(p *point) error {
	m, err := s.machine(&p.blueprint)
	if err == nil {
		p.rails, p.isTree = m.rails, m.Tree != nil
	}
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
	if p.exhaustive && trial > 0 {
		site, err := s.site(p, 0)
		if err != nil {
			return nil, err
		}
		numbered := *site
		numbered.Number = trial
		return &numbered, nil
	}
	return s.sites.get(p.siteKey+" "+strconv.Itoa(trial), func() (*Site, error) {
		machine, err := s.machine(&p.blueprint)
		if err != nil {
			return nil, err
		}
		site, err := newSite(machine, p.Scenario, trial)
		if err != nil {
			return nil, err
		}
		return site.routedBy(p.routing), nil
	})
}
