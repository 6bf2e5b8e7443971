package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/survey"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

type findingKind struct {
	name string
	list []survey.Finding
}

func findingKinds(f *survey.Findings) []findingKind {
	return []findingKind{{"slow link", f.Slow}, {"narrow link", f.Narrow}, {"missing link", f.Missing}, {"uneven uplinks", f.Uneven}}
}

type finding struct {
	survey.Finding
	kind string
}

// worstFirst orders all findings by the rate that they lose.
func worstFirst(d *description) (all []finding) {
	for _, kind := range findingKinds(&d.Findings) {
		for _, f := range kind.list {
			all = append(all, finding{f, kind.name})
		}
	}
	slices.SortStableFunc(all, func(a, b finding) int { return cmp.Compare(b.Lost, a.Lost) })
	return all
}

// fabricPageBlocks has every finding, where a terminal gets the first of each kind.
func fabricPageBlocks(results []description) []Block {
	bare := slices.Clone(results)
	var lists []Block
	for i := range results {
		d := &results[i]
		bare[i].Findings = survey.Findings{UnreachablePairs: d.UnreachablePairs}
		block := Block{ID: onlyIf(i == 0, "findings"), Title: titled("Findings, worst first", fabricName(results, d)), Whole: true}
		block.Header = []string{"no.", "finding", "part", "has", "usual", "loses"}
		for number, f := range worstFirst(d) {
			block.Rows = append(block.Rows, []string{whole(number + 1), f.kind, f.Part, f.Has, f.Usual, onlyIf(f.Lost > 0, f.Lost.String())})
		}
		if block.Rows != nil {
			block.Remarks = []string{"What is usual is what is commonest at a level, so a finding may be a choice and not a fault. Uneven uplinks sum up the findings on them."}
			lists = append(lists, block)
		}
	}
	return slices.Insert(fabricBlocks(bare), 1, lists...)
}

func fabricName(all []description, d *description) string {
	return phrase(sweepWithout(d.Sweep), onlyIf(varies(all, func(d *description) int { return d.Number }), "trial "+whole(d.Number)))
}

func fabricAnswer(results []description) string {
	d := &results[0]
	if len(results) > 1 {
		bisection := func(a, b description) int { return cmp.Compare(a.Bisection, b.Bisection) }
		least, most := slices.MinFunc(results, bisection), slices.MaxFunc(results, bisection)
		if least.Bisection == most.Bisection {
			return fmt.Sprintf("All %d fabrics have a bisection of %v.", len(results), units.Rate(least.Bisection))
		}
		return fmt.Sprintf("Of %d fabrics, the bisection runs from %v (%s) to %v (%s).",
			len(results), units.Rate(least.Bisection), fabricName(results, &least), units.Rate(most.Bisection), fabricName(results, &most))
	}
	verdict := "Nothing departs from its pattern."
	if all := worstFirst(d); all != nil {
		verdict = fmt.Sprintf("It has %s. The worst: %s at %s, with %s where %s is usual.", counted(len(all), "finding"), all[0].kind, all[0].Part, all[0].Has, all[0].Usual)
	}
	return sentences(
		fmt.Sprintf("The fabric has %s and %s in %s, with a bisection of %v.", counted(d.Hosts, "host"), counted(d.Switches, "switch"), counted(len(d.Levels), "level"), units.Rate(d.Bisection)),
		onlyIf(d.Unreachable != "", fmt.Sprintf("It cuts off %s.", counted(hostlist.Count(d.Unreachable), "running host"))),
		onlyIf(d.Loads != nil && len(d.CreditLoop) > 0, "Its routes have a credit loop."),
		onlyIf(d.Loads != nil && d.Unrouted > 0, "Some pairs of NICs have no route."), verdict)
}

// maxListedLinks keeps the directory of a page within a few megabytes.
const maxListedLinks = 100_000

// directoryOf lists the parts of a site for the figure that shows it. It is nil for one with too many.
func directoryOf(site *scenarios.Site, tree chart.Tree, figure chart.Figure, findings []finding) *chart.Directory {
	if site.Links() == 0 || site.Links() > maxListedLinks {
		return nil
	}
	inv := site.Inventory()
	d := &chart.Directory{Places: tree.Places(figure), Example: inv.PortName(topology.LinkID(0).Down())}
	for node := range topology.NodeID(site.Nodes()) {
		name := site.NodeName(node)
		described := inv.Device(node).Description
		guid, lid := inv.Address(node)
		also := phrase(onlyIf(described != name, described), onlyIf(guid != 0, guid.String()), onlyIf(lid != 0, "LID "+whole(int(lid))))
		d.Nodes = append(d.Nodes, chart.Entry{Name: name, Also: also, Box: tree.BoxOfNode(node)})
	}
	for id := range topology.LinkID(site.Links()) {
		link := site.Link(id)
		d.Links = append(d.Links, [4]int{int(link.Lower), inv.Exit(id.Up()).Port, int(link.Upper), inv.Exit(id.Down()).Port})
	}
	for _, f := range findings {
		d.Findings = append(d.Findings, f.Part)
	}
	return d
}
