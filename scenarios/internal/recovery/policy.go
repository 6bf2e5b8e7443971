// Package recovery follows a job of many iterations through failures, on a clock of seconds.
//
// While the fabric stays as it is, the job follows its steady state there, and iterations are counted.
// Those around a change are simulated with it.
package recovery

import (
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Policy is how the fabric and the job respond to failures. The `key` tags name the fields in
// scenario files.
type Policy struct {
	Mode         Mode `key:"mode"`
	sim.Response `key:",squash"`
	Multicast    Mending `key:"multicast"`
	// AdoptOrphans does for a broadcast in software what Repair does for one in hardware.
	AdoptOrphans bool `key:"adopt_orphans"`
	// Notify is the time to agree on a new communicator, and Respawn the time to start new ranks.
	Notify  units.Seconds `key:"notify"`
	Respawn units.Seconds `key:"respawn"`
	// Interval is the work between two checkpoints. Checkpoint is the time to write one, and Restart to read it.
	Interval   units.Seconds `key:"interval"`
	Checkpoint units.Seconds `key:"checkpoint"`
	Restart    units.Seconds `key:"restart"`
	// LogRate is how fast a sender logs its messages. Zero means at no cost.
	LogRate units.Rate `key:"log_rate"`
}

// Mode is the job's response to the loss of a rank.
type Mode string

// The modes.
const (
	// Abort ends the job. It is the default.
	Abort Mode = "abort"
	// None lets the survivors go on as far as they can.
	None Mode = "none"
	// Blank goes on without the lost ranks and their share of the work.
	Blank Mode = "blank"
	// Shrink goes on without them, and shares their work out.
	Shrink Mode = "shrink"
	// Respawn starts them afresh on spare hosts, and repeats the iteration.
	Respawn Mode = "respawn"
	// Checkpoint takes all ranks back to the last checkpoint.
	Checkpoint Mode = "checkpoint"
	// Logging takes only the lost ranks back, and replays their messages while the others wait.
	Logging Mode = "logging"
)

// Choices lists the modes.
func (Mode) Choices() []Mode { return []Mode{Abort, None, Blank, Shrink, Respawn, Checkpoint, Logging} }

// Recovers reports whether the job outlives the loss of a rank whose data the others need.
func (m Mode) Recovers() bool { return m != "" && m != Abort && m != None }

// Checkpoints reports whether the job writes checkpoints.
func (m Mode) Checkpoints() bool { return m == Checkpoint || m == Logging }

// Mending is what happens to a broken multicast tree.
type Mending string

// The ways to mend.
const (
	// Rebuild plans all trees afresh, and starts the operation again. It is the default.
	Rebuild Mending = "rebuild"
	// Repair mends the broken tree alone, or has its orphans adopted, and the transfer goes on from where it was.
	Repair Mending = "repair"
)

// Choices lists the ways to mend.
func (Mending) Choices() []Mending { return []Mending{Rebuild, Repair} }
