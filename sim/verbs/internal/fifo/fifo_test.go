package fifo

import (
	"testing"

	"pgregory.net/rapid"
)

func TestItemsLeaveInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q, pushed, popped := WithRoom[int](rapid.IntRange(0, 4).Draw(t, "room")), 0, 0
		for _, push := range rapid.SliceOfN(rapid.Bool(), 40, 80).Draw(t, "pushes") {
			if push || pushed == popped {
				q.Push(pushed)
				pushed++
			} else if popped++; *q.Front() != popped-1 || q.Pop() != popped-1 || q.Len() != pushed-popped {
				t.Fatalf("item %d is out of place in %+v", popped-1, q)
			}
		}
	})
}
