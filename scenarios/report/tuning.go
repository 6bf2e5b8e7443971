package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/tune"
)

type tuned = tune.Tuned

// Tuning presents a rules file. As a table it is the file itself, with the timings in comments.
func Tuning(answer scenarios.Answer[tuned]) Report {
	rules := tune.RulesFile(answer.Results)
	operation := column[tuned]{"operation", func(t *tuned) string { return t.Operation }}
	ranks := column[tuned]{"ranks", func(t *tuned) string { return whole(t.Ranks) }}
	algorithm := column[tuned]{"algorithm", func(t *tuned) string { return t.Algorithm }}
	blocks := func(margin ...column[tuned]) []Block {
		timings := tabulate(answer.Results, append(margin, []column[tuned]{
			operation,
			ranks,
			{"size", func(t *tuned) string { return t.Size.String() }},
			algorithm,
			{"segment", func(t *tuned) string { return onlyIf(t.Segment > 0, t.Segment.String()) }},
			{"simulated", func(t *tuned) string { return t.Time.String() }},
			{"default", func(t *tuned) string { return t.Default }},
			{"speed-up", func(t *tuned) string { return onlyIf(t.DefaultTime > 0, fmt.Sprintf("%.2fx", speedUp(*t))) }},
		}...)...)
		return []Block{{Remarks: strings.Split(rules, "\n")}, {Table: timings.withoutEmptyColumns()}}
	}
	return Report{
		Basis:   Simulation,
		Answer:  func() string { return tuningAnswer(answer.Results) },
		Figures: always(tuningFigures, answer.Results),
		Blocks:  func() []Block { return blocks(column[tuned]{"#", func(*tuned) string { return "#" }}) },
		Summary: func() []Block { return blocks() },
		Records: func() Table {
			return tabulate(answer.Results, []column[tuned]{
				operation,
				ranks,
				algorithm,
				{"size_bytes", func(t *tuned) string { return whole(t.Size) }},
				{"segment_bytes", func(t *tuned) string { return whole(t.Segment) }},
				{"time_s", func(t *tuned) string { return exact(t.Time) }},
				{"default_algorithm", func(t *tuned) string { return t.Default }},
				{"default_time_s", func(t *tuned) string { return exact(t.DefaultTime) }},
			}...)
		},
		Encode: func(e *json.Encoder) error {
			return e.Encode(struct {
				scenarios.Answer[tuned]
				Rules string `json:"rules"`
			}{answer, rules})
		},
	}
}

func speedUp(t tuned) float64 { return float64(t.DefaultTime / t.Time) }

func tuningAnswer(results []tuned) string {
	better := slices.DeleteFunc(slices.Clone(results), func(t tuned) bool { return t.Time >= t.DefaultTime })
	if len(better) == 0 {
		return fmt.Sprintf("No rule beats Open MPI's own choice in any of %s.", counted(len(results), "case"))
	}
	best := slices.MaxFunc(better, func(a, b tuned) int { return cmp.Compare(speedUp(a), speedUp(b)) })
	return fmt.Sprintf("These rules beat Open MPI's own choice in %d of %d cases. They gain the most, %.2fx, with %s for %s.",
		len(better), len(results), speedUp(best), best.Algorithm, phrase(best.Operation, whole(best.Ranks)+" ranks", onlyIf(best.Size > 0, best.Size.String())))
}

func tuningFigures(results []tuned) []chart.Figure {
	var ps panels
	for _, t := range results {
		if t.Size > 0 {
			title := phrase(t.Operation, whole(t.Ranks)+" ranks")
			ps.add(title, "with these rules", chart.Point{X: float64(t.Size), Y: float64(t.Time)})
			ps.add(title, "Open MPI's own choice", chart.Point{X: float64(t.Size), Y: float64(t.DefaultTime)})
		}
	}
	return ps.figures("tuning", "Simulated time", "", func(series []chart.Series) chart.Curves {
		series[1].Style = chart.Dashed
		return chart.Curves{X: sizeAxis(), Y: timeAxis(), Series: series}
	})
}
