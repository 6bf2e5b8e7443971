package packet

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// tree is a transfer with several sources or sinks. Its edges match its streams' channels, and meet
// at junctions in switches. A junction with one input copies packets to its outputs. One with several
// counts them in, and starts a stream of their sums on each output.
type tree struct {
	edges     []edge
	junctions []junction
	streams   []streamID
	// echo is the edge, if any, on which a multicast to a range comes back to its sender, who drops it.
	echo int32
	// unfinished counts the sinks that lack packets, and due is when the others had theirs.
	unfinished int
	due        units.Time
}

const none = -1

type edge struct {
	// from and to are junctions, or none at a NIC.
	from, to int32
	// nextOutput and nextInput chain the edges of those two.
	nextOutput, nextInput int32
	// received counts the packets that came over an edge at which a stream ends.
	received int32
	// stream is the one that starts here, if any.
	stream streamID
	intake queue
}

type junction struct {
	firstInput, firstOutput int32
	inputs                  int32
	// All inputs have brought summed packets, and lagging of them no more than that.
	summed, lagging int32
}

var errUnordered = errors.New("a group's channels must lead from NICs to NICs, each listed after those that feed it")

// reduces reports whether an edge leads to a junction that combines.
func (t *tree) reduces(hop int32) bool {
	to := t.edges[hop].to
	return to != none && t.junctions[to].inputs > 1
}

// combines reports whether any junction does.
func (t *tree) combines() bool {
	return slices.ContainsFunc(t.junctions, func(j junction) bool { return j.inputs > 1 })
}

// ends reports whether a stream goes no further than an edge.
func (t *tree) ends(hop int32) bool { return t.edges[hop].to == none || t.reduces(hop) }

func (t *tree) outputs(j int32) func(func(int32) bool) {
	return func(yield func(int32) bool) {
		for hop := t.junctions[j].firstOutput; hop != none && yield(hop); {
			hop = t.edges[hop].nextOutput
		}
	}
}

// buildTree joins channels up. A tree may pass a switch twice, on its way up and down, so a channel
// that enters a switch after another has left it opens a new junction.
func (e *engine) buildTree(channels []topology.Channel) (*tree, error) {
	if e.junctionAt == nil {
		e.junctionAt = make([]int32, e.Fabric.Nodes())
	}
	t := &tree{edges: make([]edge, len(channels)), echo: none}
	latest := func(node topology.NodeID) int32 {
		j := e.junctionAt[node] // It may be left over from another tree.
		if int(j) < len(t.junctions) && e.Fabric.Target(channels[t.junctions[j].firstInput]) == node {
			return j
		}
		return none
	}
	for i, c := range channels {
		hop := int32(i)
		edge := &t.edges[i]
		source, target := e.Fabric.Source(c), e.Fabric.Target(c)
		edge.from = latest(source)
		if edge.from != none {
			edge.nextOutput = t.junctions[edge.from].firstOutput
			t.junctions[edge.from].firstOutput = hop
		} else if e.Fabric.IsSwitch(source) {
			return nil, errUnordered
		}
		edge.to = latest(target)
		if !e.Fabric.IsSwitch(target) {
			t.unfinished++
			continue
		}
		if edge.to == none || t.junctions[edge.to].firstOutput != none {
			edge.to = int32(len(t.junctions))
			e.junctionAt[target] = int32(len(t.junctions))
			t.junctions = append(t.junctions, junction{firstInput: none, firstOutput: none})
		}
		j := &t.junctions[edge.to]
		edge.nextInput = j.firstInput
		j.firstInput = hop
		j.inputs, j.lagging = j.inputs+1, j.inputs+1
	}
	for _, j := range t.junctions {
		if j.firstOutput == none {
			return nil, errUnordered
		}
	}
	if t.unfinished > 1 && !t.combines() {
		t.echo = int32(slices.Index(channels, channels[0].Reverse()))
		if t.echo != none {
			t.unfinished--
		}
	}
	return t, nil
}

