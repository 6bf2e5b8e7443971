// Package calibrate compares the model with measurements of real hardware, and fits its costs to them.
package calibrate

import (
	"context"
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Validation is how far a scenario is from some measurements.
type Validation struct {
	Format int `json:"format"`
	// Notes say what was left out or assumed.
	Notes []string `json:"notes,omitempty"`
	Errors
	ByOperation []OperationErrors `json:"by_operation"`
	BySize      []SizeErrors      `json:"by_size"`
	Results     []Comparison      `json:"results"`
}

// Errors sums up the sizes of some comparisons' errors, as fractions.
type Errors struct {
	Points int     `json:"points"`
	Median float64 `json:"median_error"`
	P90    float64 `json:"p90_error"`
	// Bias is the median of the errors with their signs. Below zero, the model is too fast.
	Bias float64 `json:"bias"`
}

// OperationErrors are the errors of one operation.
type OperationErrors struct {
	Operation string `json:"operation"`
	Errors
}

// SizeErrors are the errors of the sizes from From to below To.
type SizeErrors struct {
	From units.Bytes `json:"from_bytes"`
	To   units.Bytes `json:"below_bytes"`
	Errors
}

// Comparison is a measured time beside its simulation.
type Comparison struct {
	File         string `json:"file"`
	Line         int    `json:"line"`
	Operation    string `json:"operation"`
	Algorithm    string `json:"algorithm"`
	Ranks        int    `json:"ranks"`
	RanksPerHost int    `json:"ranks_per_host"`
	// GroupSize and GroupStride are given if the ranks ran in groups.
	GroupSize   int `json:"group_size,omitempty"`
	GroupStride int `json:"group_stride,omitempty"`
	// Window is the number of messages that a pair kept in flight, in a test of bandwidth.
	Window    int               `json:"window,omitempty"`
	Size      units.Bytes       `json:"size_bytes"`
	Measured  scenarios.Seconds `json:"time_s"`
	Simulated scenarios.Seconds `json:"simulated_s"`
	// Error is the simulated time over the measured, less one.
	Error float64 `json:"error"`
}

// Validate simulates each measured point on a scenario's fabric, as its benchmark measures it. An error in
// the scenario or in a point is a [*scenarios.InputError].
func Validate(ctx context.Context, d *scenarios.Document, log measure.Log, options scenarios.Options) (Validation, error) {
	bed, log, err := prepare(d, log, options)
	if err != nil {
		return Validation{}, err
	}
	results, notes, err := validatePoints(ctx, bed, log.Points, options)
	if err != nil {
		return Validation{}, err
	}
	steps, err := timeSteps(ctx, bed, log.Steps, options.Workers)
	if err != nil {
		return Validation{}, err
	}
	return validationOf(append(results, comparisonsOf(steps)...), slices.Concat(log.Notes, notes, bed.Notes())), nil
}

// prepare builds the fabric, and keeps of a log what concerns it.
func prepare(d *scenarios.Document, log measure.Log, options scenarios.Options) (*testbed, measure.Log, error) {
	if len(log.Points)+len(log.Steps) == 0 {
		return nil, log, &scenarios.InputError{Err: errors.New("there are no measurements")}
	}
	bed, err := newTestbed(d, options)
	if err != nil {
		return nil, log, err
	}
	var notes []string
	log.Steps, notes, err = stepsFor(bed, log.Steps)
	log.Notes = slices.Concat(log.Notes, notes)
	return bed, log, err
}

func validatePoints(ctx context.Context, bed *testbed, points []measure.Point, options scenarios.Options) (_ []Comparison, notes []string, _ error) {
	if len(points) == 0 {
		return nil, nil, nil
	}
	s, err := suiteOf(bed, points, options.Workers)
	if err != nil {
		return nil, nil, err
	}
	var progress func()
	if options.Progress != nil {
		options.Progress(0, len(s.runs))
		progress = func() { options.Progress(1, len(s.runs)) }
	}
	outcomes, err := s.simulate(ctx, progress, bed)
	if err != nil {
		return nil, nil, err
	}
	return s.compare(outcomes[0]), s.notes, nil
}

func suiteOf(bed *testbed, all []measure.Point, workers int) (*suite, error) {
	points := make([]*measure.Point, len(all))
	for i := range points {
		points[i] = &all[i]
	}
	return newSuite(bed, points, workers)
}

func (s *suite) compare(outcomes []outcome) (results []Comparison) {
	for _, subject := range s.subjects {
		job := &s.runs[subject.run].job
		seconds := subject.seconds(outcomes)
		c := Comparison{
			File: subject.File, Line: subject.Line, Operation: job.Operation[0], Algorithm: job.Algorithm[0],
			Ranks: job.Ranks[0], RanksPerHost: min(max(job.RanksPerHost, 1), job.Ranks[0]), Size: job.Size[0].First,
			Measured: scenarios.Seconds(subject.Seconds), Simulated: scenarios.Seconds(seconds), Error: seconds/subject.Seconds - 1,
		}
		c.Window = subject.Window
		if job.Group != nil {
			group := groupOf(job)
			c.GroupSize = group.Size
			c.GroupStride = group.Stride
		}
		results = append(results, c)
	}
	return results
}

// Log is the points of some files of measurements, with notes on what was left out.
type Log = measure.Log

// Read reads the output of benchmarks, of replay or of run, in any of the formats that the manual lists.
func Read(paths ...string) (Log, error) { return measure.Read(paths...) }
