package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

// Designs presents a capacity search: as a table its frontier, and otherwise all designs.
func Designs(search whatif.Search) Report {
	return Report{
		Basis:   Designing,
		Answer:  func() string { return designAnswer(search) },
		Blocks:  func() []Block { return []Block{{Title: cheapest(search)}, frontierBlock(search)} },
		Summary: func() []Block { return []Block{frontierBlock(search)} },
		Records: func() Table { return designRecords(search.Results) },
		Encode:  func(e *json.Encoder) error { return e.Encode(search) },
		Figures: always(frontierFigures, search),
	}
}

var (
	designRadix   = column[design]{"radix", func(d *design) string { return whole(d.Radix) }}
	designRails   = column[design]{"rails", func(d *design) string { return whole(d.Rails) }}
	designLayout  = column[design]{"rail_layout", func(d *design) string { return string(d.RailLayout) }}
	designRouting = column[design]{"routing", func(d *design) string { return d.Routing }}
	designLevels  = column[design]{"levels", func(d *design) string { return whole(d.Levels) }}
)

func designOutcome(d *design) *whatif.Outcome { return &d.Outcome }

func designHardware(d *design) *whatif.Hardware { return &d.Hardware }

func frontierBlock(search whatif.Search) Block {
	frontier := slices.DeleteFunc(slices.Clone(search.Results), func(d design) bool { return !d.Frontier })
	if len(frontier) == 0 {
		frontier = search.Results
	}
	withoutHosts := hardwareColumns(designHardware, "NICs", money)[1:]
	table := tabulate(frontier, slices.Concat([]column[design]{
		designRadix, {"taper", tapers}, designRails, unlessAllSame(search.Results, designLayout),
		{"rate", func(d *design) string { return d.Rate.String() }}, designRouting, designLevels,
	}, withoutHosts, timeColumns(designOutcome), []column[design]{
		{"target", func(d *design) string { return either(d.Meets, "met", "missed") }},
		{"bottleneck", func(d *design) string { return d.Bottleneck }},
	})...)
	isCheapest := func(d *design) bool {
		return d.Meets && *d.Cost == *search.Cheapest.Cost && d.Time == search.Cheapest.Time
	}
	return Block{
		Title:   fmt.Sprintf("The frontier of cost and time, out of %d designs", len(search.Results)),
		Table:   table.withoutEmptyColumns(),
		Remarks: outcomeRemarks(frontier, designOutcome),
		Winners: rowsWhere(frontier, isCheapest),
	}
}

func designRecords(designs []design) Table {
	return tabulate(designs, slices.Concat([]column[design]{
		designRadix,
		{"oversubscription", func(d *design) string { return exact(d.Oversubscription) }},
		designRails,
		{"link_bits_per_s", func(d *design) string { return exact(d.Rate) }},
		designLevels,
	}, hardwareColumns(designHardware, "nics", amount), outcomeRecords(designOutcome), []column[design]{
		{"meets_target", func(d *design) string { return strconv.FormatBool(d.Meets) }},
		{"frontier", func(d *design) string { return strconv.FormatBool(d.Frontier) }},
		{"tapers", tapers},
		designLayout,
		designRouting,
		{"watts", func(d *design) string { return given(d.Watts, exact) }},
		{"goodput", func(d *design) string { return given(d.Goodput, exact) }},
	})...)
}

func cheapest(s whatif.Search) string {
	target := s.Target.String() + onlyIf(s.Percentile > 0, fmt.Sprintf(" in %.6g%% of trials", 100*s.Percentile))
	d := s.Cheapest
	if d == nil {
		return "No design is within " + target
	}
	return fmt.Sprintf("Cheapest within %s: radix %d, taper %s, rails %d%s, rate %v, routing %s, for %s",
		target, d.Radix, tapers(d), d.Rails, onlyIf(d.RailLayout != "", " as "+string(d.RailLayout)), d.Rate, d.Routing, money(*d.Cost))
}

