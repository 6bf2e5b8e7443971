package replay_test

import (
	"context"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/replay"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/sim/verbs/team/teamtest"
	"github.com/fabricsim/fabricsim/topology/units"
)

const ranks = 8

// wire is the in-memory device: 10 us from host to host, and replay's own protocol.
const wire = "fabric: {tree: {down: [8], up: [1]}, link: {rate: 100Gb/s, latency: 5us}, host: {eager_limit: 16KiB, handshakes: 2}}\n"

func replayOnWire(t *testing.T, job string) (answer scenarios.Answer[replay.Replayed]) {
	t.Helper()
	document, err := scenarios.Parse("test.yaml", wire+"job: "+job)
	if err != nil {
		t.Fatal(err)
	}
	network := inmemory.New(inmemory.Config{Rails: 1, MTU: 4 * units.KiB, MaxMessage: units.GiB, HostMemory: units.GiB, Latency: 10 * time.Microsecond, Rate: 100 * units.Gbps})
	ports, _ := network.Ports()
	var group sync.WaitGroup
	for rank, own := range teamtest.Join(t, ranks, 0) {
		group.Go(func() {
			replayer := replay.Replayer{Timed: 1, Assemble: func(context.Context, int, int) (*verbs.Process, error) {
				return &verbs.Process{Team: own, Provider: network, Rails: ports}, nil
			}}
			if got, failure := replayer.Replay(t.Context(), document, scenarios.Options{}); rank == 0 {
				answer, err = got, failure
			}
		})
	}
	group.Wait()
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestEveryOperationTakesItsSimulatedTime(t *testing.T) {
	operations := map[string]bool{}
	var names []string
	for _, a := range scenarios.StandardCatalog().Algorithms {
		if !operations[a.Operation.Name] {
			names = append(names, a.Operation.Name)
		}
		operations[a.Operation.Name] = true
	}
	worst := 0.0
	for _, job := range []string{
		"{operation: [" + strings.Join(names, ", ") + "], size: [64, 20KiB], flows: [{from: 0, to: 2, size: 1MB}]}",
		"{operation: [barrier, bcast, reduce, allreduce, reduce_scatter, gather, scatter, allgather, alltoall], algorithm: all, ranks: 5, size: 64}",
		"{operation: bcast, ranks: 2, size: 8}",
	} {
		for _, r := range replayOnWire(t, job).Results {
			miss := math.Abs(float64(r.Time/r.Simulated) - 1)
			if r.Handshakes {
				t.Logf("%s %s has handshakes, and takes %v for %v", r.Operation, r.Algorithm, r.Time, r.Simulated)
				continue
			}
			worst = max(worst, miss)
			if miss > 0.1 || !r.Verified || r.Flaw() != "" {
				t.Errorf("%s %s of %v took %v, and is simulated as %v; %s%s", r.Operation, r.Algorithm, r.Size, r.Time, r.Simulated, r.Fault, r.Flaw())
			}
		}
	}
	t.Logf("the worst is %.1f%% off", 100*worst)
}

func TestResultsRecordTheirPortsAndFlaws(t *testing.T) {
	answer := replayOnWire(t, "{operation: [bcast, allgather], algorithm: multicast, size: 64}")
	bcast, allgather := answer.Results[0], answer.Results[1]
	if len(bcast.Stations) != ranks || bcast.Stations[ranks-1].Ports[0].MTU != 4*units.KiB || bcast.Hosts != bcast.Stations[0].Host {
		t.Errorf("the stations are %+v, on %s", bcast.Stations, bcast.Hosts)
	}
	if bcast.Handshakes || !allgather.Handshakes || !strings.Contains(strings.Join(answer.Notes, "\n"), "in 1 of 2 cases the members of multicast groups wait") {
		t.Errorf("the handshakes are %v and %v, and the notes %q", bcast.Handshakes, allgather.Handshakes, answer.Notes)
	}
}
