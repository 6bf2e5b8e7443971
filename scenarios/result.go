package scenarios

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/recovery"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Seconds is a time in a result.
type Seconds = units.Seconds

func seconds(t units.Time) Seconds { return Seconds(t.Seconds()) }

// Status says whether a job finished.
type Status string

// The statuses.
const (
	OK     Status = "ok"
	Failed Status = "failed"
)

// Result is one case in one trial.
type Result struct {
	Operation string      `json:"operation"`
	Algorithm string      `json:"algorithm"`
	Planner   string      `json:"planner,omitempty"`
	Ranks     int         `json:"ranks"`
	Size      units.Bytes `json:"size_bytes"`
	// GroupSize and GroupStride are given if the ranks make the call in groups.
	GroupSize   int    `json:"group_size,omitempty"`
	GroupStride int    `json:"group_stride,omitempty"`
	Status      Status `json:"status"`
	// Reason says why a job failed.
	Reason   string  `json:"reason,omitempty"`
	Time     Seconds `json:"time_s"`
	Messages int64   `json:"messages"`
	// Ran is the algorithm that ran in place of the one asked for, and Why the reason.
	Ran string `json:"ran,omitempty"`
	Why string `json:"why,omitempty"`
	// The bandwidths are in bytes per second of communication, as nccl-tests defines them.
	AlgorithmBandwidth float64 `json:"algorithm_bandwidth_bytes_per_s"`
	BusBandwidth       float64 `json:"bus_bandwidth_bytes_per_s"`
	// LowerBound, Bottleneck and Parts are explained at [sim.Result].
	LowerBound Seconds   `json:"lower_bound_s"`
	Bottleneck string    `json:"bottleneck,omitempty"`
	Parts      Parts     `json:"parts"`
	Busiest    *LinkLoad `json:"busiest,omitempty"`
	Packets    *Packets  `json:"packets,omitempty"`
	// Disturbance is nil unless something is to fail during the run.
	*Disturbance
	// Iterations and CommunicationShare are given for a job of several iterations.
	Iterations         int      `json:"iterations,omitempty"`
	CommunicationShare *float64 `json:"communication_share,omitempty"`
	// Startup is spent on connections before the clock starts.
	Startup Seconds `json:"startup_s,omitempty"`
	Sweep   Swept   `json:"sweep,omitempty"`
	// Forgone counts the running hosts that a job of as many ranks as fit went without, as they were cut off.
	Forgone int `json:"hosts_forgone,omitempty"`
	// Weight is that of the case in the job's mix, if it has one.
	Weight float64 `json:"weight,omitempty"`
	// Case numbers the combinations of the job's lists. It is the same in every trial.
	Case int `json:"case"`
	Trial
	// Traffic holds source, destination, messages and bytes.
	Traffic [][4]int64 `json:"traffic,omitzero"`

	// contest is the same for cases that differ only in algorithm or planner.
	contest   string
	algorithm algos.Algorithm
	call      *algos.Job
}

// Parts is a time by cause. See [sim.Parts].
type Parts struct {
	Latency    Seconds `json:"latency_s"`
	Transfer   Seconds `json:"transfer_s"`
	Contention Seconds `json:"contention_s"`
	Host       Seconds `json:"host_s"`
	// Failures is the time lost to failures, checkpoints and logging.
	Failures Seconds `json:"failures_s,omitempty"`
}

// LinkLoad is the use of a link direction or a bus.
type LinkLoad struct {
	Link  string      `json:"link"`
	Bytes units.Bytes `json:"bytes"`
	// Utilisation is the share of the run for which it was busy.
	Utilisation float64 `json:"utilisation"`
}

// describe fills in what is known of a job before it runs.
func (r *Result) describe(job staged, config sim.Config) {
	r.Ranks = job.call.Ranks - job.call.Servers
	r.Ran, r.Why = config.Job.Schedule.Ran, config.Job.Schedule.Why
	if job.Iterations > 1 {
		r.Iterations = job.Iterations
	}
	if job.Group != nil {
		shape := job.Group.among(job.call.Ranks)
		r.GroupSize, r.GroupStride = shape.Size, shape.Stride
	}
}

// reportedShare is the share of its time that an operation reports.
func (job staged) reportedShare() Seconds {
	if job.call.Operation.RoundTrip {
		return 0.5
	}
	return 1
}

// record fills in the figures of a job that finished.
func (r *Result) record(job staged, config sim.Config, t timing) {
	share, iterations := job.reportedShare(), max(job.Iterations, 1)
	r.Status = OK
	r.Time, r.LowerBound, r.Parts = share*t.time, share*t.lowerBound, t.parts.times(share)
	r.Bottleneck = t.bottleneck
	r.recordSent(&t.sent)
	communication := max(0, t.time-seconds(job.Compute)*Seconds(iterations-1))
	if communication > t.time*1e-14 {
		algorithm, bus := job.call.Operation.Volume(job.call.OfTeam(0))
		perSecond := float64(iterations) / float64(share*communication)
		r.AlgorithmBandwidth, r.BusBandwidth = algorithm*perSecond, bus*perSecond
	}
	if iterations > 1 {
		r.CommunicationShare = new(shareOf(communication, t.time))
	}
	if t.busiest.Name != "" {
		r.Busiest = &LinkLoad{t.busiest.Name, t.busiest.Carried, shareOf(t.busy, t.time)}
	}
	if host := config.Hardware.Host; host.Connections != hardware.OnFirstUse {
		r.Startup = seconds(host.ConnectTime) * Seconds(max(0, job.call.Ranks-max(job.RanksPerHost, 1)))
	}
}

func shareOf(part, whole Seconds) float64 {
	if whole == 0 {
		return 0
	}
	return min(1, float64(part/whole))
}

func (r *Result) recordSent(sent *recovery.Tally) {
	r.Messages = sent.Messages()
	if traffic := sent.Traffic(); traffic != nil {
		r.Traffic = make([][4]int64, len(traffic))
		for i, t := range traffic {
			r.Traffic[i] = [4]int64{int64(t.From), int64(t.To), t.Messages, int64(t.Bytes)}
		}
	}
}
