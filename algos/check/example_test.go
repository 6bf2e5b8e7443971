package check_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// A broadcast down a chain is right only if each rank waits for the data before it passes them on.
func ExampleVerify() {
	job := &algos.Job{Operation: algos.Bcast, Ranks: 3, Size: 8, Element: 4}
	data := schedule.Output.First(job.Size)
	for _, waits := range []bool{true, false} {
		chain := schedule.New(job.Ranks, schedule.Once("chain", func(s *schedule.Step, rank schedule.Rank) {
			if rank > 0 {
				s.Recv(rank-1, data)
			}
			if waits {
				s.Wait()
			}
			if rank < 2 {
				s.Send(rank+1, data)
			}
		}))
		fmt.Println("waits:", waits, "right:", check.Verify(job, chain) == nil)
	}
	// Output:
	// waits: true right: true
	// waits: false right: false
}
