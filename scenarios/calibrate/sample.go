package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// sample picks the points to fit to.
func (s *suite) sample(ctx context.Context, bed *testbed, outcomes []outcome) (_ *suite, notes []string, err error) {
	usable := *s
	if usable.useStreams() {
		again, err := usable.simulate(ctx, nil, bed)
		if err != nil {
			return nil, nil, err
		}
		outcomes = again[0]
	}
	usable.subjects = slices.DeleteFunc(slices.Clone(s.subjects), func(s subject) bool { return s.Library == measure.Management })
	if len(usable.subjects) == 0 {
		return nil, nil, blame(s.subjects[0].Point, errors.New("ibping does not time the path that data takes; measure with ib_send_lat or osu_latency"))
	}
	points := usable.thinned(outcomes, allowance)
	if len(points) < len(usable.subjects) {
		notes = append(notes, fmt.Sprintf("to save time, the fit used %d of the %d points; the errors are over all", len(points), len(usable.subjects)))
	}
	sample, err := newSuite(bed, points, s.workers)
	if err == nil {
		sample.useStreams()
	}
	return sample, notes, err
}

// useStreams spares a search the slices of NCCL's pipelines, and reports whether any run has GPU buffers.
func (s *suite) useStreams() (onGPUs bool) {
	s.runs = slices.Clone(s.runs)
	for i := range s.runs {
		job := &s.runs[i].job
		job.Streams = cmp.Or(job.Streams, spec.Always)
		onGPUs = onGPUs || job.Buffers == spec.OnGPU
	}
	return onGPUs
}

// thinned lists points whose runs take no more than the allowance: all that are cheap, and an even
// sample of the rest.
func (s *suite) thinned(outcomes []outcome, allowance int64) []*measure.Point {
	const fewest = 3
	for stride := 1; ; stride += 1 + stride/8 {
		var points []*measure.Point
		var work int64
		counted := make([]bool, len(s.runs))
		dear := 0 // counts the points whose runs take long
		for _, subject := range s.subjects {
			if outcomes[subject.run].work > allowance/int64(2*len(s.runs)) {
				dear++
				if (dear-1)%stride != stride/2 {
					continue
				}
			}
			points = append(points, subject.Point)
			if !counted[subject.run] {
				counted[subject.run] = true
				work += outcomes[subject.run].work
			}
		}
		if work <= allowance || dear <= fewest*stride {
			return points
		}
	}
}
