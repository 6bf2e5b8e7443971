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
)

// parcel is a block of one rank's data that is meant for one other.
type parcel struct {
	Block
	addressee, holder schedule.Rank
}

// post follows the parcels of an alltoall. A rank's buffers cannot tell where they are, since what it has
// passed on stays there too. It is nil for an operation whose data is meant for several.
type post struct {
	// parcels is by giver, in order of offset, and passing by holder and then by giver.
	parcels [][]parcel
	passing [][]int
}

func newPost(wanted [][]algos.Want) *post {
	p := &post{parcels: make([][]parcel, len(wanted))}
	for rank, wants := range wanted {
		p.passing = append(p.passing, make([]int, len(wanted)))
		for _, w := range wants {
			if w.Span.Size > 0 {
				p.parcels[w.From] = append(p.parcels[w.From], parcel{Block{w.Offset, w.Span.Size}, schedule.Rank(rank), w.From})
			}
		}
	}
	isPersonal := false
	for _, own := range p.parcels {
		slices.SortFunc(own, func(a, b parcel) int { return cmp.Compare(a.Offset, b.Offset) })
		isPersonal = isPersonal || len(own) > 1 && own[0].Offset < own[1].Offset
	}
	if !isPersonal {
		return nil
	}
	return p
}

// carry moves a transfer's parcels to its receiver. If some go on from there, it says for whom they all are.
func (p *post) carry(t *check.Transfer) string {
	if p == nil {
		return ""
	}
	to := t.Sinks[0]
	var addressees bitset.BitSet
	for _, piece := range t.Pieces {
		giver, _ := piece.Ranks.NextSet(0)
		own := p.parcels[giver]
		first := sort.Search(len(own), func(i int) bool { return own[i].end() > piece.Origin })
		for i := first; i < len(own) && own[i].Offset < piece.Origin+piece.Size; i++ {
			p.count(schedule.Rank(giver), &own[i], -1)
			own[i].holder = to
			p.count(schedule.Rank(giver), &own[i], 1)
			addressees.Set(uint(own[i].addressee))
		}
	}
	if addressees.Clone().Clear(uint(to)).None() {
		return ""
	}
	return " for " + hostlist.Numbers(addressees.AppendTo(nil))
}

func (p *post) count(giver schedule.Rank, moved *parcel, change int) {
	if moved.holder != giver && moved.holder != moved.addressee {
		p.passing[moved.holder][giver] += change
	}
}

// inTransit counts the parcels of a giver that a rank holds for others.
func (p *post) inTransit(rank schedule.Rank, giver int) int {
	if p == nil {
		return 0
	}
	return p.passing[rank][giver]
}
