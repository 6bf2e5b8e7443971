package collective_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Each line of the files is what Open MPI 4.1.4's monitoring component saw in one call.
func TestTrafficMatchesOpenMPI(t *testing.T) {
	files, _ := filepath.Glob("testdata/ompi-*.jsonl")
	if len(files) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(text) {
			var run struct {
				Collective, Algorithm string
				Number, Ranks, Fanout int
				Root                  schedule.Rank
				Bytes, Segment        int64
				Traffic               [][4]int64
			}
			if err := json.Unmarshal(line, &run); err != nil {
				t.Fatal(err)
			}
			a := find(t, run.Collective, func(a algos.Algorithm) bool { return a.Number == run.Number })
			job := algos.Job{
				Operation: a.Operation, Ranks: run.Ranks, Size: units.Bytes(run.Bytes),
				Root: run.Root, Segment: units.Bytes(run.Segment), Fanout: run.Fanout,
			}
			if got := traffic(build(t, cmp.Or(run.Algorithm, a.Name), job)); !slices.Equal(got, run.Traffic) {
				t.Errorf("%s%s sends %v", line, a.Name, got)
			}
		}
	}
}

func TestAllTunedAlgorithmsAreThere(t *testing.T) {
	numbered := slices.DeleteFunc(collective.Algorithms(), func(a algos.Algorithm) bool { return a.Number == 0 })
	if len(numbered) != 50 {
		t.Errorf("%d algorithms have a number", len(numbered))
	}
}

func TestTheScheduleSaysWhatRan(t *testing.T) {
	for _, c := range []struct {
		operation *algos.Operation
		name      string
		ranks     int
		size      units.Bytes
		ran, why  string
	}{
		{algos.Bcast, "scatter_allgather", 128, 127 * 4, "basic_linear", "fewer elements than ranks"},
		{algos.Bcast, "scatter_allgather", 128, 128 * 4, "", ""},
		{algos.Bcast, "split_binary_tree", 8, 4, "pipeline", "half the vector"},
		{algos.Allreduce, "segmented_ring", 8, 28, "recursive_doubling", "segment for each rank; there are fewer elements"},
		{algos.Allreduce, "rabenseifner", 9, 28, "basic_linear", "power of two"},
		{algos.Allreduce, "nonoverlapping", 8, 4096, "", ""},
		{algos.Allgather, "neighbor", 7, 4, "ring", "odd"},
		{algos.Allgather, "ompi", 6, 4, "bruck", "Open MPI picks recursive_doubling; the rank count"},
		{algos.Allreduce, "ompi", 1024, units.MiB, "rabenseifner", "Open MPI"},

		// Either side of each of MPICH's thresholds.
		{algos.Bcast, "mpich", 8, 12284, "mpich_binomial", "MPICH"},
		{algos.Bcast, "mpich", 7, 12288, "mpich_binomial", ""},
		{algos.Bcast, "mpich", 8, 12288, "mpich_scatter_allgather", ""},
		{algos.Bcast, "mpich", 9, 12288, "mpich_scatter_allgather_ring", ""},
		{algos.Bcast, "mpich", 8, 524288, "mpich_scatter_allgather_ring", ""},
		{algos.Reduce, "mpich", 8, 2048, "mpich_binomial", ""},
		{algos.Reduce, "mpich", 8, 2052, "mpich_rabenseifner", ""},
		{algos.Allreduce, "mpich", 1024, 4092, "recursive_doubling", ""},
		{algos.Allreduce, "mpich", 1024, 4096, "mpich_rabenseifner", ""},
		{algos.ReduceScatter, "mpich", 8, 65532, "recursive_halving", ""},
		{algos.ReduceScatter, "mpich", 8, 65536, "mpich_pairwise", ""},
		{algos.Allgather, "mpich", 8, 65532, "recursive_doubling", ""},
		{algos.Allgather, "mpich", 8, 65536, "ring", ""},
		{algos.Allgather, "mpich", 10, 8188, "bruck", ""},
		{algos.Allgather, "mpich", 10, 8192, "ring", ""},
		{algos.Alltoall, "mpich", 8, 256, "modified_bruck", ""},
		{algos.Alltoall, "mpich", 7, 256, "mpich_scattered", ""},
		{algos.Alltoall, "mpich", 8, 32768, "mpich_scattered", ""},
		{algos.Alltoall, "mpich", 8, 32772, "mpich_pairwise", ""},
	} {
		s := build(t, c.name, algos.Job{Operation: c.operation, Ranks: c.ranks, Size: c.size})
		if s.Ran != c.ran || !strings.Contains(s.Why, c.why) {
			t.Errorf("%s %s, %d ranks, %v: ran %q because %q", c.operation.Name, c.name, c.ranks, c.size, s.Ran, s.Why)
		}
	}
}

