package calibrate

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/steps/training"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/sim"
)

// timedStep is a measured step of training beside its simulation.
type timedStep struct {
	Comparison
	// kernels is its compute, and computing the share of its time that it would take on a perfect network.
	kernels   algos.Kernels
	computing float64
}

// stepsFor leaves out those that were measured on other GPUs than the preset's.
func stepsFor(bed *testbed, all []measure.Step) (kept []measure.Step, notes []string, err error) {
	preset := bed.Fabric.Preset
	// With a G in front, as in GB200 and GH200, the name is that of another machine.
	namesPreset := regexp.MustCompile(`(?i)(?:^|[^g])` + regexp.QuoteMeta(preset))
	for _, step := range all {
		if step.GPU == "" || bed.Fabric.GPU.NCCL.Generation == "" || namesPreset.MatchString(step.GPU) {
			kept = append(kept, step)
		}
	}
	switch {
	case len(kept) == len(all):
	case kept == nil:
		err = blame(&all[0].Point, fmt.Errorf("it was measured on %s, and fabric.preset is %s", all[0].GPU, preset))
	default:
		notes = []string{fmt.Sprintf("%d steps are left out, since their gpu is not %s", len(all)-len(kept), preset)}
	}
	return kept, notes, err
}

func timeSteps(ctx context.Context, bed *testbed, steps []measure.Step, workers int) ([]timedStep, error) {
	return sweep.Map(ctx, len(steps), sweep.Options{Workers: workers}, func(ctx context.Context, i int) (timedStep, error) {
		timed, err := bed.timeStep(ctx, &steps[i])
		if _, badInput := errors.AsType[*settings.KeyError](err); badInput {
			err = blame(&steps[i].Point, err)
		}
		return timed, err
	})
}

// timeStep takes from the scenario's job what a row does not state.
func (r *testbed) timeStep(ctx context.Context, step *measure.Step) (timed timedStep, err error) {
	job := spec.Job{RanksPerHost: r.Job.RanksPerHost, Hosts: r.Job.Hosts, Placement: r.Job.Placement}
	if r.trains != nil {
		job = *r.trains
		job.Iterations = 1
	}
	if step.Ranks > 0 {
		job.Ranks = []int{step.Ranks}
	}
	if job.Training, err = spec.TrainingWith(job.Training, step.Settings); err != nil {
		return timed, err
	}
	config, call, err := r.Configure(ctx, job, r.takesNotes())
	if err != nil {
		return timed, err
	}
	whole, err := sim.Run(ctx, config)
	if err != nil {
		return timed, err
	}
	perfect, err := sim.Run(ctx, sim.Perfect(config))
	seconds := whole.Time.Seconds()
	timed.Comparison = Comparison{
		File: step.File, Line: step.Line, Operation: call.Operation.Name, Ranks: call.Ranks, RanksPerHost: call.RanksOnFirstHost(),
		Measured: scenarios.Seconds(step.Seconds), Simulated: scenarios.Seconds(seconds), Error: seconds/step.Seconds - 1,
	}
	timed.kernels = call.Workload.(*training.Layout).Kernels()
	timed.computing = perfect.Time.Seconds() / seconds
	return timed, err
}

func comparisonsOf(steps []timedStep) (list []Comparison) {
	for _, step := range steps {
		list = append(list, step.Comparison)
	}
	return list
}
