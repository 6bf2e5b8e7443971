package verbs

import (
	"cmp"
	"time"
	"unsafe"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/internal/fifo"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	// A queue has from minSlots to maxSlots buffers, as many as are of use and fit in queueBytes.
	minSlots, maxSlots = 32, 256
	queueBytes         = 2 * units.MiB
	maxDatagramSlots   = 1024
	// minOwnSlots is the least for a connection that has a queue of its own.
	minOwnSlots = 8
	// Beyond these, room for what may be pending is made when it is first needed.
	maxReserved      = 1 << 16
	maxReservedBytes = 64 * units.MiB
)

type kind uint8

const (
	eager   kind = iota // a message with its data
	request             // a message whose data awaits a grant
	grant               // a place for the sender to write some data to
	ready               // a member has posted its part in a transfer over a group
	piece               // a datagram of a multicast
	probe               // the source has sent all pieces, and asks which are missing
	done                // a sink has all that it waited for
	signal              // a round of the barrier was reached
	pong                // the answer to a ping, with the time
	begin               // the time at which a run starts
	hailed              // a hail has arrived
	// These are repeated until they are answered, so they are no sign of progress.
	ask      // a signal is overdue
	ping     // a child asks for its parent's time
	prepared // a child and all below it await the start
	hail     // a source tries whether its group has been routed
)

// header starts every send. It is read and written in place: all hosts that have verbs here are
// little-endian.
type header struct {
	kind kind
	// informed is set if the sender has heard from the run's witness.
	informed   bool
	rail, turn uint8 // turn is the barrier's round
	from       schedule.Rank
	tag        schedule.Tag
	// serial counts the messages to a peer, the transfers over a group, or the barriers.
	serial           uint32
	sender, receiver transferID
	group            schedule.GroupID
	mark             uint32
	// offset is within the message, and target within the receiver's memory.
	size, offset, target units.Bytes
}

const headerSize = units.Bytes(unsafe.Sizeof(header{}))

// stamps are the times that a header about a start has in place of its sizes.
type stamps struct {
	// before is when a ping left, or how long the last run took. span is a starter's reach on the way up, and its doubt on the way down.
	at, before, span time.Duration
}

func (h *header) stamps() *stamps { return (*stamps)(unsafe.Pointer(&h.size)) }

func headerOf(message []byte) *header { return (*header)(unsafe.Pointer(&message[:headerSize][0])) }

// noRail stands for the datagram queue.
const noRail = -1

// way is where a send goes. For a receive it is the queue that it is posted to.
type way struct {
	to    schedule.Rank
	route device.Route
	rail  int
}

// slot is a buffer for one send or receive. Its index is the work's ID.
type slot struct {
	buffer device.Span
	way
	// A write takes a slot too, though not its buffer, and counts towards a transfer.
	written  units.Bytes
	transfer transferID
}

// open sizes all queues and pools for the most that a run can need, makes the pairs, and posts the receives.
func (r *rank) open(v *survey, incoming map[int]demand) (err error) {
	messages, largestIn := r.sum(incoming)
	_, largestOut := r.sum(v.sends)
	pieces, datagram := 0, headerSize
	for _, c := range r.casts {
		pieces, datagram = pieces+int(c.got.Len()), r.DatagramSize
	}
	sendSize, receiveSize := max(headerSize+largestOut, datagram), headerSize+largestIn
	iterations := min(max(r.Job.Iterations, 1), maxReserved)
	slots := func(size units.Bytes) int {
		useful := (v.operations+messages+pieces)*iterations + stripeDepth*len(r.rails)
		return max(minSlots, min(useful, int(queueBytes/size), maxSlots))
	}
	// The barrier and the start take up to four datagrams from each round.
	config := device.Config{Rails: r.rails, Sends: slots(sendSize), Datagrams: min(minSlots+4*len(r.barrier)+pieces, maxDatagramSlots)}
	if r.ownCore {
		config.Spin = ownCoreSpin
	}
	r.addSlots(config.Sends, sendSize, way{})
	r.sendSlots = device.WorkID(config.Sends)
	shared := slots(receiveSize)
	own := max(shared/max(len(r.partners), 1), minOwnSlots)
	config.Receives = r.addReceives(shared, own, receiveSize)
	r.addSlots(config.Datagrams, device.DatagramPrefix+datagram, way{route: device.Datagrams, rail: noRail})
	config.Memory = r.reserved
	if r.endpoint, err = r.provider.Open(config); err != nil {
		return err
	}
	r.memory = r.endpoint.Memory()
	if err := r.makePairs(own); err != nil {
		return err
	}
	for id := range device.WorkID(len(r.slots)) {
		if id < r.sendSlots {
			r.free = append(r.free, id)
			continue
		}
		if s := &r.slots[id]; s.rail != noRail {
			s.route = r.peers[s.to].routes[s.rail]
		}
		r.spent = append(r.spent, id)
	}
	r.repost()
	// A sender may be whole iterations ahead, but no rank is ahead of its own operations.
	r.makeRoom(v.operations, messages*iterations, pieces, largestIn)
	return r.err
}

