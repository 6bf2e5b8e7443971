package explain

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Content is what a lesson follows from rank to rank.
type Content string

// The contents.
const (
	// Sums are parts of a vector to which all ranks contribute.
	Sums Content = "sums"
	// Parts are parts of one rank's vector.
	Parts Content = "parts"
	// Contributions has a block for each rank: what it has for the holder, or else all its data.
	Contributions Content = "contributions"
	// Signals has a block for each rank: word that it has started. It serves where no data is named.
	Signals Content = "signals"
)

// Block is a range of bytes in the data that ranks are given. It is empty for Signals.
type Block struct {
	Offset units.Bytes `json:"offset_bytes"`
	Size   units.Bytes `json:"size_bytes"`
}

func (b Block) end() units.Bytes { return b.Offset + b.Size }

// maxBlocks bounds the blocks of a vector, unless there are more ranks. Finer pieces share a block.
const maxBlocks = 32

// ledger turns what is in the ranks' buffers into holdings.
type ledger struct {
	content Content
	blocks  []Block
	// wanted holds, by rank, what it is to end with.
	wanted [][]algos.Want
	// cells is by rank and block.
	cells [][]cell
	// seen has, by rank, the pieces that its cells were worked out from.
	seen [][]check.Piece
	post *post
	// These are reused, since they would otherwise be allocated for every rank in every round.
	pieces  []check.Piece
	touched bitset.BitSet
	within  [][]check.Piece
	numbers []uint
}

// cell is what a rank was last seen to have of a block.
type cell struct {
	// held is the ranks whose data is there.
	held *bitset.BitSet
	// passing counts the parcels in transit.
	passing int
}

func newLedger(job *algos.Job, transfers []*check.Transfer) *ledger {
	contract := job.Operation.Contract(job)
	l := &ledger{content: Signals, blocks: make([]Block, job.Ranks), wanted: make([][]algos.Want, job.Ranks)}
	if contract.Given != nil && contract.Wanted != nil {
		l.follow(contract, transfers)
	}
	l.seen = make([][]check.Piece, job.Ranks)
	l.within = make([][]check.Piece, len(l.blocks))
	for range job.Ranks {
		l.cells = append(l.cells, slices.Repeat([]cell{{held: nobody}}, len(l.blocks)))
	}
	return l
}

var nobody = new(bitset.BitSet)

// follow chooses the content and the blocks that suit a contract.
func (l *ledger) follow(contract algos.Contract, transfers []*check.Transfer) {
	var cuts []units.Bytes
	givers := 0
	for rank := range schedule.Rank(len(l.wanted)) {
		if given := contract.Given(rank); given.Size > 0 {
			givers++
			l.blocks[rank] = Block{given.Offset, given.Size}
			cuts = append(cuts, given.Offset, given.End())
		}
		l.wanted[rank] = contract.Wanted(rank)
	}
	switch {
	case givers == 0:
		return
	case slices.ContainsFunc(slices.Concat(l.wanted...), func(w algos.Want) bool { return w.From == algos.Everyone }):
		l.content = Sums
	case givers == 1:
		l.content = Parts
	default:
		l.content = Contributions
		l.post = newPost(l.wanted)
		return
	}
	for _, want := range slices.Concat(l.wanted...) {
		cuts = append(cuts, want.Offset, want.Offset+want.Span.Size)
	}
	for _, t := range transfers {
		for _, p := range t.Pieces {
			cuts = append(cuts, p.Origin, p.Origin+p.Size)
		}
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	pieces := len(cuts) - 1
	l.blocks = make([]Block, min(pieces, max(maxBlocks, len(l.wanted))))
	for i := range l.blocks {
		from := cuts[i*pieces/len(l.blocks)]
		to := cuts[(i+1)*pieces/len(l.blocks)]
		l.blocks[i] = Block{from, to - from}
	}
}

// overlap finds the blocks that have bytes of a piece.
func (l *ledger) overlap(p check.Piece) (from, to int) {
	if l.content == Contributions {
		giver, _ := p.Ranks.NextSet(0)
		return int(giver), int(giver) + 1
	}
	from = sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].end() > p.Origin })
	for to = from; to < len(l.blocks) && l.blocks[to].Offset < p.Origin+p.Size; {
		to++
	}
	return from, to
}

