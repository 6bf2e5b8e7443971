package scenarios_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

func runWith(t *testing.T, catalog *scenarios.Catalog, text string, settings ...string) (scenarios.Answer[scenarios.Result], error) {
	t.Helper()
	return scenarios.Run(t.Context(), parse(t, text, settings...), scenarios.Options{Catalog: catalog})
}

func TestEntriesWorkUnderAnyName(t *testing.T) {
	renamed := scenarios.StandardCatalog()
	for i := range renamed.Engines {
		renamed.Engines[i].Name += "2"
	}
	for i, r := range renamed.Routings {
		if r.Name == "adaptive" {
			renamed.Routings[i].Name += "2"
		}
	}
	for _, text := range []string{
		// Packets that hold their links deadlock unless these multicasts take turns.
		"{engine: packet, fabric: {preset: qsnet1, tree: {down: [4, 4], up: [1, 4]}}, job: {operation: allgather, algorithm: multicast, size: 4KiB}, multicast: {rule: table}}",
		"{engine: packet, fabric: {tree: {down: [4, 4], up: [1, 2]}, routing: adaptive}, job: {operation: alltoall, size: 16KiB, lane: 1, iterations: 20}, packet: {loss: {share: 1%}}}",
	} {
		want := run(t, text)
		answer, err := runWith(t, renamed, strings.NewReplacer("engine: packet", "engine: packet2", "adaptive", "adaptive2").Replace(text))
		if err != nil || answer.Notes != nil || answer.Results[0].Time != want.Time {
			t.Errorf("%s: got %+v, %v; want %v", text, answer, err, want.Time)
		}
	}
}

type knobs struct {
	Pause units.Time `key:"pause"`
	Count int        `key:"count" range:"1..8"`
}

func (k *knobs) Check() error {
	if k.Count == 7 {
		return errors.New("seven is unlucky")
	}
	return nil
}

func section(name string) keys.Section[knobs] {
	return keys.Section[knobs]{Name: name, Defaults: knobs{Count: 2}}
}

// spy is a planner that tells of its count.
type spy struct {
	ranges.Greedy
	saw func(string, knobs)
}

func (spy) Name() string        { return "mine" }
func (spy) Keys() keys.Declared { return section("planner_keys") }
func (s spy) Plan(ctx context.Context, p *ranges.Problem) (ranges.Plan, error) {
	s.saw("planner", section("planner_keys").In(p.Keys))
	return s.Greedy.Plan(ctx, p)
}

// catalogWithKeys has an entry of each kind that is named mine, and tells what values it gets.
func catalogWithKeys(saw func(kind string, values knobs)) *scenarios.Catalog {
	c := scenarios.StandardCatalog()
	c.RangePlanners = append(c.RangePlanners, spy{saw: saw})
	c.Algorithms = append(c.Algorithms, algos.Algorithm{
		Operation: algos.Barrier, Name: "mine", Keys: section("algorithm_keys"),
		Build: algos.Always(func(job *algos.Job) schedule.Schedule {
			own := section("algorithm_keys").In(job.Keys)
			saw("algorithm", own)
			return schedule.New(job.Ranks, schedule.Once("pause", func(s *schedule.Step, _ schedule.Rank) { s.Compute(own.Pause) }))
		}),
	})
	c.Routings = append(c.Routings, scenarios.Routing{
		Name: "mine", Keys: section("routing_keys"),
		Prepare: func(site *scenarios.Site) (func() routing.Router, error) {
			saw("routing", section("routing_keys").In(site.Keys))
			return func() routing.Router { return routing.DModK(site.Tree, site.Health) }, nil
		},
	})
	c.Engines = append(c.Engines, scenarios.Engine{
		Name: "mine", Keys: section("engine_keys"),
		Prepare: func(s *scenarios.Scenario, _ *scenarios.Site) (network.Engine, error) {
			saw("engine", section("engine_keys").In(s.Keys))
			return flow.New, nil
		},
	})
	return c
}

const smallBroadcast = "{fabric: {tree: {down: [4, 4], up: [1, 4]}}, job: {operation: bcast, algorithm: multicast}}"

func TestEveryKindOfEntryOwnsKeys(t *testing.T) {
	for kind, choice := range map[string]string{
		"planner": "multicast.planner=mine", "algorithm": "job={operation: barrier, algorithm: mine}", "routing": "fabric.routing=mine", "engine": "engine=mine",
	} {
		var counts []int
		catalog := catalogWithKeys(func(from string, values knobs) {
			if from == kind {
				counts = append(counts, values.Count)
			}
		})
		key := kind + "_keys.count"
		document := parse(t, smallBroadcast, choice, "sweep={key: "+key+", values: [null, 3, 8]}")
		answer, err := scenarios.Run(t.Context(), document, scenarios.Options{Catalog: catalog, Workers: 1})
		if err != nil || answer.Notes != nil || !slices.Equal(slices.Compact(counts), []int{2, 3, 8}) {
			t.Errorf("%s: it got the counts %v, the notes %v and %v", kind, counts, answer.Notes, err)
		}
		unused, _ := runWith(t, catalog, smallBroadcast, key+"=3")
		expectNote(t, unused.Notes, kind+"_keys has no effect without")
		for setting, want := range map[string]string{
			key + "=9":            key + ": 9 is outside the range from 1 to 8",
			key + "=7":            kind + "_keys: seven is unlucky",
			kind + "_keys.cont=1": kind + "_keys.cont: unknown key; did you mean count?",
		} {
			if _, err := runWith(t, catalog, smallBroadcast, choice, setting); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v; want %s", setting, err, want)
			}
		}
	}
}

func TestAnAlgorithmActsOnItsKeys(t *testing.T) {
	answer, err := runWith(t, catalogWithKeys(func(string, knobs) {}), smallBroadcast, "job={operation: barrier, algorithm: mine}", "algorithm_keys.pause=3ms")
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the time", answer.Results[0].Time, 3e-3, exactly)
}
