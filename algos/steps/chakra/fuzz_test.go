package chakra

import (
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/algos/steps/chakra/chakratest"
)

// Whatever is accepted has each task after those that it waits for, and peers that exist.
func FuzzTrace(f *testing.F) {
	message := func(kind uint64, peer string, rank int64) chakratest.Node {
		return chakratest.Node{Type: kind, Numbers: map[string]int64{"comm_size": 8, peer: rank}, After: []uint64{0}}
	}
	groups := chakratest.Node{Type: chakratest.Metadata, Name: "process_group:init", Inputs: `['[{"pg_name": "1", "ranks": [0, 1]}]']`}
	grouped := chakratest.Call(chakratest.Alltoall, 64, 2)
	grouped.Group = "1"
	f.Add(chakratest.Encode(chakratest.Work(5), message(chakratest.Send, "comm_dst", 1), groups, grouped), chakratest.Encode(chakratest.Work(1), message(chakratest.Receive, "comm_src", 0), chakratest.Work(3), grouped))
	f.Add(chakratest.Encode(chakratest.Work(5, 1), chakratest.Call(chakratest.Barrier, 0)), chakratest.Encode(chakratest.Call(chakratest.Barrier, 0)))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		trace := &Trace{groups: map[string][]schedule.Rank{}}
		if trace.add("0", first, 1000) != nil || trace.add("1", second, 1000) != nil {
			return
		}
		laid, err := trace.Lay(2, Supplement{Offset: 3}, algos.Processor{TFLOPS: 1})
		if err != nil {
			return
		}
		for _, program := range laid.programs {
			for _, task := range program.Tasks {
				for _, earlier := range program.After(task.ID) {
					if earlier >= task.ID {
						t.Fatalf("task %d comes after task %d", task.ID, earlier)
					}
				}
				if task.Compute < 0 || task.Size < 0 || uint32(task.Peer) > 1 || int(task.Call) > len(laid.calls)+int(receiveCall) {
					t.Fatalf("a task is %+v", task.Work)
				}
			}
		}
	})
}
