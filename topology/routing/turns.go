package routing

import "slices"

// turns finds the shortest paths that cannot deadlock. It puts all switches in one sequence, and
// allows a path to move towards the front and then towards the back, but never to turn again. Credits
// then cannot wait in a cycle (the up*/down* rule of Autonet).
//
// Sorting by level would leave some pairs with no path once links are missing. So the sequence grows
// from one leaf, which keeps every pair connected, and takes in a switch together with all that is
// above it, which keeps a fat tree's shortest paths legal.
type turns struct {
	*mesh
	sequence []switchID
	// forward and backward are the arcs of each switch that lead to the front and to the back.
	forward, backward [][]arcID

	// The rest describes the paths to one leaf. choices gives the arcs that each switch may take.
	choices [][]arcID
	// order has the switches that traffic may pass, each before those that it may send to.
	order []switchID
	// hops is the length of the shortest legal path, and backHops that of one which only goes back.
	hops, backHops []int32
	// passed marks the switches in order, and turned those that traffic may enter going back.
	passed, turned []bool
}

func newTurns(m *mesh) *turns {
	n := m.Switches()
	t := &turns{
		mesh: m, sequence: m.sequence(), forward: make([][]arcID, n), backward: make([][]arcID, n), choices: make([][]arcID, n),
		hops: make([]int32, n), backHops: make([]int32, n), passed: make([]bool, n), turned: make([]bool, n),
	}
	place := make([]int, n)
	for i, s := range t.sequence {
		place[s] = i
	}
	for i, a := range m.Arcs {
		if place[a.To] < place[a.From] {
			t.forward[a.From] = append(t.forward[a.From], arcID(i))
		} else if a.To != a.From {
			t.backward[a.From] = append(t.backward[a.From], arcID(i))
		}
	}
	return t
}

// sequence starts each connected piece at its best-cabled leaf, and goes on with the highest switch
// next to those that it has.
func (m *mesh) sequence() (sequence []switchID) {
	starts := m.leaves()
	slices.SortStableFunc(starts, func(a, b switchID) int {
		if m.Level(a) != m.Level(b) {
			return m.Level(a) - m.Level(b)
		}
		return len(m.Leaving(b)) - len(m.Leaving(a))
	})
	placed := make([]bool, m.Switches())
	// waiting is by level. The starts are at 0, so that they come last.
	waiting := make([][]switchID, m.Fabric.TopLevel()+1)
	waiting[0] = starts
	for level := 0; level >= 0; {
		if len(waiting[level]) == 0 {
			level--
			continue
		}
		s := waiting[level][0]
		waiting[level] = waiting[level][1:]
		if placed[s] {
			continue
		}
		placed[s] = true
		sequence = append(sequence, s)
		for next := len(sequence) - 1; next < len(sequence); next++ {
			for _, a := range m.Leaving(sequence[next]) {
				switch peerLevel := m.Level(a.To); {
				case placed[a.To]:
				case peerLevel > m.Level(a.From):
					placed[a.To] = true
					sequence = append(sequence, a.To)
				default:
					waiting[peerLevel] = append(waiting[peerLevel], a.To)
					level = max(level, peerLevel)
				}
			}
		}
	}
	return sequence
}

// aim finds the choices and the order for one leaf, in time linear in the arcs.
func (t *turns) aim(leaf switchID) {
	for _, s := range slices.Backward(t.sequence) {
		t.backHops[s] = t.shortest(t.backward[s], t.backHops)
		if s == leaf {
			t.backHops[s] = 0
		}
	}
	for _, s := range t.sequence {
		t.hops[s] = min(t.backHops[s], t.shortest(t.forward[s], t.hops))
		t.passed[s] = len(t.nics[s]) > 0 && t.hops[s] < far
		t.turned[s] = false
	}
	for _, s := range slices.Backward(t.sequence) {
		t.choices[s] = t.choices[s][:0]
		if t.passed[s] {
			t.allow(s, t.forward[s], t.hops, t.hops[s], t.passed)
			t.allow(s, t.backward[s], t.backHops, t.hops[s], t.turned)
		}
	}
	// A table does not know where traffic came from, so if some has turned, all must.
	for _, s := range t.sequence {
		if t.turned[s] {
			t.choices[s] = t.choices[s][:0]
			t.passed[s] = true
			t.allow(s, t.backward[s], t.backHops, t.backHops[s], t.turned)
		}
	}
	t.order = t.order[:0]
	for _, s := range slices.Backward(t.sequence) {
		if t.passed[s] && !t.turned[s] && s != leaf {
			t.order = append(t.order, s)
		}
	}
	for _, s := range t.sequence {
		if t.turned[s] && s != leaf {
			t.order = append(t.order, s)
		}
	}
}

func (t *turns) shortest(arcs []arcID, hops []int32) int32 {
	fewest := far
	for _, a := range arcs {
		fewest = min(fewest, hops[t.Arcs[a].To]+1)
	}
	return fewest
}

// allow adds to the choices of s the arcs that start a path of the given length, and marks their ends.
func (t *turns) allow(s switchID, arcs []arcID, hops []int32, length int32, marks []bool) {
	for _, a := range arcs {
		if to := t.Arcs[a].To; hops[to]+1 == length {
			t.choices[s] = append(t.choices[s], a)
			marks[to] = true
		}
	}
}
