package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology/units"
)

// The fit of compute finds, for each kind of kernel, the logarithm of a factor on its time. The prior lets them all
// move together far more easily than apart, so one step scales them alike, and several steps tell them apart.
const (
	commonSpread = 0.5
	stepNoise    = 0.02
)

// kernelKind is a figure of a GPU, with the kernels whose time it sets.
type kernelKind struct {
	key string
	// value is an efficiency, or else a time in seconds.
	value  float64
	isTime bool
	spread float64
	only   func(algos.Kernels) algos.Kernels
}

func kernelKinds(p *algos.Processor) []kernelKind {
	type kernels = algos.Kernels
	efficiency := func(key string, value, spread float64, only func(kernels) kernels) kernelKind {
		return kernelKind{"fabric.gpu.compute.efficiency." + key, cmp.Or(value, 1), false, spread, only}
	}
	e := &p.Efficiency
	return []kernelKind{
		efficiency("matmul", e.Matmul, 0.1, func(k kernels) kernels { return kernels{Matmul: k.Matmul} }),
		efficiency("fp8", e.FP8, 0.15, func(k kernels) kernels { return kernels{FP8: k.FP8} }),
		efficiency("attention", e.Attention, 0.25, func(k kernels) kernels { return kernels{Attention: k.Attention} }),
		efficiency("memory", e.Memory, 0.25, func(k kernels) kernels { return kernels{Memory: k.Memory} }),
		efficiency("scores", e.Scores, 0.25, func(k kernels) kernels { return kernels{Scores: k.Scores} }),
		{"fabric.gpu.compute.layer_time", p.LayerTime.Seconds(), true, 0.7, func(k kernels) kernels { return kernels{Layers: k.Layers} }},
	}
}

// text writes the figure whose kernels take e to the power of shift times as long.
func (k *kernelKind) text(shift float64) string {
	if k.isTime {
		return units.Seconds(k.value * math.Exp(shift)).String()
	}
	return strconv.FormatFloat(k.value/math.Exp(shift), 'g', 4, 64)
}

// computeFit is where a fit of compute has come to.
type computeFit struct {
	before, after []timedStep
	changes       scenarios.Swept
	costs         []Cost
}

// fitCompute takes Gauss and Newton's steps. A step's time is nearly linear in those of its kernels, so few are needed.
func fitCompute(ctx context.Context, bed *testbed, network scenarios.Swept, steps []measure.Step, workers int) (f computeFit, err error) {
	const rounds, settled = 6, 2e-3
	if f.before, err = timeSteps(ctx, bed, steps, workers); err != nil {
		return f, err
	}
	kinds := kernelKinds(&bed.Fabric.GPU.Compute)
	shifts := mat.NewVecDense(len(kinds), nil)
	f.after = f.before
	fitted := bed
	for round := range rounds {
		slopes := slopesOf(&fitted.Fabric.GPU.Compute, kinds, f.after)
		next, covariance := posterior(kinds, slopes, f.after, shifts)
		shifts.SubVec(shifts, next)
		if round > 0 && mat.Norm(shifts, math.Inf(1)) < settled {
			break
		}
		shifts = next
		f.describe(kinds, slopes, shifts, covariance)
		if fitted, err = bed.With(slices.Concat(network, f.changes)); err != nil {
			return f, err
		}
		if f.after, err = timeSteps(ctx, fitted, steps, workers); err != nil {
			return f, err
		}
	}
	return f, nil
}

// slopesOf has, by step and kind, the share of the step's time that goes with that kind.
func slopesOf(p *algos.Processor, kinds []kernelKind, steps []timedStep) *mat.Dense {
	slopes := mat.NewDense(len(steps), len(kinds), nil)
	for i, step := range steps {
		for j, kind := range kinds {
			slopes.Set(i, j, step.computing*p.TimeFor(kind.only(step.kernels)).Seconds()/p.TimeFor(step.kernels).Seconds())
		}
	}
	return slopes
}

// posterior gives the best shifts and their covariance, if times were linear in the shifts from here on.
func posterior(kinds []kernelKind, slopes *mat.Dense, steps []timedStep, shifts *mat.VecDense) (next *mat.VecDense, covariance *mat.Dense) {
	prior := mat.NewDense(len(kinds), len(kinds), nil)
	prior.Apply(func(i, j int, _ float64) float64 {
		if i == j {
			return commonSpread*commonSpread + kinds[i].spread*kinds[i].spread
		}
		return commonSpread * commonSpread
	}, prior)
	var wanted, pull mat.VecDense
	wanted.MulVec(slopes, shifts)
	for i, step := range steps {
		wanted.SetVec(i, wanted.AtVec(i)-math.Log1p(step.Error))
	}
	pull.MulVec(slopes.T(), &wanted)
	pull.ScaleVec(1/(stepNoise*stepNoise), &pull)

	// Both matrices are positive definite, so neither inverse can fail.
	var precision, evidence mat.Dense
	_ = precision.Inverse(prior)
	evidence.Mul(slopes.T(), slopes)
	evidence.Scale(1/(stepNoise*stepNoise), &evidence)
	precision.Add(&precision, &evidence)
	next = new(mat.VecDense)
	covariance = new(mat.Dense)
	_ = covariance.Inverse(&precision)
	next.MulVec(covariance, &pull)
	for i, kind := range kinds {
		if !kind.isTime { // No efficiency is over 1.
			next.SetVec(i, max(next.AtVec(i), math.Log(kind.value)))
		}
	}
	return next, covariance
}

// describe leaves alone the kinds that no step has.
func (f *computeFit) describe(kinds []kernelKind, slopes *mat.Dense, shifts *mat.VecDense, covariance *mat.Dense) {
	f.changes = nil
	f.costs = nil
	for i, kind := range kinds {
		if mat.Max(slopes.ColView(i)) == 0 {
			continue
		}
		value := kind.text(shifts.AtVec(i))
		f.changes = append(f.changes, spec.Setting{Key: kind.key, Value: value})
		f.costs = append(f.costs, Cost{Key: kind.key, Prior: kind.text(0), Value: value, Determined: true, Uncertainty: math.Expm1(math.Sqrt(covariance.At(i, i)))})
	}
}