// addReceives gives each rail the slots of a shared queue or, if it has none, those of each partner's own.
// It returns the most that a rail has.
func (r *rank) addReceives(shared, own int, size units.Bytes) (most int) {
	for rail, port := range r.rails {
		before := len(r.slots)
		for _, p := range r.partners {
			if port.SharedQueue { // Any pair leads to it.
				r.addSlots(shared, size, way{to: p.rank, rail: rail})
				break
			}
			r.addSlots(own, size, way{to: p.rank, rail: rail})
		}
		most = max(most, len(r.slots)-before)
	}
	return max(most, 1)
}

// sum gives the number of messages, and a bound on the size of those that are eager.
func (r *rank) sum(demands map[int]demand) (messages int, largest units.Bytes) {
	for _, d := range demands {
		messages, largest = messages+d.Messages, max(largest, d.Largest)
	}
	return messages, min(largest, r.eagerLimit-1)
}

func (r *rank) addSlots(count int, size units.Bytes, w way) {
	for range count {
		r.slots = append(r.slots, slot{buffer: r.reserve(size), way: w})
	}
}

func (r *rank) makeRoom(operations, messages, pieces int, largestIn units.Bytes) {
	messages = min(messages, maxReserved, int(maxReservedBytes/cmp.Or(largestIn, 1)))
	operations = min(operations, maxReserved)
	r.transfers.Reserve(operations)
	r.arrivals.Reserve(messages)
	r.stash, r.stashStride = make([]byte, units.Bytes(cap(r.arrivals.Items))*largestIn), largestIn
	r.matcher = progress.NewListMatcher(r.ranks, 2*max(cap(r.transfers.Items), cap(r.arrivals.Items))+1)
	room := min(operations+pieces*(1+len(r.partners))+len(r.casts)*len(r.partners), maxReserved) + maxSlots
	r.outbox, r.streams = fifo.WithRoom[outgoing](room), fifo.WithRoom[stream](room)
	r.casting, r.probing = fifo.WithRoom[*cast](len(r.casts)), make([]*cast, 0, len(r.casts))
	r.computing = make([]computation, 0, operations)
}

// repost hands back the buffers that the last poll emptied. It comes late, so that an answer to
// what they held has gone out first.
func (r *rank) repost() {
	for _, id := range r.spent {
		r.fail(r.endpoint.Receive(id, r.slots[id].route, r.slots[id].buffer))
	}
	r.spent = r.spent[:0]
}

// outgoing is a send that waits for a slot.
type outgoing struct {
	header
	way
}

// tell sends a header over a connection.
func (r *rank) tell(p *peer, h *header) {
	r.enqueue(h, way{p.rank, p.routes[h.rail], int(h.rail)})
}

func (r *rank) enqueue(h *header, w way) {
	if r.outbox.Len() == 0 && len(r.free) > 0 {
		r.post(h, w)
	} else {
		r.outbox.Push(outgoing{*h, w})
	}
}

// flush starts all that there are slots for. Headers go first, since others wait for them.
func (r *rank) flush() {
	for r.outbox.Len() > 0 && len(r.free) > 0 {
		o := r.outbox.Front()
		r.post(&o.header, o.way)
		r.outbox.Drop()
	}
	for r.casting.Len() > 0 && len(r.free) > 0 {
		r.castNext()
	}
	for going := true; going && r.streams.Len() > 0 && len(r.free) > 0; {
		going = r.writeNext()
	}
}

func (r *rank) takeSlot(w way) (device.WorkID, *slot) {
	id := r.free[len(r.free)-1]
	r.free = r.free[:len(r.free)-1]
	s := &r.slots[id]
	s.way = w
	s.written = 0
	if w.rail != noRail {
		r.load[w.rail]++
	}
	return id, s
}

func (r *rank) post(h *header, w way) {
	if h.kind != eager {
		r.postWith(h, w, nil)
		return
	}
	r.postWith(h, w, r.transfers.Items[h.sender].data.Of(r.memory))
	r.finish(h.sender)
}

func (r *rank) postWith(h *header, w way, payload []byte) {
	id, s := r.takeSlot(w)
	span := s.buffer.Part(0, headerSize+units.Bytes(len(payload)))
	message := span.Of(r.memory)
	sent := headerOf(message)
	*sent = *h
	sent.from = r.self
	sent.mark = r.Mark
	copy(message[headerSize:], payload)
	r.fail(r.endpoint.Send(id, w.route, span))
}
