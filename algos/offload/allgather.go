package offload

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// defaultWave is the number of transfers that go at a time. It hides their latency, and leaves a link
// idle for only one of as many blocks: its own host's.
const defaultWave = 64

// waves divides transfers into those that go together.
type waves struct{ transfers, width int }

func newWaves(transfers, width int) waves { return waves{transfers, cmp.Or(width, defaultWave)} }

func (w waves) count() int { return (w.transfers + w.width - 1) / w.width }

func (w waves) at(k int) (from, to int) { return k * w.width, min((k+1)*w.width, w.transfers) }

// allgatherMulticast has each host multicast its blocks, so that they cross each link once.
func allgatherMulticast(c *call) ([]schedule.Phase, error) {
	b := bundle(c.placement)
	if err := c.plan((*way).planFromEach); err != nil {
		return nil, err
	}
	return slices.Concat(
		[]schedule.Phase{schedule.Once("copy", func(s *step, self rank) { s.Copy(b.block(self), input.First(c.Size)) })},
		c.local.collect("gather within hosts", b.block),
		c.together(func(w *way) []schedule.Phase { return w.exchange(b) }),
		b.sort(),
		c.local.spread("spread within hosts", output.First(units.Bytes(c.Ranks)*c.Size)),
	), nil
}

// planFromEach plans a broadcast by range multicasts from each leader, in waves. A spanning tree needs none.
func (w *way) planFromEach() error {
	// Each plan holds about that much for each host.
	const bytesPerPair = 20
	if w.tree != nil || len(w.hosts) == 1 {
		return nil
	}
	if err := memory.Check(units.Bytes(len(w.hosts)) * units.Bytes(len(w.hosts)) * bytesPerPair); err != nil {
		return err
	}
	network := w.Multicast.Sharing(len(w.hosts))
	network.Costs = nil // A plan for time would have the links to itself.
	for i, origin := range w.leaders {
		transfers, _, err := w.rangeBroadcast(network, origin)
		if err != nil {
			return err
		}
		for _, t := range transfers {
			t.step += i / newWaves(len(w.hosts), w.Fanout).width
			w.transfers = append(w.transfers, t)
		}
	}
	return nil
}

func (w *way) exchange(b *bundles) []schedule.Phase {
	data := func(origin rank) schedule.Span { return w.part(b.ofHost(origin)) }
	largest := b.largest / units.Bytes(len(w.call.ways))
	if len(w.call.ways) > 1 { // A share may be rounded up.
		largest += w.Element
	}
	if w.tree == nil {
		r := w.newRelay(w.transfers)
		return r.phase("multicast", largest, r.segment(w.job, largest), data)
	}

	hosts := len(w.hosts)
	first := schedule.GroupID(len(w.call.groups))
	twice := slices.Concat(w.leaders, w.leaders)
	for i, origin := range w.leaders {
		lay := func() (channels, longest []topology.Channel) { return w.layFrom(*w.tree, origin) }
		w.add(schedule.Group{Sources: w.leaders[i : i+1], Sinks: twice[i+1 : i+hosts], Lay: lay})
	}
	waves := newWaves(hosts, w.Fanout)
	segment := new(relay).segment(w.job, largest)
	pieces := piecesOf(largest, segment)
	spans := make([]schedule.Span, hosts)
	for i, origin := range w.leaders {
		spans[i] = data(origin)
	}
	steps := func(r rank) int {
		if !w.leads(r) {
			return 0
		}
		return waves.count() * pieces
	}
	return []schedule.Phase{{Name: "multicast", Steps: steps, Emit: func(s *step, self rank, k int) {
		for i, to := waves.at(k / pieces); i < to; i++ {
			switch span, exists := pieceOf(spans[i], k%pieces, segment); {
			case !exists:
			case w.leaders[i] == self:
				s.GroupSend(first+schedule.GroupID(i), span)
			default:
				s.GroupRecv(first+schedule.GroupID(i), span)
			}
		}
	}}}
}

// bundles lays out the blocks so that those of a host lie together, and travel as one message.
type bundles struct {
	*placement
	// buffer is the output itself if each host's ranks are consecutive.
	buffer  schedule.Buffer
	slots   []rank // by rank
	largest units.Bytes
}

func bundle(p *placement) *bundles {
	b := &bundles{placement: p, buffer: output, slots: make([]rank, p.Ranks)}
	next := rank(0)
	for leader := range rank(p.Ranks) {
		if !p.leads(leader) {
			continue
		}
		for _, r := range append([]rank{leader}, p.local.children.of(leader)...) {
			b.slots[r] = next
			if next != r {
				b.buffer = scratch
			}
			next++
		}
		b.largest = max(b.largest, b.ofHost(leader).Size)
	}
	return b
}

func (b *bundles) block(r rank) schedule.Span { return b.buffer.Block(b.slots[r], b.Size) }

func (b *bundles) ofHost(leader rank) schedule.Span {
	return b.buffer.At(b.block(leader).Offset, units.Bytes(1+len(b.local.children.of(leader)))*b.Size)
}

// sort has the leaders copy the blocks into order of rank, if they are not in it.
func (b *bundles) sort() []schedule.Phase {
	if b.buffer == output {
		return nil
	}
	return []schedule.Phase{schedule.Once("sort", func(s *step, self rank) {
		if !b.leads(self) || s.WithoutLocalWork {
			return
		}
		for r := range rank(b.Ranks) {
			s.Copy(output.Block(r, b.Size), b.block(r))
		}
	})}
}
