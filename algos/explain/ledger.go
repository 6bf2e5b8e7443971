package explain

import (
	"cmp"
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
	// held has, by rank and block, the ranks whose data is there.
	held [][]*bitset.BitSet
	// passing has, likewise, the parcels in transit that were last reported.
	passing [][]int
	post    *post
	// These are survey's, which would otherwise allocate for every rank in every round.
	sets   []*bitset.BitSet
	pieces []check.Piece
	within [][]check.Piece
}

func newLedger(job *algos.Job, transfers []*check.Transfer) *ledger {
	contract := job.Operation.Contract(job)
	l := &ledger{content: Signals, blocks: make([]Block, job.Ranks), wanted: make([][]algos.Want, job.Ranks)}
	if contract.Given != nil && contract.Wanted != nil {
		l.follow(contract, transfers)
	}
	l.sets = make([]*bitset.BitSet, len(l.blocks))
	l.within = make([][]check.Piece, len(l.blocks))
	for range job.Ranks {
		l.held = append(l.held, slices.Repeat([]*bitset.BitSet{nobody}, len(l.blocks)))
		l.passing = append(l.passing, make([]int, len(l.blocks)))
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
			givers, l.blocks[rank], cuts = givers+1, Block{given.Offset, given.Size}, append(cuts, given.Offset, given.End())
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
		from, to := cuts[i*pieces/len(l.blocks)], cuts[(i+1)*pieces/len(l.blocks)]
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
	for block, set := range l.survey(stepper, rank) {
		passing := l.post.inTransit(rank, block)
		if held := l.held[rank][block]; set != held && set.SymmetricDifferenceCardinality(held) > 0 || passing != l.passing[rank][block] {
			l.held[rank][block] = set
			l.passing[rank][block] = passing
			changes = append(changes, Holding{rank, block, int(set.Count()), list(set), passing})
		}
	}
	return changes
}

// survey finds, block by block, whose data a rank holds. That is valid until the next call.
func (l *ledger) survey(stepper *check.Stepper, rank schedule.Rank) []*bitset.BitSet {
	sets, within := l.sets, l.within
	for i := range sets {
		sets[i] = nobody
		within[i] = within[i][:0]
	}
	if l.content == Signals {
		for other := range stepper.Heard(rank).EachSet() {
			sets[other] = new(bitset.BitSet).Set(other)
		}
		return sets
	}
	blocks := l.blocks
	if l.content == Contributions {
		blocks = slices.Clone(blocks)
		for _, want := range l.wanted[rank] {
			blocks[want.From] = Block{want.Offset, want.Span.Size}
		}
	}
	l.pieces = stepper.AppendHoldings(l.pieces[:0], rank)
	for _, p := range l.pieces {
		for block, end := l.overlap(p); block < end; block++ {
			within[block] = append(within[block], p)
		}
	}
	for i, block := range blocks {
		sets[i] = block.covered(within[i])
	}
	return sets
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
		return "data of " + list(&ranks)
	case l.content == Parts:
		return "b" + list(&blocks)
	}
	return "b" + list(&blocks) + " of " + list(&ranks)
}

func list(set *bitset.BitSet) string { return hostlist.Numbers(slices.Collect(set.EachSet())) }
