package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

// Comparison presents variants beside their baseline.
func Comparison(answer scenarios.Answer[compared]) Report {
	rows := answer.Results
	records := func() Table { return comparisonRecords(rows) }
	return Report{
		Basis:   Pricing,
		Answer:  func() string { return comparisonAnswer(rows) },
		Blocks:  func() []Block { return comparisonBlocks(rows) },
		Records: records,
		Encode:  func(e *json.Encoder) error { return e.Encode(answer) },
		Figures: func(source Source) ([]chart.Figure, error) {
			curves, err := variantCurves(source.Plot, rows, records)
			return append(curves, variantFigures(rows)...), err
		},
		Summary: func() []Block {
			blocks := comparisonBlocks(rows)
			blocks[0].Title = "" // A page has said who wins.
			return blocks
		},
	}
}

var (
	variantName    = column[compared]{"variant", func(c *compared) string { return c.Variant }}
	variantRouting = column[compared]{"routing", func(c *compared) string { return c.Routing }}
)

func variantSweep(c *compared) scenarios.Swept { return c.Sweep }

func variantOutcome(c *compared) *whatif.Outcome { return &c.Outcome }

func variantHardware(c *compared) *whatif.Hardware { return &c.Hardware }

func comparisonBlocks(rows []compared) []Block {
	name := append(sweepColumns(rows, variantSweep), variantName)
	table := tabulate(rows, slices.Concat(name, timeColumns(variantOutcome), []column[compared]{
		{"change", changeOf},
		{"spread", func(c *compared) string { return given(c.Spread, percent) }},
		{"verdict", standing},
		{"bottleneck", func(c *compared) string { return c.Bottleneck }},
		variantRouting,
		unlessAllSame(rows, column[compared]{"ranks", func(c *compared) string { return whole(c.Ranks) }}),
	}, hardwareColumns(variantHardware, "NICs", money), []column[compared]{
		{"extra", func(c *compared) string {
			return onlyIf(c.Variant != whatif.Baseline, given(c.CostChange, signedMoney))
		}},
		{"gain/cost", func(c *compared) string {
			return given(c.GainPerCost, func(gain float64) string { return fmt.Sprintf("%.2f", gain) })
		}},
	})...)
	block := Block{
		Title:   winnerOf(rows),
		Table:   table.withoutEmptyColumns(),
		Remarks: outcomeRemarks(rows, variantOutcome),
		Winners: rowsWhere(rows, func(c *compared) bool { return c.Winner }),
	}
	if slices.ContainsFunc(rows, func(c compared) bool { return c.Spread != nil }) {
		block.Remarks = append(block.Remarks, "spread is how far equally good routings, placements and trials move the time; a change within it may be luck")
	}
	if slices.ContainsFunc(rows, func(c compared) bool { return c.GainPerCost != nil }) {
		block.Remarks = append(block.Remarks, "gain/cost is the share of the time saved, over the share added to the cost")
	}
	if !slices.ContainsFunc(rows, func(c compared) bool { return len(c.Calls) > 1 }) {
		return []Block{block}
	}
	calls := tabulate(rows, name...).joined("", func(i int) (Table, bool) { return callTable(rows[i].Calls), true })
	return []Block{block, {Table: calls.withoutEmptyColumns()}}
}

func changeOf(c *compared) string {
	if c.Change == nil && c.Status == scenarios.OK && c.Finishing < 1 {
		return "fails more"
	}
	return onlyIf(c.Variant != whatif.Baseline, given(c.Change, signedPercent))
}

func comparisonRecords(rows []compared) Table {
	name := append(sweepRecords(rows, variantSweep), variantName)
	return tabulate(rows, slices.Concat(name, outcomeRecords(variantOutcome), []column[compared]{
		{"change", func(c *compared) string { return given(c.Change, exact) }},
		variantRouting,
	}, hardwareColumns(variantHardware, "nics", amount), []column[compared]{
		{"cost_change", func(c *compared) string { return given(c.CostChange, amount) }},
		{"spread", func(c *compared) string { return given(c.Spread, exact) }},
		{"within_spread", func(c *compared) string { return strconv.FormatBool(c.WithinSpread) }},
		{"winner", func(c *compared) string { return strconv.FormatBool(c.Winner) }},
		{"gain_per_cost", func(c *compared) string { return given(c.GainPerCost, exact) }},
		{"watts", func(c *compared) string { return given(c.Watts, exact) }},
		{"goodput", func(c *compared) string { return given(c.Goodput, exact) }},
	})...)
}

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
	headline := fmt.Sprintf("Winner: %s, which takes %s less time", w.Variant, percent(-*w.Change))
	if w.Cost == nil || *rows[0].Cost == 0 {
		return headline
	}
	extra := *w.CostChange / *rows[0].Cost
	switch {
	case extra < 0:
		return headline + " and costs " + percent(-extra) + " less"
	case extra == 0:
		return headline + " at the same cost"
	}
	return headline + " for " + percent(extra) + " more cost"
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

func comparisonAnswer(rows []compared) string {
	base := &rows[0]
	if len(base.Sweep) > 0 {
		return sweptComparisonAnswer(rows)
	}
	winner := winnerOf(rows)
	said := []string{onlyIf(winner != "", winner+"."), "The baseline " + outcomeOf(base) + "."}
	var savings []string
	for i := 1; i < len(rows); i++ {
		c := &rows[i]
		saves := c.Change != nil && c.CostChange != nil && *c.CostChange < 0
		switch {
		case saves && !c.Winner:
			savings = append(savings, savingOf(c, *base.Cost))
		case c.Winner || len(rows) == 2:
			said = append(said, fmt.Sprintf("The variant %q %s.", c.Variant, outcomeOf(c)))
		}
	}
	return sentences(sentences(said...), onlyIf(savings != nil, "Cheaper than the baseline: "+firstOf(savings)+"."))
}

func outcomeOf(c *compared) string {
	if c.Status != scenarios.OK {
		return "fails: " + c.Reason
	}
	cost := given(c.Cost, func(cost float64) string { return " and costs " + money(cost) })
	goodput := given(c.Goodput, func(share float64) string { return " at a goodput of " + percent(share) })
	return "takes " + c.Time.String() + goodput + cost + onlyIf(c.Finishing < 1, ", and "+finishingNote(c.Finishing))
}

// savingOf sets what a variant saves against its time. The winner is only the fastest, and a buyer may want this one.
func savingOf(c *compared, baseCost float64) string {
	luck := onlyIf(c.WithinSpread, ", which may be luck")
	return fmt.Sprintf("%q saves %s of the cost, for %s in time%s", c.Variant, percent(-*c.CostChange/baseCost), signedPercent(*c.Change), luck)
}

func sweptComparisonAnswer(rows []compared) string {
	var times []scenarios.Seconds
	var wins []win
	for _, c := range rows {
		if c.Finishing == 1 {
			times = append(times, c.Time)
		}
		if c.Winner {
			wins = append(wins, win{c.Variant, sweepWithout(c.Sweep)})
		}
	}
	if !varies(rows, variantName.cell) {
		return spanOf(times, "There is no variant. Over the sweep, where it always finishes, the workload takes %s.")
	}
	return onlyIf(wins != nil, winsSentence("The winner", wins))
}
