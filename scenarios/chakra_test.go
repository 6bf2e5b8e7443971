package scenarios_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	et "github.com/fabricsim/fabricsim/algos/steps/chakra/chakratest"
	"github.com/fabricsim/fabricsim/scenarios"
)

func transfer(kind uint64, size int64, attributes map[string]int64, after ...uint64) et.Node {
	attributes["comm_size"] = size
	return et.Node{Type: kind, Numbers: attributes, After: after}
}

func inGroup(name string, n et.Node) et.Node {
	n.Group = name
	return n
}

func alike(nodes ...et.Node) func(int) []et.Node { return func(int) []et.Node { return nodes } }

func TestATraceTakesWhatItsStepsWould(t *testing.T) {
	// A trace gives the size of a rank's input, and a step that of a block.
	trace := et.Write(t, 4, alike(
		et.Work(4000), et.Call(et.Allreduce, 64<<20, 0), et.Work(6000, 0), et.Call(et.ReduceScatter, 4<<20, 1, 2),
		et.Call(et.Allgather, 1<<20, 3), et.Call(et.Alltoall, 4<<20, 4),
	))
	const steps = `job.steps=[{name: a, compute: 4ms}, {name: b, operation: allreduce, size: 64MiB}, {name: c, compute: 6ms, after: a},
		{operation: reduce_scatter, size: 1MiB, after: [b, c]}, {operation: allgather, size: 1MiB}, {operation: alltoall, size: 1MiB}]`
	for _, machine := range []string{"fabric.preset=edr", "fabric.preset=h100", "engine=packet"} {
		common := []string{machine, "job={ranks: 4, ranks_per_host: 1}"}
		want := run(t, fourOnASwitch, append(common, steps)...)
		got := run(t, fourOnASwitch, append(common, "job.chakra="+trace)...)
		near(t, machine, got.Time, float64(want.Time), 1e-9)
		near(t, machine+", perfect", got.Perfect, 0.010, 1e-9)
	}
}

func TestTracesWithDerivedTimes(t *testing.T) {
	const tenMilliseconds = 125_000_000
	pairs := et.Node{Type: et.Metadata, Name: "## process_group:init ##", Inputs: `['[{"pg_name": "1", "ranks": [0, 2]}, {"pg_name": "2", "ranks": [1, 3]}]']`}
	for _, c := range []struct {
		name          string
		nodes         func(rank int) []et.Node
		setting       string
		time, perfect float64
	}{
		{"a pipeline, with its nodes out of order", func(rank int) []et.Node {
			nodes := []et.Node{{Type: et.Metadata}, et.Work(1000, 2), {Type: et.Metadata}}
			if rank < 3 {
				nodes[0] = transfer(et.Send, tenMilliseconds, map[string]int64{"comm_dst": int64(rank + 1)}, 1)
			}
			if rank > 0 {
				nodes[2] = transfer(et.Receive, tenMilliseconds, map[string]int64{"comm_src": int64(rank - 1)})
			}
			return nodes
		}, "seed=1", 0.034, 0.004},
		{"each receives only after it has sent, and neither names its peer", alike(
			transfer(et.Send, tenMilliseconds, map[string]int64{}), transfer(et.Receive, tenMilliseconds, map[string]int64{}, 0),
		), "job.trace.offset=1", 0.010, 0},
		{"a group waits for its slowest", func(rank int) []et.Node {
			return []et.Node{pairs, et.Work(uint64(1000 * (rank + 1))), inGroup(fmt.Sprint(1+rank%2), et.Call(et.Allreduce, tenMilliseconds, 1))}
		}, "job.algorithm=ring", 0.014, 0.004},
		{"the host computes beside the GPU", alike(et.Work(3000), et.Work(3000), et.Node{Type: et.Compute, Microseconds: 5000, Numbers: map[string]int64{"is_cpu_op": 1}}), "seed=1", 0.006, 0.006},
		{"a roofline", alike(et.Node{Type: et.Compute, Numbers: map[string]int64{"num_ops": 2e12, "tensor_size": 1e9}}, et.Node{Type: et.Compute, Numbers: map[string]int64{"num_ops": 1, "tensor_size": 3e9}}),
			"fabric.gpu.compute={tflops: 100, memory_rate: 1000GB/s}", 0.023, 0.023},
		{"a duration for all", alike(et.Work(0), et.Work(0, 0)), "job.trace.duration=2ms", 0.004, 0.004},
	} {
		r := run(t, fourOnASwitch, "job.chakra="+et.Write(t, 4, c.nodes), c.setting)
		near(t, c.name, r.Time, c.time, 1e-6)
		near(t, c.name+", perfect", r.Perfect+1, c.perfect+1, 1e-9)
	}
}

