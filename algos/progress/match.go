package progress

import (
	"iter"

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
	// tables holds the hash tables of the inboxes that outgrew one queue, so that alltoall stays linear.
	tables    [][]queue
	wildcards bool
	// grid may be nil. What it holds is older than what the inboxes hold for the same pair and tag.
	grid *grid
}

// inbox holds the unmatched posts that concern one receiver: in one queue or, if it has a table, in that.
type inbox struct {
	queue
	count int32
	table int32 // an index into Matcher.tables, plus one
}

type queue struct{ first, last Handle }

type post struct {
	from schedule.Rank
	tag  schedule.Tag
	next Handle
	sent bool
}

// crowded is the number of posts per queue at which an inbox gets more queues.
const crowded = 2

// NewMatcher makes a Matcher for the messages of s.
func NewMatcher(s schedule.Schedule) *Matcher {
	// Most ranks have a send or a receive waiting, and the two kinds take turns at the handles.
	return &Matcher{inboxes: make([]inbox, s.Ranks), posts: make([]post, 0, 2*s.Ranks+s.Ranks/4), wildcards: s.Wildcards}
}

// NewListMatcher makes a Matcher that keeps one queue for each receiver, and so allocates nothing
// while handles stay below the given number.
func NewListMatcher(ranks, handles int) *Matcher {
	return &Matcher{inboxes: make([]inbox, ranks), posts: make([]post, handles), wildcards: true}
}

// Post returns the counterpart of a send or receive. If there is none yet, it remembers the
// envelope under the given handle and returns zero.
func (m *Matcher) Post(e Envelope, handle Handle) Handle {
	if m.grid != nil {
		if other := m.grid.take(e); other != 0 {
			return other
		}
		if m.MayShareHandle(e) {
			m.grid.put(e, handle)
			return 0
		}
	}
	box := &m.inboxes[e.To]
	q, queues := &box.queue, 1
	if box.table > 0 {
		table := m.tables[box.table-1]
		q = slot(table, e.From, e.Tag)
		queues = len(table)
	}
	for previous, h := Handle(0), q.first; h != 0; previous, h = h, m.posts[h].next {
		p := &m.posts[h]
		if p.sent != e.Sent && p.fits(e) {
			m.remove(q, previous, h)
			box.count--
			return h
		}
		if p.from == e.From && p.tag == e.Tag { // Its twin found no counterpart either.
			break
		}
	}
	if int(handle) >= len(m.posts) {
		m.posts = append(m.posts, make([]post, int(handle)+64-len(m.posts))...)
	}
	p := &m.posts[handle]
	p.from = e.From
	p.tag = e.Tag
	p.sent = e.Sent
	m.enqueue(q, handle)
	// A wildcard has no key to look up.
	box.count++
	if int(box.count) > crowded*queues && !m.wildcards {
		m.widen(box, 2*int(box.count))
	}
	return 0
}

// fits compares the ranks and tags of a send and a receive. Only the receive's can be wildcards.
func (p *post) fits(e Envelope) bool {
	from, tag := e.From, e.Tag
	if e.Sent {
		from, tag = p.from, p.tag
	}
	return (p.from == e.From || from == schedule.AnyRank) && (p.tag == e.Tag || tag == schedule.AnyTag)
}

// slot keeps neighbouring ranks in neighbouring queues, as algorithms post them in order.
func slot(table []queue, from schedule.Rank, tag schedule.Tag) *queue {
	return &table[(uint32(from)+uint32(tag)*0x9e3779b1)%uint32(len(table))]
}

func (m *Matcher) widen(box *inbox, queues int) {
	table := make([]queue, queues|1)
	for h := range m.each(box) {
		m.enqueue(slot(table, m.posts[h].from, m.posts[h].tag), h)
	}
	if box.table == 0 {
		m.tables = append(m.tables, nil)
		box.table = int32(len(m.tables))
	}
	m.tables[box.table-1] = table
}

// each yields an inbox's posts, those of one envelope in order. The caller may queue them elsewhere.
func (m *Matcher) each(box *inbox) iter.Seq[Handle] {
	return func(yield func(Handle) bool) {
		queues := []queue{box.queue}
		if box.table > 0 {
			queues = m.tables[box.table-1]
		}
		for _, q := range queues {
			for h, next := q.first, Handle(0); h != 0; h = next {
				next = m.posts[h].next
				if !yield(h) {
					return
				}
			}
		}
	}
}

func (m *Matcher) enqueue(q *queue, h Handle) {
	m.posts[h].next = 0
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
func (m *Matcher) Unmatched() (envelopes []Envelope) {
	for to := range m.inboxes {
		m.grid.each(schedule.Rank(to), func(e Envelope, _ Handle) { envelopes = append(envelopes, e) })
		if m.inboxes[to].count == 0 {
			continue
		}
		for h := range m.each(&m.inboxes[to]) {
			envelopes = append(envelopes, Envelope{From: m.posts[h].from, To: schedule.Rank(to), Tag: m.posts[h].tag, Sent: m.posts[h].sent})
		}
	}
	return envelopes
}

// WithdrawSends forgets all that is posted at or for the given receivers, and returns the handles of the sends.
func (m *Matcher) WithdrawSends(receivers []schedule.Rank) (sends []Handle) {
	for _, rank := range receivers {
		m.grid.each(rank, func(e Envelope, h Handle) {
			if e.Sent {
				sends = append(sends, h)
			}
			e.Sent = !e.Sent
			m.grid.take(e)
		})
		for h := range m.each(&m.inboxes[rank]) {
			if m.posts[h].sent {
				sends = append(sends, h)
			}
		}
		m.inboxes[rank] = inbox{}
	}
	return sends
}
