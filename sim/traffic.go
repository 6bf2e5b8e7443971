package sim

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Traffic is what one rank sent to another, without headers or handshakes.
type Traffic struct {
	From, To schedule.Rank
	Messages int64
	Bytes    units.Bytes
}

type trafficTable map[[2]schedule.Rank]Traffic

func (j *job) count(from, to schedule.Rank, size units.Bytes) {
	if from != to {
		j.messages++
		if j.traffic != nil {
			j.traffic.add(from, to, size)
		}
	}
}

// countGroupSend counts one message. As traffic it goes to each sink, unless switches reduce it
// for many: then it has no rank for a destination.
func (j *job) countGroupSend(from schedule.Rank, group *schedule.Group, size units.Bytes) {
	j.messages++
	if j.traffic == nil || len(group.Sources) > 1 && len(group.Sinks) > 1 {
		return
	}
	for _, to := range group.Sinks {
		if to != from {
			j.traffic.add(from, to, size)
		}
	}
}

func (t trafficTable) add(from, to schedule.Rank, size units.Bytes) {
	pair := [2]schedule.Rank{from, to}
	sofar := t[pair]
	t[pair] = Traffic{From: from, To: to, Messages: sofar.Messages + 1, Bytes: sofar.Bytes + size}
}

func (t trafficTable) sorted() []Traffic {
	if t == nil {
		return nil
	}
	list := make([]Traffic, 0, len(t))
	for _, traffic := range t {
		list = append(list, traffic)
	}
	slices.SortFunc(list, func(a, b Traffic) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return list
}
