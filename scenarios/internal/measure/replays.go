package measure

import (
	"cmp"

	"github.com/fabricsim/fabricsim/topology/units"
)

// replayed is what a result of `replay` says of its runs. One of `run` has none of it.
type replayed struct {
	Runs int `json:"runs"`
	// RepairedRuns is nil if a release wrote it that timed each rank from a barrier.
	RepairedRuns *int        `json:"repaired_runs"`
	LateRuns     int         `json:"late_runs"`
	Repaired     units.Bytes `json:"repaired_bytes"`
	Handshakes   bool        `json:"multicast_handshakes"`
	EagerLimit   units.Bytes `json:"eager_limit_bytes"`
	Hosts        string      `json:"host_list"`
}

var replayColumns = []string{"runs", "repaired_runs", "late_runs", "repaired_bytes", "multicast_handshakes", "eager_limit_bytes", "host_list"}

// replayed refuses a cell that it cannot read. Taken for zero, that would pass a flawed result as sound.
func (r record) replayed() (replayed, error) {
	x := replayed{Hosts: r.cell("host_list")}
	if r.cell("verified") == "" { // Another table may have columns of the same names.
		return x, nil
	}
	var repairedRuns int
	err := cmp.Or(
		readCell(r, "runs", tally, &x.Runs),
		readCell(r, "late_runs", tally, &x.LateRuns),
		readCell(r, "repaired_runs", tally, &repairedRuns),
		readCell(r, "repaired_bytes", size, &x.Repaired),
		readCell(r, "multicast_handshakes", truth, &x.Handshakes),
		readCell(r, "eager_limit_bytes", size, &x.EagerLimit),
	)
	if r.cell("repaired_runs") != "" {
		x.RepairedRuns = &repairedRuns
	}
	return x, err
}

// isSound reports whether a replay timed what is simulated, and notes why not.
func (r *reader) isSound(x *replayed) bool {
	switch {
	case x.RepairedRuns == nil && x.Repaired > 0 || x.RepairedRuns != nil && *x.RepairedRuns > 0:
		r.note("results whose multicasts needed repair are left out")
	case x.LateRuns > 0:
		r.note("results whose runs started late are left out")
	case x.Handshakes:
		r.note("results that include the handshakes of multicasts are left out")
	default:
		if x.Runs > 0 && x.RepairedRuns == nil {
			r.note("an earlier release timed these from a barrier, which adds up to several latencies; replay them again")
		}
		return true
	}
	return false
}

func (x *replayed) describe(p *Point) {
	p.EagerLimit = max(x.EagerLimit, 0)
	p.Hosts = x.Hosts
}
