// Package network is the contract between the ranks, which decide what moves when, and an engine,
// which carries it.
package network

import (
	"errors"

	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ID is the caller's number for a transfer in flight. IDs are positive, small and reused.
type ID int32

// Transfer is data to be carried.
type Transfer struct {
	// Channels is everything that the data crosses: a path or a whole tree, then buses inside hosts.
	// Each link comes after those that feed it.
	Channels []topology.Channel
	// Routed counts the leading Channels that are unicast paths, one after another, with any buses between them.
	// Switches that use several paths may lead the data another way from each one's first link to its last.
	Routed int
	// Size includes packet headers.
	Size units.Bytes
	// Latency is the delay of the links and switches on the way. It is less, down to zero, if the
	// transfer follows on the heels of another, which has paid that delay.
	Latency units.Time
	// Rate is the most that the transfer can reach alone. It is finite, and no channel is slower unless it is Slowed.
	Rate units.Rate
}

// Network carries transfers.
type Network interface {
	// Start begins a transfer now or later. It keeps nothing of t, and delivers nothing itself.
	Start(id ID, at units.Time, t *Transfer)
	// Settle is called once all that happens at an instant has happened.
	Settle()
	// Crossing lists, in order, the transfers under way that use a channel for which match holds.
	Crossing(match func(topology.Channel) bool) []ID
	// Stop withdraws a transfer for good, and returns how much of its Size had yet to arrive.
	Stop(id ID) (left units.Bytes)
	// LinkChanged is called after a link's rate or health has changed. What crosses a link that still
	// works goes on at the new rate. What crossed a dead one has been stopped.
	LinkChanged(l topology.LinkID)
	// Carried is the bytes that a channel has carried or is carrying, headers included.
	Carried(c topology.Channel) units.Bytes
}

// Setting is what an engine works in.
type Setting struct {
	Kernel   *event.Kernel
	Fabric   *topology.Fabric
	Hardware *hardware.Spec
	// HostRates are the capacities of the buses inside hosts. They are channels too, numbered on
	// from the fabric's.
	HostRates []units.Rate
	PCI       PCI
	// Health says which links work. Nil means all. It may change during the run: see LinkChanged.
	Health *topology.Health
	// Slowed holds the links that run below their rate.
	Slowed map[topology.LinkID]units.Rate
	// Own is nil unless there are background jobs. An engine then adds to it, by channel, that part of
	// Carried which is not theirs.
	Own []units.Bytes
	// Needs is to be filled in by the engine as it is made.
	Needs *Needs
	// Transfers is a guess at how many will be under way at once.
	Transfers int
	// Feedback may be nil, which means none. It takes a moment, so call it only when it matters.
	Feedback func() Feedback
	// Delivered is to be called when a transfer's last byte arrives.
	Delivered func(id ID)
	// Departed may be called, for an Owner who is Followed, when a transfer has all left its NIC. The
	// next then starts at once, and so owes its whole path's delay whatever its Latency says.
	Departed func(id ID)
	// Fail is to be called, from an event, to end the run with an error.
	Fail func(err error)
	// Lanes is the number of virtual lanes in use, and Owner tells whose a transfer is.
	Lanes int
	Owner func(id ID) Owner
}

// Needs is what an engine, as it has been set up, asks of a run.
type Needs struct {
	Turns Turns
	// Lossy is set if packets may be lost, so that no two iterations are alike.
	Lossy bool
	// Spreads is set if a unicast takes several paths, so that only the links at its ends bound its Rate.
	Spreads bool
	// Recurs is set if the same transfers always take the same times and channels, so that steps which repeat may be skipped.
	Recurs bool
}

// Multipath says how switches use the shortest ways of a unicast.
type Multipath uint8

// The ways to use them.
const (
	// OnePath follows the route.
	OnePath Multipath = iota
	// LeastLoaded gives each packet the way that has the most room.
	LeastLoaded
	// Sprayed deals packets out evenly, whatever the load.
	Sprayed
	// Hashed gives each queue pair one way, by a hash.
	Hashed
)

// KeepsOrder reports whether all packets between two NICs take one path, if those have so many queue pairs.
func (m Multipath) KeepsOrder(queuePairs int) bool {
	return m == OnePath || m == Hashed && queuePairs <= 1
}

// Spreading is the routing that switches do by themselves.
type Spreading struct {
	Multipath Multipath
	// Salt makes one draw of the hash differ from another.
	Salt uint64
}

// Turns says which multicasts take turns on the links that they share.
type Turns uint8

// The ways to take turns.
const (
	AsPlanned Turns = iota
	Always
	Never
)

// Abilities is what an engine can do beyond carrying transfers over fixed routes.
type Abilities struct {
	// Lanes is set if it keeps virtual lanes apart, and Multipath if it can spread a unicast over several paths.
	Lanes, Multipath bool
	// Streams is set if a transfer may cross any channels, in no order, and so stand for a whole pipeline.
	Streams bool
	// Packets is set if its Network is a [PacketCounter].
	Packets bool
}

// ErrGaveUp is wrapped by an error that is an outcome of the job, and no fault of the run.
var ErrGaveUp = errors.New("a transfer gave up")

// Owner is what an engine may want to know of a transfer's job.
type Owner struct {
	Lane       uint8
	Background bool
	// Followed is set if another transfer may be waiting to follow on its heels.
	Followed bool
}

// PCI locates the NICs' buses, which come first among those inside hosts, NIC by NIC.
type PCI struct {
	PerNIC int
	// Outward and Inward say which of a NIC's buses data crosses as it leaves and as it arrives.
	Outward, Inward []int
}

// Engine makes a Network.
type Engine func(Setting) Network

// Channels is the number of channels, those inside hosts included.
func (s *Setting) Channels() int { return s.Fabric.Channels() + len(s.HostRates) }

// Working is the links' health, which it makes up if all work.
func (s *Setting) Working() *topology.Health {
	if s.Health == nil {
		return topology.NewHealth(s.Fabric)
	}
	return s.Health
}

// Capacity is the rate of a channel.
func (s *Setting) Capacity(c topology.Channel) units.Rate {
	if bus := int(c) - s.Fabric.Channels(); bus >= 0 {
		return s.HostRates[bus]
	}
	if rate, slowed := s.Slowed[c.Link()]; slowed {
		return rate
	}
	return s.Fabric.Spec(c.Link()).Rate
}

// Feedback says how far the ends of a run's transfers decide the starts of later ones, and so how an error would grow.
type Feedback uint8

const (
	// NoFeedback is for one job whose ranks post all their sends at once.
	NoFeedback Feedback = iota
	// Repeated is for one whose ranks do so again and again.
	Repeated
	// InRounds is for several jobs, or ranks that take their peers a few at a time. One that is a little late
	// then meets other rivals, and a nanosecond can move the whole time by several percent.
	InRounds
)

// Toiler is a Network that does work which the kernel's events do not show.
type Toiler interface {
	// Effort is that work so far, counted in steps that each cost about as much as an event.
	Effort() int64
}
