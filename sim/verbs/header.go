package verbs

import (
	"time"
	"unsafe"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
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
