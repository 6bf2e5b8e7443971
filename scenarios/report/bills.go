package report

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

type (
	bill = whatif.Bill
	item = whatif.Item
)

// Bills presents bills of materials.
func Bills(answer scenarios.Answer[bill]) Report {
	bills := answer.Results
	return Report{
		Answer: func() string { return billAnswer(bills) }, Basis: Counting,
		Blocks: func() (blocks []Block) {
			for i := range bills {
				b := &bills[i]
				blocks = append(blocks, Block{Title: onlyIf(len(bills) > 1, phrase(b.Variant, b.Sweep.String())), Table: billTable(b), Remarks: billRemarks(b)})
			}
			return blocks
		},
		Records: func() Table {
			name := append(sweepRecords(bills, func(b *bill) scenarios.Swept { return b.Sweep }), column[bill]{"variant", func(b *bill) string { return b.Variant }})
			return tabulate(bills, name...).joined("", func(i int) (Table, bool) { return itemRecords(bills[i].Items), true })
		},
		Encode:  func(e *json.Encoder) error { return e.Encode(answer) },
		Figures: always(billFigures, bills),
	}
}

func billTable(b *bill) Table {
	total := item{Article: whatif.Article{Part: "total"}, Cost: b.Cost, Watts: b.Watts}
	return tabulate(append(slices.Clone(b.Items), total), []column[item]{
		{"part", func(i *item) string { return string(i.Part) }},
		{"level", func(i *item) string {
			return onlyIf(i.Part == whatif.Switch, whole(i.Level)) + onlyIf(i.Medium != "", fmt.Sprintf("%d to %d", i.Level, i.Upper))
		}},
		{"kind", func(i *item) string { return string(i.Medium) + onlyIf(i.Ports > 0, whole(i.Ports)+" ports") }},
		{"rate", func(i *item) string { return onlyIf(i.Rate > 0 && i.Part != whatif.Host, i.Rate.String()) }},
		{"count", func(i *item) string { return onlyIf(i.Count > 0, whole(i.Count)) }},
		{"price", func(i *item) string { return given(i.Price, money) }},
		{"cost", func(i *item) string { return given(i.Cost, money) }},
		{"power", func(i *item) string {
			return given(i.Watts, func(watts float64) string { return onlyIf(watts > 0, fmt.Sprintf("%.2fkW", watts/1000)) })
		}},
	}...).withoutEmptyColumns()
}

func billRemarks(b *bill) []string {
	switch {
	case b.Cost == nil:
		return []string{"prices, with watts among them, would add the cost and the power"}
	case b.Watts == nil:
		return []string{"watts among the prices would add the power"}
	}
	return nil
}

func itemRecords(items []item) Table {
	return tabulate(items, []column[item]{
		{"part", func(i *item) string { return string(i.Part) }},
		{"level", func(i *item) string { return whole(i.Level) }},
		{"upper_level", func(i *item) string { return onlyIf(i.Medium != "", whole(i.Upper)) }},
		{"kind", func(i *item) string { return string(i.Medium) }},
		{"bits_per_s", func(i *item) string { return exact(i.Rate) }},
		{"ports", func(i *item) string { return onlyIf(i.Ports > 0, whole(i.Ports)) }},
		{"count", func(i *item) string { return whole(i.Count) }},
		{"price", func(i *item) string { return given(i.Price, exact) }},
		{"cost", func(i *item) string { return given(i.Cost, exact) }},
		{"watts", func(i *item) string { return given(i.Watts, exact) }},
	}...)
}

func billName(b *bill) string { return phrase(b.Variant, sweepWithout(b.Sweep)) }

func billAnswer(bills []bill) string {
	var said []string
	for _, b := range bills {
		switches := 0
		for _, i := range b.Items {
			if i.Part == whatif.Switch {
				switches += i.Count
			}
		}
		cost := given(b.Cost, func(cost float64) string { return " and costs " + money(cost) })
		said = append(said, either(len(bills) > 1, billName(&b), "The fabric")+" has "+counted(switches, "switch")+cost)
	}
	return firstOf(said) + "."
}

// billFigures splits the cost of each bill that has one by kind of part.
func billFigures(bills []bill) []chart.Figure {
	bars := chart.Bars{X: chart.Axis{Label: costLabel}}
	for _, b := range bills {
		if b.Cost == nil {
			continue
		}
		bar := chart.Bar{Label: onlyIf(len(bills) > 1, billName(&b)), Note: money(*b.Cost)}
		for _, i := range b.Items {
			if i.Cost != nil {
				bars.AddPart(&bar, string(i.Part), *i.Cost)
			}
		}
		bars.Bars = append(bars.Bars, bar)
	}
	if bars.Bars == nil {
		return nil
	}
	return []chart.Figure{barFigure("cost", "Where the money goes", "", bars)}
}
