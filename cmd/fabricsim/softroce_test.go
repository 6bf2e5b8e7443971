//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/checkup"
	"github.com/fabricsim/fabricsim/scenarios/replay"
	"github.com/fabricsim/fabricsim/sim/verbs"
)

const collectives = "[barrier, bcast, reduce, allreduce, reduce_scatter, gather, scatter, allgather, alltoall]"

var (
	brief   = []string{"--warmup=0", "--iterations=1"}
	endless = slices.Concat([]string{"--iterations=1000000"}, scenarioFlags("job={operation: allreduce, algorithm: ring, size: 96KiB, ranks: 3}"))
)

func inGuest(t *testing.T, number int) {
	if guest(t) != number {
		t.Skip("the other guest runs this")
	}
}

// wantAsSimulated compares a replay's output with a run of the same scenario.
func wantAsSimulated(t *testing.T, output []byte, flags []string) []outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	execute(t.Context(), append([]string{"run"}, flags...), &stdout, &stderr)
	got, want := outcomes(t, output), outcomes(t, stdout.Bytes())
	if len(got) != len(want) {
		t.Fatalf("there are %d results; want %d", len(got), len(want))
	}
	for i, r := range got {
		if !r.Verified || r.Time <= 0 || r.Simulated != want[i].Time || r.Messages != want[i].Messages || !reflect.DeepEqual(r.Traffic, want[i].Traffic) {
			t.Errorf("the replay gave %+v; the simulation %+v", r, want[i])
		}
	}
	t.Logf("%d cases agree", len(got))
	return got
}

func replayHere(t *testing.T, settings ...string) []outcome {
	t.Helper()
	flags := scenarioFlags(settings...)
	return wantAsSimulated(t, start(t, nil, "fabricsim", slices.Concat([]string{"replay", "--local", patience}, brief, flags)...).output(t), flags)
}

func wantDatagrams(t *testing.T, results []outcome) {
	t.Helper()
	var multicast, repaired int64
	for _, r := range results {
		multicast, repaired = multicast+r.Multicast, repaired+r.Repaired
	}
	t.Logf("%d bytes came by multicast, and %d as repairs", multicast, repaired)
	if multicast == 0 {
		t.Error("no datagram arrived")
	}
}

func TestSoftRoCEEveryOperation(t *testing.T) {
	inGuest(t, 0)
	var operations []string
	for _, a := range scenarios.StandardCatalog().Algorithms {
		if !slices.Contains(operations, a.Operation.Name) {
			operations = append(operations, a.Operation.Name)
		}
	}
	replayHere(t, "job={operation: ["+strings.Join(operations, ", ")+"], size: [12, 16384], flows: [{from: 0, to: 2, size: 1MB}, {from: 1, to: 1, size: 3}]}", "job.ranks=5")
}

func TestSoftRoCEMulticastAroundAFailedHost(t *testing.T) {
	inGuest(t, 0)
	wantDatagrams(t, replayHere(t, "job={operation: [barrier, bcast, allgather], algorithm: multicast, size: [4, 50000], hosts: 0-5}",
		"failures=[{hosts: '2'}]", "sweep=[{key: multicast.rule, values: [table, any-root]}]"))
}

func TestSoftRoCEStridedMessages(t *testing.T) {
	inGuest(t, 0)
	replayHere(t, "job={operation: alltoall, algorithm: all, ranks: 3, size: [12, 20000]}")
}

func TestSoftRoCEListsDevices(t *testing.T) {
	inGuest(t, 1)
	list := string(start(t, nil, "fabricsim", "replay", "--list-devices", "--format=csv").output(t))
	if want := "\nrxe1,1,active,Ethernet,4096,8388608,GID 1: ::ffff:10.77.1.2,"; !strings.Contains(list, want) {
		t.Errorf("the list is %q; want it to hold %q", list, want)
	}
}

func TestSoftRoCEAboveTheLimitAndOnTwoRails(t *testing.T) {
	inGuest(t, 1)
	replayHere(t, "job={operation: incast, ranks: 2, size: 9MiB}") // The device takes 8 MiB.
	replayHere(t, "job={operation: allreduce, algorithm: ring, ranks: 3, size: [12, 900000]}", "fabric.rails=2",
		"sweep=[{key: fabric.rail_policy, values: [stripe, round_robin]}]")
}

func TestSoftRoCEWithOtherSettings(t *testing.T) {
	inGuest(t, 1)
	flags := scenarioFlags("job={operation: alltoall, ranks: 3, size: [12, 20000], iterations: 12}")
	settings := strings.Fields("replay --local --no-srq --no-relaxed-ordering --service-level=3 --traffic-class=104 --pkey=0xffff --retry-timeout=2s")
	results := wantAsSimulated(t, start(t, nil, "fabricsim", slices.Concat(settings, []string{patience}, brief, flags)...).output(t), flags)
	if port := results[0].Stations[2].Ports[0]; port.SharedQueue || port.RelaxedOrdering || port.PKey != 0xffff {
		t.Errorf("the port is %+v", port)
	}
	start(t, nil, "fabricsim", slices.Concat([]string{"replay", "--local", "--pkey=0x8123"}, flags)...).wantFailure(t, "rxe0:1 (Ethernet, not in partition 0x8123)")
}

func TestSoftRoCEKilledRank(t *testing.T) {
	inGuest(t, 1)
	for _, victim := range []string{"2", ""} { // A child, then the parent.
		parent := start(t, nil, "fabricsim", append([]string{"replay", "--local", patience}, endless...)...)
		var ranks map[int]bool
		await(t, "three connected ranks", func() bool { ranks = connectedProcesses(t); return len(ranks) == 3 })
		for pid := range ranks {
			if rankOf(pid) == victim && (victim != "" || pid == parent.Process.Pid) {
				if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
					t.Fatal(err)
				}
			}
		}
		if victim == "" {
			_ = parent.Wait()
		} else {
			parent.wantFailure(t, "rank 2 on guest1 died", "to rank 2 over rail 0")
		}
		for pid := range ranks {
			await(t, "a rank to end", func() bool { return rankOf(pid) == "" })
		}
		await(t, "the queue pairs to go", func() bool { return len(connectedProcesses(t)) == 0 })
	}
}

