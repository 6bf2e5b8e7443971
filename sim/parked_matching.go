package sim

import (
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/sim/network"
)

// offerAndPark shows a new message to its receiver, and sets it on its way if it is eager.
func (j *job) offerAndPark(id network.ID, m *message) {
	p, eager := &j.sim.parking, m.eager
	if !j.offerAs(sendHandle(network.ID(p.parked.Next())), id, m) {
		m.spot = p.parked.Take()
		p.parked.Items[m.spot].fetched = id
		if !eager {
			p.park(id)
		}
	}
	if eager {
		j.launchWhenReady(id, m)
	}
}

// receiveParked posts a receive in a run that parks.
func (j *job) receiveParked(e progress.Envelope, receiver waiter, posted *moment) {
	s, last := j.sim, j.sim.parking.lastPost
	own := last
	if last == 0 || s.posts.Items[last].waiter != receiver || s.posts.Items[last].posted != *posted || !j.matcher.MayShareHandle(e) {
		own = s.posts.Next()
	}
	switch spot := spotID(j.matcher.Post(e, recvHandle(own)) / 2); {
	case spot != 0:
		j.claim(spot, receiver, posted)
	case own == last:
		s.posts.Items[own].sharers++
	default:
		// The parking is a sharer too, so that the post outlives its receives.
		s.posts.Items[s.posts.Take()] = post{waiter: receiver, posted: *posted, sharers: 1}
		s.parking.lastPost = own
		if last != 0 {
			s.dropPost(last)
		}
	}
}

// claim gives a receive to the message that the matcher has found for it.
func (j *job) claim(spot spotID, receiver waiter, posted *moment) {
	s, p := j.sim, &j.sim.parking
	own := &p.parked.Items[spot]
	if own.fetched == 0 && p.models.Items[own.model].eager { // Its event or its NIC will fetch it.
		own.ticket, own.cpu, own.matched = receiver.ticket, receiver.cpu, true
		return
	}
	if own.fetched == 0 {
		s.fetch(network.ID(-spot))
	}
	p.parked.Give(spot)
	j.match(own.fetched, &s.messages.Items[own.fetched], receiver, posted)
}
