package maxmin

// queue is a binary heap of resources by level, in which a resource's level can be lowered.
// container/heap would cost an interface call per comparison on the solver's hottest path.
type queue struct {
	entries []entry
	places  []int32 // by resource: its index in entries plus one, or zero
}

type entry struct {
	level    float64
	resource ResourceID
}

// lower queues a resource at level, unless it is queued lower already.
func (q *queue) lower(id ResourceID, level float64) {
	i := int(q.places[id]) - 1
	if i < 0 {
		i = len(q.entries)
		q.entries = append(q.entries, entry{})
	} else if q.entries[i].level <= level {
		return
	}
	for ; i > 0 && q.entries[(i-1)/2].level > level; i = (i - 1) / 2 {
		q.put(i, q.entries[(i-1)/2])
	}
	q.put(i, entry{level, id})
}

func (q *queue) pop() ResourceID {
	top, size := q.entries[0].resource, len(q.entries)-1
	moved, i := q.entries[size], 0
	for child := 1; child < size; child = 2*i + 1 {
		if q.entries[child+1].level < q.entries[child].level {
			child++
		}
		if q.entries[child].level >= moved.level {
			break
		}
		q.put(i, q.entries[child])
		i = child
	}
	q.put(i, moved)
	q.entries, q.places[top] = q.entries[:size], 0
	return top
}

func (q *queue) put(i int, e entry) { q.entries[i], q.places[e.resource] = e, int32(i+1) }
