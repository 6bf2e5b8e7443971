package progress

import "github.com/fabricsim/fabricsim/algos/schedule"

// Seat is a small number that a task has for as long as it is under way.
type Seat int32

// TaskWatcher is told of the tasks of a graph.
type TaskWatcher interface {
	Begin(rank schedule.Rank, task *schedule.Task, seat Seat)
	End(rank schedule.Rank, task *schedule.Task, seat Seat)
}

// course is a rank's way through its program.
type course struct {
	program *schedule.Program
	// met counts, for each task that joins several, those of them that have ended.
	met []int32
}

// beginTasks starts those of a rank that wait for none.
func (m *Machine) beginTasks(root strandID, graph *schedule.Graph) {
	s := &m.strands[root]
	program := graph.ProgramOf(s.rank)
	if program == nil {
		return
	}
	if m.courses == nil {
		m.courses = make([]course, m.schedule.Ranks)
	}
	c := &m.courses[s.rank]
	c.program, c.met = program, zeros(c.met, int(program.Joins))
	s.pending[PoolSlot] += int32(len(program.Tasks))
	m.beginFollowers(root, schedule.NoTask)
}

// beginFollowers starts the tasks that waited only for one that has ended.
func (m *Machine) beginFollowers(root strandID, ended schedule.TaskID) {
	rank := m.strands[root].rank
	c, lanes := &m.courses[rank], m.program.stages[m.strands[root].stage].lanes
	for _, follower := range c.program.Followers(ended) {
		task := &c.program.Tasks[follower]
		if task.Join > 0 {
			c.met[task.Join-1]++
			if int(c.met[task.Join-1]) < len(c.program.After(follower)) {
				continue
			}
		}
		id := m.newLane(root, lanes[task.LaneOf()])
		m.strands[id].owner = id
		for int(id) >= len(m.tasks) {
			m.tasks = append(m.tasks, nil)
		}
		m.tasks[id] = task
		if m.watcher != nil {
			m.watcher.Begin(rank, task, Seat(id))
		}
		m.run(id)
	}
}

func (m *Machine) endTask(id strandID) {
	s, task := &m.strands[id], m.tasks[id]
	if m.watcher != nil {
		m.watcher.End(s.rank, task, Seat(id))
	}
	m.beginFollowers(s.parent, task.ID)
}

// TaskOf is nil for an operation in flight that is part of no task.
func (m *Machine) TaskOf(t Ticket) (*schedule.Task, Seat) {
	owner := m.strands[t.strand].owner
	if owner == 0 {
		return nil, 0
	}
	return m.tasks[owner], Seat(owner)
}
