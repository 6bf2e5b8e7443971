package schedule

import (
	"sync"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Cause is why a task takes time: compute, or the kind of parallelism that it talks for.
type Cause uint8

// The causes. Communicating is that of any call outside a training job.
const (
	Computing Cause = iota
	Communicating
	Tensor
	Context
	Expert
	Pipelining
	Data
	Causes
)

func (c Cause) String() string {
	return [Causes]string{"compute", "communication", "tensor", "context", "expert", "pipeline", "data"}[c]
}

// CallID is one more than an index into Graph.Calls.
type CallID int32

// Work is what some tasks do: compute, a call, or both side by side.
type Work struct {
	Name string
	// Cause is the cause of its call.
	Cause   Cause
	Compute units.Time
	// OnHost has the compute done by HostComputer in place of Computer.
	OnHost bool
	Call   CallID
	// Tag is added to the tags of its call's messages, to keep apart calls that a rank may be in at once.
	Tag Tag
	// Peer and Size are for a call that is a send or a receive. The peer is the rank at the same place in that program's block.
	Peer int32
	Size units.Bytes
	// Echoes, if not nil, are folded calls that follow the compute.
	Echoes *[]Echo
}

// Echo stands for some calls that are not simulated, since each takes as long as one that was.
type Echo struct {
	Call  CallID
	Cause Cause
	Times int32
	// Beside is the compute that hides each.
	Beside units.Time
}

// TaskID is an index into a program's tasks.
type TaskID int32

// Task is a piece of work, which a rank begins when it has done those that the task comes after.
type Task struct {
	*Work
	// Pass numbers the stretches of compute that jitter as one. A send and its receive have that of the sender.
	Pass int32
	ID   TaskID
	// Join numbers, from 1, the tasks that come after several others. It is zero for the rest.
	Join int32
	// firstAfter is where its list begins in Program.after.
	firstAfter int32
}

// Program is the tasks of some ranks, each after those that it waits for. It must not grow once it has been run.
type Program struct {
	Tasks []Task
	Joins int32
	after []TaskID

	link                     sync.Once
	followers, firstFollower []TaskID
}

// NoTask may stand in a list of tasks to come after, and is passed over.
const NoTask TaskID = -1

// Add appends a task.
func (p *Program) Add(work *Work, pass int32, after ...TaskID) TaskID {
	task := Task{Work: work, Pass: pass, ID: TaskID(len(p.Tasks)), firstAfter: int32(len(p.after))}
	for _, earlier := range after {
		if earlier != NoTask {
			p.after = append(p.after, earlier)
		}
	}
	if len(p.after)-int(task.firstAfter) > 1 {
		p.Joins++
		task.Join = p.Joins
	}
	p.Tasks = append(p.Tasks, task)
	return task.ID
}

// After lists the tasks that one waits for.
func (p *Program) After(id TaskID) []TaskID {
	if int(id)+1 == len(p.Tasks) {
		return p.after[p.Tasks[id].firstAfter:]
	}
	return p.after[p.Tasks[id].firstAfter:p.Tasks[id+1].firstAfter]
}

// Followers lists, in order, the tasks that wait for one. For NoTask it lists the tasks that wait for nothing.
func (p *Program) Followers(id TaskID) []TaskID {
	p.link.Do(p.linkFollowers)
	return p.followers[p.firstFollower[id+1]:p.firstFollower[id+2]]
}

func (p *Program) linkFollowers() {
	eachEdge := func(visit func(earlier, later TaskID)) {
		for later := range TaskID(len(p.Tasks)) {
			if len(p.After(later)) == 0 {
				visit(NoTask, later)
			}
			for _, earlier := range p.After(later) {
				visit(earlier, later)
			}
		}
	}
	// Filling a list moves its mark on to where the next begins, so the marks start one place late.
	marks := make([]TaskID, len(p.Tasks)+3)
	eachEdge(func(earlier, _ TaskID) { marks[earlier+3]++ })
	for i := 1; i < len(marks); i++ {
		marks[i] += marks[i-1]
	}
	p.followers = make([]TaskID, marks[len(marks)-1])
	eachEdge(func(earlier, later TaskID) {
		p.followers[marks[earlier+2]] = later
		marks[earlier+2]++
	})
	p.firstFollower = marks
}
