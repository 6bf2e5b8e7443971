package sim

import (
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Result is what a run found.
type Result struct {
	// Time is when the last rank finished. All start at zero.
	Time units.Time
	// MeanTime is when a rank finished, on average.
	MeanTime units.Time
	// Messages counts sends to other ranks. A multicast counts once.
	Messages int64
	// Parts divides Time along the chain of operations that ended last.
	Parts Parts
	// Busiest is the link direction or bus that was busy longest.
	Busiest Load
	// LowerBound is a time that the schedule cannot beat on these routes, however links are shared:
	// that of the last chain with no contention, or that for which the busiest link is busy.
	LowerBound units.Time
	// Traffic is sorted by source and destination. It is nil unless Config.Traffic is set.
	Traffic []Traffic
	// Loss is nil if faults cost the job no rank and no data. Otherwise Time is when the job stopped.
	Loss *Loss
	// Events are the responses to faults, in order.
	Events []Event
	// Packets is nil unless the engine moves packets.
	Packets *network.Packets
	// Recording is nil unless Config.Record is set.
	Recording *Recording
}

// Parts is a time by cause.
type Parts struct {
	// Latency is spent in links, switches and NICs, and on handshakes.
	Latency units.Time
	// Transfer is what the bytes would take on an empty network.
	Transfer units.Time
	// Contention is lost to sharing links and waiting for NICs.
	Contention units.Time
	// Host is processor time: overheads, copies, reductions and compute.
	Host units.Time
}

// Load is the use of one link direction or bus.
type Load struct {
	Name    string
	Carried units.Bytes
	// Busy is the time that Carried takes at its full rate.
	Busy units.Time
}

// Bottleneck names the largest cause of the time: "latency", "host", or the busiest link or bus.
// It is "none" for a run that takes no time.
func (r Result) Bottleneck() string {
	p, network := r.Parts, max(r.Parts.Transfer+r.Parts.Contention, min(r.Busiest.Busy, r.Time))
	switch {
	case r.Time == 0:
		return "none"
	case p.Latency >= max(network, p.Host):
		return "latency"
	case p.Host >= network || r.Busiest.Name == "":
		return "host"
	}
	return r.Busiest.Name
}

func (s *simulation) result() Result {
	j := s.jobs[0]
	end := j.end
	r := Result{Time: end.at, Messages: j.messages, Busiest: s.busiest(), Traffic: j.traffic.sorted(), Packets: s.packets()}
	r.MeanTime = units.Picoseconds(j.finishes / float64(len(j.Hosts)))
	r.Parts = Parts{Latency: end.latency, Host: end.host, Transfer: min(end.transfer, max(0, end.at-end.latency-end.host))}
	r.LowerBound = min(end.explained(), r.Time)
	r.Parts.Contention = r.Time - r.LowerBound
	if len(s.jobs) == 1 { // The background's bytes need not precede the job's.
		r.LowerBound = max(r.LowerBound, min(r.Busiest.Busy, r.Time))
	}
	if s.faults != nil {
		if r.Events, r.Loss = s.faults.events, s.faults.loss; r.Loss != nil {
			r.Time = s.settleFates()
		}
	}
	if j.recorder != nil {
		r.Recording = j.recorder.finish(r.Time)
	}
	return r
}

func (s *simulation) busiest() Load {
	var most Load
	var mostBusy float64
	var which topology.Channel
	for c := range topology.Channel(s.setting.Channels()) {
		if carried := s.network.Carried(c); carried > 0 {
			if busy := float64(carried) / float64(s.setting.Capacity(c)); busy > mostBusy {
				which, most.Carried, mostBusy = c, carried, busy
			}
		}
	}
	if most.Carried > 0 {
		most.Name, most.Busy = s.channelName(which), s.setting.Capacity(which).TimeFor(most.Carried)
	}
	return most
}
