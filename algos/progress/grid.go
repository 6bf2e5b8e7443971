package progress

import "github.com/fabricsim/fabricsim/algos/schedule"

// grid has a cell for each pair of ranks, which holds its oldest unmatched post: a send as its handle, and a receive as
// minus its handle. Cells lie in square tiles, so that neither a sender's nor a receiver's are far apart.
type grid struct {
	cells []Handle
	// tiles is their number along a side.
	tiles int
	// All the posts that it holds have the one tag.
	held int
	tag  schedule.Tag
}

// tileSide makes a tile a page of memory.
const tileSide = 32

// ExpectAllPairs makes a new Matcher quicker for ranks that each post for most others at once, at 4 bytes for each pair.
// The schedule must have no wildcards.
func (m *Matcher) ExpectAllPairs() {
	tiles := (len(m.inboxes) + tileSide - 1) / tileSide
	m.grid = &grid{cells: make([]Handle, tiles*tiles*tileSide*tileSide), tiles: tiles}
}

// MayShareHandle reports whether the envelope can now be posted under a handle that others have too.
func (m *Matcher) MayShareHandle(e Envelope) bool {
	g := m.grid
	return g != nil && (g.held == 0 || g.tag == e.Tag) && m.inboxes[e.To].count == 0 && *g.cell(e.From, e.To) == 0
}

func (g *grid) cell(from, to schedule.Rank) *Handle {
	row, column := uint(from), uint(to)
	tile := row/tileSide*uint(g.tiles) + column/tileSide
	return &g.cells[(tile*tileSide+row%tileSide)*tileSide+column%tileSide]
}

// take removes the counterpart of an envelope, and returns zero if it has none.
func (g *grid) take(e Envelope) Handle {
	cell := g.cell(e.From, e.To)
	other := *cell
	if e.Sent {
		other = -other
	}
	if other <= 0 || g.tag != e.Tag {
		return 0
	}
	*cell = 0
	g.held--
	return other
}

func (g *grid) put(e Envelope, handle Handle) {
	if !e.Sent {
		handle = -handle
	}
	*g.cell(e.From, e.To) = handle
	g.held++
	g.tag = e.Tag
}

// each visits what it holds for one receiver.
func (g *grid) each(to schedule.Rank, visit func(Envelope, Handle)) {
	if g == nil || g.held == 0 {
		return
	}
	for from := range schedule.Rank(g.tiles * tileSide) {
		if h := *g.cell(from, to); h != 0 {
			visit(Envelope{From: from, To: to, Tag: g.tag, Sent: h > 0}, max(h, -h))
		}
	}
}
