package ompirules_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// openMPI5 has each rank on the given host. The hosts are this machine under other names, joined by TCP in a network of their own.
func openMPI5(t *testing.T, hosts []topology.HostID) library {
	prefix := os.Getenv("OPENMPI5")
	if prefix == "" || exec.Command("testdata/fakenet", "true").Run() != nil {
		t.Skip("needs root, iproute2, and OPENMPI5 to name the folder in which Open MPI 5 is installed")
	}
	var list strings.Builder
	for _, host := range hosts {
		fmt.Fprintf(&list, "fake%d\n", host)
	}
	hostFile := filepath.Join(t.TempDir(), "hosts")
	agent, err := filepath.Abs("testdata/fakehost")
	if err == nil {
		err = os.WriteFile(hostFile, []byte(list.String()), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return library{filepath.Join(prefix, "bin"), []string{"testdata/fakenet"}, append(strings.Fields("--prtemca prte_if_include fake --prtemca plm_ssh_no_tree_spawn 1 --map-by seq "+
		"--mca pml ob1,monitoring --mca btl self,tcp --mca btl_tcp_if_include fake --mca osc ^ucx"), "--prtemca", "plm_ssh_agent", agent, "--hostfile", hostFile)}
}

func onOpenMPI5(calls []ompirules.Timing, hosts []topology.HostID) []ompirules.Timing {
	for _, call := range calls {
		call.Job.OpenMPI, call.Job.Hosts = 5, hosts
	}
	return calls
}

func TestOurFlagsMakeOpenMPI5FollowTheRules(t *testing.T) {
	hosts := []topology.HostID{0, 0, 1, 1, 2, 2}
	calls := onOpenMPI5(append(forcedCalls(), timing("sparbit", algos.Job{Operation: algos.Allgather, Ranks: mpiRanks, Size: 112}, 1)), hosts)
	ompi5 := openMPI5(t, hosts)
	ompi5.wantRulesFollowed(t, calls)

	// The two flags that were enough for version 4 leave the bcast to han.
	bcasts := calls[1:3]
	rules := ompirules.Fastest(bcasts)
	file := filepath.Join(t.TempDir(), "rules")
	if err := os.WriteFile(file, []byte(rules.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	ompi5.flags = append(ompi5.flags, "--mca", "coll_tuned_use_dynamic_rules", "1", "--mca", "coll_tuned_dynamic_rules_filename", file)
	if maps.Equal(ompi5.observeAgain(t, bcasts), predict(t, rules.Algorithms(), bcasts)) {
		t.Error("the rules governed without the flag that turns han off")
	}
}

// observeAgain leaves out what han sends to set itself up, by counting only a second round of the calls.
func (l library) observeAgain(t *testing.T, calls []ompirules.Timing) tally {
	once, second := l.observe(t, nil, calls), tally{}
	for pair, twice := range l.observe(t, nil, slices.Concat(calls, calls)) {
		second.add(pair[0], pair[1], twice[0]-once[pair][0], twice[1]-once[pair][1])
	}
	return second
}

func TestHanSendsWhatWeSay(t *testing.T) {
	for name, hosts := range map[string][]topology.HostID{
		"two hosts": {0, 0, 0, 1, 1, 1}, "five in turn": {0, 1, 2, 3, 4, 0, 1, 2, 3, 4}, "uneven": {0, 0, 0, 1, 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			var calls []ompirules.Timing
			for _, operation := range []*algos.Operation{
				algos.Barrier, algos.Bcast, algos.Reduce, algos.Allreduce, algos.ReduceScatter, algos.Gather, algos.Scatter, algos.Allgather, algos.Alltoall,
			} {
				sizes := []units.Bytes{4, 4000}
				if operation == algos.Bcast || operation == algos.Reduce || operation == algos.Allreduce {
					sizes = append(sizes, 64*units.KiB, 300_000)
				}
				for i, size := range sizes {
					job := algos.Job{Operation: operation, Ranks: len(hosts), Size: size}
					if operation.Uses&algos.UsesRoot != 0 {
						job.Root = schedule.Rank(len(hosts) - 1 - i)
					}
					calls = append(calls, timing("ompi", job, 1))
				}
			}
			got := openMPI5(t, hosts).observeAgain(t, onOpenMPI5(calls, hosts))
			agree := func(sent, ours [2]int) bool {
				// Before it leaves a call on uneven hosts to tuned, han compares the hosts again, by a few small messages.
				extra := sent[0] - ours[0]
				return sent == ours || name == "uneven" && extra > 0 && sent[1]-ours[1] <= 16*extra
			}
			if want := predict(t, collective.Algorithms(), calls); !maps.EqualFunc(got, want, agree) {
				t.Errorf("Open MPI sent\n%v\nand we predict\n%v", got, want)
			}
		})
	}
}
