package report

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/survey"
	"github.com/fabricsim/fabricsim/topology/units"
)

type (
	description = survey.Report
	level       = survey.Level
)

// Fabrics presents what fabrics are.
func Fabrics(answer scenarios.Answer[description]) Report {
	results := answer.Results
	return Report{
		Figures: func(source Source) ([]chart.Figure, error) { return fabricFigures(source, results) },
		Blocks:  func() []Block { return fabricBlocks(answer.Results) },
		Answer:  func() string { return fabricAnswer(results) },
		Basis:   Cabling,
		Summary: func() []Block { return fabricPageBlocks(results) },
		Records: func() Table { return fabricRecords(answer.Results) },
		Encode: func(e *json.Encoder) error {
			// The first fabric stands at the top level, and results is left to sweeps and trials.
			first := answer.Results[0]
			if len(answer.Results) == 1 {
				answer.Results = nil
			}
			return e.Encode(struct {
				scenarios.Answer[description]
				description
			}{answer, first})
		},
	}
}

func fabricBlocks(results []description) []Block {
	if len(results) == 1 {
		return append(overviewBlocks(&results[0]), detailBlocks(&results[0])...)
	}
	blocks := []Block{{Table: tabulate(results, slices.Concat(sweepColumns(results, func(d *description) scenarios.Swept { return d.Sweep }), []column[description]{
		{"trial", func(d *description) string { return whole(d.Number) }},
		{"hosts", func(d *description) string { return whole(d.Hosts) }},
		{"NICs", func(d *description) string { return whole(d.NICs) }},
		{"switches", func(d *description) string { return whole(d.Switches) }},
		{"links", func(d *description) string { return whole(d.Links) }},
		{"levels", func(d *description) string { return whole(len(d.Levels)) }},
		{"bisection", func(d *description) string { return units.Rate(d.Bisection).String() }},
		{"oversubscription", func(d *description) string { return ratio(d.Oversubscription) }},
		{"unreachable", func(d *description) string { return brief(d.Unreachable) }},
	}, loadColumns(results, "most routes", "unrouted pairs", "credit loop"))...).withoutEmptyColumns()}}
	for _, d := range results {
		d.Findings = survey.Findings{}
		if asked := detailBlocks(&d); asked != nil {
			blocks = append(append(blocks, Block{Title: fmt.Sprintf("Trial %d %s", d.Number, d.Sweep)}), asked...)
		}
	}
	return blocks
}

func overviewBlocks(d *description) []Block {
	some := func(count int64) string { return onlyIf(count > 0, whole(count)) }
	blocks := []Block{{Table: facts(slices.Concat([]string{
		"hosts", whole(d.Hosts), "NICs", whole(d.NICs), "switches", whole(d.Switches), "routers", some(int64(d.Routers)), "aggregation nodes", some(int64(d.Aggregators)),
		"links", whole(d.Links) + onlyIf(len(d.Cables) > 0, " ("+cableKinds(d.Cables)+")"), "levels", whole(len(d.Levels)),
		"bisection", units.Rate(d.Bisection).String() + " each way", "oversubscription", ratio(d.Oversubscription), "routing", d.Routing,
	}, loadFacts(d.Loads), damageFacts(d.Trial), []string{"unreachable host pairs", some(d.UnreachablePairs)})...)}}
	if len(d.Levels) == 0 {
		return blocks
	}
	return append(blocks, Block{Table: tabulate(d.Levels, []column[level]{
		{"level", func(l *level) string { return whole(l.Level) }},
		{"switches", func(l *level) string { return whole(l.Switches) }},
		{"ports down", func(l *level) string { return whole(l.PortsDown) }},
		{"ports up", func(l *level) string { return whole(l.PortsUp) }},
		{"ports across", func(l *level) string { return some(int64(l.PortsAcross)) }},
		{"links down", func(l *level) string { return whole(l.Links) }},
		{"links across", func(l *level) string { return some(int64(l.LinksAcross)) }},
		{"rate", func(l *level) string { return units.Rate(l.Rate).String() }},
		{"oversubscription", func(l *level) string { return ratio(l.Oversubscription) }},
	}...).withoutEmptyColumns()})
}

func loadColumns(results []description, most, unrouted, loop string) []column[description] {
	if !slices.ContainsFunc(results, func(d description) bool { return d.Loads != nil }) {
		return nil
	}
	counted := func(cell func(*survey.Loads) string) func(*description) string {
		return func(d *description) string {
			if d.Loads == nil {
				return ""
			}
			return cell(d.Loads)
		}
	}
	return []column[description]{
		{most, counted(func(l *survey.Loads) string { return whole(l.MaxLinkRoutes) })},
		{unrouted, counted(func(l *survey.Loads) string { return whole(l.Unrouted) })},
		{loop, counted(creditLoop)},
	}
}

func fabricRecords(results []description) Table {
	table := tabulate(results, slices.Concat([]column[description]{
		{"hosts", func(d *description) string { return whole(d.Hosts) }},
		{"nics", func(d *description) string { return whole(d.NICs) }},
		{"switches", func(d *description) string { return whole(d.Switches) }},
		{"links", func(d *description) string { return whole(d.Links) }},
		{"levels", func(d *description) string { return whole(len(d.Levels)) }},
		{"bisection_bits_per_s", func(d *description) string { return exact(d.Bisection) }},
		{"oversubscription", func(d *description) string { return exact(d.Oversubscription) }},
		{"slow_links", func(d *description) string { return whole(len(d.Slow)) }},
		{"narrow_links", func(d *description) string { return whole(len(d.Narrow)) }},
		{"missing_links", func(d *description) string { return whole(len(d.Missing)) }},
		{"uneven_uplinks", func(d *description) string { return whole(len(d.Uneven)) }},
		{"unreachable_pairs", func(d *description) string { return whole(d.UnreachablePairs) }},
	}, loadColumns(results, "max_link_routes", "unrouted_nic_pairs", "credit_loop"),
		sweepRecords(results, func(d *description) scenarios.Swept { return d.Sweep }), trialColumns(func(d *description) *sites.Trial { return &d.Trial }))...)
	if results[0].Nodes != nil {
		return table.joined("node_", func(i int) (Table, bool) { return nodeTable(results[i].Nodes), true })
	}
	return table.joined("probe_", func(i int) (Table, bool) {
		probes := slices.Concat(results[i].Pings, results[i].Traces)
		return probeRecords(probes), len(probes) > 0
	})
}
