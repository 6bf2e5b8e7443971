//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	et "github.com/fabricsim/fabricsim/algos/steps/chakra/chakratest"
)

// The benchmarks here compare whole processes: CPU time, user and system, and peak resident memory.

type cost struct{ seconds, mib float64 }

// measure runs a program to its end.
func measure(b *testing.B, command *exec.Cmd) (cost, string) {
	b.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		b.Fatalf("%v: %v\n%s", command, err, &stderr)
	}
	state := command.ProcessState
	return cost{(state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}, string(output)
}

// binary is a built fabricsim.
type binary string

func build(b *testing.B) binary {
	path := filepath.Join(b.TempDir(), "fabricsim")
	measure(b, exec.Command("go", "build", "-o", path, "."))
	return binary(path)
}

func (f binary) command(name string, settings ...string) *exec.Cmd {
	command := exec.Command(string(f), name)
	for _, setting := range settings {
		command.Args = append(command.Args, "--set", setting)
	}
	return command
}

type timing struct {
	Seconds  float64 `json:"time_s"`
	Messages float64 `json:"messages"`
}

// run reports the median cost of three runs of a one-case scenario.
func (f binary) run(b *testing.B, settings ...string) (cost, timing) {
	var costs []cost
	var answer struct{ Results []timing }
	for range 3 {
		command := f.command("run", settings...)
		command.Args = append(command.Args, "--format=json")
		spent, output := measure(b, command)
		if err := json.Unmarshal([]byte(output), &answer); err != nil {
			b.Fatal(err)
		}
		costs = append(costs, spent)
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.seconds, b.seconds) })
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(costs[1].seconds, "cpu-s")
	b.ReportMetric(costs[1].mib, "MiB")
	b.ReportMetric(1e9*costs[1].seconds/answer.Results[0].Messages, "ns/message")
	return costs[1], answer.Results[0]
}

// runBeside reports the ratios to a peer, with no shortcut and then as by default.
func (f binary) runBeside(b *testing.B, theirs cost, settings []string) timing {
	exact, _ := f.run(b, append(slices.Clone(settings), "flow.exact=true")...)
	b.ReportMetric(exact.seconds, "exact-cpu-s")
	b.ReportMetric(theirs.seconds/exact.seconds, "exact-x-faster")
	ours, result := f.run(b, settings...)
	reportRatios(b, ours, theirs)
	return result
}

func reportRatios(b *testing.B, ours, theirs cost) {
	b.ReportMetric(theirs.seconds, "peer-cpu-s")
	b.ReportMetric(theirs.mib, "peer-MiB")
	b.ReportMetric(theirs.seconds/ours.seconds, "x-faster")
	b.ReportMetric(theirs.mib/ours.mib, "x-smaller")
}

// collectiveOn is a scenario with 1 us links, as the peers are run.
func collectiveOn(down, up, operation, algorithm string, size int, more ...string) []string {
	return append([]string{
		fmt.Sprintf("fabric={tree: {down: [%s], up: [%s]}, link: {latency: 1us}}", down, up),
		fmt.Sprintf("job={operation: %s, algorithm: %s, size: %d}", operation, algorithm, size),
	}, more...)
}

func number(b *testing.B, text, name string) float64 {
	parts := regexp.MustCompile(name + `=([\d.]+)`).FindStringSubmatch(text)
	if parts == nil {
		b.Fatalf("no %s in %q", name, text)
	}
	value, err := strconv.ParseFloat(parts[1], 64)
	if err != nil {
		b.Fatal(err)
	}
	return value
}

func BenchmarkBesideSimGrid(b *testing.B) {
	if _, err := exec.LookPath("smpirun"); err != nil {
		b.Skip("needs SimGrid's smpicc and smpirun, and GNU time")
	}
	fabricsim := build(b)
	for _, c := range []struct {
		down, up, operation, ours, theirs string
		ranks, size                       int
	}{
		{"8,8,16", "1,8,8", "allreduce", "ring", "ring", 1024, 1 << 20},
		{"8,8,15", "1,8,8", "allreduce", "ring", "ring", 960, 960 << 12},
		{"8,8,16", "1,8,8", "alltoall", "mpich_pairwise", "pairwise", 1024, 4 << 10},
		{"16,16,16", "1,16,16", "allreduce", "rabenseifner", "rabenseifner", 4096, 1 << 20},
		{"8,8,4", "1,4,4", "alltoall", "linear", "basic_linear", 256, 64 << 10},
	} {
		b.Run(fmt.Sprint(c.operation, "/", c.ours, "-", c.ranks), func(b *testing.B) {
			simgrid := exec.Command("bash", "testdata/simgrid/run_simgrid.sh", strconv.Itoa(c.ranks), c.operation, c.theirs, strconv.Itoa(c.size))
			simgrid.Env = append(os.Environ(), fmt.Sprintf("TOPO=3;%s;%s;1,1,1", c.down, c.up))
			// The script times the simulator alone, without its compiler.
			_, line := measure(b, simgrid)
			theirs := cost{number(b, line, "cpu_s"), number(b, line, "rss_mib")}
			result := fabricsim.runBeside(b, theirs, collectiveOn(c.down, c.up, c.operation, c.ours, c.size))
			b.ReportMetric(100*(1e6*result.Seconds/number(b, line, "sim_us")-1), "%-apart")
		})
	}
}

