package report

import (
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

type (
	compared = whatif.Compared
	design   = whatif.Design
)

const costLabel = "cost, in the scenario's currency"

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
		{"goodput", func(r *R) string { return given(of(r).Goodput, percent) }},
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
		outcome := of(&rows[i])
		remark := string(outcome.Status) + ": " + outcome.Reason
		if outcome.Reason != "" && !slices.Contains(remarks, remark) {
			remarks = append(remarks, remark)
		}
	}
	return remarks
}
