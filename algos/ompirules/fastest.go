package ompirules

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Timing is how long an algorithm took over a job.
type Timing struct {
	Algorithm algos.Algorithm
	Job       *algos.Job
	Time      units.Time
}

// Fastest makes the rules that pick the fastest algorithm at each rank count and size that was timed,
// and keep to it up to the next. Of equals, the first listed wins. It passes over timings that no
// rule can ask for (see [collective.ChoiceOf]) and jobs that need no algorithm.
func Fastest(timings []Timing) *Rules {
	type candidate struct {
		id, ranks int
		rule
		time units.Time
	}
	var all []candidate
	for _, t := range timings {
		operation := t.Algorithm.Operation
		job := t.Job
		id, known := idOf(operation)
		choice, possible := collective.ChoiceOf(t.Algorithm, job)
		if known && possible && choice.Segment <= math.MaxInt32 && job.Ranks > 1 && (job.Size > 0 || operation == algos.Barrier) {
			all = append(all, candidate{id, job.Ranks, rule{from: ruleSize(operation, job.Ranks, job.Size), Choice: choice}, t.Time})
		}
	}
	byCase := func(a, b candidate) int { return cmp.Or(a.id-b.id, a.ranks-b.ranks, cmp.Compare(a.from, b.from)) }
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(byCase(a, b), cmp.Compare(a.time, b.time)) })

	r := new(Rules)
	for _, c := range slices.CompactFunc(all, func(a, b candidate) bool { return byCase(a, b) == 0 }) {
		r.tables[c.id] = extend(r.tables[c.id], c.ranks, c.rule)
	}
	for id, tables := range r.tables {
		r.tables[id] = fenceTwoProc(collectives[id], tables)
	}
	return r
}

// extend adds a rule after all others, unless the one before says the same.
func extend(tables []table, ranks int, next rule) []table {
	if len(tables) == 0 || tables[len(tables)-1].ranks != ranks {
		return append(tables, table{ranks, []rule{{Choice: next.Choice}}})
	}
	if t := &tables[len(tables)-1]; t.rules[len(t.rules)-1].Choice != next.Choice {
		t.rules = append(t.rules, next)
	}
	return tables
}

// fenceTwoProc hands 3 ranks back to the library's own choice if they would otherwise inherit
// two_proc, which aborts the program there.
func fenceTwoProc(operation *algos.Operation, tables []table) []table {
	if len(tables) == 0 || len(tables) > 1 && tables[1].ranks == 3 {
		return tables
	}
	twoProc := slices.Index(algorithmNames(operation), "two_proc")
	if slices.ContainsFunc(tables[0].rules, func(r rule) bool { return r.Number == twoProc }) {
		return slices.Insert(tables, 1, table{3, []rule{{}}})
	}
	return tables
}
