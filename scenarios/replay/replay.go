// Package replay answers what RDMA devices do with a scenario.
package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Replayer replays scenarios on RDMA devices. Every process of a job does so with the same settings.
type Replayer struct {
	// Warmup runs of each case come before the Timed ones.
	Warmup, Timed int
	// Assemble is called once the scenario is known to be sound, with the most that any case needs.
	// It brings the job's processes together, and says which one this is.
	Assemble func(ctx context.Context, ranks, rails int) (*verbs.Process, error)
}

// Replayed is one case as it ran on hardware. Its time, messages, bandwidths and traffic are
// measured, and the time is the median of the runs. Its bound, bottleneck and parts are simulated.
type Replayed struct {
	run.Result
	RanksPerHost int `json:"ranks_per_host,omitempty"`
	// Verified is set if every rank ended with the right data. Otherwise Fault says which did not.
	Verified  bool          `json:"verified"`
	Fault     string        `json:"fault,omitempty"`
	Simulated units.Seconds `json:"simulated_s"`
	Runs      int           `json:"runs"`
	Fastest   units.Seconds `json:"min_s"`
	P10       units.Seconds `json:"p10_s"`
	P90       units.Seconds `json:"p90_s"`
	P99       units.Seconds `json:"p99_s"`
	Slowest   units.Seconds `json:"max_s"`
	// The rest is explained at [verbs.Result] and [verbs.Station].
	Uncertainty  units.Seconds `json:"uncertainty_s"`
	Discarded    int           `json:"discarded_runs"`
	LateRuns     int           `json:"late_runs"`
	RepairedRuns int           `json:"repaired_runs"`
	Handshakes   bool          `json:"multicast_handshakes,omitempty"`
	EagerLimit   units.Bytes   `json:"eager_limit_bytes"`
	QueuePairs   int           `json:"queue_pairs"`
	Multicast    units.Bytes   `json:"multicast_bytes,omitempty"`
	Repaired     units.Bytes   `json:"repaired_bytes,omitempty"`
	// Hosts lists those of its ranks, each once, in the order of their first.
	Hosts string `json:"host_list,omitempty"`
	// Stations is only in the first result, since all have the same.
	Stations  []verbs.Station `json:"stations,omitempty"`
	unreached string
}

// Replay answers what real hardware does with each case of a scenario. Only rank 0 gets the answer.
func (r Replayer) Replay(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Replayed], error) {
	plan, err := Prepare(ctx, d, options)
	if err != nil {
		return study.Answer[Replayed]{}, err
	}
	process, err := r.Assemble(ctx, plan.ranks, plan.rails)
	if err != nil {
		return study.Answer[Replayed]{}, err
	}
	answer := study.Answer[Replayed]{Format: spec.Format, Notes: plan.notes, Results: []Replayed{}}
	var stations []verbs.Station
	if err = r.CheckAgreement(process.Team, d, options); err == nil {
		stations, err = process.Settle()
	}
	if err == nil {
		answer, err = r.Run(process, stations, plan)
	}
	if len(answer.Results) > 0 {
		answer.Results[0].Stations = stations
	}
	if idle := process.Team.Size - plan.ranks; idle > 0 {
		answer.Notes = append(answer.Notes, fmt.Sprintf("the job has %d ranks, so the last %d of the %d processes stay idle", plan.ranks, idle, process.Team.Size))
	}
	answer.Notes = slices.Concat(answer.Notes, Remarks(stations), flawsOf(answer.Results))
	err = Leave(ctx, process.Team, err)
	if process.Team.Rank != team.Leader {
		return study.Answer[Replayed]{}, err
	}
	answer.Incomplete = err != nil
	return answer, err
}

// Leave ends a process's part in a job, together with the others unless it has an error. It returns the first of any process.
func Leave(ctx context.Context, t *team.Team, err error) error {
	if err == nil {
		err = team.Meet(t)
	}
	if err != nil {
		err = cmp.Or(ctx.Err(), t.Err(), err)
	}
	t.Leave(err)
	return err
}

