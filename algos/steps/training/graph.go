package training

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/algos/steps"
)

// generator is a graph in the making.
type generator struct {
	*Layout
	builder       *steps.Builder
	send, receive schedule.CallID
	// calls are built last, once it is known which stages make each.
	calls  []call
	stages [][]int
	works  map[workKey]*schedule.Work
}

type workKey struct {
	name string
	piece
}

// Graph implements [algos.Workload]. It has a program for each stage.
func (l *Layout) Graph(job *algos.Job) (*schedule.Graph, error) {
	g := &generator{Layout: l, builder: steps.NewBuilder(job, l.block()), works: map[workKey]*schedule.Work{}}
	g.builder.ByKind = true
	g.send, g.receive = g.builder.AddTransfers(l.Library.IsNCCL(), l.PP)
	for index := range l.PP {
		g.builder.Programs = append(g.builder.Programs, g.programOf(index))
	}
	for i, c := range g.calls {
		id, err := g.builder.AddCollective(l.Library, c.operation, c.size, g.teamsOf(c.teams, g.stages[i]))
		if err != nil {
			return nil, fmt.Errorf("for %v parallelism, %s by %w", c.cause, c.operation.Name, err)
		}
		built := &g.builder.Calls[id-1]
		built.Foldable = true
		built.Cause = c.cause
	}
	return g.builder.Graph, nil
}

func (g *generator) teamsOf(shape teams, stages []int) (all []algos.Team) {
	for _, stage := range stages {
		for _, team := range algos.StridedTeams(g.block(), shape.ranks, shape.stride, 0) {
			for i := range team.Ranks {
				team.Ranks[i] += schedule.Rank(stage * g.block())
			}
			all = append(all, team)
		}
	}
	return all
}

// worksOf leaves out the pieces that are empty.
func (g *generator) worksOf(stage int, name string, pieces ...piece) (list []*schedule.Work) {
	for _, p := range pieces {
		if p == (piece{}) {
			continue
		}
		key := workKey{name, p}
		id := g.callIn(stage, p.call)
		if g.works[key] == nil {
			work := &schedule.Work{Name: name, Cause: p.call.cause, Compute: g.Processor.TimeFor(p.kernels), Call: id}
			if id != 0 {
				// The calls of one cause follow each other, so they can share their tags.
				work.Tag = schedule.Tag(p.call.cause) * steps.TagsPerCall
				work.Name += " " + p.call.operation.Name
			}
			g.works[key] = work
		}
		list = append(list, g.works[key])
	}
	return list
}

// callIn notes that a stage makes a call.
func (g *generator) callIn(stage int, c call) schedule.CallID {
	if c.operation == nil {
		return 0
	}
	index := slices.Index(g.calls, c)
	if index < 0 {
		index = len(g.calls)
		g.calls = append(g.calls, c)
		g.stages = append(g.stages, nil)
	}
	if !slices.Contains(g.stages[index], stage) {
		g.stages[index] = append(g.stages[index], stage)
	}
	return g.receive + schedule.CallID(index+1)
}
