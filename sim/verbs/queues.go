package verbs

import (
	"cmp"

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
	pieces := 0
	datagram := headerSize
	for _, c := range r.casts {
		pieces += int(c.got.Len())
		datagram = r.DatagramSize
	}
	sendSize := max(headerSize+largestOut, datagram)
	receiveSize := headerSize + largestIn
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
		messages += d.Messages
		largest = max(largest, d.Largest)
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
	r.stash = make([]byte, units.Bytes(cap(r.arrivals.Items))*largestIn)
	r.stashStride = largestIn
	r.matcher = progress.NewListMatcher(r.ranks, 2*max(cap(r.transfers.Items), cap(r.arrivals.Items))+1)
	room := min(operations+pieces*(1+len(r.partners))+len(r.casts)*len(r.partners), maxReserved) + maxSlots
	r.outbox = fifo.WithRoom[outgoing](room)
	r.streams = fifo.WithRoom[stream](room)
	r.casting = fifo.WithRoom[*cast](len(r.casts))
	r.probing = make([]*cast, 0, len(r.casts))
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
