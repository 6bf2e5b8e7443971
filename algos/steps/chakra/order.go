package chakra

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// program is a rank's nodes, each after those that it depends on, and otherwise in the order of its file.
type program struct {
	path  string
	nodes []node
	after [][]schedule.TaskID
}

// ordered heeds the dependencies of control too, unless that makes a circle: PyTorch's name a node's caller.
func (f *file) ordered() (*program, error) {
	places := make(map[uint64]int32, len(f.nodes))
	for i, n := range f.nodes {
		if _, isTaken := places[n.id]; isTaken {
			return nil, fmt.Errorf("two nodes have the id %d", n.id)
		}
		places[n.id] = int32(i)
	}
	data := make([][]int32, len(f.nodes))
	all := make([][]int32, len(f.nodes))
	for i := range f.nodes {
		for _, id := range f.data[i] {
			place, isKnown := places[id]
			if !isKnown {
				return nil, fmt.Errorf("%v needs the data of node %d, which the file does not have", &f.nodes[i], id)
			}
			data[i] = append(data[i], place)
		}
		all[i] = slices.Clip(data[i])
		for _, id := range f.control[i] {
			if place, isKnown := places[id]; isKnown {
				all[i] = append(all[i], place)
			}
		}
	}
	if p, err := f.sorted(all); err == nil {
		return p, nil
	}
	return f.sorted(data)
}

// sorted searches depth first, with a stack of its own since chains are as long as files.
func (f *file) sorted(needs [][]int32) (*program, error) {
	const unseen, onPath = 0, -1
	p := &program{nodes: make([]node, 0, len(f.nodes)), after: make([][]schedule.TaskID, 0, len(f.nodes))}
	marks := make([]schedule.TaskID, len(f.nodes)) // one more than the node's task, once it has one
	tried := make([]int, len(f.nodes))
	var path []int32
	for start := range int32(len(f.nodes)) {
		if marks[start] == unseen {
			path = append(path, start)
		}
		for len(path) > 0 {
			at := path[len(path)-1]
			marks[at] = onPath
			if tried[at] == len(needs[at]) {
				marks[at] = p.add(f.nodes[at], needs[at], marks) + 1
				path = path[:len(path)-1]
				continue
			}
			next := needs[at][tried[at]]
			tried[at]++
			switch marks[next] {
			case onPath:
				return nil, fmt.Errorf("%v depends on itself, by way of %v", &f.nodes[next], &f.nodes[at])
			case unseen:
				path = append(path, next)
			}
		}
	}
	return p, nil
}

func (p *program) add(n node, needs []int32, marks []schedule.TaskID) schedule.TaskID {
	after := make([]schedule.TaskID, len(needs))
	for i, need := range needs {
		after[i] = marks[need] - 1
	}
	p.nodes = append(p.nodes, n)
	p.after = append(p.after, after)
	return schedule.TaskID(len(p.nodes) - 1)
}

func (n *node) String() string { return fmt.Sprintf("node %d (%.60q)", n.id, n.name.Value()) }
