package report

import (
	"fmt"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
)

// workloadFields are those of a job that is a graph.
func workloadFields() []field {
	time := func(label, heading, record string, of func(*run.Workload) scenarios.Seconds) field {
		return field{
			label: label, heading: heading, rounded: ofWorkload(func(w *run.Workload) string { return of(w).String() }),
			record: record, exact: ofWorkload(func(w *run.Workload) string { return exact(of(w)) }),
		}
	}
	step := time("step time", "step", "step_time_s", func(w *run.Workload) scenarios.Seconds { return w.StepTime })
	step.rounded = func(r *result) string {
		return onlyIf(r.Iterations > 1, ofWorkload(func(w *run.Workload) string { return w.StepTime.String() })(r))
	}
	fields := []field{
		step,
		time("on a perfect network", "perfect", "perfect_network_s", func(w *run.Workload) scenarios.Seconds { return w.Perfect }),
		time("", "", "bubble_s", func(w *run.Workload) scenarios.Seconds { return w.Bubble }),
		time("exposed communication", "exposed", "exposed_communication_s", func(w *run.Workload) scenarios.Seconds { return w.Exposed }),
		{label: "  by parallelism", rounded: ofWorkload(kinds)},
		{
			label: "tokens a second", heading: "tokens/s", rounded: ofWorkload(func(w *run.Workload) string { return onlyIf(w.Tokens > 0, fmt.Sprintf("%.0f", w.Tokens)) }),
			record: "tokens_per_s", exact: ofWorkload(func(w *run.Workload) string { return onlyIf(w.Tokens > 0, exact(w.Tokens)) }),
		},
		{label: "folded calls", rounded: ofWorkload(folded), record: "folded", exact: ofWorkload(folded)},
	}
	for i, name := range kindNames {
		cell := func(w *run.Workload) string {
			return given(w.ByKind, func(k run.ByKind) string { return exact(kindTimes(&k)[i]) })
		}
		fields = append(fields, field{record: "exposed_" + name + "_s", exact: ofWorkload(cell)})
	}
	return fields
}

func ofWorkload(cell func(*run.Workload) string) func(*result) string {
	return func(r *result) string {
		if r.Workload == nil {
			return ""
		}
		return cell(r.Workload)
	}
}

var kindNames = []string{"tensor", "context", "expert", "pipeline", "data"}

func kindTimes(k *run.ByKind) []scenarios.Seconds {
	return []scenarios.Seconds{k.Tensor, k.Context, k.Expert, k.Pipeline, k.Data}
}

func kinds(w *run.Workload) string {
	if w.ByKind == nil {
		return ""
	}
	return namedTimes(kindNames, kindTimes(w.ByKind))
}

func folded(w *run.Workload) string { return strings.Join(w.Folded, ", ") }

// jobBlocks has a row for each job of each case that has several.
func jobBlocks(summaries []summary) []Block {
	_, labels := caseLabels(summaries)
	table := Table{Header: []string{"case", "job", "operation", "ranks", "time", "alone", "slowdown"}}
	for i, s := range summaries {
		for _, n := range s.Typical.Jobs {
			slowdown := onlyIf(n.Slowdown > 0, fmt.Sprintf("%.2fx", n.Slowdown))
			table.Rows = append(table.Rows, []string{onlyIf(len(summaries) > 1, labels[i]), n.Job, n.Operation, whole(n.Ranks), positive(n.Time), n.Alone.String(), slowdown})
		}
	}
	if table.Rows == nil {
		return nil
	}
	return []Block{{Title: "Each job", Table: table.withoutEmptyColumns()}}
}

// jobRecords has three columns for each job, if there are several.
func jobRecords(results []result) (columns []column[result]) {
	var most []run.Neighbour
	for i := range results {
		if len(results[i].Jobs) > len(most) {
			most = results[i].Jobs
		}
	}
	for i, n := range most {
		name := strings.NewReplacer("[", "_", "]", "").Replace(n.Job)
		add := func(suffix string, of func(run.Neighbour) float64) {
			columns = append(columns, column[result]{name + suffix, func(r *result) string {
				if i >= len(r.Jobs) || of(r.Jobs[i]) == 0 {
					return ""
				}
				return exact(of(r.Jobs[i]))
			}})
		}
		add("_time_s", func(n run.Neighbour) float64 { return float64(n.Time) })
		add("_alone_s", func(n run.Neighbour) float64 { return float64(n.Alone) })
		add("_slowdown", func(n run.Neighbour) float64 { return n.Slowdown })
	}
	return columns
}
