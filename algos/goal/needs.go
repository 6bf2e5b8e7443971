package goal

import "github.com/fabricsim/fabricsim/algos/schedule"

// dependency is a requires or irequires line. Its labels may be defined further down.
type dependency struct {
	op, after string
	started   bool
	line      int
}

// needs resolves the dependencies of the block that was just read.
func (p *parser) needs() []schedule.Need {
	needs := make([]schedule.Need, len(p.dependencies))
	forward := false
	for i, d := range p.dependencies {
		needs[i] = schedule.Need{Op: p.resolve(d.op, d.line), After: p.resolve(d.after, d.line), Started: d.started}
		forward = forward || needs[i].After >= needs[i].Op
	}
	if forward && p.err == nil { // Needs that all point back cannot make a circle.
		if i, found := circle(len(p.step.Ops), needs); found {
			d := p.dependencies[i]
			p.failAt(d.line, "%.40q waits for %.40q, which in turn waits for it", d.op, d.after)
		}
	}
	return needs
}

func (p *parser) resolve(label string, line int) int32 {
	index, found := p.labels[label]
	if !found && p.err == nil {
		p.failAt(line, "this rank has no label %.40q", label)
	}
	return index
}

// circle finds a need that closes a circle, by a depth-first search that keeps its own stack.
func circle(ops int, needs []schedule.Need) (need int, found bool) {
	untried := make([][]int, ops)
	for i, n := range needs {
		untried[n.Op] = append(untried[n.Op], i)
	}
	onPath := make([]bool, ops)
	var path []int32
	for start := range int32(ops) {
		for path = append(path, start); len(path) > 0; {
			op := path[len(path)-1]
			onPath[op] = len(untried[op]) > 0
			if !onPath[op] {
				path = path[:len(path)-1]
				continue
			}
			need, untried[op] = untried[op][0], untried[op][1:]
			if onPath[needs[need].After] {
				return need, true
			}
			path = append(path, needs[need].After)
		}
	}
	return 0, false
}
