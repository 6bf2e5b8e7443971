package scenarios_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim/packet"
)

const lossy = `
engine: packet
fabric: {tree: {down: [2], up: [1]}, link: {latency: 1us, mtu: 1000}}
job: {operation: flows, flows: [{from: 0, to: 1, size: 1MB}]}
packet: {loss: {share: 1%, link: [h1, s1.0]}, recovery: selective_repeat}`

// A packet takes 1/0.99 sends on average. The mean of 400 trials has a deviation of 0.16.
func TestSelectiveRepeatSendsWhatIsLost(t *testing.T) {
	sends := 0.0
	for _, r := range results(t, parse(t, lossy, "trials=400")) {
		sends += float64(r.Packets.Sent) / 400
		if r.Packets.Sent != 1000+r.Packets.Lost {
			t.Errorf("%+v", r.Packets)
		}
	}
	near(t, "the mean of sends", sends, 1010.1, 0.0005)
}

func TestTotalLossEndsAtTheRetryLimit(t *testing.T) {
	for _, recovery := range packet.Recovery("").Choices() {
		r := run(t, lossy, "packet.loss={share: 100%}", "packet.retries=3", "packet.recovery="+string(recovery))
		if r.Status != scenarios.Failed || r.Ranks != 2 || !strings.Contains(r.Reason, "after 3 retries, last on h0 -> s1.0") {
			t.Errorf("%s: %+v", recovery, r)
		}
	}
}

func TestLossyRunsDependOnlyOnTheSeed(t *testing.T) {
	document := parse(t, lossy, "fabric={tree: {down: [4, 2], up: [1, 2]}, routing: adaptive}", "packet.loss={share: 1%}", "trials=4",
		"job={operation: allreduce, algorithm: [ring, in_network], size: 256KiB}")
	alone, err := scenarios.Run(t.Context(), document, scenarios.Options{Workers: 1})
	if err != nil || !reflect.DeepEqual(alone.Results, results(t, document)) || alone.Results[0].Time == alone.Results[2].Time {
		t.Errorf("%+v, %v", alone, err)
	}
}

func TestCongestionSpreadsUnlessTheVictimHasALane(t *testing.T) {
	// The incast's seven senders get a seventh each, which leaves the victim six. The small buffers of FIFOs get there at once.
	time := times(t, "congestion-spreading", "packet.virtual_output_queues=false")
	near(t, "the victim's slowdown", time("packet", "0")/time("flow", "0"), 6, 0.02)
	near(t, "with a lane of its own", time("packet", "1")/time("flow", "0"), 1, 0.02)
}

const multicasts = `
engine: packet
fabric: {preset: qsnet1, tree: {down: [4, 4, 2], up: [1, 4, 4]}}
job: {operation: allgather, algorithm: multicast, size: 2KiB, hosts: "0,2-4,6-9,11-15"}`

func TestUnplannedMulticastsDeadlock(t *testing.T) {
	// The background job has a subtree to itself, and would go on for ever.
	for _, background := range []string{"background=[]", "background={operation: shift, hosts: 16-19}"} {
		_, err := attempt(t.Context(), "test.yaml", multicasts, "packet.unplanned_multicasts=true", background)
		if deadlock, found := errors.AsType[*packet.DeadlockError](err); !found || !deadlock.Held || len(deadlock.Cycle) < 2 {
			t.Errorf("%s: got %v; want a cycle of held links", background, err)
		}
	}
}

func TestPlannedMulticastsNeverDeadlock(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		settings := []string{
			fmt.Sprintf("job={operation: %s, algorithm: multicast, size: 1KiB}", rapid.SampledFrom([]string{"allgather", "bcast", "barrier"}).Draw(r, "operation")),
			fmt.Sprintf("failures={random_hosts: %d}", rapid.IntRange(0, 12).Draw(r, "failed")), fmt.Sprint("seed=", rapid.Uint16().Draw(r, "seed")),
			"multicast.rule=" + rapid.SampledFrom([]string{"any-root", "broadcast-tree"}).Draw(r, "rule"),
			"background=" + rapid.SampledFrom([]string{"[]", "{operation: permutation, size: 2KiB}"}).Draw(r, "background"),
		}
		if _, err := attempt(t.Context(), "test.yaml", multicasts, settings...); err != nil {
			r.Fatal(err)
		}
	})
}

