package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/stats"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// Plot chooses the curves of a study. What it leaves empty, the report chooses.
type Plot struct {
	// Fields are columns of the records, such as time_s or coverage.
	Fields []string
	// Against is a swept key, or size, ranks or algorithm. The end of a key will do.
	Against string
}

func (p Plot) isChosen() bool { return p.Fields != nil || p.Against != "" }

// plottedCase is one case with all its trials, given as indices of results.
type plottedCase struct {
	// facets are those of its first trial. All cases have the same keys.
	facets           []facet
	trials, finished []int
	// fellBack is the algorithm that ran in place of its own, in any trial.
	fellBack string
}

func (c *plottedCase) finishing() float64 { return float64(len(c.finished)) / float64(len(c.trials)) }

// plotter charts any measure of a study against any of its facets.
type plotter struct {
	cases   []plottedCase
	records func() Table
	// leastFinishing is the share of its trials that a case must finish to be drawn. Those that finish are
	// the lucky ones, so a case with fewer of them would look better. Unfinished says so in a caption.
	leastFinishing float64
	unfinished     string
}

// trialFacts is what a plotter needs to know of one result.
type trialFacts struct {
	// caseKey is the same in all trials of a case.
	caseKey  string
	finished bool
	fellBack string
}

func newPlotter[R any](results []R, records func() Table, facets func(*R) []facet, describe func(*R) trialFacts) *plotter {
	p := &plotter{records: records, unfinished: "Cases that finish less often than others are not drawn."}
	places := map[string]int{}
	for i := range results {
		trial := describe(&results[i])
		if _, known := places[trial.caseKey]; !known {
			places[trial.caseKey] = len(p.cases)
			p.cases = append(p.cases, plottedCase{facets: facets(&results[i])})
		}
		c := &p.cases[places[trial.caseKey]]
		c.trials = append(c.trials, i)
		c.fellBack = cmp.Or(c.fellBack, trial.fellBack)
		if trial.finished {
			c.finished = append(c.finished, i)
		}
	}
	for i := range p.cases {
		p.leastFinishing = max(p.leastFinishing, p.cases[i].finishing())
	}
	return p
}

// figures draws the chosen fields, or else the usual measures.
func (p *plotter) figures(plot Plot, usual ...measure) (figures []chart.Figure, err error) {
	if len(p.cases) == 0 {
		return nil, nil
	}
	measures, err := p.measures(plot.Fields, usual)
	if err != nil {
		return nil, &scenarios.InputError{Err: fmt.Errorf("--plot: %w", err)}
	}
	against, err := p.abscissa(plot)
	if err != nil {
		return nil, &scenarios.InputError{Err: fmt.Errorf("--against: %w", err)}
	}
	if against < 0 {
		return nil, nil
	}
	for _, m := range measures {
		figures = append(figures, p.curves(against, m)...)
	}
	return figures, nil
}

func (p *plotter) measures(fields []string, usual []measure) (measures []measure, err error) {
	if fields == nil {
		return usual, nil
	}
	records := p.records()
	for _, name := range fields {
		m, err := fieldMeasure(records, name)
		if own := slices.IndexFunc(usual, func(u measure) bool { return u.file == cmp.Or(m.file, settings.Normal(name)) }); own >= 0 {
			m = usual[own]
		} else if err != nil {
			return nil, err
		}
		measures = append(measures, m)
	}
	return measures, nil
}

func (p *plotter) values(position int) []facet {
	values := make([]facet, len(p.cases))
	for i := range p.cases {
		values[i] = p.cases[i].facets[position]
	}
	return values
}

// abscissa gives the position of the facet to draw against, or -1 if nothing is worth a curve.
func (p *plotter) abscissa(plot Plot) (int, error) {
	facets := p.cases[0].facets
	var varying, named []int
	var keys []string
	for i, f := range facets {
		if !varies(p.cases, func(c *plottedCase) string { return c.facets[i].value }) {
			continue
		}
		varying = append(varying, i)
		keys = append(keys, f.key)
		if strings.HasSuffix("."+f.key, "."+settings.NormalKey(plot.Against)) {
			named = append(named, i)
		}
	}
	switch {
	case varying == nil && plot.isChosen():
		return 0, errors.New("there is only one case; give the scenario a sweep, or the job a list")
	case plot.Against != "" && len(named) != 1:
		return 0, fmt.Errorf("%q does not name one of the keys that vary; choose from %s", plot.Against, strings.Join(keys, ", "))
	case plot.Against != "":
		return named[0], nil
	}
	slices.Reverse(varying)
	slices.SortStableFunc(varying, func(a, b int) int { return cmp.Compare(precedence(facets[a]), precedence(facets[b])) })
	for _, i := range varying {
		if axisOf(p.values(i)).Names == nil && p.makesCurves(i) {
			return i, nil
		}
	}
	if plot.isChosen() {
		return varying[0], nil
	}
	return -1, nil
}

