package run

import (
	"context"
	"errors"

	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Neighbour is how one of several jobs fares, with no timed failures.
type Neighbour struct {
	// Job is its key in the scenario.
	Job       string `json:"job"`
	Operation string `json:"operation"`
	Ranks     int    `json:"ranks"`
	// Time is from when all jobs start together, while the others keep starting again. Alone is with the fabric to itself.
	// Time and Slowdown are zero if that was too costly to simulate.
	Time     units.Seconds `json:"time_s,omitempty"`
	Alone    units.Seconds `json:"alone_s"`
	Slowdown float64       `json:"slowdown,omitempty"`
}

// timeNeighbours sets each job's time beside its time alone.
func (r *Runner) timeNeighbours(ctx context.Context, jobs []workload.Staged, config sim.Config, result *Result) error {
	config.Traffic, config.Receipts = false, false
	list := make([]Neighbour, len(jobs))
	var effort int64
	for i, own := range append([]sim.Job{config.Job}, config.Background...) {
		alone := config
		alone.Job, alone.Background = own, nil
		curve, err := r.findCurve(ctx, alone)
		if err != nil {
			return unlessGaveUp(err)
		}
		effort += curve.Longer.Effort
		list[i] = Neighbour{Job: jobs[i].Key, Operation: jobs[i].Call.Operation.Name, Ranks: jobs[i].Call.Ranks, Alone: reportedShare(jobs[i]) * curve.Time}
	}

	// A short job starts again many times while a long one runs, so the effort needs a limit.
	const rounds = 16
	config.AwaitAll = rounds * (steady.CheapEffort + effort)
	together, err := sim.Run(ctx, config)
	if err != nil {
		return unlessGaveUp(err)
	}
	for i, end := range together.FirstEnds {
		n := &list[i]
		switch {
		case i == 0 && result.Disturbance != nil:
			n.Time = result.Undisturbed
		case i == 0:
			n.Time = result.Time
		case end < units.Forever:
			n.Time = reportedShare(jobs[i]) * units.SecondsOf(end)
		default:
			r.Point.Note("%s lasts so much longer than the other jobs that its time among them was not simulated; make it the job to find that", n.Job)
		}
		if n.Alone > 0 {
			n.Slowdown = float64(n.Time / n.Alone)
		}
	}
	result.Jobs = list
	return nil
}

// unlessGaveUp leaves the measured job its result if a transfer gives up in another run than its own.
func unlessGaveUp(err error) error {
	if errors.Is(err, network.ErrGaveUp) {
		return nil
	}
	return err
}
