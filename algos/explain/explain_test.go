package explain_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A user's own broadcast: in step k, the ranks below 2^k each inform one more.
func Example() {
	job := &algos.Job{Operation: algos.Bcast, Ranks: 4, Size: units.KiB, Element: 1}
	doubling := schedule.New(job.Ranks, schedule.Rounds("double", 2, func(s *schedule.Step, rank schedule.Rank, step int) {
		switch informed := schedule.Rank(1) << step; {
		case rank < informed:
			s.Send(rank+informed, schedule.Output.First(job.Size))
		case rank < 2*informed:
			s.Recv(rank-informed, schedule.Output.First(job.Size))
		}
	}))
	lesson, _ := explain.Explain(context.Background(), job, doubling)
	for round, held := range lesson.Holdings() {
		fmt.Println("after round", round, lesson.Mark(held[0][0]), lesson.Mark(held[1][0]), lesson.Mark(held[2][0]), lesson.Mark(held[3][0]))
	}
	fmt.Println(lesson.Cost.Formula(job.Size))
	// Output:
	// after round 0 # . . .
	// after round 1 # # . .
	// after round 2 # # # #
	// 2 alpha + 2 n beta
}

func lessonOf(ctx context.Context, job *algos.Job, name string) (*explain.Lesson, error) {
	all := collective.Algorithms()
	s, err := all[slices.IndexFunc(all, func(a algos.Algorithm) bool { return a.Operation == job.Operation && a.Name == name })].Build(job)
	if err != nil {
		return nil, err
	}
	return explain.Explain(ctx, job, s)
}

// Each cost is derived from the algorithm's description, for P ranks and L = log2 P.
func TestCostsAreTheTextbooks(t *testing.T) {
	const n = 64 * units.KiB
	for l := 1; l <= 5; l++ {
		p, L, P := 1<<l, units.Bytes(l), units.Bytes(1<<l)
		for _, c := range []struct {
			operation *algos.Operation
			name      string
			want      explain.Cost
		}{
			{algos.Bcast, "basic_linear", explain.Cost{Alpha: p - 1, Beta: (P - 1) * n}},
			{algos.Bcast, "binomial", explain.Cost{Alpha: l, Beta: L * n}},
			{algos.Bcast, "scatter_allgather_ring", explain.Cost{Alpha: l + p - 1, Beta: 2 * (P - 1) * n / P}},
			{algos.Reduce, "mpich_binomial", explain.Cost{Alpha: l, Beta: L * n, Gamma: L * n}},
			{algos.Allreduce, "recursive_doubling", explain.Cost{Alpha: l, Beta: L * n, Gamma: L * n}},
			{algos.Allreduce, "ring", explain.Cost{Alpha: 2 * (p - 1), Beta: 2 * (P - 1) * n / P, Gamma: (P - 1) * n / P}},
			{algos.Allreduce, "rabenseifner", explain.Cost{Alpha: 2 * l, Beta: 2 * (P - 1) * n / P, Gamma: (P - 1) * n / P}},
			{algos.Gather, "binomial", explain.Cost{Alpha: l, Beta: (P - 1) * n}},
			{algos.Allgather, "bruck", explain.Cost{Alpha: l, Beta: (P - 1) * n}},
			{algos.Alltoall, "pairwise", explain.Cost{Alpha: p - 1, Beta: (P - 1) * n}},
			{algos.Alltoall, "linear", explain.Cost{Alpha: p - 1, Beta: (P - 1) * n}},
			{algos.Alltoall, "modified_bruck", explain.Cost{Alpha: l, Beta: L * P / 2 * n}},
			{algos.Barrier, "bruck", explain.Cost{Alpha: l}},
		} {
			lesson, err := lessonOf(t.Context(), &algos.Job{Operation: c.operation, Ranks: p, Size: n, Element: 4}, c.name)
			if err != nil || lesson.Cost != c.want {
				t.Errorf("%s %s on %d ranks: got %+v, %v; want %+v", c.operation.Name, c.name, p, lesson.Cost, err, c.want)
			}
		}
	}
}