func TestOneGzippedRankStandsForAll(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(et.Encode(et.Work(1000), et.Call(et.Allreduce, 125_000_000, 0)))
	folder := t.TempDir()
	if err := w.Close(); err != nil || os.WriteFile(folder+"/one.0.et.gz", zipped.Bytes(), 0o600) != nil {
		t.Fatal(err)
	}
	// A ring of four sends 1.5 times the vector.
	near(t, "time", run(t, fourOnASwitch, "job={ranks: 4, algorithm: ring, chakra: "+folder+"}").Time, 0.016, 1e-6)
}

func TestWhatATraceLacksIsNamed(t *testing.T) {
	gap := et.Write(t, 4, alike(et.Work(1)))
	damaged := et.Write(t, 1, alike(et.Work(1)))
	whole := et.Encode(et.Work(1), et.Work(2))
	if os.Remove(gap+".2.et") != nil || os.WriteFile(damaged+".0.et", whole[:len(whole)-2], 0o600) != nil {
		t.Fatal("the files cannot be changed")
	}
	mismatched := func(rank int) []et.Node { return []et.Node{et.Call(int64(2*min(rank, 1)), 64)} }
	for want, trace := range map[string]string{
		"rank 2 is missing":                     gap,
		"trace.0.et: after 1 nodes, it is cut":  damaged,
		"job.ranks has that many":               et.Write(t, 1, alike(et.Call(et.Allreduce, 64))),
		"job.trace.duration":                    et.Write(t, 2, alike(et.Work(0))),
		"fabric.gpu.compute.tflops":             et.Write(t, 2, alike(et.Node{Type: et.Compute, Numbers: map[string]int64{"num_ops": 5}})),
		"job.trace.groups":                      et.Write(t, 2, alike(inGroup("7", et.Call(et.Allreduce, 64)))),
		"job.trace.offset":                      et.Write(t, 3, alike(transfer(et.Send, 8, map[string]int64{}))),
		"has no match in the file of rank 0":    et.Write(t, 2, alike(transfer(et.Send, 8, map[string]int64{"comm_dst": 0}))),
		"is allgather, where":                   et.Write(t, 2, mismatched),
		"depends on itself":                     et.Write(t, 2, alike(et.Work(1, 1), et.Work(1, 0))),
		"node 9, which the file does not have":  et.Write(t, 2, alike(et.Work(1, 9))),
		"name the files without their .RANK.et": t.TempDir() + "/none",
	} {
		_, err := scenarios.Run(t.Context(), parse(t, fourOnASwitch, "job.chakra="+trace), scenarios.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}

func TestPublishedTraces(t *testing.T) {
	const folder = "../../shared/data/chakra/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the published traces are not beside the repository")
	}
	const machine = "fabric: {preset: h100, tree: {down: [8], up: [1]}}"
	// Their notes give the sizes, the 112 sends, and the kernels' 292,828 us.
	for trace, call := range map[string]string{"all_reduce": "allreduce, size: 1MiB", "all_gather": "allgather, size: 1MiB", "reduce_scatter": "reduce_scatter, size: 256KiB", "all_to_all": "alltoall, size: 256KiB"} {
		want := run(t, machine, "job={ranks: 4, operation: "+call+"}")
		near(t, trace, run(t, machine, "job.chakra="+folder+"astra-sim/"+trace).Time, float64(want.Time), 1e-9)
	}
	if r := run(t, machine, "job.chakra="+folder+"astra-sim/ring_sendrecv"); r.Messages != 112 {
		t.Errorf("the ring has %d messages", r.Messages)
	}
	near(t, "kernels", run(t, machine, "job={ranks: 8, chakra: "+folder+"pytorch-real/chakra}").Compute, 0.292828, 1e-9)
	for _, trace := range []string{"dp2tp2pp2", "fsdp4"} {
		if r := run(t, machine, "job.chakra="+folder+"stg-generated/"+trace+"/workload"); r.Compute <= 0 || r.Exposed <= 0 {
			t.Errorf("%s gives %+v", trace, r.Workload)
		}
	}
}
