// Package sim carries out a schedule in simulated time. It models the ranks, their hosts and their
// protocols; an engine models the network between them.
//
// At each instant, first the events that are due fire, in the order in which they were scheduled.
// Then the ranks that can go on do so, in order of rank. These two repeat until nothing is left, and
// then the network shares out its capacity.
package sim

import (
	"cmp"
	"context"
	"errors"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/hosts"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/internal/record"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ErrTooLong is returned when simulated time runs out.
var ErrTooLong = errors.New("the run passes 106 days of simulated time, the limit of the picosecond clock")

// ErrOverdue is returned when a run passes its deadline.
var ErrOverdue = errors.New("the run has passed its deadline")

// simulation is what all jobs of a run share. Each part that has state of its own is a type with its own methods.
type simulation struct {
	hardware.Spec
	fabric  *topology.Fabric
	router  routing.Router
	kernel  event.Kernel
	setting network.Setting
	network network.Network
	// The run lasts until the awaited of the jobs have ended.
	jobs, awaited []*job
	messages      pool.Pool[network.ID, message]
	posts         pool.Pool[postID, post]
	parking       parking
	buses         hosts.Buses
	nics          nics
	groups        groups
	streams       streams
	// rails is nil if every host has one NIC, and faults if nothing changes.
	rails  *multirail
	faults *disturbance
	// spared is what the measured job's folded calls and skipped steps would have put on the channels.
	spared map[topology.Channel]units.Bytes
	// flight sums the times that transfers took, and may wrap around.
	flight   units.Time
	fired    int64
	deadline units.Time
	// transfer is the one being put together.
	transfer network.Transfer
	on       struct{ envelope, ready, computed, restart event.Kind }
	err      error
}

// Run simulates c to its end. If the schedule cannot finish, the error is a *progress.DeadlockError, and
// if the run does not fit in memory, a *memory.Error. Runs that do not fit side by side take turns.
func Run(ctx context.Context, c Config) (result Result, err error) {
	err = runWith(ctx, c, func(s *simulation) { result = s.result() })
	if err == nil && result.Time == units.Forever {
		return Result{}, ErrTooLong
	}
	return result, err
}

// runWith shows a simulation that has ended to its caller.
func runWith(ctx context.Context, c Config, inspect func(*simulation)) error {
	folded, err := takeShortcuts(ctx, &c)
	if err != nil {
		return err
	}
	d := demandOf(&c)
	return memory.Do(ctx, d.bytes(&c), func() (err error) {
		defer catchRefusal(&err)
		s, err := newSimulation(c, d)
		if err != nil {
			return err
		}
		for i, j := range s.jobs {
			j.echoes = folded[i]
		}
		if c.AwaitAll > 0 {
			err = s.runAll(ctx, c.AwaitAll)
		} else {
			err = s.run(ctx)
		}
		if err == nil {
			inspect(s)
		}
		return err
	})
}

// catchRefusal turns into an error what the hot paths refuse by a panic.
func catchRefusal(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *event.PastError:
		*err = cause
	case *memory.Error:
		*err = cause
	default:
		panic(cause)
	}
}

func newSimulation(c Config, d demand) (*simulation, error) {
	s := &simulation{Spec: c.Hardware, fabric: c.Fabric, router: c.Router, spared: map[topology.Channel]units.Bytes{}, deadline: cmp.Or(c.Deadline, units.Forever)}
	s.on.envelope = s.kernel.Handle(s.announced)
	s.on.ready = s.kernel.Handle(s.ready)
	s.on.computed = s.kernel.Handle(func(id int32) { s.computed(postID(id)) })
	s.on.restart = s.kernel.Handle(func(index int32) { s.jobs[index].beginAgain() })
	if err := s.admit(&c); err != nil {
		return nil, err
	}
	s.parking.messages = &s.messages
	moving, waiting := d.sends, d.receives
	if mayPark(&c, d) {
		s.openParking(d)
		moving = min(d.sends, d.ranks*manySends/2)
		waiting = min(d.receives, moving)
	}
	s.messages.Reserve(moving)
	s.posts.Reserve(waiting)
	var tenants []hosts.Tenant
	for _, j := range s.jobs {
		tenants = append(tenants, hosts.Tenant{Hosts: j.Hosts, Seats: j.Seats, OnGPU: j.OnGPU})
	}
	s.buses = hosts.NewBuses(&s.Spec, s.fabric, &s.transfer, tenants)
	s.nics = newNICs(s)
	s.groups = newGroups(s)
	s.streams = streams{simulation: s, pipes: map[network.ID]*pipe{}, left: map[network.ID]int{}}
	if s.fabric.NICs() > s.fabric.Hosts() {
		s.rails = newMultirail(s)
	}
	s.connectEngine(&c, moving)
	if c.Faults != nil {
		return s, disturb(s, &c)
	}
	return s, nil
}

// admit starts the jobs, each in its role.
func (s *simulation) admit(c *Config) error {
	for _, spec := range append([]Job{c.Job}, c.Background...) {
		j, err := newJob(s, spec)
		if err != nil {
			return err
		}
		s.jobs = append(s.jobs, j)
	}
	s.awaited = s.jobs[:1]
	if c.AwaitAll > 0 {
		s.awaited = nil
	}
	for _, j := range s.awaited {
		j.perseveres = c.Faults != nil && c.Faults.Persevere
		if c.Traffic {
			j.sent.Pairs = map[[2]schedule.Rank]Traffic{}
		}
		if c.Record {
			j.recorder = record.NewRecorder(len(j.Hosts))
		}
		if c.Laps {
			j.laps = record.NewLapTimer(len(j.Hosts))
		}
		if c.Receipts {
			j.receipts = record.NewReceiptBook(len(j.Hosts), c.Faults != nil)
		}
	}
	for _, j := range s.jobs[len(s.awaited):] {
		j.repeats = true
		j.perseveres = true
		j.GoesOn = true
	}
	return nil
}

func (s *simulation) result() (r Result) {
	if s.awaited != nil {
		return s.awaited[0].result()
	}
	for _, j := range s.jobs {
		if j.isInFirstRound() {
			j.firstEnd = units.Forever
		}
		r.FirstEnds = append(r.FirstEnds, j.firstEnd)
	}
	return r
}
