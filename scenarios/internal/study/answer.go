package study

import (
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Options say how to answer a question. The zero value uses the standard catalog on all cores.
type Options struct {
	Catalog *catalog.Catalog
	// Workers is the number of cases run at once. It never changes a result.
	Workers int
	// Trial, if not nil, runs that one trial alone.
	Trial *int
	// Traffic adds who sent how much to whom to each result.
	Traffic bool
	// Links has each result of the packet engine list all links that were used, and not only the worst.
	Links bool
	// Plans adds its steps to each multicast result. PlansOfLoneTrial does so if there is no sweep and one trial.
	Plans, PlansOfLoneTrial bool
	// EveryIteration simulates them all, where a steady state would be extended, and has a search finish every rival. It serves to check those.
	EveryIteration bool
	// OnlyMeasured leaves out the times of background jobs, and those of each job alone.
	OnlyMeasured bool
	// Luck, if positive, picks one of the other routings and random placements that are as good as the scenario's own.
	Luck int
	// Deadline, if not zero, fails a case as Overdue once its time, times its weight, is sure to pass it.
	Deadline units.Seconds
	// Ledger, if not nil, chooses the cases to answer, and is given each result.
	Ledger Ledger
	// Warn, if not nil, is told what is wrong with the fabric before any case runs. The notes repeat it.
	Warn func(text string)
	// Progress, if not nil, is told at the start, and from any goroutine as more cases have finished.
	Progress func(more, total int)
}

// Answer holds one result for each case and trial, in order.
type Answer[R any] struct {
	Format int `json:"format"`
	// Notes name the settings that had no effect, and the flaws of imported files.
	Notes []string `json:"notes,omitempty"`
	// Incomplete is set if an error or an interruption left cases out.
	Incomplete bool `json:"incomplete,omitempty"`
	Results    []R  `json:"results,omitzero"`
}

// Status says whether a job finished.
type Status string

// The statuses.
const (
	OK     Status = "ok"
	Failed Status = "failed"
	// Overdue is that of a rival in a search, which was stopped once it could not win.
	Overdue Status = "overdue"
)

// CaseKey is the same for all trials of a case.
type CaseKey struct {
	Sweep string
	Case  int
}
