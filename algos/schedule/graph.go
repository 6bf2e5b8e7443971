package schedule

// MaxNodes is the limit on the size of a graph. The tags of each node must stay below tagsPerNode.
const (
	MaxNodes    = 4000
	tagsPerNode = 1 << 20
)

// Node is a schedule for all ranks, which each begins when it has done some earlier nodes.
type Node struct {
	Schedule Schedule
	After    []int
}

// Graph makes one schedule of the nodes.
func Graph(ranks int, nodes ...Node) Schedule {
	whole := Schedule{Ranks: ranks}
	all := everyone(ranks)
	c := new(combination)
	graph := Phase{Name: "steps"}
	for i, node := range nodes {
		c.parts = append(c.parts, Part{Communicator: all, Schedule: node.Schedule})
		c.adopt(&whole, &c.parts[i])
		graph.Lanes = append(graph.Lanes, c.apart(node.Schedule.Phases, int32(i)))
		graph.After = append(graph.After, node.After)
	}
	whole.Phases = []Phase{graph}
	whole.Streams, whole.Protocol, whole.Channels = nil, "", 0
	return whole
}

// apart gives a node's phases groups, paces and tags of their own.
func (c *combination) apart(phases []Phase, node int32) (own []Phase) {
	for _, phase := range phases {
		moved := Phase{Name: phase.Name, Steps: phase.Steps, After: phase.After}
		for _, lane := range phase.Lanes {
			moved.Lanes = append(moved.Lanes, c.apart(lane, node))
		}
		moved.Emit = func(s *Step, rank Rank, step int) {
			first := len(s.Ops)
			phase.Emit(s, rank, step)
			for i := first; i < len(s.Ops); i++ {
				op := &s.Ops[i]
				c.translate(op, node)
				if op.Kind <= Recv {
					op.Tag += Tag(node) * tagsPerNode
				}
			}
		}
		own = append(own, moved)
	}
	return own
}
