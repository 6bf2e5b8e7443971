package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
	"github.com/fabricsim/fabricsim/topology/units"
)

type (
	compared = whatif.Compared
	design   = whatif.Design
)

// Comparison presents variants beside their baseline.
func Comparison(answer scenarios.Answer[compared]) Report {
	rows := answer.Results
	swept := func(c *compared) scenarios.Swept { return c.Sweep }
	variant := column[compared]{"variant", func(c *compared) string { return c.Variant }}
	name := append(sweepColumns(rows, swept), variant)
	outcome := func(c *compared) *whatif.Outcome { return &c.Outcome }
	hardware := func(c *compared) *whatif.Hardware { return &c.Hardware }
	routing := column[compared]{"routing", func(c *compared) string { return c.Routing }}
	r := Report{
		Answer: func() string { return comparisonAnswer(rows) }, Basis: Pricing,
		Blocks: func() []Block {
			table := tabulate(rows, slices.Concat(name, timeColumns(outcome), []column[compared]{
				{"change", func(c *compared) string {
					if c.Change == nil && c.Status == scenarios.OK && c.Finishing < 1 {
						return "fails more"
					}
					return given(c.Change, func(change float64) string {
						return onlyIf(c.Variant != whatif.Baseline, fmt.Sprintf("%+.1f%%", 100*change))
					})
				}},
				{"spread", func(c *compared) string { return given(c.Spread, percentTenths) }},
				{"verdict", standing},
				{"bottleneck", func(c *compared) string { return c.Bottleneck }},
				routing, unlessAllSame(rows, column[compared]{"ranks", func(c *compared) string { return whole(c.Ranks) }}),
			}, hardwareColumns(hardware, "NICs", money), []column[compared]{
				{"extra", func(c *compared) string {
					return given(c.CostChange, func(extra float64) string {
						return onlyIf(c.Variant != whatif.Baseline, onlyIf(extra >= 0, "+")+money(extra))
					})
				}},
				{"gain/cost", func(c *compared) string {
					return given(c.GainPerCost, func(gain float64) string { return fmt.Sprintf("%.2f", gain) })
				}},
			})...)
			blocks := []Block{{Title: winnerOf(rows), Table: table.withoutEmptyColumns(), Remarks: outcomeRemarks(rows, outcome)}}
			if slices.ContainsFunc(rows, func(c compared) bool { return c.Spread != nil }) {
				blocks[0].Remarks = append(blocks[0].Remarks, "spread is how far equally good routings and placements move the time; a change within it may be luck")
			}
			if slices.ContainsFunc(rows, func(c compared) bool { return c.GainPerCost != nil }) {
				blocks[0].Remarks = append(blocks[0].Remarks, "gain/cost is the share of the time saved, over the share added to the cost")
			}
			if slices.ContainsFunc(rows, func(c compared) bool { return len(c.Calls) > 1 }) {
				blocks = append(blocks, Block{Table: tabulate(rows, name...).joined("", func(i int) (Table, bool) { return callTable(rows[i].Calls), true }).withoutEmptyColumns()})
			}
			return blocks
		},
		Records: func() Table {
			return tabulate(rows, slices.Concat(append(sweepRecords(rows, swept), variant), outcomeRecords(outcome), []column[compared]{
				{"change", func(c *compared) string { return given(c.Change, exact) }}, routing,
			}, hardwareColumns(hardware, "nics", amount), []column[compared]{
				{"cost_change", func(c *compared) string { return given(c.CostChange, amount) }},
				{"spread", func(c *compared) string { return given(c.Spread, exact) }},
				{"within_spread", func(c *compared) string { return strconv.FormatBool(c.WithinSpread) }},
				{"winner", func(c *compared) string { return strconv.FormatBool(c.Winner) }},
				{"gain_per_cost", func(c *compared) string { return given(c.GainPerCost, exact) }},
				{"watts", func(c *compared) string { return given(c.Watts, exact) }},
			})...)
		},
		Encode: func(e *json.Encoder) error { return e.Encode(answer) },
	}
	r.Figures = func(source Source) ([]chart.Figure, error) {
		curves, err := variantCurves(source.Plot, rows, r.Records)
		return append(curves, variantFigures(rows)...), err
	}
	// A page has said who wins.
	r.Summary = func() []Block {
		blocks := r.Blocks()
		blocks[0].Title = ""
		blocks[0].Winners = rowsWhere(rows, func(c *compared) bool { return c.Winner })
		return blocks
	}
	return r
}

