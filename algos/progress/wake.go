package progress

import (
	"math/bits"
	"slices"
)

// wakeList hands out the strands that can go on, in ascending order. Besides fixing the order of
// simultaneous events, that keeps a million ranks walking through memory in sequence.
type wakeList struct {
	next, taken []strandID
	marks       []uint64
}

func newWakeList(ranks int) wakeList {
	return wakeList{next: make([]strandID, 0, ranks), taken: make([]strandID, 0, ranks)}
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
		w.sortByMarking(strands)
	}
	return w.taken
}

func (w *wakeList) sortByMarking(strands int) {
	if len(w.marks) <= strands/64 {
		w.marks = make([]uint64, strands/32+1)
	}
	marks, sorted := w.marks, w.taken[:0]
	for _, id := range w.taken {
		marks[uint32(id)/64] |= 1 << (uint32(id) % 64)
	}
	for i, word := range marks {
		for marks[i] = 0; word != 0; word &= word - 1 {
			sorted = append(sorted, strandID(64*i+bits.TrailingZeros64(word)))
		}
	}
}
