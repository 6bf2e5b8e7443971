package collective_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

func TestHanTakesItsJobsAndLeavesTheRightData(t *testing.T) {
	choices := slices.DeleteFunc(collective.Algorithms(), func(a algos.Algorithm) bool { return a.Name != "ompi" })
	rapid.Check(t, func(t *rapid.T) {
		hosts, each := rapid.IntRange(1, 7).Draw(t, "hosts"), rapid.IntRange(1, 5).Draw(t, "each")
		extra := rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(t, "extra")
		var places []topology.HostID
		for r := range hosts*each + extra {
			places = append(places, topology.HostID(r/each%hosts))
		}
		if rapid.Bool().Draw(t, "shuffled") {
			places = rapid.Permutation(places).Draw(t, "places")
		}
		for _, a := range choices {
			job := &algos.Job{
				Operation: a.Operation, Ranks: len(places), Hosts: places, OpenMPI: 5, Element: 4,
				Size: rapid.SampledFrom([]units.Bytes{4, 1200, 64 * units.KiB, 64*units.KiB + 4, 400_000}).Draw(t, "size"),
				Root: schedule.Rank(rapid.IntRange(0, len(places)-1).Draw(t, "root")),
			}
			s, err := a.Build(job)
			if err == nil {
				err = check.Verify(job, s)
			}
			takes := hosts > 1 && len(places) > hosts && a.Operation != algos.Alltoall && a.Operation != algos.ReduceScatter &&
				(extra == 0 || a.Operation == algos.Allreduce || a.Operation == algos.Barrier)
			if err != nil || takes != (s.Ran == "han") {
				t.Fatalf("%s ran as %s: %v", a.Operation.Name, s.Ran, err)
			}
		}
	})
}

func TestHanSaysWhenItLengthensSegments(t *testing.T) {
	s := build(t, "ompi", algos.Job{Operation: algos.Bcast, Ranks: 4, Hosts: blockHosts(4, 2), OpenMPI: 5, Size: 4 * units.GiB})
	if !strings.HasSuffix(s.Why, "segments of 256KiB and not 64KiB") {
		t.Errorf("it says %q", s.Why)
	}
}

func TestARuleForSparbitNeedsOpenMPI5(t *testing.T) {
	ruled := collective.Following(func(*algos.Operation, int, units.Bytes) collective.Choice { return collective.Choice{Number: 7} })
	a := ruled[slices.IndexFunc(ruled, func(a algos.Algorithm) bool { return a.Operation == algos.Allgather })]
	if _, err := a.Build(&algos.Job{Ranks: 5, Size: 4, Element: 4}); err == nil || !strings.Contains(err.Error(), "sparbit, which came with Open MPI 5") {
		t.Errorf("under version 4 the error is %v", err)
	}
	if s, err := a.Build(&algos.Job{Ranks: 5, Size: 4, Element: 4, OpenMPI: 5}); err != nil || s.Ran != "sparbit" {
		t.Errorf("under version 5 it runs %q: %v", s.Ran, err)
	}
}