func percentTenths(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func standing(c *compared) string {
	return onlyIf(c.Winner, "winner") + onlyIf(c.WithinSpread, "within the spread")
}

// winnerOf is empty for a sweep, whose points have a winner each.
func winnerOf(rows []compared) string {
	winners := slices.DeleteFunc(slices.Clone(rows), func(c compared) bool { return !c.Winner })
	if len(winners) != 1 || len(rows) == 1 || len(winners[0].Sweep) > 0 {
		return ""
	}
	w := &winners[0]
	switch {
	case w.Variant == whatif.Baseline:
		return "Winner: the baseline, as no variant is surely faster"
	case w.Change == nil:
		return "Winner: " + w.Variant
	}
	headline := fmt.Sprintf("Winner: %s, which takes %s less time", w.Variant, percentTenths(-*w.Change))
	if w.Cost == nil || *rows[0].Cost == 0 {
		return headline
	}
	if extra := *w.CostChange / *rows[0].Cost; extra < 0 {
		return headline + " and costs " + percentTenths(-extra) + " less"
	}
	return headline + " for " + percentTenths(*w.CostChange / *rows[0].Cost) + " more cost"
}

// Designs presents a capacity search: as a table its frontier, and otherwise all designs.
func Designs(search whatif.Search) Report {
	outcome := func(d *design) *whatif.Outcome { return &d.Outcome }
	hardware := func(d *design) *whatif.Hardware { return &d.Hardware }
	radix := column[design]{"radix", func(d *design) string { return whole(d.Radix) }}
	rails := column[design]{"rails", func(d *design) string { return whole(d.Rails) }}
	layout := column[design]{"rail_layout", func(d *design) string { return string(d.RailLayout) }}
	routing := column[design]{"routing", func(d *design) string { return d.Routing }}
	levels := column[design]{"levels", func(d *design) string { return whole(d.Levels) }}
	r := Report{
		Answer: func() string { return designAnswer(search) }, Basis: Designing,
		Blocks: func() []Block {
			frontier := slices.DeleteFunc(slices.Clone(search.Results), func(d design) bool { return !d.Frontier })
			if len(frontier) == 0 {
				frontier = search.Results
			}
			table := tabulate(frontier, slices.Concat([]column[design]{
				radix, {"taper", tapers}, rails, unlessAllSame(search.Results, layout),
				{"rate", func(d *design) string { return d.Rate.String() }}, routing, levels,
			}, hardwareColumns(hardware, "NICs", money)[1:], timeColumns(outcome), []column[design]{
				{"target", func(d *design) string { return map[bool]string{true: "met", false: "missed"}[d.Meets] }},
				{"bottleneck", func(d *design) string { return d.Bottleneck }},
			})...)
			return []Block{{Title: cheapest(search)}, {
				Title: fmt.Sprintf("The frontier of cost and time, out of %d designs", len(search.Results)),
				Table: table.withoutEmptyColumns(), Remarks: outcomeRemarks(frontier, outcome),
				Winners: rowsWhere(frontier, func(d *design) bool {
					return d.Meets && *d.Cost == *search.Cheapest.Cost && d.Time == search.Cheapest.Time
				}),
			}}
		},
		Records: func() Table {
			return tabulate(search.Results, slices.Concat([]column[design]{
				radix, {"oversubscription", func(d *design) string { return exact(d.Oversubscription) }}, rails,
				{"link_bits_per_s", func(d *design) string { return exact(d.Rate) }}, levels,
			}, hardwareColumns(hardware, "nics", amount), outcomeRecords(outcome), []column[design]{
				{"meets_target", func(d *design) string { return strconv.FormatBool(d.Meets) }},
				{"frontier", func(d *design) string { return strconv.FormatBool(d.Frontier) }},
				{"tapers", tapers}, layout, routing, {"watts", func(d *design) string { return given(d.Watts, exact) }},
			})...)
		},
		Encode:  func(e *json.Encoder) error { return e.Encode(search) },
		Figures: always(frontierFigures, search),
	}
	r.Summary = func() []Block { return r.Blocks()[1:] }
	return r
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

// amount is money for a record, without the errors of summing.
func amount(sum float64) string { return units.Digits(sum, 12) }

// money has separators, and cents unless it is whole.
func money(sum float64) string {
	return strings.TrimSuffix(message.NewPrinter(language.English).Sprintf("%.2f", sum), ".00")
}

func given[F any](value *F, spell func(F) string) string {
	if value == nil {
		return ""
	}
	return spell(*value)
}

// unlessAllSame empties a column that tells no rows apart.
func unlessAllSame[R any](rows []R, c column[R]) column[R] {
	differs := slices.ContainsFunc(rows, func(row R) bool { return c.cell(&row) != c.cell(&rows[0]) })
	return column[R]{c.heading, func(row *R) string { return onlyIf(differs, c.cell(row)) }}
}

func hardwareColumns[R any](of func(*R) *whatif.Hardware, nics string, spell func(float64) string) []column[R] {
	return []column[R]{
		{"hosts", func(r *R) string { return whole(of(r).Hosts) }},
		{nics, func(r *R) string { return whole(of(r).NICs) }},
		{"switches", func(r *R) string { return whole(of(r).Switches) }},
		{"links", func(r *R) string { return whole(of(r).Links) }},
		{"cost", func(r *R) string { return given(of(r).Cost, spell) }},
	}
}

func timeColumns[R any](of func(*R) *whatif.Outcome) []column[R] {
	return []column[R]{
		{"time", func(r *R) string {
			if of(r).Status != scenarios.OK {
				return string(of(r).Status)
			}
			return of(r).Time.String()
		}},
		{"finished", func(r *R) string { return onlyIf(of(r).Finishing > 0 && of(r).Finishing < 1, percent(of(r).Finishing)) }},
	}
}

func outcomeRecords[R any](of func(*R) *whatif.Outcome) []column[R] {
	return []column[R]{
		{"status", func(r *R) string { return string(of(r).Status) }},
		{"reason", func(r *R) string { return of(r).Reason }},
		{"time_s", func(r *R) string { return onlyIf(of(r).Status == scenarios.OK, exact(of(r).Time)) }},
		{"finishing", func(r *R) string { return exact(of(r).Finishing) }},
		{"bottleneck", func(r *R) string { return of(r).Bottleneck }},
		{"ranks", func(r *R) string { return whole(of(r).Ranks) }},
	}
}

func outcomeRemarks[R any](rows []R, of func(*R) *whatif.Outcome) (remarks []string) {
	for i := range rows {
		if remark := "failed: " + of(&rows[i]).Reason; of(&rows[i]).Reason != "" && !slices.Contains(remarks, remark) {
			remarks = append(remarks, remark)
		}
	}
	return remarks
}

func callTable(calls []whatif.Call) Table {
	total := 0.0
	for _, c := range calls {
		total += c.Weight * float64(c.Time)
	}
	return tabulate(calls, []column[whatif.Call]{
		{"operation", func(c *whatif.Call) string { return c.Operation }},
		{"size", func(c *whatif.Call) string { return onlyIf(c.Size > 0, c.Size.String()) }},
		{"algorithm", func(c *whatif.Call) string { return c.Algorithm }},
		{"weight", func(c *whatif.Call) string { return exact(c.Weight) }},
		{"each", func(c *whatif.Call) string { return positive(c.Time) }},
		{"share", func(c *whatif.Call) string { return onlyIf(c.Time > 0, percent(c.Weight*float64(c.Time)/total)) }},
	}...)
}
