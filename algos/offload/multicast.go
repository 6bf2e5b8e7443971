package offload

import (
	"fmt"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxAllgatherHosts limits the multicast allgather, which holds a tree over all hosts for every host.
const maxAllgatherHosts = 4096

// bcastMulticast passes the vector along the planned multicasts, piece by piece.
func bcastMulticast(p *placement) (schedule.Schedule, error) {
	transfers, err := p.broadcasts(p.root)
	if err != nil {
		return schedule.Schedule{}, err
	}
	r, vector := newRelay(p.Ranks, transfers), output.First(p.Size)
	return p.schedule(r.groups(),
		r.phase("multicast", p.Size, r.segment(p.job, p.Size), func(rank) schedule.Span { return vector }),
		p.local.spread("within hosts", vector),
	), nil
}

// barrierMulticast runs a broadcast backwards to learn that all have arrived, then forwards.
func barrierMulticast(p *placement) (schedule.Schedule, error) {
	transfers, err := p.broadcasts(p.root)
	if err != nil {
		return schedule.Schedule{}, err
	}
	var both []transfer
	for _, t := range transfers {
		steps := transfers[len(transfers)-1].step + 1
		both = append(both, transfer{Group: upwards(t.Group), step: steps - 1 - t.step}, transfer{Group: t.Group, step: steps + t.step})
	}
	r := newRelay(p.Ranks, both)
	return p.schedule(r.groups(),
		p.local.collect("arrive within hosts", nothing),
		r.phase("combine and release", 0, 1, nothing),
		p.local.spread("release within hosts", schedule.Span{}),
	), nil
}

// allgatherMulticast runs one broadcast per host, all at once.
func allgatherMulticast(p *placement) (schedule.Schedule, error) {
	if len(p.hosts) > maxAllgatherHosts {
		return schedule.Schedule{}, fmt.Errorf("the multicast allgather has a limit of %d hosts, and the job has %d", maxAllgatherHosts, len(p.hosts))
	}
	transfers, err := p.broadcasts(p.leaders...)
	if err != nil {
		return schedule.Schedule{}, err
	}
	r, b := newRelay(p.Ranks, transfers), bundle(p)
	return p.schedule(r.groups(),
		[]schedule.Phase{schedule.Once("copy", func(s *step, self rank) { s.Copy(b.block(self), input.First(p.Size)) })},
		p.local.collect("gather within hosts", b.block),
		r.phase("multicast", b.largest, r.segment(p.job, b.largest), b.ofHost),
		b.sort(),
		p.local.spread("spread within hosts", output.First(units.Bytes(p.Ranks)*p.Size)),
	), nil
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
		if p.local.parents[leader] != noRank {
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
		if b.local.parents[self] != noRank || s.WithoutLocalWork {
			return
		}
		for r := range rank(b.Ranks) {
			s.Copy(output.Block(r, b.Size), b.block(r))
		}
	})}
}
