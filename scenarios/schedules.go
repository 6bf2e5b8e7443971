package scenarios

import (
	"context"
	"errors"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Built is a case's schedule, with the job that it was built for.
type Built struct {
	Job       *algos.Job
	Algorithm string
	Schedule  schedule.Schedule
	Sweep     spec.Swept
	Trial     int
}

// Schedules builds the schedule of each case, and simulates nothing.
func Schedules(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Built], error) {
	return eachSchedule(ctx, d, options, func(_ context.Context, _ *study.Point, b Built) (Built, error) { return b, nil })
}

func eachSchedule[R any](ctx context.Context, d *spec.Document, options study.Options, use func(context.Context, *study.Point, Built) (R, error)) (study.Answer[R], error) {
	return study.Ask(ctx, d, options, func(p *study.Point) (study.Question[R], error) {
		l, err := workload.LineUp(p)
		if err != nil {
			return study.Question[R]{}, err
		}
		return study.Question[R]{Cases: len(l.Cases), Answer: func(ctx context.Context, site *sites.Site, index int) (none R, err error) {
			w := &l.Cases[index]
			config, jobs, err := l.Configure(ctx, site, w)
			if err != nil {
				return none, err
			}
			return use(ctx, p, Built{jobs[0].Call, w.Algorithm.Name, config.Job.Schedule, p.Swept, site.Number})
		}}, nil
	})
}

// maxCheckedRanks is the limit on a job for the checker, whose work grows with ranks times messages.
const maxCheckedRanks = 1024

// Verdict is what the checker found for one case.
type Verdict struct {
	Operation string      `json:"operation"`
	Algorithm string      `json:"algorithm"`
	Ranks     int         `json:"ranks"`
	Size      units.Bytes `json:"size_bytes"`
	Correct   bool        `json:"correct"`
	Fault     string      `json:"fault,omitempty"`
	Sweep     spec.Swept  `json:"sweep,omitempty"`
	Trial     int         `json:"trial"`
}

// Check answers whether each case's schedule leaves every rank with the right data. See [check.Verify].
func Check(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Verdict], error) {
	return eachSchedule(ctx, d, options, func(ctx context.Context, p *study.Point, b Built) (Verdict, error) {
		if b.Job.Operation.Opaque {
			p.Note("a job of steps, or a GOAL file that names no collective, has no result to check, so only its ending is proved")
		}
		v := Verdict{Operation: b.Job.Operation.Name, Algorithm: b.Algorithm, Ranks: b.Job.Ranks, Size: b.Job.Size, Correct: true, Sweep: b.Sweep, Trial: b.Trial}
		if v.Ranks > maxCheckedRanks {
			return v, settings.Errorf("job.ranks", "%d is over the checker's limit of %d", v.Ranks, maxCheckedRanks)
		}
		// Each rank may hold a set of ranks for a block of each other.
		const bytesPerPair = 64
		err := memory.Do(ctx, units.Bytes(v.Ranks*v.Ranks*bytesPerPair), func() error { return check.VerifyContext(ctx, b.Job, b.Schedule) })
		if _, tooLarge := errors.AsType[*memory.Error](err); tooLarge {
			return v, err
		}
		if err != nil {
			v.Correct = false
			v.Fault = err.Error()
		}
		return v, ctx.Err()
	})
}
