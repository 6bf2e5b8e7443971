package progress

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// graph is a step whose operations are ordered by their needs.
type graph struct {
	ops   []schedule.Op
	needs []schedule.Need
	// The needs that wait for operation i are chained from firstNeed[i] through nextNeed, plus one.
	firstNeed, nextNeed []int32
	unmet               []int32
	ready               []int32
	unstarted, inFlight int
}

func (m *Machine) startGraph(id strandID, s *strand) {
	count := len(m.step.Ops)
	g := m.emptyGraph()
	g.ops = append(g.ops[:0], m.step.Ops...)
	g.needs = append(g.needs[:0], m.step.Needs...)
	g.unstarted = count
	g.firstNeed = zeros(g.firstNeed, count)
	g.nextNeed = zeros(g.nextNeed, len(g.needs))
	g.unmet = zeros(g.unmet, count)
	for i, need := range slices.Backward(g.needs) {
		if uint(need.Op) >= uint(count) || uint(need.After) >= uint(count) {
			m.fail(s, "a need names an operation that the step does not have")
			return
		}
		g.unmet[need.Op]++
		g.nextNeed[i] = g.firstNeed[need.After]
		g.firstNeed[need.After] = int32(i + 1)
	}
	for i, unmet := range g.unmet {
		if unmet == 0 {
			g.ready = append(g.ready, int32(i))
		}
	}
	m.graphs[id] = g
	m.runGraph(id, g)
}

func (m *Machine) emptyGraph() (g *graph) {
	last := len(m.spare) - 1
	if last < 0 {
		return new(graph)
	}
	g, m.spare = m.spare[last], m.spare[:last]
	return g
}

func zeros(room []int32, count int) []int32 {
	room = slices.Grow(room[:0], count)[:count]
	clear(room)
	return room
}

func (m *Machine) runGraph(id strandID, g *graph) {
	s := &m.strands[id]
	for next := 0; next < len(g.ready) && m.valid(s, &g.ops[g.ready[next]]); next++ {
		index := g.ready[next]
		op := &g.ops[index]
		g.unstarted--
		g.inFlight++
		g.meetNeeds(index, true)
		if op.Kind <= schedule.Compute {
			m.executor.Start(s.rank, op, Ticket{strand: id, slot: firstGraphSlot + index})
			continue
		}
		if op.Kind != schedule.Wait {
			m.executor.Perform(s.rank, op)
		}
		g.complete(index)
	}
	g.ready = g.ready[:0]
	switch {
	case g.inFlight > 0:
		s.state = inGraph
	case g.unstarted > 0:
		m.fail(s, "%d operations need each other in a circle", g.unstarted)
	default:
		delete(m.graphs, id)
		m.spare = append(m.spare, g)
		s.step++
	}
}

func (m *Machine) completeInGraph(t Ticket) {
	m.graphs[t.strand].complete(t.slot - firstGraphSlot)
	if s := &m.strands[t.strand]; s.state == inGraph {
		s.state = active
		m.woken.add(t.strand)
	}
}

func (g *graph) complete(index int32) {
	g.inFlight--
	g.meetNeeds(index, false)
}

func (g *graph) meetNeeds(index int32, started bool) {
	for link := g.firstNeed[index]; link > 0; link = g.nextNeed[link-1] {
		if need := g.needs[link-1]; need.Started == started {
			g.unmet[need.Op]--
			if g.unmet[need.Op] == 0 {
				g.ready = append(g.ready, need.Op)
			}
		}
	}
}
