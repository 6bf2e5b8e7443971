package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func TestAPlanForTimeLosesToNothing(t *testing.T) {
	const text = `
fabric: {tree: {down: [4, 4, 4], up: [1, 4, 2]}, link: {latency: 100ns}}
job: {operation: bcast, algorithm: multicast, size: [8, 2KiB, 64KiB, 2MiB, 256MiB]}
multicast: {planner: [greedy, backtracking], budget: 20000}`
	for _, preset := range []string{"ideal", "qsnet1", "edr"} {
		for _, rule := range []string{"any-root", "broadcast-tree"} {
			for _, damage := range [][]string{{"failures=[{random_hosts: 10%}]"}, {"job.ranks=20", "job.placement=random"}} {
				settings := slices.Clip(append(damage, "fabric.preset="+preset, "multicast.rule="+rule))
				timed := results(t, parse(t, text, settings...))
				stepped := results(t, parse(t, text, append(settings, "multicast.objective=steps")...))
				rivals := results(t, parse(t, text, append(settings, "job.algorithm=all", "multicast.planner=largest_first")...))
				for i, r := range timed {
					if r.Time > stepped[i].Time || r.Time > timed[i&^1].Time {
						t.Errorf("%v, %v by %s: %v, against %v in the fewest steps and greedy's %v", settings, r.Size, r.Planner, r.Time, stepped[i].Time, timed[i&^1].Time)
					}
					for _, rival := range rivals {
						if rival.Size == r.Size && rival.Planner == "" && r.Time > 1.05*rival.Time {
							t.Errorf("%v, %v: %v, against %v for %s", settings, r.Size, r.Time, rival.Time, rival.Algorithm)
						}
					}
				}
			}
		}
	}
}

func TestALongBroadcastTakesTheTimeOfOneLink(t *testing.T) {
	const text = `
fabric: {tree: {down: [4, 4, 4], up: [1, 4, 4]}, link: {latency: 100ns}}
job: {operation: bcast, algorithm: multicast, size: 12.5MB}
multicast: {rule: broadcast-tree, objective: time}
failures: [{random_hosts: 10%}]`
	planned := plans(t, parse(t, text))[0].First
	for _, engine := range []string{"flow", "packet"} {
		r := run(t, text, "engine="+engine)
		near(t, engine, r.Time, float64(planned.Time), 0.01)
		if r.Time > 1.02e-3 || r.Time < planned.LeastTime || r.Steps != planned.Steps || r.Parts.Contention > r.Time/50 && engine == "flow" {
			t.Errorf("%s: %v in %d steps, of which %+v; planned were %d and %+v", engine, r.Time, r.Steps, r.Parts, planned.Steps, planned.Timing)
		}
	}
}

// Four groups of one host on each leaf. 12.5 MB take 1 ms.
const fourGroups = `
fabric: {tree: {down: [4, 4], up: [1, 4]}}
job: {operation: bcast, algorithm: multicast, size: 12.5MB, group: {stride: 4}}
multicast: {rule: table}`

func TestGroupsArePlannedTogether(t *testing.T) {
	near(t, "opensm puts all on one spine", run(t, fourGroups, "multicast.planner=opensm").Time, 4e-3, exactly)
	near(t, "greedy", run(t, fourGroups).Time, 1e-3, exactly)
	if r := run(t, fourGroups, "fabric.switch.multicast_groups=3"); !strings.HasPrefix(r.Why, "in 1 of 4 groups, no room in the multicast tables") || r.Time < 2e-3 {
		t.Errorf("with three entries a switch, it takes %v as %q, because %q", r.Time, r.Ran, r.Why)
	}
}

func TestRandomGroupsTakeAsLongAsTheirBusiestLink(t *testing.T) {
	document := builtIn(t, "multicast-groups", "fabric.preset=ideal", "trials=1", "multicast.planner=opensm", "job={operation: bcast, algorithm: multicast, size: 12.5MB}")
	load, r := plans(t, document)[0].First.MaxLinkGroups, results(t, document)[0]
	// A group that loads a link crosses it in one direction, which most often leads away from its root.
	if milliseconds := 1000 * float64(r.Time); r.Ranks != 64*32 || milliseconds > float64(load)+1e-6 || milliseconds < float64(load)/2 {
		t.Errorf("%d ranks take %v at a load of %d", r.Ranks, r.Time, load)
	}
}