// update appends the holdings of a rank that have changed.
func (l *ledger) update(changes []Holding, stepper *check.Stepper, rank schedule.Rank) []Holding {
	blocks := l.blocksFor(rank)
	if l.content != Signals {
		l.survey(stepper, rank)
	}
	for block := range blocks {
		c := &l.cells[rank][block]
		held := c.held
		switch {
		case l.content == Signals:
			if held == nobody && stepper.Heard(rank).Test(uint(block)) {
				held = new(bitset.BitSet).Set(uint(block))
			}
		case l.touched.Test(uint(block)):
			held = blocks[block].covered(l.within[block])
		}
		passing := l.post.inTransit(rank, block)
		differs := held != c.held && held.SymmetricDifferenceCardinality(c.held) > 0
		if differs || passing != c.passing {
			c.held = held
			c.passing = passing
			changes = append(changes, Holding{rank, block, int(held.Count()), l.list(held), passing})
		}
	}
	return changes
}

// blocksFor has, of each contribution, the part that is meant for a rank.
func (l *ledger) blocksFor(rank schedule.Rank) []Block {
	if l.content != Contributions {
		return l.blocks
	}
	blocks := slices.Clone(l.blocks)
	for _, want := range l.wanted[rank] {
		blocks[want.From] = Block{want.Offset, want.Span.Size}
	}
	return blocks
}

// survey finds the blocks of a rank that have been touched since its last, which are few, and the pieces within those.
func (l *ledger) survey(stepper *check.Stepper, rank schedule.Rank) {
	l.pieces = stepper.AppendHoldings(l.pieces[:0], rank)
	l.touched.ClearAll()
	for p := range unmatched(l.seen[rank], l.pieces) {
		for block, end := l.overlap(p); block < end; block++ {
			l.touched.Set(uint(block))
			l.within[block] = l.within[block][:0]
		}
	}
	for _, p := range l.pieces {
		for block, end := l.overlap(p); block < end; block++ {
			if l.touched.Test(uint(block)) {
				l.within[block] = append(l.within[block], p)
			}
		}
	}
	l.seen[rank] = append(l.seen[rank][:0], l.pieces...)
}

// unmatched yields every piece that only one list has. It yields few others if both are mostly in order of origin.
func unmatched(one, other []check.Piece) iter.Seq[check.Piece] {
	return func(yield func(check.Piece) bool) {
		for len(one) > 0 || len(other) > 0 {
			if len(one) == 0 || len(other) > 0 && other[0].Origin < one[0].Origin {
				one, other = other, one
			}
			if len(other) > 0 && one[0] == other[0] {
				other = other[1:]
			} else if !yield(one[0]) {
				return
			}
			one = one[1:]
		}
	}
}

// covered is the ranks whose data the pieces hold in every byte of b. Where they overlap, the fullest counts.
func (b Block) covered(pieces []check.Piece) *bitset.BitSet {
	slices.SortStableFunc(pieces, func(p, q check.Piece) int { return cmp.Compare(q.Ranks.Count(), p.Ranks.Count()) })
	common := nobody
	for at := b.Offset; at < b.end(); {
		fullest := slices.IndexFunc(pieces, func(p check.Piece) bool { return p.Origin <= at && at < p.Origin+p.Size })
		if fullest < 0 {
			return nobody
		}
		p := pieces[fullest]
		if at == b.Offset {
			common = p.Ranks
		} else {
			common = common.Intersection(p.Ranks)
		}
		next := p.Origin + p.Size
		for _, fuller := range pieces[:fullest] {
			if fuller.Origin > at {
				next = min(next, fuller.Origin)
			}
		}
		at = next
	}
	return common
}

// describe names what a transfer carries.
func (l *ledger) describe(t *check.Transfer) string {
	var blocks, ranks bitset.BitSet
	for _, p := range t.Pieces {
		from, to := l.overlap(p)
		for block := from; block < to; block++ {
			blocks.Set(uint(block))
		}
		ranks.InPlaceUnion(p.Ranks)
	}
	switch {
	case t.Size == 0:
		return "signal"
	case ranks.None() || l.content == Signals:
		return "data"
	case l.content == Contributions:
		return "data of " + l.list(&ranks)
	case l.content == Parts:
		return "b" + l.list(&blocks)
	}
	return "b" + l.list(&blocks) + " of " + l.list(&ranks)
}

func (l *ledger) list(set *bitset.BitSet) string {
	l.numbers = set.AppendTo(l.numbers[:0])
	return hostlist.Numbers(l.numbers)
}
