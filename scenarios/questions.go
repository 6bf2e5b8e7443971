package scenarios

import (
	"context"

	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/stats"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/scenarios/multicast"
	"github.com/fabricsim/fabricsim/topology/units"
)

// The values of a result's Status.
const (
	OK      = study.OK
	Failed  = study.Failed
	Overdue = study.Overdue
)

type (
	// Seconds is a time in a result.
	Seconds = units.Seconds
	// Result is one case in one trial. Its fields are those of the JSON, such as Time and Bottleneck.
	Result = run.Result
	// Status says whether a job finished.
	Status = study.Status
	// Parts is a result's time by cause.
	Parts = run.Parts
	// Fates lists ranks by what failures did to them.
	Fates = run.Fates
	// Estimate is a Value from random trials, with the Low and High ends of its 95% interval.
	Estimate = stats.Estimate
	// RunSummary is one case over its trials: the mean Time, how many Finished, and the Typical one.
	RunSummary = run.Summary
	// Watched is one result, simulated again and recorded.
	Watched = run.Watched
	// Planned is one planner's answer in one trial.
	Planned = multicast.Planned
	// PlanSummary is one planner's case over its trials.
	PlanSummary = multicast.Summary
	// Explained is one algorithm in rounds, with its time by the textbook and as simulated.
	Explained = lesson.Explained
)

// Run answers how long each case of a scenario takes, and why. An error in the scenario is an
// [*InputError]. With any other error, the answer holds the cases that were finished.
func Run(ctx context.Context, d *Document, options Options) (Answer[Result], error) {
	return run.Run(ctx, d, options)
}

// SummariseRuns folds the trials of each case together, and marks the winners.
func SummariseRuns(results []Result) []RunSummary { return run.Summarise(results) }

// Watch records one of the results that [Run] gave for the document.
func Watch(ctx context.Context, d *Document, options Options, result *Result) (*Watched, error) {
	return run.Watch(ctx, d, options, result)
}

// PlanMulticasts is [multicast.Plan].
func PlanMulticasts(ctx context.Context, d *Document, options Options) (Answer[Planned], error) {
	return multicast.Plan(ctx, d, options)
}

// SummarisePlans is [multicast.Summarise].
func SummarisePlans(results []Planned) []PlanSummary { return multicast.Summarise(results) }

// Explain is [lesson.Explain].
func Explain(ctx context.Context, d *Document, options Options) (Answer[Explained], error) {
	return lesson.Explain(ctx, d, options)
}
