package verbs

import (
	"cmp"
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
	ask                 // a signal is overdue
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

func headerOf(message []byte) *header { return (*header)(unsafe.Pointer(&message[:headerSize][0])) }

// slot is a buffer for one send or receive. Its index is the work's ID.
type slot struct {
	buffer device.Span
	// queue is the rail or datagram queue that it is posted to.
	queue int
	// The rest is for a send. A write takes a slot too, though not its buffer, and counts towards a transfer.
	to       schedule.Rank
	written  units.Bytes
	transfer transferID
}

// open sizes all queues and pools for the most that a run can need, and posts the receives.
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
	config := device.Config{Rails: r.rails, Sends: slots(sendSize), Receives: slots(receiveSize), Datagrams: min(minSlots+pieces, maxDatagramSlots)}
	r.addSlots(config.Sends, sendSize, 0)
	r.sendSlots = device.WorkID(config.Sends)
	for rail := range r.rails {
		r.addSlots(config.Receives, receiveSize, rail)
	}
	r.addSlots(config.Datagrams, device.DatagramPrefix+datagram, device.DatagramQueue)
	config.Memory = r.reserved
	if r.endpoint, err = r.provider.Open(config); err != nil {
		return err
	}
	r.memory = r.endpoint.Memory()
	for id := range device.WorkID(len(r.slots)) {
		if id < r.sendSlots {
			r.free = append(r.free, id)
		} else {
			r.spent = append(r.spent, id)
		}
	}
	r.repost()
	// A sender may be whole iterations ahead, but no rank is ahead of its own operations.
	r.makeRoom(v.operations, messages*iterations, pieces, largestIn)
	return r.err
}

// sum gives the number of messages, and a bound on the size of those that are eager.
func (r *rank) sum(demands map[int]demand) (messages int, largest units.Bytes) {
	for _, d := range demands {
		messages, largest = messages+d.Messages, max(largest, d.Largest)
	}
	return messages, min(largest, r.eagerLimit-1)
}

func (r *rank) addSlots(count int, size units.Bytes, queue int) {
	for range count {
		r.slots = append(r.slots, slot{buffer: r.reserve(size), queue: queue})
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
		r.fail(r.endpoint.Receive(id, r.slots[id].queue, r.slots[id].buffer))
	}
	r.spent = r.spent[:0]
}

// outgoing is a send that waits for a slot.
type outgoing struct {
	header
	to    schedule.Rank
	route device.Route
	queue int
}

// tell sends a header over a connection.
func (r *rank) tell(p *peer, h header) {
	r.enqueue(outgoing{h, p.rank, p.routes[h.rail], int(h.rail)})
}

func (r *rank) enqueue(o outgoing) {
	if r.outbox.Len() == 0 && len(r.free) > 0 {
		r.post(&o)
	} else {
		r.outbox.Push(o)
	}
}

// flush starts all that there are slots for. Headers go first, since others wait for them.
func (r *rank) flush() {
	for r.outbox.Len() > 0 && len(r.free) > 0 {
		r.post(r.outbox.Front())
		r.outbox.Pop()
	}
	for r.casting.Len() > 0 && len(r.free) > 0 {
		r.castNext()
	}
	for going := true; going && r.streams.Len() > 0 && len(r.free) > 0; {
		going = r.writeNext()
	}
}

func (r *rank) takeSlot(to schedule.Rank, queue int) (device.WorkID, *slot) {
	id := r.free[len(r.free)-1]
	r.free = r.free[:len(r.free)-1]
	s := &r.slots[id]
	s.to, s.queue, s.written = to, queue, 0
	if queue != device.DatagramQueue {
		r.load[queue]++
	}
	return id, s
}

func (r *rank) post(o *outgoing) {
	if o.kind != eager {
		r.postWith(o, nil)
		return
	}
	r.postWith(o, r.transfers.Items[o.sender].data.Of(r.memory))
	r.finish(o.sender)
}

func (r *rank) postWith(o *outgoing, payload []byte) {
	id, s := r.takeSlot(o.to, o.queue)
	message := s.buffer.Part(0, headerSize+units.Bytes(len(payload)))
	o.from, o.mark = r.self, r.Mark
	*headerOf(message.Of(r.memory)) = o.header
	copy(message.Of(r.memory)[headerSize:], payload)
	r.fail(r.endpoint.Send(id, o.route, message))
}
