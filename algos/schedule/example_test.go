package schedule_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// A schedule is asked for one rank's step at a time.
func ExampleRounds() {
	const ranks = 8
	butterfly := schedule.Rounds("butterfly", 3, func(s *schedule.Step, rank schedule.Rank, round int) {
		s.Send(rank^1<<round, schedule.Span{})
		s.Recv(rank^1<<round, schedule.Span{})
	})
	var step schedule.Step
	for round := range butterfly.Steps(ranks - 1) {
		step.Reset()
		butterfly.Emit(&step, ranks-1, round)
		fmt.Println("rank 7 exchanges with", step.Ops[0].Peer)
	}
	// Output:
	// rank 7 exchanges with 6
	// rank 7 exchanges with 5
	// rank 7 exchanges with 3
}
