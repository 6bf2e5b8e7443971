package run

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// worstLinks is the number of links in a result, unless all are asked for.
const worstLinks = 5

// Packets is what the packet engine adds to a result. See [network.Packets].
type Packets struct {
	Sent    int64     `json:"sent"`
	Hops    int64     `json:"hops"`
	Lost    int64     `json:"lost"`
	Latency Latencies `json:"message_latency"`
	// Stalled is summed over all links, and PeakQueue is the highest of any.
	Stalled   units.Seconds `json:"stalled_s"`
	PeakQueue units.Bytes   `json:"peak_queue_bytes"`
	// Links has the longest stalled first, then the busiest. It is cut short unless AllLinks is set.
	Links    []LinkUse `json:"links"`
	AllLinks bool      `json:"all_links"`
}

// Latencies sums up the times that the measured job's messages spent in the fabric.
type Latencies struct {
	P50 units.Seconds `json:"p50_s"`
	P90 units.Seconds `json:"p90_s"`
	P99 units.Seconds `json:"p99_s"`
	Max units.Seconds `json:"max_s"`
}

// LinkUse is what packets met with on one link direction. See [network.ChannelUse].
type LinkUse struct {
	LinkLoad
	Stalled   units.Seconds `json:"stalled_s"`
	PeakQueue units.Bytes   `json:"peak_queue_bytes"`
}

// packetsOf describes the packets of all a curve's iterations, in a run that took the given time.
func (r *Runner) packetsOf(site *sites.Site, curve *steady.Curve, time units.Seconds) *Packets {
	return describePackets(site.Fabric, &curve.Longer.Result, float64(curve.Iterations)/float64(curve.Longer.Iterations), time, r.Point.Study.Links)
}

// describePackets counts a simulation's packets so many times, in a run that took the given time.
func describePackets(f *topology.Fabric, outcome *sim.Result, times float64, time units.Seconds, allLinks bool) *Packets {
	all := func(count int64) int64 { return recovery.Count(times * float64(count)) }
	total := func(t units.Time) units.Seconds { return units.Seconds(times) * units.SecondsOf(t) }
	counted := outcome.Packets
	if counted == nil {
		return nil
	}
	l := counted.Latency
	p := &Packets{
		Sent: all(counted.Sent), Hops: all(counted.Hops), Lost: all(counted.Lost), Links: []LinkUse{}, AllLinks: allLinks,
		Latency: Latencies{units.SecondsOf(l.P50), units.SecondsOf(l.P90), units.SecondsOf(l.P99), units.SecondsOf(l.Max)},
	}
	var worst []network.ChannelUse
	rank := func() {
		slices.SortFunc(worst, func(a, b network.ChannelUse) int {
			return cmp.Or(cmp.Compare(b.Stalled, a.Stalled), cmp.Compare(b.Busy, a.Busy), cmp.Compare(a.Channel, b.Channel))
		})
		if !allLinks {
			worst = worst[:min(len(worst), worstLinks)]
		}
	}
	for use := range counted.Channels {
		p.Stalled += total(use.Stalled)
		p.PeakQueue = max(p.PeakQueue, use.PeakQueue)
		worst = append(worst, use)
		if !allLinks && len(worst) == 2*worstLinks {
			rank()
		}
	}
	rank()
	for _, use := range worst {
		load := LinkLoad{f.ChannelName(use.Channel), units.Bytes(all(int64(use.Carried))), shareOf(total(use.Busy), time)}
		p.Links = append(p.Links, LinkUse{load, total(use.Stalled), use.PeakQueue})
	}
	return p
}