func tapers(d *design) string {
	ratios := []string{ratio(d.Oversubscription)}
	for level := 1; level < len(d.Tapers); level++ {
		ratios = append(ratios, ratio(d.Tapers[level]))
	}
	return strings.Join(ratios, " then ")
}

func designAnswer(s whatif.Search) string {
	meeting := slices.DeleteFunc(slices.Clone(s.Results), func(d design) bool { return !d.Meets })
	if s.Cheapest != nil {
		return fmt.Sprintf("%s. It takes %v. %d of %d designs meet the target.", cheapest(s), s.Cheapest.Time, len(meeting), len(s.Results))
	}
	timed := slices.DeleteFunc(slices.Clone(s.Results), func(d design) bool { return d.Status != scenarios.OK })
	if len(timed) == 0 {
		return cheapest(s) + "."
	}
	fastest := slices.MinFunc(timed, func(a, b design) int { return cmp.Compare(a.Time, b.Time) })
	return fmt.Sprintf("%s. The fastest of %d takes %v.", cheapest(s), len(s.Results), fastest.Time)
}

func frontierFigures(s whatif.Search) []chart.Figure {
	timed := slices.DeleteFunc(slices.Clone(s.Results), func(d design) bool { return d.Cost == nil || d.Status != scenarios.OK })
	shared, labels := tellApart(timed, designTraits)
	frontier := chart.Series{Name: "the frontier", Style: chart.Stairs}
	others := chart.Series{Name: "other designs", Style: chart.Dots, Look: 4}
	target := chart.Series{Name: "target: " + s.Target.String(), Style: chart.Guide}
	best := chart.Series{Name: "the cheapest that meets it", Style: chart.Ringed, Look: 3}
	var costs []float64
	times := []float64{float64(s.Target)}
	for i, d := range timed {
		point := chart.Point{X: *d.Cost, Y: float64(d.Time), Label: labels[i]}
		costs = append(costs, point.X)
		times = append(times, point.Y)
		target.Points = append(target.Points, chart.Point{X: point.X, Y: float64(s.Target)})
		if d.Frontier {
			frontier.Points = append(frontier.Points, point)
		} else {
			others.Points = append(others.Points, point)
		}
	}
	curves := chart.Curves{
		X:      closeAround(chart.Axis{Label: costLabel}, costs),
		Y:      closeAround(chart.Axis{Label: "time", Unit: chart.Seconds}, times),
		Series: slices.DeleteFunc([]chart.Series{others, frontier, target}, func(s chart.Series) bool { return s.Points == nil }),
	}
	if d := s.Cheapest; d != nil {
		best.Points = []chart.Point{{X: *d.Cost, Y: float64(d.Time)}}
		curves.Series = append(curves.Series, best)
	}
	return []chart.Figure{{
		Name: "frontier", Title: titled("Cost against time", shared), Picture: curves,
		Caption: sentences("A design is on the frontier if all that cost no more are slower.",
			onlyIf(len(timed) < len(s.Results), "Those that fail, or were given up, have no time and are not drawn.")),
	}}
}

func designTraits(d *design) []string {
	job := ""
	if len(d.Calls) == 1 {
		job = d.Calls[0].Operation + " on " + counted(d.Ranks, "rank")
	}
	return []string{job, "radix " + whole(d.Radix), d.Rate.String(), "taper " + tapers(d), counted(d.Rails, "rail"), string(d.RailLayout), d.Routing}
}

// closeAround fits an axis to its values, since designs are often within a few percent of each other.
func closeAround(axis chart.Axis, values []float64) chart.Axis {
	if len(values) == 0 {
		return axis
	}
	least, most := slices.Min(values), slices.Max(values)
	axis.Log = least > 0 && most > 10*least
	axis.Zoomed = most > 1.002*least && most < 2*least
	axis.Label += onlyIf(axis.Zoomed, ", not from zero")
	return axis
}
