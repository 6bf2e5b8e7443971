package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
)

type verdict = scenarios.Verdict

// Verdicts presents what the checker found.
func Verdicts(answer scenarios.Answer[verdict]) Report {
	swept := func(v *verdict) scenarios.Swept { return v.Sweep }
	table := func(sweep []column[verdict]) Table {
		return tabulate(answer.Results, append(sweep, []column[verdict]{
			{"operation", func(v *verdict) string { return v.Operation }},
			{"algorithm", func(v *verdict) string { return v.Algorithm }},
			{"ranks", func(v *verdict) string { return whole(v.Ranks) }},
			{"size_bytes", func(v *verdict) string { return whole(v.Size) }},
			{"trial", func(v *verdict) string { return whole(v.Trial) }},
			{"verdict", func(v *verdict) string { return cmp.Or(v.Fault, "correct") }},
		}...)...)
	}
	return Report{
		Answer: func() string { return verdictAnswer(answer.Results) }, Basis: Logic,
		Blocks:  func() []Block { return []Block{{Table: table(sweepColumns(answer.Results, swept))}} },
		Records: func() Table { return table(sweepRecords(answer.Results, swept)) },
		Encode:  func(e *json.Encoder) error { return e.Encode(answer) },
	}
}

func verdictAnswer(verdicts []verdict) string {
	wrong := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return v.Correct })
	if len(wrong) == 0 {
		return fmt.Sprintf("The checker finds no fault in %s.", counted(len(verdicts), "schedule"))
	}
	first := wrong[0]
	return sentences(
		fmt.Sprintf("The checker finds a fault in %d of %s.", len(wrong), counted(len(verdicts), "schedule")),
		fmt.Sprintf("In %s %s: %s.", first.Operation, first.Algorithm, first.Fault))
}
