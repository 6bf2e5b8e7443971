// Package sim carries out a schedule in simulated time. It models the ranks, their hosts and their
// protocols; an engine models the network between them.
//
// At each instant, first the events that are due fire, in the order in which they were scheduled.
// Then the ranks that can go on do so, in order of rank. These two repeat until nothing is left, and
// then the network shares out its capacity.
package sim

import (
	"context"
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Config is one run.
type Config struct {
	Fabric   *topology.Fabric
	Router   routing.Router
	Hardware hardware.Spec
	// Health is for engines that route by themselves. Nil means that all links work.
	Health *topology.Health
	// Engine carries the transfers. Nil means the flow engine.
	Engine network.Engine
	Job    Job
	// Background jobs share the fabric, and start again whenever they finish, until Job has.
	Background []Job
	// Faults is nil if nothing changes during the run.
	Faults *Faults
	// Traffic asks for Result.Traffic.
	Traffic bool
	// Record asks for Result.Recording.
	Record bool
	// Laps asks for Result.Laps.
	Laps bool
}

// Job is a schedule placed on hosts.
type Job struct {
	Schedule schedule.Schedule
	// Hosts gives each rank's host.
	Hosts []topology.HostID
	// Seats gives each rank's place within its host. Nil means that a host's ranks take them in order.
	Seats []algos.Seat
	// Iterations is the number of times that the schedule runs. Zero means once.
	Iterations int
	// Compute is how long each rank computes between two iterations.
	Compute units.Time
	// Resumed has the ranks compute before the first iteration too, as they do later in a long job.
	Resumed bool
	// GoesOn says that more iterations follow those of this run, so that a rank that has ended them can still die.
	GoesOn bool
	// Loners are the ranks that only compute, in a run that has just some of a job's iterations.
	Loners Loners
	// LogRate, if not zero, is how fast a sender keeps a copy of each message.
	LogRate units.Rate
	// WorkingSet is the data that a rank's copies and reductions range over. Zero means only their own.
	WorkingSet units.Bytes
	// OnGPU puts the buffers in GPU memory.
	OnGPU bool
	// Lane is the virtual lane of its packets.
	Lane uint8
}

// ErrTooLong is returned when simulated time runs out.
var ErrTooLong = errors.New("the run passes 106 days of simulated time, the limit of the picosecond clock")

// simulation is the state that all jobs of a run share.
type simulation struct {
	hardware.Spec
	fabric  *topology.Fabric
	router  routing.Router
	kernel  event.Kernel
	setting network.Setting
	network network.Network
	// jobs starts with the one that is measured.
	jobs     []*job
	messages pool.Pool[network.ID, message]
	posts    pool.Pool[postID, post]
	buses    buses
	nics     nics
	rails    rails
	groups   groupTransfers
	// faults is nil if nothing changes.
	faults *disturbance
	fired  int64
	// transfer is the one being put together.
	transfer network.Transfer
	on       struct{ envelope, ready, computed, restart event.Kind }
	err      error
}

// Run simulates c to its end. If the schedule cannot finish, the error is a *progress.DeadlockError, and
// if the run does not fit in memory, a *memory.Error. Runs that do not fit side by side take turns.
func Run(ctx context.Context, c Config) (result Result, err error) {
	d := demandOf(&c)
	err = memory.Do(ctx, d.bytes(&c), func() (err error) {
		result, err = simulate(ctx, c, d)
		return err
	})
	return result, err
}

func simulate(ctx context.Context, c Config, d demand) (_ Result, err error) {
	defer catchRefusal(&err)
	s, err := newSimulation(c, d)
	if err != nil {
		return Result{}, err
	}
	if err := s.run(ctx); err != nil {
		return Result{}, err
	}
	if s.jobs[0].end.at == units.Forever {
		return Result{}, ErrTooLong
	}
	return s.result(), nil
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
	s := &simulation{Spec: c.Hardware, fabric: c.Fabric, router: c.Router}
	s.groups = groupTransfers{inFlight: map[network.ID]groupTransfer{}, held: map[topology.Channel][]network.ID{}, stagings: map[network.ID]*staging{}}
	s.on.envelope = s.kernel.Handle(s.announced)
	s.on.ready = s.kernel.Handle(s.ready)
	s.on.computed = s.kernel.Handle(func(id int32) { s.computed(postID(id)) })
	s.on.restart = s.kernel.Handle(func(index int32) { s.jobs[index].beginAgain() })
	for index, spec := range append([]Job{c.Job}, c.Background...) {
		j, err := newJob(s, spec, index)
		if err != nil {
			return nil, err
		}
		s.jobs = append(s.jobs, j)
	}
	s.messages.Reserve(d.sends)
	s.posts.Reserve(d.receives)
	if c.Traffic {
		s.jobs[0].traffic = trafficTable{}
	}
	if c.Record {
		s.jobs[0].recorder = newRecorder(s.jobs[0])
	}
	if c.Laps {
		s.jobs[0].laps = newLapTimer(len(c.Job.Hosts))
	}
	s.layOutBuses()
	s.prepareNICs()
	s.setting = network.Setting{Kernel: &s.kernel, Fabric: s.fabric, Hardware: &s.Spec, HostRates: s.buses.rates, Slowed: map[topology.LinkID]units.Rate{}, Transfers: d.sends, Delivered: s.delivered}
	s.setting.Health = c.Health
	s.setting.Needs = new(network.Needs)
	if c.Health != nil && c.Faults != nil {
		s.setting.Health = c.Health.Clone()
	}
	if len(c.Background) > 0 {
		s.setting.Own = make([]units.Bytes, s.setting.Channels())
	}
	s.provideForPackets()
	if c.Engine == nil {
		c.Engine = flow.New
	}
	s.network = c.Engine(s.setting)
	if c.Faults != nil {
		return s, s.expectFaults(c)
	}
	return s, nil
}

func (s *simulation) run(ctx context.Context) error {
	const eventsPerCheck = 1 << 10
	measured := s.jobs[0]
	nextCheck := int64(0)
	for s.faults == nil || !s.faults.over {
		s.fired += int64(s.kernel.Fire())
		for _, j := range s.jobs {
			s.fail(j.advance())
		}
		if s.fired >= nextCheck {
			nextCheck = s.fired + eventsPerCheck
			s.fail(ctx.Err())
		}
		switch {
		case s.err != nil:
			return s.err
		case s.faults != nil && s.faults.over:
			return nil
		case s.kernel.Due() && measured.inFlight > 0:
			continue
		case s.faults != nil && s.faults.due && !s.kernel.Due():
			s.strike()
			continue
		case measured.inFlight == 0 && !s.mayYetDie():
			return measured.diagnose()
		}
		s.network.Settle()
		if !s.kernel.Advance() {
			return fmt.Errorf("the engine stopped with %d operations in flight", measured.inFlight)
		}
		if s.kernel.Now() == units.Forever {
			return ErrTooLong
		}
	}
	return s.err
}

// fail stops the run at the end of the instant, if err is not nil.
func (s *simulation) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
