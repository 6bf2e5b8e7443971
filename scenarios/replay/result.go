package replay

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/topology/units"
)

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

// Flaw says why a result's time is not that of what is simulated. It is empty for one that is sound.
func (r *Replayed) Flaw() string {
	switch {
	case r.RepairedRuns > 0:
		return "most runs lost datagrams and were repaired"
	case r.LateRuns > 0:
		return "most runs started late"
	case r.Handshakes:
		return "the members of multicast groups wait for word from each other, which a simulation leaves out"
	}
	return ""
}

func flawsOf(results []Replayed) (notes []string) {
	cases := map[string]int{}
	for i := range results {
		r := &results[i]
		if r.unreached != "" && !slices.Contains(notes, r.unreached) {
			notes = append(notes, r.unreached)
		}
		cases[r.Flaw()]++
	}
	delete(cases, "")
	for _, flaw := range slices.Sorted(maps.Keys(cases)) {
		notes = append(notes, fmt.Sprintf("in %d of %d cases %s; calibrate and validate leave those out", cases[flaw], len(results), flaw))
	}
	return notes
}
