package report

import (
	"fmt"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

func fabricFigures(source Source, results []description) (figures []chart.Figure, err error) {
	const most = 4
	for _, d := range results[:min(len(results), most)] {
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
		figures = append(figures, chart.Figure{
			Name: "fabric", Title: titled("The fabric by level", phrase(sweepWithout(d.Sweep), onlyIf(len(results) > 1, "trial "+whole(d.Number)))), Picture: tree,
			Caption: sentences(foldingRemark(tree.Layout), onlyIf(len(results) > most, fmt.Sprintf("Only the first %d of %d fabrics are drawn.", most, len(results)))),
		})
	}
	return figures, nil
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
