package report

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/units"
)

type (
	description = scenarios.Description
	level       = scenarios.Level
)

// Fabrics presents what fabrics are.
func Fabrics(answer scenarios.Answer[description]) Report {
	return Report{
		Blocks:  func() []Block { return fabricBlocks(answer.Results) },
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

func ratio(r float64) string { return onlyIf(r > 0, fmt.Sprintf("%.3g:1", r)) }

func fabricBlocks(results []description) []Block {
	if len(results) > 1 {
		return []Block{{Table: tabulate(results, append(sweepColumns(results, func(d *description) scenarios.Swept { return d.Sweep }), []column[description]{
			{"trial", func(d *description) string { return whole(d.Number) }},
			{"hosts", func(d *description) string { return whole(d.Hosts) }},
			{"NICs", func(d *description) string { return whole(d.NICs) }},
			{"switches", func(d *description) string { return whole(d.Switches) }},
			{"links", func(d *description) string { return whole(d.Links) }},
			{"levels", func(d *description) string { return whole(len(d.Levels)) }},
			{"bisection", func(d *description) string { return units.Rate(d.Bisection).String() }},
			{"oversubscription", func(d *description) string { return ratio(d.Oversubscription) }},
			{"unreachable", func(d *description) string { return brief(d.Unreachable) }},
		}...)...).withoutEmptyColumns()}}
	}
	d := &results[0]
	overview := facts(append([]string{
		"hosts", whole(d.Hosts), "NICs", whole(d.NICs), "switches", whole(d.Switches), "links", whole(d.Links), "levels", whole(len(d.Levels)),
		"bisection", units.Rate(d.Bisection).String() + " each way", "oversubscription", ratio(d.Oversubscription), "routing", d.Routing,
	}, damageFacts(d.Trial)...)...)
	return []Block{{Table: overview}, {Table: tabulate(d.Levels, []column[level]{
		{"level", func(l *level) string { return whole(l.Level) }},
		{"switches", func(l *level) string { return whole(l.Switches) }},
		{"ports down", func(l *level) string { return whole(l.PortsDown) }},
		{"ports up", func(l *level) string { return whole(l.PortsUp) }},
		{"links down", func(l *level) string { return whole(l.Links) }},
		{"rate", func(l *level) string { return units.Rate(l.Rate).String() }},
		{"oversubscription", func(l *level) string { return ratio(l.Oversubscription) }},
	}...).withoutEmptyColumns()}}
}

func fabricRecords(results []description) Table {
	return tabulate(results, slices.Concat([]column[description]{
		{"hosts", func(d *description) string { return whole(d.Hosts) }},
		{"nics", func(d *description) string { return whole(d.NICs) }},
		{"switches", func(d *description) string { return whole(d.Switches) }},
		{"links", func(d *description) string { return whole(d.Links) }},
		{"levels", func(d *description) string { return whole(len(d.Levels)) }},
		{"bisection_bits_per_s", func(d *description) string { return exact(d.Bisection) }},
		{"oversubscription", func(d *description) string { return exact(d.Oversubscription) }},
	}, sweepColumns(results, func(d *description) scenarios.Swept { return d.Sweep }), trialColumns(func(d *description) *scenarios.Trial { return &d.Trial }))...)
}
