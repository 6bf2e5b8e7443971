package scenarios

import (
	"context"
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Built is a case's schedule, with the job that it was built for.
type Built struct {
	Job       *algos.Job
	Algorithm string
	Schedule  schedule.Schedule
	Sweep     Swept
	Trial     int
}

// Schedules builds the schedule of each case, and simulates nothing.
func Schedules(ctx context.Context, d *Document, options Options) (Answer[Built], error) {
	return eachSchedule(ctx, d, options, func(_ context.Context, b Built) (Built, error) { return b, nil })
}

func eachSchedule[R any](ctx context.Context, d *Document, options Options, use func(context.Context, Built) (R, error)) (Answer[R], error) {
	return ask(ctx, d, options, func(s *study, p *point) (question[R], error) {
		r, err := s.runsAt(p)
		if err != nil {
			return question[R]{}, err
		}
		return question[R]{cases: len(r.cases), answer: func(ctx context.Context, site *Site, index int) (none R, err error) {
			w := &r.cases[index]
			config, jobs, err := r.configure(ctx, site, w)
			if err != nil {
				return none, err
			}
			return use(ctx, Built{jobs[0].call, w.algorithm.Name, config.Job.Schedule, p.swept, site.Number})
		}}, nil
	})
}

// MaxCheckedRanks is the limit on a job for the checker, whose work grows with ranks times messages.
const MaxCheckedRanks = 1024

// Verdict is what the checker found for one case.
type Verdict struct {
	Operation string      `json:"operation"`
	Algorithm string      `json:"algorithm"`
	Ranks     int         `json:"ranks"`
	Size      units.Bytes `json:"size_bytes"`
	Correct   bool        `json:"correct"`
	Fault     string      `json:"fault,omitempty"`
	Sweep     Swept       `json:"sweep,omitempty"`
	Trial     int         `json:"trial"`
}

// Check answers whether each case's schedule leaves every rank with the right data. See [check.Verify].
func Check(ctx context.Context, d *Document, options Options) (Answer[Verdict], error) {
	answer, err := eachSchedule(ctx, d, options, func(ctx context.Context, b Built) (Verdict, error) {
		v := Verdict{Operation: b.Job.Operation.Name, Algorithm: b.Algorithm, Ranks: b.Job.Ranks, Size: b.Job.Size, Correct: true, Sweep: b.Sweep, Trial: b.Trial}
		if v.Ranks > MaxCheckedRanks {
			return v, settings.Errorf("job.ranks", "%d is over the checker's limit of %d", v.Ranks, MaxCheckedRanks)
		}
		// Each rank may hold a set of ranks for a block of each other.
		const bytesPerPair = 64
		err := memory.Do(ctx, units.Bytes(v.Ranks*v.Ranks*bytesPerPair), func() error { return check.VerifyContext(ctx, b.Job, b.Schedule) })
		if _, tooLarge := errors.AsType[*memory.Error](err); tooLarge {
			return v, err
		}
		if err != nil {
			v.Correct, v.Fault = false, err.Error()
		}
		return v, ctx.Err()
	})
	if slices.ContainsFunc(answer.Results, func(v Verdict) bool { return v.Operation == goalAlgorithm }) {
		answer.Notes = append(answer.Notes, "the GOAL file does not say which collective it implements, so only its ending is proved")
	}
	return answer, err
}
