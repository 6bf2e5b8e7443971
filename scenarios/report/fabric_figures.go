package report

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

func fabricFigures(source Source, results []description) (figures []chart.Figure, err error) {
	const most = 4
	if figures, err = fabricCurves(source.Plot, results); err != nil {
		return nil, err
	}
	for i, d := range results[:min(len(results), most)] {
		site, err := study.SiteAt(source.Document, source.Options, d.Sweep, d.Number)
		if err != nil {
			return nil, err
		}
		tree := chart.Tree{Layout: chart.NewLayout(site.Fabric), Health: site.Health}
		if d.Loads != nil {
			if tree.Loads, err = routeLoads(site); err != nil {
				return nil, err
			}
		}
		findings := worstFirst(&d)
		for _, f := range findings {
			tree.Flags = append(tree.Flags, f.Ends)
		}
		figure := chart.Figure{Name: "fabric", Title: titled("The fabric by level", fabricName(results, &d)), Picture: tree, Caption: sentences(
			foldingRemark(tree.Layout), onlyIf(len(results) > most, fmt.Sprintf("Only the first %d of %d fabrics are drawn.", most, len(results))),
			onlyIf(site.Links() > maxListedLinks, fmt.Sprintf("A fabric of over %d links cannot be searched here.", maxListedLinks)))}
		if i == 0 {
			figure.Directory = directoryOf(site, tree, figure, findings)
		}
		figures = append(figures, figure)
	}
	return figures, nil
}

// fabricCurves draws the bisection, or the chosen fields, against a sweep.
func fabricCurves(plot Plot, results []description) ([]chart.Figure, error) {
	records := func() Table {
		bare := slices.Clone(results)
		for i := range bare {
			bare[i].Nodes = nil
			bare[i].Pings = nil
			bare[i].Traces = nil
		}
		return fabricRecords(bare)
	}
	p := newPlotter(results, records, func(d *description) []facet { return withSwept(d.Sweep) }, func(d *description) trialFacts {
		return trialFacts{caseKey: d.Sweep.String(), finished: true}
	})
	bisection := describeField("bisection_bits_per_s")
	bisection.of = func(i int) (float64, bool) { return float64(results[i].Bisection), true }
	return p.figures(plot, bisection)
}

func routeLoads(site *scenarios.Site) (*chart.Loads, error) {
	router, err := site.Router()
	if err != nil {
		return nil, err
	}
	counted, err := routing.CountLoads(site.Health, router)
	loads := &chart.Loads{Label: "routes between switches", ByChannel: make([]float64, site.Channels())}
	loads.Busiest = func(c topology.Channel) string { return "most routes: " + site.ChannelName(c) }
	for c, routes := range counted.Routes {
		if site.IsSwitch(site.Link(topology.Channel(c).Link()).Lower) {
			loads.ByChannel[c] = float64(routes)
		}
	}
	return loads, err
}
