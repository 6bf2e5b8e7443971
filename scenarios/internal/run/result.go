package run

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Result is one case in one trial.
type Result struct {
	Operation string      `json:"operation"`
	Algorithm string      `json:"algorithm"`
	Planner   string      `json:"planner,omitempty"`
	Ranks     int         `json:"ranks"`
	Size      units.Bytes `json:"size_bytes"`
	// GroupSize and GroupStride are given if the ranks make the call in groups.
	GroupSize   int          `json:"group_size,omitempty"`
	GroupStride int          `json:"group_stride,omitempty"`
	Status      study.Status `json:"status"`
	// Reason says why a job failed.
	Reason   string        `json:"reason,omitempty"`
	Time     units.Seconds `json:"time_s"`
	Messages int64         `json:"messages"`
	// LinkBytes is what the job put on all link directions, headers included. It is nil if the job never ran.
	LinkBytes *units.Bytes `json:"link_bytes,omitempty"`
	// Routing is that of the unicasts.
	Routing string `json:"routing,omitempty"`
	// Steps and Segment describe the plan of a multicast.
	Steps   int         `json:"steps,omitempty"`
	Segment units.Bytes `json:"segment_bytes,omitempty"`
	// Protocol and Channels are NCCL's. Streamed is set if its pipelines were carried whole, and not slice by slice.
	Protocol schedule.Protocol `json:"protocol,omitempty"`
	Channels int               `json:"channels,omitempty"`
	Streamed bool              `json:"streamed,omitempty"`
	// Delivery is given for a broadcast.
	*Delivery
	// Ran is the algorithm that ran in place of the one asked for, and Why the reason.
	Ran string `json:"ran,omitempty"`
	Why string `json:"why,omitempty"`
	// The bandwidths are in bytes per second of communication, as nccl-tests defines them.
	AlgorithmBandwidth float64 `json:"algorithm_bandwidth_bytes_per_s"`
	BusBandwidth       float64 `json:"bus_bandwidth_bytes_per_s"`
	// LowerBound, Bottleneck and Parts are explained at [sim.Result].
	LowerBound units.Seconds `json:"lower_bound_s"`
	Bottleneck string        `json:"bottleneck,omitempty"`
	Parts      Parts         `json:"parts"`
	Busiest    *LinkLoad     `json:"busiest,omitempty"`
	Packets    *Packets      `json:"packets,omitempty"`
	// Disturbance is nil unless something is to fail during the run.
	*Disturbance
	// Iterations and CommunicationShare are given for a job of several iterations.
	Iterations         int      `json:"iterations,omitempty"`
	CommunicationShare *float64 `json:"communication_share,omitempty"`
	// Workload is given for a job that is a graph.
	*Workload
	// Jobs is given if there are several, and starts with this one.
	Jobs []Neighbour `json:"jobs,omitempty"`
	// Startup is spent on connections before the clock starts.
	Startup units.Seconds `json:"startup_s,omitempty"`
	Sweep   spec.Swept    `json:"sweep,omitempty"`
	// Forgone counts the running hosts that a job of as many ranks as fit went without, as they were cut off.
	Forgone int `json:"hosts_forgone,omitempty"`
	// Weight is that of the case in the job's mix, if it has one.
	Weight float64 `json:"weight,omitempty"`
	// Case numbers the combinations of the job's lists. It is the same in every trial.
	Case int `json:"case"`
	sites.Trial
	// Traffic holds source, destination, messages and bytes.
	Traffic [][4]int64 `json:"traffic,omitzero"`

	// Effort is about how many messages were simulated one by one or, if it is overdue, would have been.
	// It serves searches, so it is zero without a Deadline in the options, and is not stored.
	Effort int64 `json:"-"`
	// contest is the same for cases that differ only in algorithm or planner.
	contest string
}

// Apart lets a ledger keep the result.
func (r *Result) Apart() (*spec.Swept, *string) { return &r.Sweep, &r.contest }