func TestEveryLessonUsesOnePortAndEndsWithWhatIsWanted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		algorithm := rapid.SampledFrom(collective.Algorithms()).Draw(t, "algorithm")
		job := &algos.Job{Operation: algorithm.Operation, Ranks: rapid.IntRange(1, 13).Draw(t, "ranks"), Element: 4}
		job.Size, job.Segment = 4*units.Bytes(rapid.IntRange(1, 99).Draw(t, "count")), 4*units.Bytes(rapid.IntRange(0, 20).Draw(t, "segment"))
		s, err := algorithm.Build(job)
		if err != nil {
			t.Skip(err)
		}
		lesson, err := explain.Explain(t.Context(), job, s)
		if err != nil || lesson.Fault != "" {
			t.Fatalf("got %+v, %v", lesson, err)
		}
		for _, round := range lesson.Rounds {
			sends, receives := map[schedule.Rank]bool{}, map[schedule.Rank]bool{}
			for _, transfer := range round.Transfers {
				sends[transfer.From[0]], receives[transfer.To[0]] = true, true
			}
			if len(sends) != len(round.Transfers) || len(receives) != len(round.Transfers) {
				t.Fatalf("a port is used twice in %+v", round.Transfers)
			}
		}
		for round, held := range lesson.Holdings() {
			for rank := 0; round == len(lesson.Rounds) && rank < job.Ranks; rank++ {
				for block, h := range held[rank] {
					if mustHold(job, rank, lesson.Blocks[block]) && lesson.Mark(h) != "#" {
						t.Fatalf("the lesson ends with %+v", h)
					}
				}
			}
		}
	})
}

func mustHold(job *algos.Job, rank int, block explain.Block) bool {
	switch job.Operation {
	case algos.Reduce, algos.Gather:
		return rank == 0
	case algos.Scatter, algos.ReduceScatter:
		return block.Offset >= units.Bytes(rank)*job.Size && block.Offset+block.Size <= units.Bytes(rank+1)*job.Size
	}
	return true
}

func TestAWrongScheduleIsShownAsFarAsItGoes(t *testing.T) {
	job := &algos.Job{Operation: algos.Bcast, Ranks: 3, Size: 8, Element: 1}
	lesson, err := explain.Explain(t.Context(), job, schedule.New(3, schedule.Once("forgetful", func(s *schedule.Step, rank schedule.Rank) {
		if rank == 0 {
			s.Send(1, schedule.Output.First(8))
		} else {
			s.Recv(rank-1, schedule.Output.First(8))
		}
	})))
	if err != nil || len(lesson.Rounds) != 1 || !strings.Contains(lesson.Fault, "rank 2 waits to receive from rank 1") {
		t.Errorf("got %+v, %v", lesson, err)
	}
}

func TestTooLongALessonIsRefused(t *testing.T) {
	for _, job := range []algos.Job{{Ranks: explain.MaxRanks + 1, Size: 4}, {Ranks: 2, Size: units.GiB, Segment: 4}} {
		job.Operation, job.Element = algos.Bcast, 4
		if _, err := lessonOf(t.Context(), &job, "pipeline"); !errors.Is(err, explain.ErrTooLong) {
			t.Errorf("%+v: got %v", job, err)
		}
	}
}

// A block that has d ranks to go moves in the rounds of d's bits. So after k rounds it lies d mod 2^k ranks
// on, and is in transit unless that is nowhere or all the way.
func TestBrucksBlocksAreFollowedInTransit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranks := rapid.IntRange(2, 20).Draw(t, "ranks")
		lesson, err := lessonOf(t.Context(), &algos.Job{Operation: algos.Alltoall, Ranks: ranks, Size: 8, Element: 1}, "modified_bruck")
		if err != nil {
			t.Fatal(err)
		}
		for round, held := range lesson.Holdings() {
			want := make([]int, ranks)
			for distance := range ranks {
				if gone := distance % (1 << round); gone > 0 && gone < distance {
					want[gone]++
				}
			}
			for rank := range ranks {
				for giver, h := range held[rank] {
					if gone := (rank - giver + ranks) % ranks; h.Passing != want[gone] {
						t.Fatalf("after round %d, rank %d has %d blocks of rank %d in transit; want %d", round, rank, h.Passing, giver, want[gone])
					}
				}
			}
		}
	})
}
