package collective_test

import (
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Tuning relies on this, to time such schedules once without comparing them.
func TestAFallBackIsTheAlgorithmThatItNames(t *testing.T) {
	compared := 0
	for _, asked := range collective.Algorithms() {
		for _, ranks := range []int{2, 3, 8, 13, 40} {
			for _, size := range []units.Bytes{4, 64, 8 * units.KiB, 2 * units.MiB} {
				job := algos.Job{Operation: asked.Operation, Ranks: ranks, Size: size, Element: 4, Segment: 256 * units.KiB, Fanout: 1, OpenMPI: 4}
				s, err := asked.Build(&job)
				if err != nil || s.Ran == "" {
					continue
				}
				named := find(t, asked.Operation.Name, func(a algos.Algorithm) bool { return a.Name == s.Ran })
				if named.Uses&(algos.UsesSegment|algos.UsesFanout) != 0 {
					continue
				}
				job.Segment = 0
				job.Fanout = 0
				if own := build(t, named.Name, job); !schedule.Same(&s, &own) {
					t.Errorf("%s %s of %v on %d ranks is not %s", asked.Operation.Name, asked.Name, size, ranks, s.Ran)
				}
				compared++
			}
		}
	}
	if compared == 0 {
		t.Error("nothing fell back")
	}
}
