package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/survey"
)

func cableKinds(counts map[string]int) string {
	var kinds []string
	if len(counts) == 1 {
		return "all " + slices.Collect(maps.Keys(counts))[0]
	}
	for _, kind := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(counts))), func(a, b string) int { return counts[b] - counts[a] }) {
		kinds = append(kinds, fmt.Sprint(counts[kind], " of ", kind))
	}
	return strings.Join(kinds, ", ")
}

func loadFacts(l *survey.Loads) []string {
	if l == nil {
		return nil
	}
	var examples []string
	for _, pair := range l.Examples[:min(len(l.Examples), 3)] {
		examples = append(examples, pair[0]+" to "+pair[1])
	}
	return []string{
		"most routes on a link", whole(l.MaxLinkRoutes) + onlyIf(l.Busiest != "", " ("+l.Busiest+")"), "unused link directions", whole(l.Unused),
		"NIC pairs with no route", whole(l.Unrouted) + onlyIf(examples != nil, ", such as "+strings.Join(examples, ", ")), "credit loop", creditLoop(l),
	}
}

func creditLoop(l *survey.Loads) string {
	switch {
	case l.CreditLoop == nil:
		return "not checked"
	case len(l.CreditLoop) == 0:
		return "none"
	}
	return strings.Join(l.CreditLoop, ", ")
}

// detailBlocks are the findings, and the lists that were asked for.
func detailBlocks(d *description) (blocks []Block) {
	const shown = 20
	findings := Block{Table: Table{Header: []string{"finding", "part", "has", "usual"}}}
	for _, kind := range findingKinds(&d.Findings) {
		for _, f := range kind.list[:min(len(kind.list), shown)] {
			findings.Rows = append(findings.Rows, []string{kind.name, f.Part, f.Has, f.Usual})
		}
		if len(kind.list) > shown {
			findings.Remarks = append(findings.Remarks, fmt.Sprintf("%s: %d more, which --format json lists", kind.name, len(kind.list)-shown))
		}
	}
	if findings.Rows != nil {
		blocks = append(blocks, findings)
	}
	if d.Nodes != nil {
		blocks = append(blocks, Block{Table: nodeTable(d.Nodes).withoutEmptyColumns()})
	}
	for _, ping := range d.Pings {
		blocks = append(blocks, pingBlock(ping))
	}
	for _, trace := range d.Traces {
		blocks = append(blocks, traceBlock(trace))
	}
	return blocks
}

func addressColumns[R any](node func(*R) *survey.Node) []column[R] {
	return []column[R]{
		{"name", func(r *R) string { return node(r).Name }},
		{"guid", func(r *R) string { return onlyIf(node(r).GUID != 0, node(r).GUID.String()) }},
		{"lid", func(r *R) string { return onlyIf(node(r).LID != 0, whole(int(node(r).LID))) }},
	}
}

func nodeTable(nodes []survey.Node) Table {
	return tabulate(nodes, append(addressColumns(func(n *survey.Node) *survey.Node { return n }), []column[survey.Node]{
		{"kind", func(n *survey.Node) string { return n.Kind.String() }},
		{"level", func(n *survey.Node) string { return whole(n.Level) }},
		{"cables", func(n *survey.Node) string { return whole(n.Cables) }},
		{"description", func(n *survey.Node) string { return n.Description }},
	}...)...)
}

func address(n survey.Node) string {
	return n.Name + onlyIf(n.LID != 0, fmt.Sprintf(" (Lid %d)", n.LID))
}

// pingBlock has ibping's layout, with three more decimals, since these times are a few microseconds.
func pingBlock(p survey.Probe) Block {
	ms := fmt.Sprintf("%.6f", 1e3*float64(p.RoundTrip))
	statistics := fmt.Sprintf("--- %s ibping statistics (simulated) ---", address(p.To))
	if p.Lost != "" {
		return Block{Remarks: []string{fmt.Sprintf("No pong from %s: %s", address(p.To), p.Lost), statistics, "1 packets transmitted, 0 received, 100% packet loss"}}
	}
	return Block{Remarks: []string{
		fmt.Sprintf("Pong from %s: time %s ms", address(p.To), ms), statistics, "1 packets transmitted, 1 received, 0% packet loss",
		fmt.Sprintf("rtt min/avg/max = %s/%[1]s/%[1]s ms", ms),
	}}
}

func hopTable(hops []survey.Hop, time string, spell func(scenarios.Seconds) string) Table {
	return tabulate(hops, slices.Concat([]column[survey.Hop]{
		{"out", func(h *survey.Hop) string { return whole(h.Exit) }},
		{"cable", func(h *survey.Hop) string { return h.Cable }},
		{"in", func(h *survey.Hop) string { return whole(h.Entry) }},
	}, addressColumns(func(h *survey.Hop) *survey.Node { return &h.Node }), []column[survey.Hop]{
		{time, func(h *survey.Hop) string { return spell(h.RoundTrip) }},
	})...)
}

func traceBlock(p survey.Probe) Block {
	return Block{
		Title:   fmt.Sprintf("From %s to %s", address(p.From), address(p.To)),
		Table:   hopTable(p.Hops, "simulated round trip", scenarios.Seconds.String).withoutEmptyColumns(),
		Remarks: []string{onlyIf(p.Lost != "", "No answer: "+p.Lost)},
	}
}

func probeRecords(probes []survey.Probe) Table {
	return tabulate(probes, []column[survey.Probe]{
		{"from", func(p *survey.Probe) string { return p.From.Name }},
		{"to", func(p *survey.Probe) string { return p.To.Name }},
		{"round_trip_s", func(p *survey.Probe) string { return onlyIf(p.Lost == "", exact(p.RoundTrip)) }},
		{"lost", func(p *survey.Probe) string { return p.Lost }},
	}...).joined("hop_", func(i int) (Table, bool) {
		return hopTable(probes[i].Hops, "round_trip_s", exact), probes[i].Hops != nil
	})
}
