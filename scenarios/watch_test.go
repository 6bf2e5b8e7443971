package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos/schedule"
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

// Rank 5 dies at 30 ms, and the job starts again or mends its tree. Rank 9 dies in that second attempt.
func TestATimelineKeepsTheJobsClockAndItsRanks(t *testing.T) {
	deaths := map[schedule.Rank]units.Time{5: 30 * units.Millisecond, 9: 45 * units.Millisecond}
	document := builtIn(t, "broadcast-failure", "job.algorithm=multicast", "failures=[{hosts: 5, at: 30ms}, {hosts: 9, at: 45ms}]")
	for _, result := range results(t, document) {
		w := watch(t, document, &result)
		near(t, result.Sweep.String()+"'s length", w.Length.Seconds(), float64(result.Time), exactly)
		for rank, at := range deaths {
			if !slices.Contains(w.Events, sim.Event{At: at, What: fmt.Sprintf("h%d fails", rank)}) {
				t.Errorf("%v: the events are %v", result.Sweep, w.Events)
			}
		}
		if len(w.Lanes) != 32 || len(w.Absences) != len(deaths) {
			t.Fatalf("%v: %d lanes, and the absences %v", result.Sweep, len(w.Lanes), w.Absences)
		}
		for _, lane := range w.Lanes[1:] {
			var last units.Time
			for _, s := range lane.Received.Spans {
				last = max(last, s.End)
			}
			if at, dies := deaths[lane.Rank]; dies && last > at || !dies && last < deaths[9] {
				t.Errorf("%v: rank %d receives until %v", result.Sweep, lane.Rank, last)
			}
		}
		for _, entry := range result.Timeline {
			if strings.Contains(entry.Event, "on h9") && !strings.Contains(entry.Event, "rank 9 on h9") {
				t.Errorf("%v: the result says %q", result.Sweep, entry.Event)
			}
		}
	}
}

func TestARespawnedRankIsDeadOnlyUntilTheJobGoesOn(t *testing.T) {
	document := parse(t, `{fabric: {tree: {down: [8], up: [1]}}, job: {operation: allreduce, algorithm: ring, ranks: 4, size: 125MB},
		failures: [{hosts: 2, at: 1ms}], recovery: {mode: respawn, detection: 1ms, notify: 1ms, respawn: 2ms}}`)
	w := watch(t, document, &results(t, document)[0])
	if len(w.Absences) != 1 || w.Absences[0].Rank != 2 || w.Absences[0].From != units.Millisecond || w.Absences[0].Until != 5*units.Millisecond {
		t.Errorf("the absences are %v", w.Absences)
	}
	// The ring then takes 1.5 x 125 MB at 12.5 GB/s.
	near(t, "the length", w.Length.Seconds(), 20e-3, exactly)
}

// The vector takes 10 ms, so a leaf that loses its spine at 4 ms has been receiving until then.
func TestARankThatLosesATableMulticastKeepsWhatItReceived(t *testing.T) {
	document := parse(t, `{fabric: {tree: {down: [2, 2], up: [1, 2]}}, job: {operation: bcast, algorithm: multicast, size: 125MB}, multicast: {rule: table},
		failures: [{link: [s1.1, s2.0], at: 4ms}], recovery: {mode: none, multicast: repair, detection: 1ms}}`)
	spans := watch(t, document, &results(t, document)[0]).Lanes[3].Received.Spans
	if len(spans) != 2 || spans[0].Start != 0 || spans[0].End != 4*units.Millisecond || !spans[0].Stalled || spans[1].Stalled {
		t.Errorf("rank 3 receives %+v", spans)
	}
}

// Its failures lie a day or so apart, and a restart takes minutes.
func TestALongJobShowsOnlyItsLastFailure(t *testing.T) {
	document := builtIn(t, "checkpoint-interval", "trials=1", "recovery.interval=9.6h")
	w := watch(t, document, &results(t, document)[0])
	if w.Start < 86400 || w.Length.Seconds() > 3600 || len(w.Absences) == 0 {
		t.Errorf("the recording starts at %v and lasts %v, with the events %v", w.Start, w.Length, w.Events)
	}
}
