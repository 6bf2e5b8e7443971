package sim

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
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
	// Receipts asks for Result.Receipts.
	Receipts bool
	// AwaitAll has Job repeat too, and the run last until every job has ended once, or until so many events have fired.
	// It asks for Result.FirstEnds, and for nothing else.
	AwaitAll int64
	// Deadline, if not zero, ends the run with ErrOverdue once its clock has passed it.
	Deadline units.Time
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
	// Streamed has the pipelines of the schedule's streams carried whole, which needs an engine that can.
	Streamed bool
	// FailsOver lets NCCL's connections leave a NIC that fails. Otherwise they keep those that worked when they
	// were made, which was Connected, at or before time zero.
	FailsOver bool
	Connected units.Time
	// Adopts ends the run as soon as a range multicast is known to be broken, so that the caller can have its orphans adopted.
	Adopts bool
	// Lane is the virtual lane of its packets.
	Lane uint8
}
