package ompirules_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// tally holds the messages and bytes from one rank to another.
type tally map[[2]int][2]int

func (t tally) add(from, to, messages, bytes int) {
	if key := [2]int{from, to}; messages > 0 {
		t[key] = [2]int{t[key][0] + messages, t[key][1] + bytes}
	}
}

// counter runs a schedule in which everything completes at once.
type counter struct {
	tally
	machine *progress.Machine
}

func (c *counter) Start(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	if op.Kind == schedule.Send {
		c.add(int(rank), int(op.Peer), 1, int(op.Size()))
	}
	c.machine.Complete(ticket)
}
func (*counter) Perform(schedule.Rank, *schedule.Op) {}
func (*counter) Finish(schedule.Rank)                {}

func predict(t *testing.T, algorithms []algos.Algorithm, calls []ompirules.Timing) tally {
	c := &counter{tally: tally{}}
	for _, call := range calls {
		s, err := find(algorithms, call.Job.Operation, "ompi").Build(call.Job)
		if err == nil {
			c.machine = progress.New(s, c, progress.Options{})
			err = c.machine.Advance()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return c.tally
}

const mpiRanks = 6

// library is an installation of Open MPI, with the flags that keep its runs on this machine.
type library struct {
	bin string
	// wrapper is a command that runs mpirun, if it needs one.
	wrapper, flags []string
}

// observe makes the calls with the real library, and reads its monitoring output. Rules may be nil.
func (l library) observe(t *testing.T, rules *ompirules.Rules, calls []ompirules.Timing) tally {
	dir, ranks := t.TempDir(), calls[0].Job.Ranks
	program, rulesFile := filepath.Join(dir, "calls"), filepath.Join(dir, "rules")
	mpirun := slices.Concat(l.wrapper, []string{filepath.Join(l.bin, "mpirun"), "--allow-run-as-root", "--timeout", "120", "--bind-to", "none", "-np", strconv.Itoa(ranks)}, l.flags)
	for _, setting := range [][2]string{
		{"mpi_yield_when_idle", "1"}, {"pml_monitoring_enable", "2"}, {"pml_monitoring_enable_output", "3"}, {"pml_monitoring_filename", filepath.Join(dir, "sent")},
	} {
		mpirun = append(mpirun, "--mca", setting[0], setting[1])
	}
	if rules != nil {
		if err := os.WriteFile(rulesFile, []byte(rules.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		mpirun = slices.Concat(mpirun, strings.Fields(ompirules.Flags), []string{rulesFile})
	}
	mpirun = append(mpirun, program)
	for _, call := range calls {
		mpirun = append(mpirun, call.Job.Operation.Name, fmt.Sprint(int(call.Job.Size)), fmt.Sprint(call.Job.Root))
	}
	for _, args := range [][]string{{filepath.Join(l.bin, "mpicc"), "testdata/calls.c", "-o", program}, mpirun} {
		command := exec.Command(args[0], args[1:]...)
		command.Env = append(os.Environ(), "OMPI_CC=cc")
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
	}
	seen := tally{}
	for rank := range ranks {
		profile, err := os.ReadFile(filepath.Join(dir, fmt.Sprintf("sent.%d.prof", rank)))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(profile)) {
			var kind string
			var from, to, bytes, messages int
			if _, err := fmt.Sscanf(line, "%s %d %d %d bytes %d", &kind, &from, &to, &bytes, &messages); err == nil && (kind == "I" || kind == "E") {
				seen.add(from, to, messages, bytes)
			}
		}
	}
	return seen
}

func TestOpenMPILoadsOurFileAndFollowsIt(t *testing.T) {
	if version, _ := exec.Command("mpicc", "--showme:version").CombinedOutput(); !strings.Contains(string(version), "Open MPI 4.1.") {
		t.Skip("needs Open MPI 4.1's mpicc and mpirun")
	}
	if err := exec.Command("mpicc", "-fsyntax-only", "testdata/calls.c").Run(); err != nil {
		t.Skip("needs Open MPI's headers and a C compiler")
	}
	ompi4 := library{flags: strings.Fields("--oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo")}
	ompi4.wantRulesFollowed(t, forcedCalls())
}

func (l library) wantRulesFollowed(t *testing.T, calls []ompirules.Timing) {
	rules := ompirules.Fastest(calls)
	got := l.observe(t, rules, calls)
	if want := predict(t, rules.Algorithms(), calls); !maps.Equal(got, want) {
		t.Errorf("Open MPI sent\n%v\nand we predict\n%v", got, want)
	}
	if maps.Equal(got, predict(t, collective.Algorithms(), calls)) {
		t.Error("the rules made no difference")
	}
}

func forcedCalls() (calls []ompirules.Timing) {
	call := func(operation *algos.Operation, name string, size units.Bytes, fanout int, segment units.Bytes) {
		calls = append(calls, timing(name, algos.Job{Operation: operation, Ranks: mpiRanks, Size: size, Fanout: fanout, Segment: segment}, 1))
	}
	// Sizes 4 B apart show that the library switches exactly where we think it does.
	call(algos.Barrier, "double_ring", 0, 0, 0)
	call(algos.Bcast, "chain", 4092, 2, 1000)
	call(algos.Bcast, "knomial", 4096, 0, 512)
	call(algos.Bcast, "ompi", 4100, 0, 0)
	call(algos.Reduce, "chain", 400, 0, 96)
	call(algos.Reduce, "rabenseifner", 404, 0, 0)
	call(algos.Allreduce, "nonoverlapping", 400, 0, 0) // It calls a reduce and a bcast, which follow the rules too.
	call(algos.Allreduce, "segmented_ring", 404, 0, 16)
	call(algos.ReduceScatter, "butterfly", 40, 0, 0)
	call(algos.ReduceScatter, "non_overlapping", 44, 0, 0)
	call(algos.Gather, "linear_sync", 64, 0, 16)
	call(algos.Gather, "basic_linear", 68, 0, 0)
	call(algos.Scatter, "linear_nb", 80, 0, 0)
	call(algos.Scatter, "binomial", 84, 0, 0)
	call(algos.Allgather, "neighbor", 100, 0, 0)
	call(algos.Allgather, "linear", 104, 0, 0)
	call(algos.Alltoall, "pairwise", 1020, 0, 0)
	call(algos.Alltoall, "modified_bruck", 1024, 0, 0)
	call(algos.Allgather, "bruck", 108, 0, 0)
	return calls
}