// Parts is a time by cause. See [sim.Parts].
type Parts struct {
	Latency    units.Seconds `json:"latency_s"`
	Transfer   units.Seconds `json:"transfer_s"`
	Contention units.Seconds `json:"contention_s"`
	Host       units.Seconds `json:"host_s"`
	Compute    units.Seconds `json:"compute_s,omitempty"`
	Bubble     units.Seconds `json:"bubble_s,omitempty"`
	// Failures is the time lost to failures, checkpoints and logging.
	Failures units.Seconds `json:"failures_s,omitempty"`
}

// LinkLoad is the use of a link direction or a bus.
type LinkLoad struct {
	Link  string      `json:"link"`
	Bytes units.Bytes `json:"bytes"`
	// Utilisation is the share of the run for which it was busy.
	Utilisation float64 `json:"utilisation"`
}

// describe fills in what is known of a job before it runs.
func (r *Result) describe(job workload.Staged, config sim.Config) {
	r.Ranks = job.Call.Ranks - job.Call.Servers
	r.Ran, r.Why = config.Job.Schedule.Ran, config.Job.Schedule.Why
	r.Steps, r.Segment = config.Job.Schedule.Plan.Steps, config.Job.Schedule.Plan.Segment
	r.Protocol = config.Job.Schedule.Protocol
	r.Channels = config.Job.Schedule.Channels
	r.Streamed = config.Job.Streamed
	if graph := config.Job.Schedule.Graph; graph != nil {
		r.Streamed = slices.ContainsFunc(graph.Calls, func(call schedule.Call) bool { return call.Streamed })
	}
	if job.Iterations > 1 {
		r.Iterations = job.Iterations
	}
	if job.Group != nil {
		shape := job.Group.Among(job.Call.Ranks)
		r.GroupSize, r.GroupStride = shape.Size, shape.Stride
	}
}

// reportedShare is the share of its time that an operation reports.
func reportedShare(job workload.Staged) units.Seconds {
	if job.Call.Operation.RoundTrip {
		return 0.5
	}
	return 1
}

// record fills in the figures of a job that finished.
func (r *Result) record(job workload.Staged, config sim.Config, t timing) {
	share := reportedShare(job)
	iterations := max(job.Iterations, 1)
	r.Status = study.OK
	r.Time = share * t.time
	r.LowerBound = share * t.lowerBound
	r.Parts = t.parts.times(share)
	r.Bottleneck = t.bottleneck
	r.recordSent(&t.sent)
	between := units.SecondsOf(job.Compute) * units.Seconds(iterations-1)
	communication := max(0, t.time-between)
	if graph := config.Job.Schedule.Graph; graph != nil {
		r.recordWorkload(job, graph, &t)
		communication = r.Exposed
	}
	if communication > t.time*1e-14 {
		algorithm, bus := job.Call.Operation.Volume(job.Call.OfTeam(0))
		perSecond := float64(iterations) / float64(share*communication)
		r.AlgorithmBandwidth = algorithm * perSecond
		r.BusBandwidth = bus * perSecond
	}
	if iterations > 1 || r.Workload != nil {
		r.CommunicationShare = new(shareOf(communication, t.time))
	}
	if t.busiest.Name != "" {
		r.Busiest = &LinkLoad{t.busiest.Name, t.busiest.Carried, shareOf(t.busy, t.time)}
	}
	if host := config.Hardware.Host; host.Connections != hardware.OnFirstUse {
		r.Startup = units.SecondsOf(host.ConnectTime) * units.Seconds(max(0, job.Call.Ranks-max(job.RanksPerHost, 1)))
	}
}

func shareOf(part, whole units.Seconds) float64 {
	if whole == 0 {
		return 0
	}
	return min(1, float64(part/whole))
}

func (r *Result) recordSent(sent *recovery.Tally) {
	r.Messages = sent.Messages()
	r.LinkBytes = new(sent.LinkBytes())
	if traffic := sent.Traffic(); traffic != nil {
		r.Traffic = make([][4]int64, len(traffic))
		for i, t := range traffic {
			r.Traffic[i] = [4]int64{int64(t.From), int64(t.To), t.Messages, int64(t.Bytes)}
		}
	}
}

// ResultOf has only the figures of a run that was timed elsewhere.
func ResultOf(job workload.Staged, config sim.Config, timed *sim.Result) (r Result) {
	r.record(job, config, timingOf(timed))
	return r
}
