// Package verbs carries out a schedule on RDMA devices, with one process for each rank, and checks
// the data that each ends with.
//
// Ranks that talk are joined by a reliable connection on each rail. A small message travels with
// its header (eager). For any other the sender asks, the receiver grants a place, and the sender
// writes there (rendezvous). A multicast goes as datagrams, and those that are lost are written.
// As in a simulation, all ranks start a run at one time.
package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits on the size below which a message is eager.
const (
	defaultEagerLimit = 16 * units.KiB
	MaxEagerLimit     = 256 * units.KiB
)

// Process is one of those that replay together.
type Process struct {
	Team     *team.Team
	Provider device.Provider
	// Rails holds the port of each rail.
	Rails []device.Port
	// Pins lets Settle pick a processor, on which the rank then runs its cases.
	Pins bool
	berth
}

// Case is what to replay. It must be the same in every process.
type Case struct {
	// Call is what the schedule was built for. Its operation says what the ranks must end with.
	Call *algos.Job
	// Job is one run, with all its iterations.
	Job sim.Job
	// Hardware gives the eager limit, and how to use rails.
	Hardware hardware.Spec
	// Warmup runs come before the Timed ones, of which there is at least one.
	Warmup, Timed int
}

// Result is what a replay found.
type Result struct {
	Timing
	// Handshakes is set if the times include the words by which the members of a multicast group wait for each
	// other, which take no time in a simulation.
	Handshakes bool
	// Unreached is empty, or names a rank that no datagram of a multicast group reached before the runs.
	Unreached string
	// EagerLimit is the size below which messages were eager.
	EagerLimit units.Bytes
	// Fault is empty if every rank ended with the right data, in a run before the timed ones and in one after.
	Fault string
	// Messages and Traffic are those of one run, as in [sim.Result]. Receivers count the traffic.
	Messages int64
	Traffic  []sim.Traffic
	// QueuePairs counts the ends of reliable connections.
	QueuePairs int
	// Multicast and Repaired are the bytes that sinks got as datagrams, and in their place, in all runs.
	Multicast, Repaired units.Bytes
}

// ErrInSwitchReduction refuses a schedule that has switches combine data.
var ErrInSwitchReduction = errors.New("in-switch reduction cannot be replayed, since verbs give no access to it")

// Supports says why a schedule cannot be replayed, if it cannot. Switches cannot be made to combine
// anything, but where all that they would combine is empty messages for one rank, it gets them singly.
func Supports(s schedule.Schedule) error {
	for id, group := range s.Groups {
		switch {
		case len(group.Sources) == 1 && slices.Contains(group.Sinks, group.Sources[0]):
			return fmt.Errorf("group %d multicasts to its own source, which cannot be replayed", id)
		case len(group.Sources) == 1:
		case len(group.Sinks) != 1 || slices.Contains(group.Sources, group.Sinks[0]):
			return ErrInSwitchReduction
		default:
			if _, err := takeSurvey(s, group.Sinks[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Replay runs a case. Every process of the team calls it; those beyond the case's ranks return at
// once. Only the leader gets the result.
func (p *Process) Replay(c Case) (Result, error) {
	if c.Job.Schedule.Ranks > p.Team.Size || c.Call.Rails > len(p.Rails) {
		return Result{}, fmt.Errorf("the case has %d ranks and %d rails, and the job %d and %d", c.Job.Schedule.Ranks, c.Call.Rails, p.Team.Size, len(p.Rails))
	}
	if err := Supports(c.Job.Schedule); err != nil || p.Team.Rank >= c.Job.Schedule.Ranks {
		return Result{}, err
	}
	unpin, err := p.pin()
	if err != nil {
		return Result{}, p.Team.Blame(err)
	}
	defer unpin()
	r := newRank(p, c)
	defer r.close()
	if err := r.connect(); err != nil {
		return Result{}, p.Team.Blame(err)
	}
	own := r.measure()
	if r.err != nil {
		return Result{}, p.Team.Blame(r.err)
	}
	var all []Result
	err = r.lingering(func(t *team.Team) (err error) {
		all, err = team.Gather(t, own)
		return err
	})
	if err != nil || r.self != team.Leader {
		return Result{}, err
	}
	return combine(all), nil
}

func (r *rank) measure() Result {
	fault := r.checkedRun()
	timing := r.timeRuns()
	fault = cmp.Or(fault, r.checkedRun())
	result := r.counts
	result.Timing = timing
	result.Fault = fault
	result.EagerLimit = r.eagerLimit
	for _, p := range r.partners {
		if p.traffic.Messages > 0 {
			result.Traffic = append(result.Traffic, p.traffic)
		}
	}
	return result
}

// checkedRun starts from fresh buffers, and counts afresh. Its barriers keep the work on them out
// of other ranks' runs.
func (r *rank) checkedRun() (fault string) {
	r.synchronise()
	r.fillBuffers()
	r.counts.Messages = 0
	for _, p := range r.partners {
		p.traffic = sim.Traffic{From: p.rank, To: r.self}
	}
	r.prepare()
	r.run()
	r.synchronise()
	if err := r.verify(); err != nil {
		fault = fmt.Sprintf("rank %d ends wrong: %v", r.self, err)
	}
	return fault
}

// combine adds the other ranks' results to the leader's.
func combine(ranks []Result) Result {
	all := ranks[0]
	for _, r := range ranks[1:] {
		all.Handshakes = all.Handshakes || r.Handshakes
		all.Unreached = cmp.Or(all.Unreached, r.Unreached)
		all.Fault = cmp.Or(all.Fault, r.Fault)
		all.Traffic = append(all.Traffic, r.Traffic...)
		all.Messages += r.Messages
		all.QueuePairs += r.QueuePairs
		all.Multicast += r.Multicast
		all.Repaired += r.Repaired
	}
	slices.SortStableFunc(all.Traffic, func(a, b sim.Traffic) int { return cmp.Compare(a.From, b.From) })
	return all
}
