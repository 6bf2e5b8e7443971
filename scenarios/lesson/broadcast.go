package lesson

import (
	"cmp"
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/multicast"
)

// Broadcast is one planner's hardware broadcast: its plan, and how the run of it went.
type Broadcast struct {
	run.Result
	Plan    *multicast.Watched `json:"-"`
	Watched *run.Watched       `json:"-"`
}

// Broadcasts follows the one multicast broadcast of a document under each of its planners, through any timed failures.
func Broadcasts(ctx context.Context, d *spec.Document, options study.Options) (answer study.Answer[Broadcast], err error) {
	// The two questions have different defaults.
	if d, err = d.WithDefaults([2]string{"multicast.objective", "steps"}); err != nil {
		return answer, err
	}
	runs, err := run.Run(ctx, d, options)
	if err != nil {
		return answer, err
	}
	options.Progress = nil
	plans, err := multicast.Plan(ctx, d, options)
	if err != nil {
		return answer, err
	}
	isItsRun := func(p multicast.Planned, r run.Result) bool { return p.Planner == r.Planner && r.Delivery != nil }
	if len(runs.Results) > maxLessons || !slices.EqualFunc(plans.Results, runs.Results, isItsRun) {
		return answer, d.Blame(settings.Errorf("job", "it must be one bcast by multicast"))
	}
	answer = study.Answer[Broadcast]{Format: runs.Format, Notes: runs.Notes}
	for i := range runs.Results {
		plan, planErr := multicast.Watch(ctx, d, options, &plans.Results[i])
		watched, runErr := run.Watch(ctx, d, options, &runs.Results[i])
		if err := cmp.Or(planErr, runErr); err != nil {
			return answer, err
		}
		answer.Results = append(answer.Results, Broadcast{runs.Results[i], plan, watched})
	}
	return answer, nil
}
