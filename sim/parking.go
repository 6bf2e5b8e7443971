package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// parking keeps messages that only wait, for a receive, for their time or for their NIC, in a quarter of the room.
// An alltoall posts millions at once, and each differs little from its sender's first.
//
// A parked message has a negative ID, and gets a new positive one when it is fetched. Parking changes no result.
type parking struct {
	// isOpen is set if ranks have many messages in flight, and nothing else keeps their IDs.
	isOpen   bool
	messages *pool.Pool[network.ID, message]
	parked   pool.Pool[network.ID, parked]
	models   pool.Pool[modelID, model]
	// latest is the model that each of a job's ranks last parked by.
	latest [][]modelID
	// unmatched gives the matcher small handles for the messages that it holds.
	unmatched pool.Pool[network.ID, network.ID]
}

type modelID int32

// model is a message that others are stored as differences from.
type model struct {
	message
	users int32
}

type parked struct {
	model modelID
	// behind is the next in a queue or, until it is matched, its place in parking.unmatched.
	behind network.ID
	// The times are in picoseconds.
	at, host, latency, handshake int32
	receiver                     schedule.Rank
	ticket                       progress.Ticket
	cpu                          uint8
	matched                      bool
}

// manySends is the number in flight at each rank from which parking pays.
const manySends = 32

// mayPark reports whether a run can do without its messages' IDs while they wait.
func mayPark(c *Config, d demand) bool {
	// Wildcards and NCCL's connections have their own ways to offer a message.
	keepsIDs := func(j Job) bool { return j.Schedule.Wildcards || j.Schedule.Paces != nil }
	if c.Faults != nil || c.Record || c.Receipts || keepsIDs(c.Job) || slices.ContainsFunc(c.Background, keepsIDs) {
		return false
	}
	return d.sends >= manySends*d.ranks
}

// openParking makes room for the messages of a run.
func (s *simulation) openParking(d demand) {
	p := &s.parking
	p.isOpen = true
	p.parked.Reserve(d.sends)
	p.unmatched.Reserve(d.sends / 2)
	for _, j := range s.jobs {
		p.latest = append(p.latest, make([]modelID, len(j.Hosts)))
		j.matcher.Reserve(min(d.sends, len(j.Hosts)*len(j.Hosts)))
	}
}

// behind is where a message in a queue names the next.
func (p *parking) behind(id network.ID) *network.ID {
	if id < 0 {
		return &p.parked.Items[-id].behind
	}
	return &p.messages.Items[id].behind
}

// offerAndPark shows a new message to its receiver, and sets it on its way if it is eager.
func (j *job) offerAndPark(id network.ID, m *message) {
	p, eager := &j.sim.parking, m.eager
	place := p.unmatched.Take()
	matched := j.offerAs(place, id, m)
	if eager {
		id = j.launchWhenReady(id, m)
	} else if !matched {
		id = p.park(id)
	}
	if matched {
		p.unmatched.Give(place)
		return
	}
	p.unmatched.Items[place] = id
	if id < 0 {
		p.parked.Items[-id].behind = place
	}
}

// claim gives a receive to the message that the matcher has found for it.
func (j *job) claim(place network.ID, receiver waiter, posted *moment) {
	s, p := j.sim, &j.sim.parking
	id := p.unmatched.Items[place]
	if id < 0 {
		if own := &p.parked.Items[-id]; p.models.Items[own.model].eager { // Its event will fetch it.
			own.ticket, own.cpu, own.matched = receiver.ticket, receiver.cpu, true
			p.unmatched.Give(place)
			return
		}
		id = s.fetch(id)
	}
	p.unmatched.Give(place)
	j.match(id, &s.messages.Items[id], receiver, posted)
}

// park gives a message's new ID, which is its old one if it is not worth parking.
func (p *parking) park(id network.ID) network.ID {
	m := &p.messages.Items[id]
	if m.kind != unicast {
		return id
	}
	latest := &p.latest[m.sender.job][m.sender.rank]
	if *latest == 0 || !m.isLike(&p.models.Items[*latest].message) {
		p.letGo(*latest)
		*latest = p.models.Take()
		p.models.Items[*latest] = model{message: *m, users: 1}
	}
	like := &p.models.Items[*latest]
	like.users++
	spot := p.parked.Take()
	p.parked.Items[spot] = parked{
		model: *latest, receiver: m.receiver.rank, ticket: m.receiver.ticket, cpu: m.receiver.cpu, matched: m.matched,
		at: int32(m.when.at - like.when.at), host: int32(m.when.host - like.when.host),
		latency: int32(m.when.latency - like.when.latency), handshake: int32(m.handshake - like.handshake),
	}
	p.messages.Give(id)
	return -spot
}

// isLike reports whether a parked record can hold all in which a waiting message differs from another.
func (m *message) isLike(other *message) bool {
	isNear := func(a, b units.Time) bool { return a-b == units.Time(int32(a-b)) }
	return m.sender == other.sender && m.size == other.size && m.tag == other.tag && m.rail == other.rail &&
		m.eager == other.eager && m.copied == other.copied && m.when.transfer == other.when.transfer && m.when.compute == other.when.compute &&
		isNear(m.when.at, other.when.at) && isNear(m.when.host, other.when.host) && isNear(m.when.latency, other.when.latency) && isNear(m.handshake, other.handshake)
}

func (p *parking) letGo(id modelID) {
	if id == 0 {
		return
	}
	p.models.Items[id].users--
	if p.models.Items[id].users == 0 {
		p.models.Give(id)
	}
}

// fetch makes a parked message whole again. It may move the messages in memory.
func (s *simulation) fetch(spot network.ID) network.ID {
	p := &s.parking
	own := &p.parked.Items[-spot]
	id := s.messages.Take()
	m := &s.messages.Items[id]
	*m = p.models.Items[own.model].message
	m.when.at += units.Time(own.at)
	m.when.host += units.Time(own.host)
	m.when.latency += units.Time(own.latency)
	m.handshake += units.Time(own.handshake)
	m.receiver = waiter{ticket: own.ticket, rank: own.receiver, job: m.sender.job, cpu: own.cpu}
	m.matched = own.matched
	if !m.matched {
		p.unmatched.Items[own.behind] = id
	}
	from, to := s.jobs[m.sender.job].endsOf(m)
	m.from, m.to = topology.NodeID(from), topology.NodeID(to) // Only hosts with one NIC park for it.
	p.letGo(own.model)
	p.parked.Give(-spot)
	return id
}
