package calibrate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// suite is measured points, and the distinct runs that simulate them.
type suite struct {
	subjects []subject
	runs     []run
	known    map[string]int
	workers  int
	// notes say what was taken for granted about a file.
	notes []string
}

// subject is a point, with the index of the run that simulates it.
type subject struct {
	*measure.Point
	run int
}

// run is a job, with the first point that needs it.
type run struct {
	job   spec.Job
	point *measure.Point
}

// outcome is what a run gave, and how much work that took.
type outcome struct {
	slowest, mean float64
	work          int64
}

func newSuite(bed *testbed, points []*measure.Point, workers int) (*suite, error) {
	s := &suite{known: map[string]int{}, workers: workers}
	for _, p := range points {
		job, notes, err := jobOf(bed, p)
		if err != nil {
			return nil, blame(p, err)
		}
		for _, note := range notes {
			note = p.File + ": " + note
			if !slices.Contains(s.notes, note) {
				s.notes = append(s.notes, note)
			}
		}
		s.subjects = append(s.subjects, subject{p, s.runOf(p, job)})
	}
	return s, nil
}

func blame(p *measure.Point, err error) error {
	return &scenarios.InputError{File: p.File, Err: p.Locate(err)}
}

func (s *suite) runOf(p *measure.Point, job spec.Job) int {
	key := fmt.Sprint(p.Library, p.IsTable, p.EagerLimit, job.Hosts, job.Operation, job.Algorithm, job.Ranks, job.RanksPerHost, job.Placement, groupOf(&job), job.Size, job.Fanout, job.Iterations, job.Buffers)
	if _, known := s.known[key]; !known {
		s.known[key] = len(s.runs)
		s.runs = append(s.runs, run{job, p})
	}
	return s.known[key]
}

// simulate does every run on each bed. Progress may be nil.
func (s *suite) simulate(ctx context.Context, progress func(), beds ...*testbed) ([][]outcome, error) {
	all, err := sweep.Map(ctx, len(beds)*len(s.runs), sweep.Options{Workers: s.workers, Progress: progress}, func(ctx context.Context, i int) (outcome, error) {
		return s.runs[i%len(s.runs)].simulate(ctx, beds[i/len(s.runs)])
	})
	return slices.Collect(slices.Chunk(all, len(s.runs))), err
}

func (r *run) simulate(ctx context.Context, bed *testbed) (outcome, error) {
	config, call, err := bed.Configure(ctx, r.job, bed.takesNotes())
	if _, badInput := errors.AsType[*settings.KeyError](err); badInput {
		return outcome{}, blame(r.point, err)
	} else if err != nil {
		return outcome{}, err
	}
	asMeasured(&config.Hardware.Host, r.point)
	result, err := sim.Run(ctx, config)
	o := outcome{slowest: result.Time.Seconds(), mean: result.MeanTime.Seconds(), work: workOf(config, result)}
	if call.Operation.RoundTrip {
		o.slowest /= 2
	}
	if err == nil && r.followsBarrier(bed, call) {
		o, err = r.betweenBarriers(ctx, bed, config, o)
	}
	if err != nil {
		return outcome{}, fmt.Errorf("%s: %w", r.point.File, r.point.Locate(err))
	}
	return o, nil
}

// asMeasured takes from a host the costs of MPI that a point's own software does not have.
func asMeasured(host *hardware.Host, p *measure.Point) {
	ofNIC := hardware.Protocol{InlineLimit: host.InlineLimit, FetchLatency: host.FetchLatency, FetchRate: host.FetchRate, Fragment: host.Fragment}
	switch {
	case p.Library == measure.Verbs:
		host.EagerLimit = 0
		host.Handshakes = 0
		host.Protocol = ofNIC
	case p.EagerLimit > 0: // A replay copies every eager message, and has registered all its memory beforehand.
		ofNIC.EagerRate = host.EagerRate
		ofNIC.UnexpectedRate = host.UnexpectedRate
		ofNIC.Acknowledged = host.Acknowledged
		host.EagerLimit = p.EagerLimit
		host.Handshakes = 2
		host.Protocol = ofNIC
		host.Scratch = hardware.Scratch{}
	}
}

// workOf is roughly the processor time of a run, in lone messages. It stands in for a clock, so that
// a fit gives the same answer on any machine.
func workOf(config sim.Config, result sim.Result) int64 {
	const setUp, channelsPerMessage, sharing = 100, 1000, 6
	work := result.Messages
	if result.Parts.Contention > result.Time/10 {
		work *= sharing
	}
	if config.Job.Streamed {
		work = result.Effort + int64(len(config.Job.Hosts)*config.Job.Schedule.Channels)
	}
	if result.Packets != nil {
		work += result.Packets.Hops
	}
	return work + setUp + int64(config.Fabric.Channels()/channelsPerMessage)
}

// seconds is the point's simulated time.
func (s *subject) seconds(outcomes []outcome) float64 {
	if s.Mean {
		return outcomes[s.run].mean
	}
	return outcomes[s.run].slowest
}

// residuals are the logarithms of simulated over measured times.
func (s *suite) residuals(outcomes []outcome) []float64 {
	residuals := make([]float64, len(s.subjects))
	for i := range s.subjects {
		seconds := s.subjects[i].seconds(outcomes)
		residuals[i] = math.Log(max(seconds, units.Nanosecond.Seconds()) / s.subjects[i].Seconds)
	}
	return residuals
}