// BenchmarkBesideLogGOPSim gives it its own generator's ring, and leaves the making of that out of its time.
func BenchmarkBesideLogGOPSim(b *testing.B) {
	folder := os.Getenv("LOGGOPSIM")
	if folder == "" {
		b.Skip("set LOGGOPSIM to a folder that holds the programs LogGOPSim, schedgen and txt2bin")
	}
	fabricsim, scenario := build(b), collectiveOn("8,8,16", "1,8,8", "allreduce", "ring", 1<<20)
	text, converted := filepath.Join(b.TempDir(), "ring.goal"), filepath.Join(b.TempDir(), "ring.bin")
	measure(b, exec.Command(filepath.Join(folder, "schedgen"), "-p", "allreduce_ring", "-s", "1024", "-d", "1048576", "-o", text))
	measure(b, exec.Command(filepath.Join(folder, "txt2bin"), "-i", text, "-o", converted))
	theirs, _ := measure(b, exec.Command(filepath.Join(folder, "LogGOPSim"), "-f", converted))
	fabricsim.runBeside(b, theirs, scenario)
}

// BenchmarkBesideASTRASim gives both the same trace: four layers of 500 us, each followed by a ring allreduce of 256 MiB.
func BenchmarkBesideASTRASim(b *testing.B) {
	program := os.Getenv("ASTRA_SIM")
	if program == "" {
		b.Skip("set ASTRA_SIM to the program AstraSim_Analytical_Congestion_Aware")
	}
	nodes := []et.Node{et.Work(500), et.Call(et.Allreduce, 256<<20, 0)}
	for last := uint64(1); len(nodes) < 8; last += 2 {
		nodes = append(nodes, et.Work(500, last), et.Call(et.Allreduce, 256<<20, last+1))
	}
	trace := et.Write(b, 1024, func(int) []et.Node { return nodes })
	peer := exec.Command(program, "--workload-configuration="+trace)
	peer.Dir = b.TempDir()
	for _, file := range [][3]string{
		{"network", "network.yml", "{topology: [Switch], npus_count: [1024], bandwidth: [50.0], latency: [500.0]}"},
		{"remote-memory", "memory.json", `{"memory-type": "NO_MEMORY_EXPANSION"}`},
		{"system", "system.json", `{"scheduling-policy": "LIFO", "endpoint-delay": 10, "active-chunks-per-dimension": 1, "preferred-dataset-splits": 1,
			"all-reduce-implementation": ["ring"], "all-gather-implementation": ["ring"], "reduce-scatter-implementation": ["ring"],
			"all-to-all-implementation": ["ring"], "collective-optimization": "localBWAware", "local-mem-bw": 1600, "boost-mode": 0}`},
	} {
		if err := os.WriteFile(filepath.Join(peer.Dir, file[1]), []byte(file[2]), 0o600); err != nil {
			b.Fatal(err)
		}
		peer.Args = append(peer.Args, "--"+file[0]+"-configuration="+file[1])
	}
	theirs, output := measure(b, peer)
	ours, result := build(b).run(b, "fabric={tree: {down: [1024], up: [1]}, link: {rate: 50GiB/s, latency: 500ns}}", "job={algorithm: nccl_ring, protocol: simple, chakra: "+trace+"}")
	reportRatios(b, ours, theirs)
	b.ReportMetric(1e3*result.Seconds, "simulated-ms")
	b.ReportMetric(number(b, strings.ReplaceAll(output, "finished, ", "cycles="), "cycles")/1e6, "peer-simulated-ms")
}

func BenchmarkWholeProcess(b *testing.B) {
	fabricsim := build(b)
	for _, c := range []struct {
		name     string
		scenario []string
	}{
		{"doubling-65536", collectiveOn("32,32,64", "1,32,32", "allreduce", "recursive_doubling", 1<<20)},
		{"doubling-1048576", collectiveOn("32,32,32,32", "1,32,32,32", "allreduce", "recursive_doubling", 1<<20)},
		{"scattered-ring-999", collectiveOn("8,8,16", "1,4,4", "allreduce", "ring", 1<<26, "job.ranks=999", "job.placement=random")},
		{"scattered-rabenseifner-3001", collectiveOn("16,16,16", "1,8,8", "allreduce", "rabenseifner", 1<<20, "job.ranks=3001", "job.placement=random")},
		{"scattered-pairwise-501", collectiveOn("8,8,16", "1,4,4", "alltoall", "pairwise", 1<<16, "job.ranks=501", "job.placement=random")},
		{"scattered-linear-201", collectiveOn("8,8,4", "1,4,4", "alltoall", "linear", 1<<16, "job.ranks=201", "job.placement=random")},
		{"llama3-405b-16384", []string{"fabric={preset: h100, fat_tree: {radix: 64, hosts: 2048}}", "job.training={model: llama3-405b, global_batch: 2048, tp: 8, pp: 16, virtual_stages: 8}"}},
		{"iterations-10000", collectiveOn("32,32", "1,32", "allreduce", "rabenseifner", 1<<20, "fabric.preset=edr", "job.iterations=10000")},
	} {
		b.Run(c.name, func(b *testing.B) { fabricsim.run(b, c.scenario...) })
	}
}
