package report

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
)

// wasStruck reports whether a result is that of a broadcast in which things failed. Otherwise all get the
// data, the last of them at about the job's time, and tables leave that out.
func wasStruck(r *result) bool { return r.Delivery != nil && r.Disturbance != nil && r.Faults > 0 }

func deliveryFacts(r *result) (facts []string) {
	if wasStruck(r) {
		delivered := r.Delivered.String()
		if r.P50 != nil {
			delivered += fmt.Sprintf("; to half the ranks by %v", *r.P50)
		}
		facts = []string{"coverage", percent(r.Coverage), "delivered", delivered}
	}
	if d := r.Disturbance; d != nil {
		facts = append(facts, "sent again", onlyIf(d.Resent > 0, d.Resent.String()), "table entries changed", onlyIf(d.TableEntries > 0, whole(d.TableEntries)))
	}
	return facts
}

func deliveryColumns(summaries []summary) []column[summary] {
	if !slices.ContainsFunc(summaries, func(s summary) bool { return wasStruck(s.Typical) || s.Coverage != nil && s.Coverage.Value < 1 }) {
		return nil
	}
	return []column[summary]{
		{"coverage", func(s *summary) string {
			return given(s.Coverage, func(e scenarios.Estimate) string { return percent(e.Value) })
		}},
		{"delivered", func(s *summary) string {
			return given(s.Typical.Delivery, func(d run.Delivery) string { return d.Delivered.String() })
		}},
		{"sent again", func(s *summary) string {
			return given(s.Typical.Disturbance, func(d run.Disturbance) string { return onlyIf(d.Resent > 0, d.Resent.String()) })
		}},
	}
}

// deliveryRecords has no columns unless some result is that of a broadcast or of a job that multicasts.
func deliveryRecords(results []result) []column[result] {
	if !slices.ContainsFunc(results, func(r result) bool { return r.Delivery != nil || r.Planner != "" && r.LinkBytes != nil }) {
		return nil
	}
	delivery := func(cell func(run.Delivery) string) func(*result) string {
		return func(r *result) string { return given(r.Delivery, cell) }
	}
	disturbance := func(cell func(run.Disturbance) string) func(*result) string {
		return func(r *result) string { return given(r.Disturbance, cell) }
	}
	return []column[result]{
		{"coverage", delivery(func(d run.Delivery) string { return exact(d.Coverage) })},
		{"delivered_s", delivery(func(d run.Delivery) string { return exact(d.Delivered) })},
		{"delivery_p50_s", delivery(func(d run.Delivery) string { return given(d.P50, exact) })},
		{"delivery_p90_s", delivery(func(d run.Delivery) string { return given(d.P90, exact) })},
		{"delivery_p99_s", delivery(func(d run.Delivery) string { return given(d.P99, exact) })},
		{"resent_bytes", disturbance(func(d run.Disturbance) string { return whole(d.Resent) })},
		{"table_entries_changed", disturbance(func(d run.Disturbance) string { return whole(d.TableEntries) })},
	}
}
