package collective_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

func jobs(operation *algos.Operation, ranks int) *rapid.Generator[*algos.Job] {
	return rapid.Custom(func(t *rapid.T) *algos.Job {
		element := rapid.SampledFrom([]units.Bytes{1, 4, 8}).Draw(t, "element")
		size := element * units.Bytes(rapid.IntRange(0, 300).Draw(t, "count"))
		job := &algos.Job{
			Operation: operation, Ranks: ranks, Element: element, Size: size,
			Root:   schedule.Rank(rapid.IntRange(0, ranks-1).Draw(t, "root")),
			Fanout: rapid.IntRange(0, 7).Draw(t, "fanout"), Rails: rapid.IntRange(0, 3).Draw(t, "rails"),
		}
		if segments := rapid.IntRange(0, 8).Draw(t, "segments"); segments > 0 {
			job.Segment = size/units.Bytes(segments*rapid.SampledFrom([]int{1, min(ranks, 6)}).Draw(t, "finer")) + 1
		}
		switch hosts := rapid.IntRange(1, ranks).Draw(t, "hosts"); rapid.IntRange(0, 2).Draw(t, "placement") {
		case 1:
			job.Hosts = blockHosts(ranks, hosts)
		case 2:
			job.Hosts = rapid.Permutation(blockHosts(ranks, hosts)).Draw(t, "shuffled")
		}
		return job
	})
}

func forEachAlgorithm(t *testing.T, test func(t *testing.T, a algos.Algorithm)) {
	for _, a := range collective.Algorithms() {
		t.Run(a.Operation.Name+"/"+a.Name, func(t *testing.T) { test(t, a) })
	}
}

func TestEveryAlgorithmPassesTheChecker(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, a algos.Algorithm) {
		for ranks := 1; ranks <= 33; ranks++ {
			for seed := range 4 {
				job := jobs(a.Operation, ranks).Example(100*ranks + seed)
				s, err := a.Build(job)
				if a.Name == "two_proc" && ranks > 2 && err != nil {
					continue
				}
				if err == nil {
					err = check.Verify(job, s)
				}
				if err != nil {
					t.Fatalf("%+v: %v", job, err)
				}
			}
		}
	})
}

func TestUsesSaysWhichSettingsMatter(t *testing.T) {
	ops := func(a algos.Algorithm, job algos.Job) (all []schedule.Op) {
		s, _ := a.Build(&job)
		eachOp(s, func(_ schedule.Rank, op schedule.Op) { all = append(all, op) })
		return all
	}
	forEachAlgorithm(t, func(t *testing.T, a algos.Algorithm) {
		plain := algos.Job{Operation: a.Operation, Ranks: 12, Size: 4800, Element: 4}
		segmented, fanned, rooted := plain, plain, plain
		segmented.Segment, fanned.Fanout, rooted.Root = 100, 3, 5
		for setting, job := range map[algos.Settings]algos.Job{algos.UsesSegment: segmented, algos.UsesFanout: fanned, algos.UsesRoot: rooted} {
			if matters := !slices.Equal(ops(a, plain), ops(a, job)); matters != ((a.Uses|a.Operation.Uses)&setting != 0) {
				t.Errorf("%+v differs from the plain job: %v", job, matters)
			}
		}
	})
}

// The engine pays for each step, so a rank may take only a few beyond those that do something.
func TestStepsAreCheap(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, a algos.Algorithm) {
		job := algos.Job{Operation: a.Operation, Ranks: 75, Size: 4800, Element: 4, Root: 3, Hosts: blockHosts(75, 4), Rails: 2}
		s, _ := a.Build(&job)
		var step schedule.Step
		for rank := range schedule.Rank(s.Ranks) {
			idle := 0
			walk(s.Phases, rank, &step, func() { idle += 1 - min(len(step.Ops), 1) })
			if idle > 4 {
				t.Fatalf("rank %d takes %d empty steps", rank, idle)
			}
		}
		if n := testing.AllocsPerRun(5, func() {
			for rank := range schedule.Rank(s.Ranks) {
				walk(s.Phases, rank, &step, func() {})
			}
		}); n > 0 {
			t.Errorf("emitting allocates %v times", n)
		}
	})
}

func BenchmarkEmit(b *testing.B) {
	for _, a := range collective.Algorithms() {
		if a.Name == "two_proc" {
			continue
		}
		b.Run(a.Operation.Name+"/"+a.Name, func(b *testing.B) {
			var step schedule.Step
			messages := 0
			for b.Loop() {
				s := build(b, a.Name, algos.Job{Operation: a.Operation, Ranks: 1024, Size: units.MiB})
				for rank := range schedule.Rank(s.Ranks) {
					walk(s.Phases, rank, &step, func() {
						for i := range step.Ops {
							if step.Ops[i].Kind == schedule.Send {
								messages++
							}
						}
					})
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(messages), "ns/message")
		})
	}
}
