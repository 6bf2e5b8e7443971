package progress

import (
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// wakeList hands out the strands that can go on, in ascending order. Besides fixing the order of
// simultaneous events, that keeps a million ranks walking through memory in sequence.
type wakeList struct {
	next, taken []strandID
	marks       bitset.BitSet
}

func (w *wakeList) add(id strandID) { w.next = append(w.next, id) }

// take empties the list. The result is valid until the next take.
func (w *wakeList) take(strands int) []strandID {
	w.next, w.taken = w.taken[:0], w.next
	switch {
	case slices.IsSorted(w.taken):
	case len(w.taken) < strands/256:
		slices.Sort(w.taken)
	default:
		for _, id := range w.taken {
			w.marks.Set(uint(id))
		}
		w.taken = w.taken[:0]
		for id := range w.marks.EachSet() {
			w.taken = append(w.taken, strandID(id))
		}
		w.marks.ClearAll()
	}
	return w.taken
}
