package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
)

func disturbanceFacts(r *result) []string {
	d := r.Disturbance
	if d == nil {
		return nil
	}
	return []string{
		"stopped at", onlyIf(r.Status != scenarios.OK, r.Time.String()), "cause", d.Cause, "undisturbed", d.Undisturbed.String(),
		"slowdown", factor(d.Slowdown), "goodput", onlyIf(r.Status == scenarios.OK, percent(d.Goodput)),
		"recoveries", onlyIf(d.Recoveries > 0, whole(d.Recoveries)), "checkpoints", onlyIf(d.Checkpoints > 0, whole(d.Checkpoints)),
		"finished", brief(d.Fates.Finished), "died", brief(d.Fates.Died), "missed data", brief(d.Fates.MissedData),
		"left waiting", brief(d.Fates.Waiting), "aborted", brief(d.Fates.Aborted),
	}
}

// failureBlocks has the timeline of a lone result, or the rankings of an exhaustive study.
func failureBlocks(results []result, summaries []summary) (blocks []Block) {
	const shown = 40
	if r := &results[0]; len(results) == 1 && r.Disturbance != nil {
		block := Block{Table: Table{Header: []string{"time", "event"}}}
		for i, entry := range r.Timeline {
			if i < shown || i == len(r.Timeline)-1 {
				block.Rows = append(block.Rows, []string{entry.At.String(), brief(entry.Event)})
			} else if i == shown {
				block.Rows = append(block.Rows, []string{"...", "more in --format json"})
			}
		}
		return []Block{block}
	}
	for _, s := range summaries {
		if s.Harm != nil {
			r := s.Typical
			title := sentences("Harm to", r.Operation, algorithmName(r), traitsOf(r).size, s.Sweep.String())
			blocks = append(blocks, Block{Title: title, Table: harmTable(s.Harm)})
		}
	}
	return blocks
}

// harmTable has one row for the parts that do alike.
func harmTable(ranking []run.Harm) Table {
	const rows, names = 20, 4
	table := Table{Header: []string{"kills the job", "slowdown", "at worst", "count", "parts"}}
	cells := func(h run.Harm) []string {
		return []string{percent(h.Fatal), factor(h.MeanSlowdown), onlyIf(h.WorstSlowdown > h.MeanSlowdown, factor(h.WorstSlowdown))}
	}
	for len(ranking) > 0 && len(table.Rows) < rows {
		var parts []string
		row := cells(ranking[0])
		for ; len(ranking) > 0 && slices.Equal(cells(ranking[0]), row); ranking = ranking[1:] {
			parts = append(parts, ranking[0].Part)
		}
		table.Rows = append(table.Rows, append(row, whole(len(parts)), strings.Join(parts[:min(len(parts), names)], ", ")+onlyIf(len(parts) > names, ", ...")))
	}
	if len(ranking) > 0 {
		table.Rows = append(table.Rows, []string{"", "less", "", whole(len(ranking)), "in --format json"})
	}
	return table.withoutEmptyColumns()
}

func failureColumns() []column[summary] {
	slowdown := func(pick func(*run.Slowdowns) *scenarios.Estimate, ofOneTrial bool) func(*summary) string {
		return func(s *summary) string {
			if s.Slowdown == nil || s.Trials == 1 && !ofOneTrial {
				return ""
			}
			e := pick(s.Slowdown)
			if e == nil {
				return onlyIf(s.Finished > 0, "fails")
			}
			return factor(e.Value) + onlyIf(e.HasInterval() && factor(e.Low) != factor(e.High) && s.Harm == nil, fmt.Sprintf(" (%.4g to %.4g)", e.Low, e.High))
		}
	}
	fates := func(pick func(scenarios.Fates) string) func(*summary) string {
		return func(s *summary) string {
			if s.Trials > 1 || s.Typical.Disturbance == nil {
				return ""
			}
			return brief(pick(s.Typical.Fates))
		}
	}
	return []column[summary]{
		{"slowdown", slowdown(func(s *run.Slowdowns) *scenarios.Estimate { return s.Median }, true)},
		{"p90", slowdown(func(s *run.Slowdowns) *scenarios.Estimate { return s.P90 }, false)},
		{"goodput", func(s *summary) string {
			if s.Slowdown == nil || s.Finished == 0 {
				return ""
			}
			return percent(s.Slowdown.Goodput.Value)
		}},
		{"died", fates(func(f scenarios.Fates) string { return f.Died })},
		{"missed data", fates(func(f scenarios.Fates) string { return f.MissedData })},
	}
}

// failureRecords has no columns unless some result was disturbed.
func failureRecords(results []result) (columns []column[result]) {
	if !slices.ContainsFunc(results, func(r result) bool { return r.Disturbance != nil }) {
		return nil
	}
	type disturbance = run.Disturbance
	for _, c := range []column[disturbance]{
		{"undisturbed_s", func(d *disturbance) string { return exact(d.Undisturbed) }},
		{"time_lost_s", func(d *disturbance) string { return exact(d.TimeLost) }},
		{"slowdown", func(d *disturbance) string { return onlyIf(d.Slowdown > 0, exact(d.Slowdown)) }},
		{"goodput", func(d *disturbance) string { return exact(d.Goodput) }},
		{"failure_count", func(d *disturbance) string { return whole(d.Faults) }},
		{"recoveries", func(d *disturbance) string { return whole(d.Recoveries) }},
		{"checkpoints", func(d *disturbance) string { return whole(d.Checkpoints) }},
		{"finished", func(d *disturbance) string { return d.Fates.Finished }},
		{"died", func(d *disturbance) string { return d.Fates.Died }},
		{"missed_data", func(d *disturbance) string { return d.Fates.MissedData }},
		{"waiting", func(d *disturbance) string { return d.Fates.Waiting }},
		{"aborted", func(d *disturbance) string { return d.Fates.Aborted }},
		{"cause", func(d *disturbance) string { return d.Cause }},
		{"tried", func(d *disturbance) string { return strings.Join(d.Tried, ", ") }},
	} {
		columns = append(columns, column[result]{c.heading, func(r *result) string {
			return given(r.Disturbance, func(d disturbance) string { return c.cell(&d) })
		}})
	}
	return columns
}