// precedence orders the facets that a study may be drawn against.
func precedence(f facet) int {
	switch {
	case f.key == "job.size":
		return 0
	case strings.HasPrefix(f.key, "failures."):
		return 1
	case f.role == condition && f.key != "job.ranks":
		return 2
	}
	return 3
}

// makesCurves reports whether some series would have two points against a facet.
func (p *plotter) makesCurves(against int) bool {
	first := map[string]string{}
	telling := p.telling(against)
	for i := range p.cases {
		c := &p.cases[i]
		series := c.phrase(telling, func(facet) bool { return true })
		if x, seen := first[series]; seen && x != c.facets[against].value {
			return true
		}
		first[series] = c.facets[against].value
	}
	return false
}

// telling lists the facets that tell series apart.
func (p *plotter) telling(against int) (positions []int) {
	for i, f := range p.cases[0].facets {
		differs := varies(p.cases, func(c *plottedCase) string { return c.facets[i].value })
		if differs && i != against && f.role != consequence && (f.role != condition || !p.follows(i, against)) {
			positions = append(positions, i)
		}
	}
	return positions
}

// follows reports whether each value of the abscissa goes with one value of a facet.
func (p *plotter) follows(position, against int) bool {
	values := map[string]string{}
	for _, c := range p.cases {
		x := c.facets[against].value
		own := c.facets[position].value
		if known, seen := values[x]; seen && known != own {
			return false
		}
		values[x] = own
	}
	return true
}

func (c *plottedCase) phrase(positions []int, wanted func(facet) bool) string {
	var parts []string
	for _, i := range positions {
		parts = append(parts, onlyIf(wanted(c.facets[i]), c.facets[i].phrase))
	}
	return phrase(parts...)
}

// estimate is the mean over a case's trials. Its value is not a number if the case is not to be drawn.
func (p *plotter) estimate(c *plottedCase, m measure) stats.Estimate {
	trials := c.finished
	if m.ofAllTrials {
		trials = c.trials
	}
	var samples []float64
	for _, result := range trials {
		if value, exists := m.of(result); exists {
			samples = append(samples, value)
		}
	}
	isYesOrNo := !slices.ContainsFunc(samples, func(s float64) bool { return s != 0 && s != 1 })
	switch {
	case samples == nil || len(samples) < len(trials) || !m.ofAllTrials && c.finishing() < p.leastFinishing:
		return stats.Estimate{Value: math.NaN()}
	case m.ends != nil:
		low, high := m.ends(trials[0])
		return stats.Estimate{Value: samples[0], Low: low, High: high}
	case m.Unit != chart.Share || len(samples) == 1:
		return stats.Mean(samples)
	case isYesOrNo && m.file != "coverage":
		return stats.Proportion(int(floats.Sum(samples)), len(samples))
	}
	return stats.MeanShare(samples)
}

// bars draws a measure of each case. Absent stands for the value of one that is not drawn.
func (p *plotter) bars(m measure, absent string) chart.Figure {
	shared, labels := tellApart(p.cases, func(c *plottedCase) (traits []string) {
		for _, f := range c.facets {
			traits = append(traits, onlyIf(f.role != consequence, f.phrase))
		}
		return traits
	})
	bars := chart.Bars{X: chart.Axis{Label: m.Label, Unit: m.Unit}}
	for i := range p.cases {
		bar := chart.Bar{Label: labels[i], Note: absent}
		if e := p.estimate(&p.cases[i], m); !math.IsNaN(e.Value) {
			bar = chart.Bar{Label: labels[i], Note: m.Unit.Format(e.Value), Parts: []float64{e.Value}, Low: e.Low, High: e.High}
		}
		bars.Bars = append(bars.Bars, bar)
	}
	trials := len(p.cases[0].trials)
	means := onlyIf(trials > 1, fmt.Sprintf("Bars are means of %d trials, with 95%% intervals.", trials))
	return barFigure(m.file, titled(m.title, shared), sentences(m.caption, means), bars)
}
