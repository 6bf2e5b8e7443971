package run

import (
	"context"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Workload is how a job of steps, of training or of a trace spends its time. All but StepTime are of all its iterations.
type Workload struct {
	// StepTime is that of one iteration, when nothing fails.
	StepTime units.Seconds `json:"step_time_s"`
	// Perfect is the time if messages cost nothing. Compute is that of the busiest rank, and Bubble the rest of
	// Perfect, in which that rank waits for the compute of others.
	Perfect units.Seconds `json:"perfect_network_s"`
	Compute units.Seconds `json:"compute_s"`
	Bubble  units.Seconds `json:"bubble_s"`
	// Exposed is what its calls add to Perfect.
	Exposed units.Seconds `json:"exposed_communication_s"`
	// Folded names the kinds of parallelism whose calls were timed once, and not each time.
	Folded []string `json:"folded,omitempty"`
	// The rest is given for training. Tokens counts what failures cost.
	ByKind *ByKind `json:"exposed_by_kind,omitempty"`
	Tokens float64 `json:"tokens_per_s,omitempty"`
}

// ByKind divides a time among the kinds of parallelism.
type ByKind struct {
	Tensor   units.Seconds `json:"tensor_s"`
	Context  units.Seconds `json:"context_s"`
	Expert   units.Seconds `json:"expert_s"`
	Pipeline units.Seconds `json:"pipeline_s"`
	Data     units.Seconds `json:"data_s"`
}

// timePerfectly is zero for a job that is no graph.
func (r *Runner) timePerfectly(ctx context.Context, config sim.Config) (units.Seconds, error) {
	if config.Job.Schedule.Graph == nil {
		return 0, nil
	}
	perfect := sim.Perfect(config)
	perfect.Laps = true
	job := r.steadyJob(perfect)
	job.Remembers = false
	job.TimeOnly = true
	job.Simulate = func(ctx context.Context, iterations int) (sim.Result, error) {
		perfect.Job.Iterations = iterations
		return sim.Run(ctx, perfect)
	}
	curve, err := steady.Find(ctx, job)
	if err != nil {
		return 0, err
	}
	return curve.Time, nil
}

// recordWorkload makes the parts say what the calls add to the time on a perfect network.
func (r *Result) recordWorkload(job workload.Staged, graph *schedule.Graph, t *timing) {
	iterations := units.Seconds(max(job.Iterations, 1))
	w := &Workload{StepTime: t.time / iterations, Perfect: min(t.perfect, t.time), Folded: foldedKinds(graph)}
	w.Compute = min(w.Perfect, graph.Compute()*iterations+units.SecondsOf(job.Compute)*(iterations-1))
	w.Bubble = withoutRounding(w.Perfect-w.Compute, t.time)
	w.Exposed = withoutRounding(t.time-w.Perfect, t.time)
	r.Workload = w
	r.Parts.Compute = 0
	r.Parts = r.Parts.summingTo(w.Exposed)
	r.Parts.Compute, r.Parts.Bubble = w.Compute, w.Bubble
	r.LowerBound = max(r.LowerBound, t.time-r.Parts.Contention)
	// A link that is busy for longer than the ranks compute sets the pace, however much of that is hidden.
	if max(w.Exposed, t.busy) < w.Compute {
		r.Bottleneck = "compute"
	}
	if job.Training == nil {
		return
	}
	w.Tokens = job.Training.Tokens() / float64(w.StepTime)
	var all units.Time
	for _, time := range t.blame[schedule.Tensor:] {
		all += time
	}
	share := func(cause schedule.Cause) units.Seconds {
		return w.Exposed * units.Seconds(t.blame[cause]) / units.Seconds(max(all, 1))
	}
	w.ByKind = &ByKind{share(schedule.Tensor), share(schedule.Context), share(schedule.Expert), share(schedule.Pipelining), share(schedule.Data)}
}

// withoutRounding is zero for a part that only rounding has left of a whole.
func withoutRounding(part, whole units.Seconds) units.Seconds {
	if part < whole*1e-12 {
		return 0
	}
	return part
}

func foldedKinds(graph *schedule.Graph) (kinds []string) {
	var isFolded [schedule.Causes]bool
	for _, call := range graph.Calls {
		isFolded[call.Cause] = isFolded[call.Cause] || call.Folded
	}
	for cause := range schedule.Causes {
		if isFolded[cause] {
			kinds = append(kinds, cause.String())
		}
	}
	return kinds
}
