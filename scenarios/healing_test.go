package scenarios_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

// drawFailures spares the root, the leaves, and one way between them, so that every live host stays connected.
func drawFailures(random *rand.Rand) string {
	var failures []string
	for range 1 + random.IntN(5) {
		part := fmt.Sprintf("hosts: %d", 1+random.IntN(31))
		switch random.IntN(4) {
		case 0:
			part = fmt.Sprintf("switch: s2.%d", random.IntN(3))
		case 1:
			part = fmt.Sprintf("link: [s1.%d, s2.%d]", random.IntN(8), random.IntN(3))
		}
		failures = append(failures, fmt.Sprintf("{%s, at: %dns}", part, random.IntN(100_000)))
	}
	return strings.Join(failures, ", ")
}

func TestEveryConnectedHostGetsTheData(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		text := fmt.Sprintf(`
fabric: {tree: {down: [4, 8], up: [1, 4]}, link: {latency: 50ns}, rails: %s}
job: {operation: bcast, algorithm: [multicast, binary_tree], size: 1MB, segment: 20kB, ranks_per_host: %s}
engine: %s
multicast: {rule: %s, objective: %s}
failures: [{hosts: "5,18"}, %s]
recovery: {mode: none, adopt_orphans: true, detection: %s, install: %s}
sweep: [{key: recovery.multicast, values: [rebuild, repair]}]`,
			pick("1", "1", "2"), pick("1", "1", "2"), pick("flow", "packet"), pick("any-root", "broadcast-tree", "table"), pick("time", "steps"),
			drawFailures(random), pick("0", "3us", "200us"), pick("0", "10us"))
		for _, r := range results(t, parse(t, text)) {
			if r.Status != scenarios.OK || r.Coverage != 1 || r.Delivered > r.Time+1e-12 {
				t.Errorf("seed %d, %s, %v: %s (%s) with %+v%s", seed, r.Algorithm, r.Sweep, r.Status, r.Reason, r.Delivery, text)
			}
		}
	}
}

// 12.5 MB take 1 ms. The runs are [2,4], [6,9] and [11,15].
const fragmented = `
fabric: {tree: {down: [4, 4], up: [1, 4]}}
job: {operation: bcast, algorithm: multicast, size: 12.5MB}
multicast: {rule: any-root}
recovery: {mode: none}
`

func TestOrphansGoOnFromWhereTheyWere(t *testing.T) {
	for _, host := range []int{2, 4, 7, 9, 11, 12, 15} {
		for _, engine := range []string{"flow", "packet"} {
			failures := fmt.Sprintf(`failures=[{hosts: "1,5,10"}, {hosts: %d, at: 400us}]`, host)
			rebuilt := run(t, fragmented, failures, "engine="+engine)
			repaired := run(t, fragmented, failures, "engine="+engine, "recovery.multicast=repair")
			// Starting again sends the first 5 MB twice.
			if math.Abs(float64(rebuilt.Time)/1.4e-3-1) > 0.01 || math.Abs(float64(rebuilt.Resent)/5e6-1) > 0.01 {
				t.Errorf("h%d on %s: rebuilt in %v, with %v sent again", host, engine, rebuilt.Time, rebuilt.Resent)
			}
			if repaired.Time > 1.01e-3 || repaired.Resent > 50_000 || repaired.Coverage != 1 || repaired.Slowdown > 1.01 {
				t.Errorf("h%d on %s: repaired in %v, with %+v", host, engine, repaired.Time, repaired.Disturbance)
			}
		}
	}
}

func TestDatagramsWaitForNobody(t *testing.T) {
	const table = "multicast.rule=table"
	const delays = "recovery={mode: none, multicast: repair, detection: 5ms, recompute: 2ms}"
	for _, engine := range []string{"engine=flow", "engine=packet"} {
		for _, at := range []string{"0s", "400us"} {
			r := run(t, fragmented, table, delays, engine, "failures=[{hosts: 9, at: "+at+"}]")
			if r.Coverage != 1 || r.Delivered > 1.01e-3 || r.Time < 5e-3 || r.TableEntries != 0 {
				t.Errorf("%s, a death at %s: %+v in %v", engine, at, r.Delivery, r.Time)
			}
		}
		// The last leaf misses 7.5 MB. They are sent once the failure is noticed and some of the tables have changed.
		r := run(t, fragmented, table, delays, engine, "failures=[{link: [s1.3, s2.0], at: 400us}]")
		tables := float64(r.Time) - (0.4+5+0.6)*1e-3
		if r.Coverage != 1 || *r.P50 > 1.01e-3 || tables <= 0 || tables >= 2e-3 || r.TableEntries == 0 || math.Abs(float64(r.Resent)/7.5e6-1) > 0.01 {
			t.Errorf("%s, a cut: %+v in %v, with %+v", engine, r.Delivery, r.Time, r.Disturbance)
		}
	}
}

func TestHostsThatAreCutOffDoNotHoldUpTheOthers(t *testing.T) {
	for _, rule := range []string{"any-root", "broadcast-tree", "table"} {
		for _, mending := range []string{"rebuild", "repair"} {
			r := run(t, fragmented, "multicast.rule="+rule, "recovery.multicast="+mending, "failures=[{switch: s1.2, at: 400us}]")
			if r.Status == scenarios.OK || r.Coverage != 0.75 || r.Fates.MissedData != "8-11" || r.P90 != nil {
				t.Errorf("%s, %s: %s with %+v and %+v", rule, mending, r.Status, r.Delivery, r.Fates)
			}
		}
	}
}

func TestAHolderStandsInForADeadRoot(t *testing.T) {
	// The root has sent all by 1 ms, and dies before the gap of the last leaf is filled.
	r := run(t, fragmented, "multicast.rule=table", "recovery={mode: none, multicast: repair, detection: 2ms}",
		"failures=[{link: [s1.3, s2.0], at: 400us}, {hosts: 0, at: 1500us}]")
	if r.Status != scenarios.OK || r.Coverage != 1 || r.Fates.Died != "0" {
		t.Errorf("%s with %+v and %+v", r.Status, r.Delivery, r.Fates)
	}
}

func TestNewTablesCostTheirTimeInEveryMode(t *testing.T) {
	for _, mode := range []string{"blank", "shrink", "respawn", "checkpoint, interval: 1s", "logging, interval: 1s"} {
		r := run(t, fragmented, "multicast.rule=table", "job.ranks=12", "failures=[{hosts: 11, at: 400us}]",
			"recovery={detection: 1ms, recompute: 2ms, install: 3ms, mode: "+mode+"}")
		if want := (0.4 + 1 + 2 + 3 + 1) * 1e-3; math.Abs(float64(r.Time)-want) > 1e-9 || r.TableEntries == 0 {
			t.Errorf("%s takes %v, and changes %d entries", mode, r.Time, r.TableEntries)
		}
	}
}