// startTree makes the streams of a tree, after the pattern of its first.
func (e *engine) startTree(first streamID) {
	pattern := e.streams.Items[first]
	t, err := e.buildTree(pattern.channels[:pattern.links])
	e.fail(err)
	if err != nil {
		return
	}
	pattern.tree = t
	pattern.followed = pattern.followed && !t.combines()
	for i := range t.edges {
		hop := int32(i)
		edge := &t.edges[i]
		if edge.from != none && t.junctions[edge.from].inputs == 1 {
			continue
		}
		edge.stream = first
		if hop > 0 {
			edge.stream = e.newStream()
		}
		t.streams = append(t.streams, edge.stream)
		s := &e.streams.Items[edge.stream]
		*s = pattern
		s.firstHop = hop
		s.wayBack = e.wayBack(&pattern, hop)
		if edge.from == none {
			e.offerAt(s.began, edge.stream)
		} else {
			s.available = 0
			s.pace = 0
		}
	}
}

// wayBack is the time until the replies of all a stream's ends beyond an edge have come back over it.
func (e *engine) wayBack(s *stream, hop int32) units.Time {
	t := s.tree
	c := s.channels[hop]
	own := e.wireOf(e.port(c)).head
	if t.ends(hop) {
		return own
	}
	farthest := units.Time(0)
	branches := 0
	for next := range t.outputs(t.edges[hop].to) {
		farthest = max(farthest, e.wayBack(s, next))
		branches++
	}
	if branches > 1 {
		farthest = farthest.Plus(e.CombineLatency)
	}
	return own.Plus(farthest)
}

// replicate has a copy of a buffer's head ask for each output. They leave independently, and the
// buffer moves on after the last.
func (e *engine) replicate(id packetID, t *tree, in *lane) {
	p := e.record(id)
	channels := e.streams.Items[p.stream].channels
	if p.only != 0 {
		hop := t.towards(p.only-1, p.hop)
		e.packets.Items[id].hop = hop
		e.ask(id, channels[hop])
		return
	}
	in.headCopies = 0
	for p.hop = range t.outputs(t.edges[p.hop].to) {
		in.headCopies++
		e.ask(e.newPacket(p), channels[p.hop])
	}
	if e.HoldLinks {
		e.circuits[p.stream].heads += in.headCopies - 1
	}
	e.discard(id)
}

// towards is the edge after hop on the way to end.
func (t *tree) towards(end, hop int32) int32 {
	for t.edges[end].from != t.edges[hop].to {
		end = t.junctions[t.edges[end].from].firstInput
	}
	return end
}

// eachEnd visits the edges at which a stream ends, from hop onwards.
func (t *tree) eachEnd(hop int32, visit func(end int32)) {
	if t.ends(hop) {
		if hop != t.echo {
			visit(hop)
		}
		return
	}
	for next := range t.outputs(t.edges[hop].to) {
		t.eachEnd(next, visit)
	}
}

func (e *engine) receiveOnTree(t *tree, p *record) {
	edge := &t.edges[p.hop]
	edge.received++
	if edge.to != none {
		e.combine(t, edge, p.tail)
		return
	}
	t.due = max(t.due, p.tail)
	if edge.received == e.streams.Items[p.stream].packets {
		t.unfinished--
		if t.unfinished == 0 {
			e.complete(t.streams[0], t.due)
		}
	}
}

// combine passes a sum on once every input has brought its part.
func (e *engine) combine(t *tree, input *edge, tail units.Time) {
	j := &t.junctions[input.to]
	if input.received != j.summed+1 {
		return
	}
	j.lagging--
	if j.lagging > 0 {
		return
	}
	j.summed++
	for hop := j.firstInput; hop != none; hop = t.edges[hop].nextInput {
		if t.edges[hop].received == j.summed {
			j.lagging++
		}
	}
	for hop := range t.outputs(input.to) {
		id := t.edges[hop].stream
		s := &e.streams.Items[id]
		s.available = j.summed
		s.fed = max(s.fed, tail.Plus(e.CombineLatency))
		e.offer(id)
	}
}

// leastReceived is the packets that the sink with the fewest has.
func (t *tree) leastReceived() int32 {
	least := int32(maxPackets)
	for hop, edge := range t.edges {
		if edge.to == none && int32(hop) != t.echo {
			least = min(least, edge.received)
		}
	}
	return least
}
