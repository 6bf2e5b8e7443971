package pattern

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// exchange is a set of flows that all start at once. A rank sends each from the start of its input,
// and receives them one after another into its output.
type exchange struct {
	flows          []algos.Flow
	sent, received byRank
}

// byRank chains the flows of each rank in order. Links are indices plus one.
type byRank struct{ first, next []int32 }

func exchangeOf(ranks int, flows []algos.Flow) *exchange {
	chain := func(end func(algos.Flow) schedule.Rank) byRank {
		b := byRank{first: make([]int32, ranks), next: make([]int32, len(flows))}
		for i, flow := range slices.Backward(flows) {
			b.next[i] = b.first[end(flow)]
			b.first[end(flow)] = int32(i + 1)
		}
		return b
	}
	return &exchange{
		flows:    flows,
		sent:     chain(func(f algos.Flow) schedule.Rank { return f.From }),
		received: chain(func(f algos.Flow) schedule.Rank { return f.To }),
	}
}

// each visits a rank's flows, with the sum of the sizes before each, and returns the sum of all.
func (e *exchange) each(b byRank, rank schedule.Rank, visit func(flow algos.Flow, offset units.Bytes)) (total units.Bytes) {
	for link := b.first[rank]; link > 0; link = b.next[link-1] {
		visit(e.flows[link-1], total)
		total += e.flows[link-1].Size
	}
	return total
}

func (e *exchange) total(b byRank, rank schedule.Rank) units.Bytes {
	return e.each(b, rank, func(algos.Flow, units.Bytes) {})
}

func (e *exchange) emit(s *schedule.Step, rank schedule.Rank) {
	e.each(e.received, rank, func(f algos.Flow, offset units.Bytes) { s.Recv(f.From, schedule.Output.At(offset, f.Size)) })
	e.each(e.sent, rank, func(f algos.Flow, _ units.Bytes) { s.Send(f.To, schedule.Input.First(f.Size)).Nonblocking() })
}

func (e *exchange) contract() algos.Contract {
	return algos.Contract{
		Given: func(rank schedule.Rank) schedule.Span { return schedule.Input.First(e.total(e.sent, rank)) },
		Wanted: func(rank schedule.Rank) (wants []algos.Want) {
			e.each(e.received, rank, func(f algos.Flow, offset units.Bytes) {
				wants = append(wants, algos.Want{Span: schedule.Output.At(offset, f.Size), From: f.From})
			})
			return wants
		},
	}
}

// volume gives the bytes of all flows, and the most that one rank sends or receives.
func (e *exchange) volume() (total float64, busiest units.Bytes) {
	for rank := range schedule.Rank(len(e.sent.first)) {
		sent := e.total(e.sent, rank)
		total += float64(sent)
		busiest = max(busiest, sent, e.total(e.received, rank))
	}
	return total, busiest
}
