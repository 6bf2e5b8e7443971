package lesson

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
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
	plans, err := multicast.Plan(ctx, d, options)
	if err != nil {
		return answer, err
	}
	runs, err := run.Run(ctx, d, options)
	if errors.Is(err, sites.ErrNoRoom) && slices.ContainsFunc(plans.Results, func(p multicast.Planned) bool { return p.Unserved != "" }) {
		return unserved(ctx, d, options, plans.Results)
	}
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

// unserved shows how far plans get, where the rule leaves no multicast to some hosts and so the job cannot start.
func unserved(ctx context.Context, d *spec.Document, options study.Options, plans []multicast.Planned) (answer study.Answer[Broadcast], err error) {
	answer.Format = spec.Format
	for i := range plans {
		plan, err := multicast.Watch(ctx, d, options, &plans[i])
		if err != nil {
			return answer, err
		}
		p, site, err := study.Revisit(d, options, plan.Sweep, plan.Number)
		if err != nil {
			return answer, err
		}
		hosts, err := site.Place("job", &p.Job, 0, nil)
		if err != nil {
			return answer, err
		}
		failed := run.Result{
			Operation: algos.Bcast.Name, Algorithm: "multicast", Planner: plan.Planner, Ranks: len(hosts), Case: i, Trial: site.Trial, Delivery: new(run.Delivery),
			Status: study.Failed, Reason: fmt.Sprintf("under the rule %s, no multicast reaches the hosts %s", plan.Rule, plan.Unserved),
		}
		answer.Results = append(answer.Results, Broadcast{failed, plan, &run.Watched{Site: site, Health: site.Health, Hosts: hosts}})
	}
	return answer, nil
}
