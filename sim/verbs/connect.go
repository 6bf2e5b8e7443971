package verbs

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/units"
)

// peer is a rank that this one talks to, or this rank itself.
type peer struct {
	rank schedule.Rank
	// routes has one for each rail.
	routes []device.Route
	// pairs has the numbers of this rank's ends.
	pairs []uint32
	// maxWrite is the largest message that the devices at both ends take.
	maxWrite units.Bytes
	// sent and expected number the messages each way, since one rail may overtake another.
	sent, expected uint32
	// early chains the messages that came out of turn.
	early   arrivalID
	traffic sim.Traffic
}

// connect does all that comes before the first run. Every rank takes the same steps.
func (r *rank) connect() error {
	v, err := takeSurvey(r.Job.Schedule, r.self)
	if err != nil {
		return err
	}
	v.cover(r.terms.Given)
	for _, want := range r.terms.Wanted {
		v.cover(want.Span)
	}
	r.layout = layOut(v)
	if err := r.agree(); err != nil {
		return err
	}
	if err := r.planCasts(v); err != nil {
		return err
	}
	r.opening = r.findOpening(v)
	r.counts.Handshakes = r.opening == handshakes
	incoming, err := team.Exchange(r.team, v.sends)
	if err != nil {
		return err
	}
	r.listPeers(v.sends, incoming)
	if err := r.open(v, incoming); err != nil {
		return err
	}
	if err := r.joinPeers(); err != nil {
		return err
	}
	return r.joinGroups()
}

// means is what a rank needs and has.
type means struct {
	Host             string
	Need, HostMemory units.Bytes
	// Port is the one for datagrams.
	Port device.Port
}

// agreement is what the leader decides for all.
type agreement struct {
	// Mark tells this case's datagrams from any other's.
	Mark         uint32
	DatagramSize units.Bytes
	// Founders is by group.
	Founders []schedule.Rank
}

func (r *rank) agree() error {
	all, err := team.Gather(r.team, means{r.team.Host, r.reserved, r.provider.HostMemory(), r.rails[0]})
	if err != nil {
		return err
	}
	needs := map[string]units.Bytes{}
	decided := agreement{Mark: rand.Uint32(), DatagramSize: units.MaxBytes}
	for _, m := range all {
		// Registered memory cannot be swapped out, so asking for too much would bring the host down.
		needs[m.Host] += m.Need
		if needs[m.Host] > m.HostMemory/4*3 {
			return fmt.Errorf("the ranks on %s need %v or more for their buffers, which is over three quarters of its %v", m.Host, needs[m.Host], m.HostMemory)
		}
		decided.DatagramSize = min(decided.DatagramSize, m.Port.MTU)
	}
	if r.self == team.Leader {
		if decided.Founders, err = foundersOf(r.Job.Schedule.Groups, all); err != nil {
			return err
		}
	}
	r.agreement, err = team.Broadcast(r.team, decided)
	return err
}

func (r *rank) listPeers(lists ...map[int]demand) {
	r.peers = make([]*peer, r.ranks)
	r.peers[r.self] = &peer{rank: r.self}
	for _, list := range lists {
		for other := range list {
			r.peers[other] = &peer{rank: schedule.Rank(other)}
		}
	}
	r.partners = slices.DeleteFunc(slices.Clone(r.peers), func(p *peer) bool { return p == nil || p.rank == r.self })
}

// card is what a rank tells another of itself. Pairs is empty if they meet only in the barrier.
type card struct {
	Rails []device.Address
	Pairs []uint32
}

func (r *rank) makePairs(ownSlots int) error {
	for _, p := range r.partners {
		for rail := range r.rails {
			route, number, err := r.endpoint.NewPair(rail, ownSlots)
			if err != nil {
				return err
			}
			p.routes = append(p.routes, route)
			p.pairs = append(p.pairs, number)
		}
	}
	return nil
}

func (r *rank) joinPeers() error {
	var own card
	for rail := range r.rails {
		own.Rails = append(own.Rails, r.endpoint.Address(rail))
	}
	cards := map[int]card{}
	for _, round := range r.barrier {
		cards[round.to] = own
		cards[round.from] = own
	}
	for _, p := range r.partners {
		cards[int(p.rank)] = card{own.Rails, p.pairs}
	}
	cards, err := team.Exchange(r.team, cards)
	if err != nil {
		return err
	}
	for _, other := range slices.Sorted(maps.Keys(cards)) {
		if err := r.joinPeer(other, cards[other]); err != nil {
			return fmt.Errorf("connecting to rank %d: %w", other, err)
		}
	}
	return nil
}

func (r *rank) joinPeer(other int, c card) (err error) {
	if p := r.peers[other]; p != nil {
		p.maxWrite = longestWrite
		for rail, route := range p.routes {
			p.maxWrite = min(p.maxWrite, r.rails[rail].MaxMessage, c.Rails[rail].Port.MaxMessage)
			err = cmp.Or(err, r.endpoint.Connect(route, c.Rails[rail], c.Pairs[rail]))
			r.counts.QueuePairs++
		}
	}
	for i := range r.barrier {
		round := &r.barrier[i]
		if round.to == other && err == nil {
			round.onward, err = r.endpoint.Reach(c.Rails[0])
		}
		if round.from == other && err == nil {
			round.back, err = r.endpoint.Reach(c.Rails[0])
		}
	}
	return err
}
