package progress

import (
	"math"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// run takes a strand as far as it can go.
func (m *Machine) run(id strandID) {
	if len(m.graphs) > 0 && m.graphs[id] != nil {
		m.runGraph(id, m.graphs[id])
	}
	for m.err == nil {
		s := &m.strands[id] // Lanes may move the strands.
		switch {
		case s.state != active:
			return
		case s.step < s.steps:
			m.runStep(id, s)
		default:
			s.state = draining
			if s.release() {
				m.nextStage(id)
			}
		}
	}
}

func (m *Machine) runStep(id strandID, s *strand) {
	m.step.Reset()
	if s.owner != 0 {
		m.step.Task, m.step.Iteration = m.tasks[s.owner], s.iteration
	}
	m.program.stages[s.stage].Emit(&m.step, s.rank, int(s.step))
	if len(m.step.Needs) > 0 {
		m.startGraph(id, s)
		return
	}
	ops, started := m.step.Ops, false
	for i := int(s.resume); i < len(ops); i++ {
		op := &ops[i]
		switch {
		case op.Kind == schedule.Wait:
			started = false
			if !s.wait(op.InFlight()) && i+1 < len(ops) {
				s.resume = int32(i + 1)
				return
			}
		case !m.usual(op) && !m.valid(s, op):
			return
		case op.Kind > schedule.Compute:
			m.executor.Perform(s.rank, op)
		default:
			started = true
			slot := s.turn.SlotOf(op)
			s.pending[slot]++
			m.executor.Start(s.rank, op, Ticket{strand: id, slot: slot})
		}
	}
	s.step, s.resume = s.step+1, 0
	if started {
		s.wait(math.MaxInt32)
	}
}

// wait reports whether the strand can go straight on.
func (s *strand) wait(poolLimit int32) bool {
	s.state, s.poolLimit = waiting, poolLimit
	return s.release()
}

// usual is a quick test that passes nearly every valid operation, and no other.
func (m *Machine) usual(op *schedule.Op) bool {
	return uint(op.Peer) < uint(m.schedule.Ranks) && op.Kind <= schedule.Recv && op.Size() >= 0 && op.Tag != schedule.AnyTag && op.Patience <= schedule.Pooled
}

func (m *Machine) valid(s *strand, op *schedule.Op) bool {
	inGroup := op.Kind == schedule.GroupSend || op.Kind == schedule.GroupRecv
	switch {
	case op.Size() < 0 || op.Kind == schedule.Compute && op.Duration() < 0:
		m.fail(s, "a size or duration is negative")
	case op.Patience > schedule.Pooled:
		m.fail(s, "an operation can be put off by at most %d waits", schedule.MaxPatience)
	case inGroup && uint(op.Group()) >= uint(len(m.schedule.Groups)):
		m.fail(s, "there is no group %d", op.Group())
	case op.Kind <= schedule.Recv && uint(op.Peer) >= uint(m.schedule.Ranks) && (op.Kind == schedule.Send || op.Peer != schedule.AnyRank):
		m.fail(s, "there is no rank %d among %d", op.Peer, m.schedule.Ranks)
	case op.HasWildcard() && !m.schedule.Wildcards:
		m.fail(s, "a receive has a wildcard, but Schedule.Wildcards is not set")
	}
	return m.err == nil
}

// nextStage moves a strand that has nothing in flight into its next phase.
func (m *Machine) nextStage(id strandID) {
	s := &m.strands[id]
	next := m.program.stages[s.stage].next
	if next == noStage && s.parent == noStrand && s.iteration+1 < m.iterations {
		s.iteration++
		next = m.program.again
		if m.lap != nil {
			m.lap(s.rank)
		}
	}
	if next == noStage {
		m.end(id, s)
		return
	}
	stage := &m.program.stages[next]
	s.stage = next
	s.step = 0
	s.steps = 0
	if stage.Steps != nil {
		steps := stage.Steps(s.rank)
		if steps > math.MaxInt32 {
			m.fail(s, "%d steps is over the limit of %d", steps, math.MaxInt32)
		}
		s.steps = int32(max(steps, 0))
	}
	if stage.Graph != nil {
		m.beginTasks(id, stage.Graph)
		return
	}
	s.pending[PoolSlot] += int32(len(stage.lanes))
	for _, lane := range stage.lanes {
		// Running it at once keeps the order independent of which slot it got.
		m.run(m.newLane(id, lane))
	}
}

func (m *Machine) newLane(parent strandID, start stageID) strandID {
	above := &m.strands[parent]
	lane := strand{rank: above.rank, parent: parent, owner: above.owner, iteration: above.iteration, stage: start}
	last := len(m.idle) - 1
	if last < 0 {
		m.strands = append(m.strands, lane)
		return strandID(len(m.strands) - 1)
	}
	id := m.idle[last]
	m.idle = m.idle[:last]
	m.strands[id] = lane
	return id
}

func (m *Machine) end(id strandID, s *strand) {
	s.state = ended
	if s.parent != noStrand {
		parent := s.parent
		if s.owner == id {
			m.endTask(id)
		}
		m.idle = append(m.idle, id)
		m.Complete(Ticket{strand: parent, slot: PoolSlot})
		return
	}
	m.running--
	m.executor.Finish(s.rank)
}
