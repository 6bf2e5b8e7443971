package chakra

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

func (m *matcher) joinMessage(rank schedule.Rank, path string, n *node) (*schedule.Work, error) {
	peer, err := m.peerOf(rank, n)
	if err != nil {
		return nil, err
	}
	way := channel{rank, peer, max(n.tag, 0)}
	end := int(n.kind - send)
	if n.kind == receive {
		way.from, way.to = peer, rank
	}
	if m.channels[way] == nil {
		m.channels[way] = new([2]int)
	}
	key := message{way, m.channels[way][end]}
	m.channels[way][end]++
	if m.messages[key] == nil {
		m.messages[key] = m.newMeeting(path, n, 2)
	}
	met := m.messages[key]
	m.attend(met, n)
	work := &met.works[end]
	work.Name = n.name.Value()
	work.Peer = int32(peer)
	work.Call = sendCall + schedule.CallID(end)
	return work, nil
}

// peerOf needs no help in a group of two.
func (m *matcher) peerOf(rank schedule.Rank, n *node) (schedule.Rank, error) {
	peer := n.to
	way := 1
	if n.kind == receive {
		peer = n.from
		way = -1
	}
	switch {
	case m.standsForAll():
		return 0, errors.New("is a send or a receive, so one file cannot stand for all; each rank needs its own")
	case peer >= int64(m.ranks):
		return 0, fmt.Errorf("has rank %d for its peer, which has no file", peer)
	case peer != absent:
		return schedule.Rank(peer), nil
	}
	g, err := m.groupOf(rank, n)
	if err != nil {
		return 0, err
	}
	offset := m.given.Offset
	size := len(g.ranks)
	m.Guessed = m.Guessed || size != 2
	if size == 2 {
		offset = 1
	} else if offset == 0 {
		return 0, errors.New("has no peer, as PyTorch's converter leaves them out; job.trace.offset says how far on in its group each send goes")
	}
	return g.ranks[(slices.Index(g.ranks, rank)+way*(offset%size)+size)%size], nil
}
