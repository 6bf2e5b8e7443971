package scenarios_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/replay"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/sim/verbs/team/teamtest"
	"github.com/fabricsim/fabricsim/topology/units"
)

const replayed = "fabric: {tree: {down: [4, 2], up: [1, 2]}}\njob: {operation: allreduce, algorithm: ring, size: 1200}"

// replay has one process for each document, in a network that loses a few datagrams.
func replayAll(t *testing.T, documents ...*scenarios.Document) (answer scenarios.Answer[replay.Replayed], err error) {
	network := inmemory.New(inmemory.Config{Rails: 2, MTU: 512, MaxMessage: 2000, HostMemory: units.GiB, Loss: 0.002})
	ports, _ := network.Ports()
	var group sync.WaitGroup
	for rank, own := range teamtest.Join(t, len(documents), 0) {
		group.Go(func() {
			replayer := replay.Replayer{Timed: 3, Assemble: func(context.Context, int, int) (*verbs.Process, error) {
				return &verbs.Process{Team: own, Provider: network, Rails: ports}, nil
			}}
			if got, failure := replayer.Replay(t.Context(), documents[rank], scenarios.Options{Traffic: true}); rank == 0 {
				answer, err = got, failure
			}
		})
	}
	group.Wait()
	return answer, err
}

func TestReplayCountsWhatTheSimulatorDoes(t *testing.T) {
	for _, settings := range [][]string{
		{"job={operation: [barrier, bcast, allgather], algorithm: multicast, size: [0, 3000]}", "failures=[{hosts: '2'}]"},
		{"job={operation: [barrier, bcast, allgather], algorithm: multicast, ranks: 7, ranks_per_host: 2, size: 900}", "multicast.rule=table"},
		{"job={operation: [pingpong, stream, shift, permutation, incast, io], ranks: [3, 5], size: 3000}", "fabric.rails=2"},
		{"job={operation: [alltoall, scatter], algorithm: all, ranks: 7, size: 100, iterations: 2, compute: 1us}"},
		{"job={operation: [allreduce, allgather, alltoall], algorithm: nccl, ranks: 6, ranks_per_host: 2, size: 40000}"},
		{"job={ranks: 6, steps: [{compute: 1us}, {operation: allreduce, size: 4000, group: {size: 3}}, {operation: allgather, size: 900}]}"},
	} {
		checkCounts(t, settings...)
	}
}

// Calls that overlap write to the same buffers, whose contents nothing checks. So the race detector must leave this test out.
func TestOverlappingCallsCountWhatTheSimulatorDoes(t *testing.T) {
	checkCounts(t, "job={ranks: 6, steps: [{name: a, compute: 1us}, {operation: allreduce, size: 4000, group: {size: 3}}, {operation: halo, size: 900, after: a}]}")
}

// checkCounts holds a replay's messages against the simulator's.
func checkCounts(t *testing.T, settings ...string) {
	t.Helper()
	document := parse(t, replayed, settings...)
	want, err := scenarios.Run(t.Context(), document, scenarios.Options{Traffic: true})
	got, replayErr := replayAll(t, slices.Repeat([]*scenarios.Document{document}, 7)...)
	if errors.Join(err, replayErr) != nil || len(got.Results) != len(want.Results) {
		t.Fatalf("%v: %d results of %d; %v, %v", settings, len(got.Results), len(want.Results), err, replayErr)
	}
	for i, r := range got.Results {
		simulated := want.Results[i]
		if !r.Verified || r.Messages != simulated.Messages || !reflect.DeepEqual(r.Traffic, simulated.Traffic) || r.Simulated != simulated.Time {
			t.Errorf("the replay is %+v; the simulation %+v", r, simulated)
		}
		if r.Runs < 2 || r.Runs > 3 || r.Fastest <= 0 || !slices.IsSorted([]scenarios.Seconds{r.Fastest, r.P10, r.Time, r.P90, r.P99, r.Slowest}) {
			t.Errorf("the times are out of order in %+v", r)
		}
	}
}

func TestReplayRefusesByName(t *testing.T) {
	for setting, want := range map[string]string{
		"job.algorithm=in_network":                       "job.algorithm: allreduce in_network: in-switch reduction",
		"job={operation: reduce, algorithm: in_network}": "in-switch reduction",
		"failures=[{switch: s2.0}]":                      "failures[0]: replay cannot stage a failed switch",
		"failures=[{hosts: '1'}, {random_links: 1}]":     "failures[1]: replay cannot stage a failed switch, link",
		"failures=[{hosts: '1', at: 1us}]":               "timed failure",
		"failures=[{hosts: '1', slowdown: 2}]":           "cannot slow",
		"job.buffers=gpu":                                "GPU buffers",
		"background=[{operation: shift}]":                "background jobs",
	} {
		_, err := replay.Replayer{Timed: 1}.Replay(t.Context(), parse(t, replayed, setting), scenarios.Options{})
		if _, badInput := errors.AsType[*scenarios.InputError](err); !badInput || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s the error is %v; want %q", setting, err, want)
		}
	}
}

func TestReplayNeedsOneScenario(t *testing.T) {
	_, err := replayAll(t, parse(t, replayed, "job.ranks=2"), parse(t, replayed, "job.ranks=2", "job.size=8"))
	if err == nil || !strings.Contains(err.Error(), "rank 1 has another scenario") {
		t.Errorf("the error is %v", err)
	}
}
