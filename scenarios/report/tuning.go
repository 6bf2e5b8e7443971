package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/tune"
)

type tuned = tune.Tuned

// Tuning presents a rules file. As a table it is the file itself, with the timings in comments.
func Tuning(answer scenarios.Answer[tuned]) Report {
	rules := tune.RulesFile(answer.Results)
	call := []column[tuned]{
		{"operation", func(t *tuned) string { return t.Operation }},
		{"ranks", func(t *tuned) string { return whole(t.Ranks) }},
		{"algorithm", func(t *tuned) string { return t.Algorithm }},
	}
	return Report{
		Answer: func() string { return tuningAnswer(answer.Results) }, Basis: Simulation,
		Figures: always(tuningFigures, answer.Results),
		Blocks: func() []Block {
			return []Block{{Remarks: strings.Split(rules, "\n")}, {Table: tabulate(answer.Results, slices.Concat(
				[]column[tuned]{{"#", func(*tuned) string { return "#" }}}, call[:2],
				[]column[tuned]{{"size", func(t *tuned) string { return t.Size.String() }}}, call[2:], []column[tuned]{
					{"segment", func(t *tuned) string { return onlyIf(t.Segment > 0, t.Segment.String()) }},
					{"simulated", func(t *tuned) string { return t.Time.String() }},
					{"default", func(t *tuned) string { return t.Default }},
					{"speed-up", func(t *tuned) string {
						return onlyIf(t.DefaultTime > 0, fmt.Sprintf("%.2fx", float64(t.DefaultTime/t.Time)))
					}},
				})...).withoutEmptyColumns()}}
		},
		Records: func() Table {
			return tabulate(answer.Results, slices.Concat(call, []column[tuned]{
				{"size_bytes", func(t *tuned) string { return whole(t.Size) }},
				{"segment_bytes", func(t *tuned) string { return whole(t.Segment) }},
				{"time_s", func(t *tuned) string { return exact(t.Time) }},
				{"default_algorithm", func(t *tuned) string { return t.Default }},
				{"default_time_s", func(t *tuned) string { return exact(t.DefaultTime) }},
			})...)
		},
		Encode: func(e *json.Encoder) error {
			return e.Encode(struct {
				scenarios.Answer[tuned]
				Rules string `json:"rules"`
			}{answer, rules})
		},
	}
}
