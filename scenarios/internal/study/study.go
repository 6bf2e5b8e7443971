// Package study is the one way of asking: it expands a document into points, checks them, and answers a
// question's cases in every trial, on all cores.
package study

import (
	"fmt"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/algos/steps/chakra"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/note"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Study is a document whose sweep has been expanded and checked.
type Study struct {
	*spec.Document
	Options
	Points   []*Point
	Notes    note.Book
	workshop cluster.Workshop
	sites    lists.Cache[siteKey, *sites.Site]
	// Rules and goals keep the files that jobs name.
	Rules lists.Cache[string, *ompirules.Rules]
	Goals lists.Cache[string, *goal.File]
	// Traces is by the names of a trace and of its groups.
	Traces lists.Cache[[2]string, *chakra.Trace]
	// mutex guards files, which has the path of each file that was read, and the Ledger.
	mutex sync.Mutex
	files map[string]string
}

// newStudy checks every point of a document, and builds its fabric.
func newStudy(d *spec.Document, options Options) (*Study, error) {
	if options.Catalog == nil {
		options.Catalog = catalog.Standard()
	}
	s := &Study{Document: d, Options: options, files: map[string]string{}}
	s.workshop.Path = s.Open
	s.workshop.Notes = &s.Notes
	g, err := d.Axes()
	if err != nil {
		return nil, err
	}
	for index := range g.Points() {
		p, err := s.PointWith(g.At(index))
		if err != nil {
			return nil, d.Blame(p.Locate(err))
		}
		s.Points = append(s.Points, p)
	}
	s.noteMixedRoutings()
	return s, nil
}

// Revisit returns to a point and a trial of a document that has been answered.
func Revisit(d *spec.Document, options Options, swept spec.Swept, trial int) (*Point, *sites.Site, error) {
	options.Progress = nil
	s, err := newStudy(d, options)
	if err != nil {
		return nil, nil, err
	}
	wanted := swept.String()
	index := slices.IndexFunc(s.Points, func(p *Point) bool { return p.Swept.String() == wanted })
	if index < 0 {
		return nil, nil, fmt.Errorf("the scenario has no point %q", wanted)
	}
	site, err := s.Points[index].site(trial)
	return s.Points[index], site, err
}

// SiteAt is the fabric that a result of the document met, at its point of the sweep and in its trial.
func SiteAt(d *spec.Document, options Options, swept spec.Swept, trial int) (*sites.Site, error) {
	_, site, err := Revisit(d, options, swept, trial)
	return site, err
}