func TestTreesGoAroundSlowLinks(t *testing.T) {
	const text = `
fabric: {tree: {down: [4, 4], up: [1, 4]}}
job: {operation: allreduce, algorithm: in_network, size: 12.5MB}
multicast: {rule: table}`
	for _, slow := range []string{"failures=[{link: [s1.2, s2.0], rate: 10Gb/s}]", "failures=[{switch: s2.0, rate: 10Gb/s}]"} {
		for planner, want := range map[string]float64{"opensm": 10e-3, "greedy": 1e-3, "backtracking": 1e-3} {
			near(t, planner+" with "+slow, run(t, text, slow, "multicast.planner="+planner).Time, want, exactly)
		}
	}
}

func TestOffloadsUseAllRails(t *testing.T) {
	for job, want := range map[string]float64{
		"operation: bcast, algorithm: multicast, size: 50MB":             1e-3,
		"operation: allreduce, algorithm: in_network, size: 50MB":        1e-3,
		"operation: reduce, algorithm: in_network, size: 50MB":           1e-3,
		"operation: reduce_scatter, algorithm: in_network, size: 6.25MB": 1e-3,
		"operation: allgather, algorithm: multicast, size: 6.25MB":       7e-3 / 8,
	} {
		for _, engine := range []string{"flow", "packet"} {
			r := run(t, fmt.Sprintf("{fabric: {tree: {down: [8], up: [1]}, rails: 4}, multicast: {rule: table}, engine: %s, job: {%s}}", engine, job))
			near(t, job+" on "+engine, r.Time, want, map[string]float64{"flow": exactly, "packet": 0.15}[engine])
		}
	}
}

func TestSwitchesLimitReductions(t *testing.T) {
	reduce := []string{"job.operation=allreduce", "job.algorithm=in_network"}
	for limit, inSoftware := range map[string]int{"streams_per_port=1": 0, "streams=2": 2, "reduction_trees=3": 1} {
		r := run(t, fourGroups, append(reduce, "fabric.switch."+limit)...)
		if (inSoftware == 0) != (r.Ran == "") || inSoftware > 0 && !strings.HasPrefix(r.Why, fmt.Sprintf("in %d of 4", inSoftware)) {
			t.Errorf("with %s it ran %q, because %q", limit, r.Ran, r.Why)
		}
	}
	// Two ways up a leaf hold two streams, and any number of small reductions.
	tapered := slices.Concat(reduce, []string{"fabric.switch.streams_per_port=1", "fabric.tree.up=[1, 2]"})
	if large, small := run(t, fourGroups, tapered...), run(t, fourGroups, append(tapered, "job.size=8")...); !strings.HasPrefix(large.Why, "in 2 of 4") || small.Ran != "" {
		t.Errorf("large: %q; small: %q", large.Why, small.Why)
	}
}

func TestAMulticastAllgatherMovesHalfTheBytesOfARing(t *testing.T) {
	const hosts, block = 100, 4096
	for _, engine := range []string{"flow", "packet"} {
		bytes := func(algorithm string) scenarios.Result {
			return run(t, oneSwitch(hosts, "operation: allgather, size: 4096"), "job.algorithm="+algorithm, "multicast.rule=table", "engine="+engine)
		}
		// A multicast goes up one link and down all others. A ring's block crosses two links for each host.
		multicast, ring := bytes("multicast"), bytes("ring")
		if *multicast.LinkBytes != hosts*hosts*block || *ring.LinkBytes != 2*hosts*(hosts-1)*block || multicast.Time > 1.03*ring.Time {
			t.Errorf("%s: %v in %v, against the ring's %v in %v", engine, *multicast.LinkBytes, multicast.Time, *ring.LinkBytes, ring.Time)
		}
	}
}
