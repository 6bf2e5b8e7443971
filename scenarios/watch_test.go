package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/multicast"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

func watch(t *testing.T, document *scenarios.Document, result *scenarios.Result) *scenarios.Watched {
	t.Helper()
	watched, err := scenarios.Watch(t.Context(), document, scenarios.Options{}, result)
	if err != nil {
		t.Fatal(err)
	}
	return watched
}

// With no host costs and no latency, nothing can fill a gap between two hops.
func TestTheCriticalPathOfEveryAlgorithmIsUnbroken(t *testing.T) {
	for _, engine := range []string{"flow", "packet"} {
		document := parse(t, `{fabric: {tree: {down: [4, 4], up: [1, 2]}}, job: {ranks: 13, size: 52KiB, algorithm: all, placement: random,
			operation: [bcast, reduce, allreduce, reduce_scatter, gather, scatter, allgather, alltoall]}}`, "engine="+engine)
		for _, result := range results(t, document) {
			var reached units.Time
			w := watch(t, document, &result)
			for _, hop := range w.Critical {
				if hop.Start != reached {
					t.Errorf("%s %s %s: a hop starts at %v, after one that ended at %v", engine, result.Operation, result.Algorithm, hop.Start, reached)
				}
				reached = hop.End
			}
			near(t, result.Operation+" "+result.Algorithm+"'s path", reached.Seconds(), float64(result.Time), exactly)
		}
	}
}

func TestAWatchedRunShowsTheFailureThatStruckIt(t *testing.T) {
	document := builtIn(t, "spine-failure", "job.iterations=2000", "job.size=16MiB")
	w := watch(t, document, &results(t, document)[0])
	spine, _ := w.Site.Tree.NodeNamed("s2.0")
	if w.Iterations > 10 || w.Health.NodeUp(spine) || !slices.ContainsFunc(w.Events, func(e sim.Event) bool { return strings.HasPrefix(e.What, "s2.0 fails") }) {
		t.Errorf("the recording has %d iterations and the events %v", w.Iterations, w.Events)
	}
}

func TestAWatchedPlanIsThePlanThatWasReported(t *testing.T) {
	document := builtIn(t, "multicast-example")
	answer, _ := scenarios.PlanMulticasts(t.Context(), document, scenarios.Options{})
	for _, result := range answer.Results {
		w, err := multicast.Watch(t.Context(), document, scenarios.Options{}, &result)
		if err != nil || w.Planner != result.Planner || len(w.Routes) != result.Steps || len(slices.Concat(w.Routes...)) != result.Runs {
			t.Errorf("%s: got %+v, %v", result.Planner, w, err)
		}
	}
}
