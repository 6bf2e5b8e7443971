package schedule

import (
	"fmt"
	"slices"
)

// Shortened is the graph with its shortcuts. A streamed call is carried as streams. A call that is folded
// becomes an echo, and each run of compute and echoes that nothing else waits on becomes one task.
func (g *Graph) Shortened(folded func(CallID) bool) *Graph {
	short := *g
	short.Calls = slices.Clone(g.Calls)
	f := folder{isFolded: make([]bool, len(g.Calls)+1), works: map[string]*Work{}}
	for i := range short.Calls {
		call := &short.Calls[i]
		switch {
		case folded(CallID(i + 1)):
			f.isFolded[i+1] = true
			call.Schedule = New(g.Ranks)
		case call.Streamed:
			call.Schedule = call.Schedule.AsStreams()
		}
	}
	if !slices.Contains(f.isFolded, true) {
		return &short
	}
	short.Programs = nil
	for _, program := range g.Programs {
		short.Programs = append(short.Programs, f.fold(program))
	}
	if !g.Noise.IsQuiet() {
		short.Noise = g.Noise.couple(g.coupling(f.isFolded))
	}
	return &short
}

// coupling is the block of consecutive ranks that the folded calls within passes hold together.
func (g *Graph) coupling(isFolded []bool) int {
	block := 1
	for _, program := range g.Programs {
		for _, task := range program.Tasks {
			if isFolded[task.Call] && task.Cause != Data {
				team := g.Calls[task.Call-1].Teams[0]
				if len(team) > 1 {
					block = max(block, len(team)*int(team[1]-team[0]))
				}
			}
		}
	}
	return block
}

type folder struct {
	isFolded []bool // by CallID
	// works lets tasks that are alike share one Work.
	works  map[string]*Work
	echoes []Echo
}

func (f *folder) isLocal(task *Task) bool { return task.Call == 0 || f.isFolded[task.Call] }

// continues reports whether a task can be done as a part of the one before it.
func (f *folder) continues(p *Program, id TaskID) bool {
	if int(id) == len(p.Tasks) {
		return false
	}
	task, before := &p.Tasks[id], &p.Tasks[id-1]
	after := p.After(id)
	alone := len(after) == 1 && after[0] == id-1 && len(p.Followers(id-1)) == 1
	return alone && f.isLocal(task) && f.isLocal(before) && task.Pass == before.Pass && task.Cause != Data && before.Cause != Data
}

func (f *folder) fold(p *Program) *Program {
	short := new(Program)
	partOf := make([]TaskID, len(p.Tasks))
	var after []TaskID
	for first := TaskID(0); int(first) < len(p.Tasks); {
		end := first + 1
		for f.continues(p, end) {
			end++
		}
		after = after[:0]
		for _, earlier := range p.After(first) {
			after = append(after, partOf[earlier])
		}
		id := short.Add(f.join(p.Tasks[first:end]), p.Tasks[first].Pass, after...)
		for ; first < end; first++ {
			partOf[first] = id
		}
	}
	return short
}

// join is the work of a run of tasks.
func (f *folder) join(run []Task) *Work {
	if len(run) == 1 && !f.isFolded[run[0].Call] {
		return run[0].Work
	}
	work := Work{Name: run[0].Name}
	f.echoes = f.echoes[:0]
	for _, task := range run {
		work.Compute = work.Compute.Plus(task.Compute)
		if task.Compute > 0 {
			work.Name = task.Name
		}
		if task.Call == 0 {
			continue
		}
		index := slices.IndexFunc(f.echoes, func(e Echo) bool { return e.Call == task.Call && e.Beside == task.Compute })
		if index < 0 {
			index = len(f.echoes)
			f.echoes = append(f.echoes, Echo{Call: task.Call, Cause: task.Cause, Beside: task.Compute})
		}
		f.echoes[index].Times++
	}
	key := fmt.Sprintf("%s %d %d", work.Name, work.Compute, f.echoes)
	if f.works[key] == nil {
		work.Echoes = new(slices.Clone(f.echoes))
		f.works[key] = &work
	}
	return f.works[key]
}
