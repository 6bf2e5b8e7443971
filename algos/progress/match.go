package progress

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Handle is the caller's number for a posted send or receive. Handles are positive, and should be
// small, since the Matcher keeps an array of them.
type Handle int32

// Envelope is what matching looks at.
type Envelope struct {
	From, To schedule.Rank
	Tag      schedule.Tag
	// Sent tells a send from a receive.
	Sent bool
}

// EnvelopeOf is the envelope of a rank's send or receive.
func EnvelopeOf(rank schedule.Rank, op *schedule.Op) Envelope {
	if op.Kind == schedule.Send {
		return Envelope{From: rank, To: op.Peer, Tag: op.Tag, Sent: true}
	}
	return Envelope{From: op.Peer, To: rank, Tag: op.Tag}
}

// Matcher pairs sends with receives by MPI's rule: each takes the oldest counterpart that fits.
type Matcher struct {
	inboxes []inbox
	posts   []post // by Handle
	// spill holds what does not fit a rank's short list, so that alltoall stays linear.
	spill     map[spillKey]queue
	listLimit int32
}

// inbox holds the unmatched posts that concern one receiver. Those listed are older than those spilled.
type inbox struct {
	list            queue
	listed, spilled int32
}

type queue struct{ first, last Handle }

type post struct {
	from schedule.Rank
	tag  schedule.Tag
	next Handle
	sent bool
}

type spillKey struct {
	from, to schedule.Rank
	tag      schedule.Tag
}

// NewMatcher makes a Matcher for the messages of s.
func NewMatcher(s schedule.Schedule) *Matcher {
	m := &Matcher{inboxes: make([]inbox, s.Ranks), spill: map[spillKey]queue{}, listLimit: 8}
	if s.Wildcards {
		m.listLimit = 1<<31 - 1 // A wildcard has no key to look up.
	}
	return m
}

// NewListMatcher makes a Matcher that searches one list for each receiver, and so allocates nothing
// while handles stay below the given number.
func NewListMatcher(ranks, handles int) *Matcher {
	m := NewMatcher(schedule.Schedule{Ranks: ranks, Wildcards: true})
	m.posts = make([]post, handles)
	return m
}

// Post returns the counterpart of a send or receive. If there is none yet, it remembers the
// envelope under the given handle and returns zero.
func (m *Matcher) Post(e Envelope, handle Handle) Handle {
	box := &m.inboxes[e.To]
	for previous, h := Handle(0), box.list.first; h != 0; previous, h = h, m.posts[h].next {
		if p := &m.posts[h]; p.sent != e.Sent && fits(int32(p.from), int32(e.From)) && fits(int32(p.tag), int32(e.Tag)) {
			m.remove(&box.list, previous, h)
			box.listed--
			return h
		}
	}
	if box.spilled > 0 || box.listed == m.listLimit {
		return m.postSpilled(box, e, handle)
	}
	m.enqueue(&box.list, e, handle)
	box.listed++
	return 0
}

// fits compares ranks or tags, of which only wildcards are negative.
func fits(a, b int32) bool { return a == b || a|b < 0 }

func (m *Matcher) postSpilled(box *inbox, e Envelope, handle Handle) Handle {
	key := spillKey{from: e.From, to: e.To, tag: e.Tag}
	q := m.spill[key]
	oldest := q.first
	if oldest == 0 || m.posts[oldest].sent == e.Sent {
		m.enqueue(&q, e, handle)
		m.spill[key] = q
		box.spilled++
		return 0
	}
	box.spilled--
	if m.remove(&q, 0, oldest); q.first == 0 {
		delete(m.spill, key)
	} else {
		m.spill[key] = q
	}
	return oldest
}

func (m *Matcher) enqueue(q *queue, e Envelope, h Handle) {
	for int(h) >= len(m.posts) {
		m.posts = append(m.posts, make([]post, len(m.posts)+64)...)
	}
	p := &m.posts[h]
	p.from, p.tag, p.next, p.sent = e.From, e.Tag, 0, e.Sent
	if q.first == 0 {
		q.first = h
	} else {
		m.posts[q.last].next = h
	}
	q.last = h
}

func (m *Matcher) remove(q *queue, previous, h Handle) {
	if previous == 0 {
		q.first = m.posts[h].next
	} else {
		m.posts[previous].next = m.posts[h].next
	}
	if q.last == h {
		q.last = previous
	}
}

// Unmatched lists the sends and receives that still lack a counterpart, in no particular order.
func (m *Matcher) Unmatched() []Envelope {
	var envelopes []Envelope
	collect := func(to schedule.Rank, q queue) {
		for h := q.first; h != 0; h = m.posts[h].next {
			envelopes = append(envelopes, Envelope{From: m.posts[h].from, To: to, Tag: m.posts[h].tag, Sent: m.posts[h].sent})
		}
	}
	for to, box := range m.inboxes {
		collect(schedule.Rank(to), box.list)
	}
	for key, q := range m.spill {
		collect(key.to, q)
	}
	return envelopes
}

// WithdrawSends forgets all that is posted at or for the given receivers, and returns the handles of
// the sends, in ascending order.
func (m *Matcher) WithdrawSends(receivers []schedule.Rank) (sends []Handle) {
	collect := func(q queue) {
		for h := q.first; h != 0; h = m.posts[h].next {
			if m.posts[h].sent {
				sends = append(sends, h)
			}
		}
	}
	for _, rank := range receivers {
		collect(m.inboxes[rank].list)
		m.inboxes[rank] = inbox{}
	}
	for key, q := range m.spill {
		if m.inboxes[key.to].spilled == 0 {
			collect(q)
			delete(m.spill, key)
		}
	}
	slices.Sort(sends)
	return sends
}