// Run replays a plan on processes that have settled. The leader gives their stations, and gets the results.
func (r Replayer) Run(process *verbs.Process, stations []verbs.Station, plan *Plan) (study.Answer[Replayed], error) {
	answer := study.Answer[Replayed]{Format: spec.Format, Notes: plan.notes, Results: []Replayed{}}
	for i := range plan.cases {
		result, err := r.replay(process, &plan.cases[i], plan.options.Traffic)
		if err != nil {
			return answer, err
		}
		result.Hosts = HostsOf(stations[:min(result.Ranks, len(stations))])
		answer.Results = append(answer.Results, result)
		if plan.options.Progress != nil {
			plan.options.Progress(1, len(plan.cases))
		}
	}
	return answer, nil
}

// HostsOf lists the hosts of some stations, each once.
func HostsOf(stations []verbs.Station) string {
	var hosts []string
	seen := map[string]bool{}
	for _, s := range stations {
		if !seen[s.Host] {
			hosts = append(hosts, s.Host)
		}
		seen[s.Host] = true
	}
	return hostlist.Compress(hosts)
}

// CheckAgreement catches a process that has read another scenario, such as a stale copy on its host.
func (r Replayer) CheckAgreement(t *team.Team, d *spec.Document, options study.Options) error {
	text, err := d.YAML()
	if err != nil {
		return err
	}
	digests, err := team.Gather(t, sha256.Sum256(fmt.Append(nil, text, r.Warmup, r.Timed, *cmp.Or(options.Trial, new(-1)))))
	if other := slices.IndexFunc(digests, func(digest [sha256.Size]byte) bool { return digest != digests[0] }); other >= 0 {
		return fmt.Errorf("rank %d has another scenario or other flags than rank 0", other)
	}
	return err
}

func (r Replayer) replay(process *verbs.Process, c *replayCase, traffic bool) (result Replayed, err error) {
	leads := process.Team.Rank == team.Leader
	if leads { // The simulation comes first, since it names a deadlock at once.
		if result.Result, err = c.simulate(process.Team.Context()); err != nil {
			return result, err
		}
	}
	if c.job.Call == nil {
		return result, nil
	}
	measured, err := process.Replay(verbs.Case{Call: c.job.Call, Job: c.config.Job, Hardware: c.config.Hardware, Warmup: r.Warmup, Timed: r.Timed})
	if err == nil && leads {
		result.measure(c, measured, traffic)
	}
	return result, err
}

func (r *Replayed) measure(c *replayCase, measured verbs.Result, traffic bool) {
	r.Simulated = r.Time
	r.Runs = len(measured.Times)
	r.Verified = measured.Fault == ""
	r.Fault = measured.Fault
	r.RanksPerHost = c.job.RanksPerHost
	r.QueuePairs = measured.QueuePairs
	r.Multicast = measured.Multicast
	r.Repaired = measured.Repaired
	r.Discarded = measured.Discarded
	r.LateRuns = measured.LateRuns
	r.RepairedRuns = measured.RepairedRuns
	r.Handshakes = measured.Handshakes
	r.EagerLimit = measured.EagerLimit
	r.unreached = measured.Unreached
	sorted := make([]float64, len(measured.Times))
	for i, elapsed := range measured.Times {
		sorted[i] = float64(elapsed / time.Nanosecond)
	}
	at := func(share float64, traffic []sim.Traffic) run.Result {
		elapsed := units.Time(units.Quantile(share, sorted, nil)) * units.Nanosecond
		return run.ResultOf(c.job, c.config, &sim.Result{Time: elapsed, Traffic: traffic})
	}
	r.Fastest = at(0, nil).Time
	r.P10 = at(0.1, nil).Time
	r.P90 = at(0.9, nil).Time
	r.P99 = at(0.99, nil).Time
	r.Slowest = at(1, nil).Time
	median := at(0.5, append([]sim.Traffic{}, measured.Traffic...))
	r.Status = study.OK
	r.Reason = ""
	r.Time = median.Time
	// The reported time may be a part of the run's, as in a ping-pong.
	r.Uncertainty = r.Time * units.Seconds(float64(measured.Uncertainty)/max(units.Quantile(0.5, sorted, nil), 1))
	r.Messages = measured.Messages
	r.Packets = nil
	r.AlgorithmBandwidth = median.AlgorithmBandwidth
	r.BusBandwidth = median.BusBandwidth
	r.CommunicationShare = median.CommunicationShare
	if traffic {
		r.Traffic = median.Traffic
	}
}