func TestTwoProcNeedsTwoRanks(t *testing.T) {
	for _, operation := range []*algos.Operation{algos.Barrier, algos.Allgather, algos.Alltoall} {
		a := find(t, operation.Name, func(a algos.Algorithm) bool { return a.Name == "two_proc" })
		if _, err := a.Build(&algos.Job{Operation: operation, Ranks: 3, Size: 4, Element: 4}); err == nil || !strings.Contains(err.Error(), "needs 2 ranks, not 3") {
			t.Errorf("%s: %v", operation.Name, err)
		}
	}
}

// Traffic does not show when a rank waits. These orders were read from the libraries' source: s1
// sends to rank 1, r1 receives from it, + reduces, = copies, | waits, and ' marks an operation that
// stays in flight past one more wait.
func TestOrderOfOperations(t *testing.T) {
	for _, c := range []struct {
		operation *algos.Operation
		name      string
		rank      schedule.Rank
		want      string
	}{
		{algos.Bcast, "binomial", 0, "s1 s2 s4 | s1 s2 s4 |"},
		{algos.Bcast, "binomial", 1, "r0 r0'' | s3 s5 | | s3 s5 |"},
		{algos.Bcast, "mpich_binomial", 0, "s4 | s2 | s1 |"},
		{algos.Bcast, "knomial", 0, "s4 s1 s2 s3 | s4 s1 s2 s3 |"},
		{algos.Bcast, "split_binary_tree", 1, "r0 | s3 | s5 | r2 s2 |"},
		{algos.Reduce, "binary", 1, "r3' | r5' | + r3'' | + s0 | r5' | + | + s0 |"},
		{algos.Reduce, "linear", 0, "r7 | r6 | + r5 | + r4 | + r3 | + r2 | + r1 | + +"},
		{algos.Allreduce, "recursive_doubling", 7, "= r6 s6 | + r5 s5 | + r3 s3 | + ="},
		{algos.Allreduce, "recursive_doubling", 6, "= r7 s7 | + r4 s4 | + r2 s2 | +"},
		{algos.Gather, "binomial", 4, "= r5 | r6 | s0 |"},
		{algos.Scatter, "binomial", 4, "r0 | = s6 | s5 |"},
	} {
		s := build(t, c.name, algos.Job{Operation: c.operation, Ranks: 8, Size: 64, Segment: 32})
		if got := spell(s, c.rank); got != c.want {
			t.Errorf("%s %s, rank %d: got %q, want %q", c.operation.Name, c.name, c.rank, got, c.want)
		}
	}
}

func spell(s schedule.Schedule, rank schedule.Rank) string {
	symbols := map[schedule.Kind]string{schedule.Send: "s", schedule.Recv: "r", schedule.Reduce: "+", schedule.Copy: "=", schedule.Wait: "|"}
	var words []string
	var step schedule.Step
	walk(s.Phases, rank, &step, func() {
		started := false
		for _, op := range step.Ops {
			word := symbols[op.Kind]
			if op.Kind <= schedule.Recv {
				word += fmt.Sprint(op.Peer) + strings.Repeat("'", int(op.Patience))
			}
			started = op.Kind <= schedule.Recv || started && op.Kind != schedule.Wait
			words = append(words, word)
		}
		if started {
			words = append(words, "|")
		}
	})
	return strings.Join(words, " ")
}