// The figures are those of docs/qsnet.md that come within a quarter of the published ones.
func TestQsNetComesNearItsPublishedFigures(t *testing.T) {
	seconds := func(preset string, levels int, job string) float64 {
		tree := fmt.Sprintf("{down: [4%s], up: [1%[1]s]}", strings.Repeat(", 4", levels-1))
		return float64(run(t, fmt.Sprintf("engine: packet\nfabric: {preset: %s, tree: %s}\njob: {%s}", preset, tree, job)).Time)
	}
	const write, stream, bcast = "operation: pingpong, size: 8", "operation: pingpong, size: 1MB", "operation: bcast, algorithm: qsnet_stock, size: 100kB"
	near(t, "QsNet I's latency", seconds("qsnet1", 6, write), 2.5e-6, 0.05)
	near(t, "QsNet II's latency", seconds("qsnet2", 6, write), 1.7e-6, 0.05)
	near(t, "QsNet I's bandwidth", 1e6/seconds("qsnet1", 3, stream), 320e6, 0.05)
	near(t, "QsNet II's bandwidth", 1e6/seconds("qsnet2", 3, stream), 900e6, 0.05)
	near(t, "the bidirectional share", seconds("qsnet1", 1, stream)/seconds("qsnet1", 1, "operation: shift, ranks: 2, size: 1MB"), 0.8, 0.05)
	near(t, "the barrier on 1,024", seconds("qsnet1", 5, "operation: barrier, algorithm: qsnet_stock"), 6e-6, 0.25)
	near(t, "the broadcast on 64", 1e5/seconds("qsnet1", 3, bcast), 320e6, 0.25)
	near(t, "the broadcast on 1,024", 1e5/seconds("qsnet1", 5, bcast), 140e6, 0.25)
	near(t, "software over hardware", seconds("qsnet1", 3, bcast+", hosts: '0-19,21-32'")/seconds("qsnet1", 3, bcast+", ranks: 32"), 8, 0.25)
}

func TestALongPacketRunCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := attempt(ctx, "test.yaml", plain, "engine=packet", "job={operation: shift, size: 4TiB}"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestBadPacketSettingsNameTheKeyAndTheCause(t *testing.T) {
	for setting, want := range map[string]string{
		"packet.buffer=1KiB":                      "packet.buffer: 1KiB is outside the range from 4096",
		"packet.retries=-1":                       "packet.retries: -1 is outside",
		"packet.recovery=hope":                    "packet.recovery",
		"packet.adaptive=true":                    "packet.adaptive: unknown key",
		"packet.loss={share: 2}":                  "not a share",
		"packet.loss={link: [h0, s1.0]}":          "packet.loss[0]: give the share",
		"packet.loss={share: 1%, link: [h0, h1]}": "packet.loss[0].link",
		"packet.loss={share: 1%, cable: 0}":       "packet.loss[0].cable: it goes only with link",
		"job.lane=15":                             "job.lane: 15 is outside",
	} {
		_, err := attempt(t.Context(), "test.yaml", plain, "engine=packet", setting)
		refused(t, err, want)
	}
	_, err := attempt(t.Context(), "test.yaml", lossy, "fabric.routing=adaptive", "packet.recovery=go_back_n")
	refused(t, err, "use selective_repeat")
}

// One queue pair keeps to one path, and so its packets keep their order.
func TestOneHashedQueuePairCanGoBack(t *testing.T) {
	fixed := run(t, lossy, "packet.recovery=go_back_n")
	hashed := run(t, lossy, "packet.recovery=go_back_n", "fabric.routing=ecmp", "fabric.nic.queue_pairs=1")
	if hashed.Time != fixed.Time {
		t.Errorf("it takes %v, and %v on fixed routes", hashed.Time, fixed.Time)
	}
}

func TestPacketSettingsWithoutEffectGetANote(t *testing.T) {
	for settings, want := range map[string]string{
		"packet.buffer=8KiB":                             "packet has no effect without engine: packet",
		"job.lane=1":                                     "job.lane has no effect without engine: packet",
		"engine=packet packet.timeout=1ms":               "packet.timeout has no effect without packet.loss",
		"engine=packet packet.unplanned_multicasts=true": "packet.unplanned_multicasts has no effect without multicasts that take turns",
	} {
		if answer, err := attempt(t.Context(), "test.yaml", plain, strings.Fields(settings)...); err != nil || !slices.Equal(answer.Notes, []string{want}) {
			t.Errorf("%s: %q, %v; want %q", settings, answer.Notes, err, want)
		}
	}
}

func FuzzShare(f *testing.F) {
	for _, seed := range []string{"1%", " 0.5 ", "1e-6", "NaN", "101%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var share spec.Share
		if err := share.UnmarshalText([]byte(text)); err == nil && !(share >= 0 && share <= 1) {
			t.Errorf("%q is %v", text, share)
		}
	})
}
