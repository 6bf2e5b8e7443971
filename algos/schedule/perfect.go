package schedule

// Perfect is the graph for hardware on which messages cost nothing. Calls that would be costly to simulate
// become mere meetings of their teams. If no rank is slower than the others, one stands for each block.
func (g *Graph) Perfect() *Graph {
	perfect := *g.Shortened(func(id CallID) bool { return g.Calls[id-1].Folded })
	perfect.ByKind = false
	isReduced := g.Noise.IsQuiet() && g.Block > 1
	if isReduced {
		perfect.Ranks, perfect.Block = len(g.Programs), 1
	}
	for i, call := range g.Calls {
		plain := Call{Schedule: call.Schedule, Teams: call.Teams, Sends: call.Sends}
		switch {
		case call.Teams == nil:
			plain.Schedule = perfect.Transfer(call.Sends, nil)
		case isReduced || call.Folded:
			plain.Schedule = New(perfect.Ranks)
		case call.Streamed || call.Foldable || len(call.Schedule.Groups) > 0:
			plain.Schedule = meeting(g.Ranks, call.Teams)
		}
		perfect.Calls[i] = plain
	}
	return &perfect
}

// meeting has the ranks of each team wait for each other.
func meeting(ranks int, teams []Communicator) Schedule {
	s := Schedule{Ranks: ranks}
	for _, team := range teams {
		s.Streams = append(s.Streams, Stream{Ranks: team})
	}
	return s.AsStreams()
}