// replayAcross runs three ranks on two rails in both guests. Only guest 0 gets results.
func replayAcross(t *testing.T, port int, job string) (results []outcome) {
	t.Helper()
	flags := scenarioFlags("job="+job, "job.ranks=3", "fabric.rails=2")
	for i, p := range startShare(t, port, 3, slices.Concat(brief, flags)...) {
		if output := p.output(t); i+guest(t) == 0 {
			results = wantAsSimulated(t, output, flags)
		} else if len(output) > 0 {
			t.Errorf("a rank other than 0 wrote %q", output)
		}
	}
	return results
}

func TestSoftRoCEAcrossGuests(t *testing.T) {
	replayAcross(t, 7471, "{operation: "+collectives+", size: [12, 300000]}")
	if results := replayAcross(t, 7472, "{operation: [barrier, bcast, allgather], algorithm: multicast, size: 100000}"); results != nil {
		wantDatagrams(t, results)
	}
}

func TestSoftRoCECheckupUnderSlurm(t *testing.T) {
	const folder = "/shared"
	isFirst := guest(t) == 0
	// srun starts one path on all nodes, and each guest has the command in a folder of its own.
	command, err := exec.LookPath("fabricsim")
	if err == nil {
		err = os.Symlink(command, "/tmp/fabricsim")
	}
	if err != nil {
		t.Fatal(err)
	}
	// The other guest only keeps its node up.
	script := "cd " + folder + "; until [ -e over ]; do sleep 1; done"
	if isFirst {
		script = "cd " + folder + "; trap 'touch over' EXIT; srun -N 2 --kill-on-bad-exit /tmp/fabricsim checkup --format=json --warmup=0 --iterations=1 " + patience
	}
	output := start(t, []string{"SLURM_LOCAL_NODES=guest0 guest1", "SLURM_LOCAL_SHARED=" + folder}, "./slurm-local", "sh", "-c", script).output(t)
	if !isFirst {
		return
	}
	var found struct {
		Findings   []string
		Stations   []verbs.Station
		Pairs      []checkup.Pair
		Prediction calibrate.Errors
		Results    []outcome
	}
	if err := json.Unmarshal(output, &found); err != nil {
		t.Fatalf("%v in %s", err, output)
	}
	t.Logf("it finds %q, and predicts with %+v", found.Findings, found.Prediction)
	if replay.HostsOf(found.Stations) != "guest[0-1]" || len(found.Pairs) != 2 || len(found.Results) != 26 || found.Prediction.Points == 0 {
		t.Errorf("the checkup is %s", output)
	}
	if s := found.Stations[1]; s.PinnedBy != verbs.ByReplay || len(s.Ports) != 2 || !s.Ports[1].RelaxedOrdering || !s.Ports[1].SharedQueue {
		t.Errorf("the second station is %+v", s)
	}
	outcomes(t, start(t, nil, "fabricsim", "run", folder+"/checkup.yaml", "--format=json").output(t))
	page, _ := os.ReadFile(folder + "/checkup.html")
	if left, _ := filepath.Glob(folder + "/.fabricsim*"); !bytes.Contains(page, []byte("<svg")) || left != nil {
		t.Errorf("the page has %d bytes, and %v is left behind", len(page), left)
	}
}

func TestSoftRoCERepairsLostMulticast(t *testing.T) {
	if guest(t) == 1 { // Its switch drops all multicasts for it.
		start(t, nil, "bridge", "link", "set", "dev", "port0", "mcast_flood", "off").output(t)
	}
	const runs, size = 3, 100000
	for _, r := range replayAcross(t, 7473, fmt.Sprint("{operation: bcast, algorithm: multicast, size: ", size, "}")) {
		if r.Repaired < runs*size || r.RepairedRuns != 1 {
			t.Errorf("%d bytes were repaired, in %d timed runs; want at least all of rank 1's", r.Repaired, r.RepairedRuns)
		}
	}
}

func TestSoftRoCEKilledRankInTheOtherGuest(t *testing.T) {
	for _, p := range startShare(t, 7481, 3, endless...) {
		if guest(t) == 0 {
			p.wantFailure(t, "rank 1 on guest1 died")
			continue
		}
		await(t, "the rank to connect", func() bool { return connectedProcesses(t)[p.Process.Pid] })
		if err := p.Process.Signal(os.Kill); err != nil {
			t.Fatal(err)
		}
		_ = p.Wait()
	}
}

func bytesIn(t *testing.T, link string) (count int) {
	text, _ := os.ReadFile("/sys/class/net/" + link + "/statistics/rx_bytes")
	if _, err := fmt.Sscan(string(text), &count); err != nil {
		t.Fatal(err)
	}
	return count
}

// This comes last, since the link stays down.
func TestSoftRoCEDroppedLink(t *testing.T) {
	for _, p := range startShare(t, 7491, 3, append(endless, "--set=fabric.rails=2", "--set=fabric.rail_policy=round_robin")...) {
		if guest(t) == 1 {
			before := bytesIn(t, "rail1")
			await(t, "the replay to use the rail", func() bool { return bytesIn(t, "rail1") > before+1<<20 })
			start(t, nil, "ip", "link", "set", "port1", "down").output(t)
		}
		p.wantFailure(t, "rank 1 on guest1: the link of rxe1:1 is down")
	}
}
