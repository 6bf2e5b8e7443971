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
	parked   pool.Pool[spotID, parked]
	models   pool.Pool[modelID, model]
	// latest is the model that each of a job's ranks last parked by.
	latest [][]modelID
	// lastPost is that of the last receive which had to wait. Those that are like it share it.
	lastPost postID
	// readAhead keeps the compiler from dropping reads that only warm the cache.
	readAhead modelID
}

// spotID is minus the ID of a parked message. The matcher knows a message by its spot.
type spotID int32

type modelID int32

// model is a message that others are stored as differences from.
type model struct {
	message
	users int32
}

type parked struct {
	model modelID
	// fetched is the ID of a message that has left before it was matched, or zero. The spot then holds nothing else.
	fetched network.ID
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
	for _, j := range s.jobs {
		ranks := len(j.Hosts)
		p.latest = append(p.latest, make([]modelID, ranks))
		if ranks*ranks <= 4*d.sends {
			j.matcher.ExpectAllPairs()
		}
	}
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
	spot := m.spot
	if m.matched {
		spot = p.parked.Take()
	}
	p.parked.Items[spot] = parked{
		model: *latest, receiver: m.receiver.rank, ticket: m.receiver.ticket, cpu: m.receiver.cpu, matched: m.matched,
		at: int32(m.when.at - like.when.at), host: int32(m.when.host - like.when.host),
		latency: int32(m.when.latency - like.when.latency), handshake: int32(m.handshake - like.handshake),
	}
	p.messages.Give(id)
	return network.ID(-spot)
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
func (s *simulation) fetch(parkedID network.ID) network.ID {
	p, spot := &s.parking, spotID(-parkedID)
	own := &p.parked.Items[spot]
	id := s.messages.Take()
	m := &s.messages.Items[id]
	*m = p.models.Items[own.model].message
	m.when.at += units.Time(own.at)
	m.when.host += units.Time(own.host)
	m.when.latency += units.Time(own.latency)
	m.handshake += units.Time(own.handshake)
	m.receiver = waiter{ticket: own.ticket, rank: own.receiver, job: m.sender.job, cpu: own.cpu}
	m.matched = own.matched
	m.spot = spot
	from, to := s.jobs[m.sender.job].endsOf(m)
	m.from, m.to = topology.NodeID(from), topology.NodeID(to) // Only hosts with one NIC park for it.
	p.letGo(own.model)
	own.fetched = id
	if m.matched {
		p.parked.Give(spot)
	}
	return id
}

// staysParked puts a parked message whose time has come in line at its NIC, if that is all that launching it would do.
func (s *simulation) staysParked(id network.ID) bool {
	own := &s.parking.parked.Items[-id]
	like := &s.parking.models.Items[own.model]
	j := s.jobs[like.sender.job]
	from := j.Hosts[like.sender.rank]
	if like.copied || s.rails != nil || !s.nics.isFull(topology.NodeID(from), like.size) || j.isInside(from, j.Hosts[own.receiver]) {
		return false
	}
	port := &s.nics.each[from]
	at := s.nics.turnAt(port) - like.when.at
	if at != units.Time(int32(at)) {
		return false
	}
	s.nics.takeTurn(port)
	own.at = int32(at)
	port.waiting.push(id)
	return true
}

// warm reads the spots of some messages, so that the waits for memory overlap.
func (p *parking) warm(ids []network.ID) {
	for _, id := range ids {
		if id < 0 {
			own := &p.parked.Items[-id]
			p.readAhead += own.model + modelID(own.cpu)
		}
	}
}
