package sim

import (
	"math"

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
	// Skipped is how many of them were not simulated, since their steps repeated earlier ones exactly.
	Skipped int64
	// LinkBytes sums what the job put on all link directions, headers included.
	LinkBytes units.Bytes
	// Parts divides Time along the chain of operations that ended last.
	Parts Parts
	// Blame does so by kind of parallelism. It is zero unless the job's graph has kinds.
	Blame Blame
	// Busiest is the link direction or bus that was busy longest, of those that the job used.
	Busiest Load
	// LowerBound is a time that the schedule cannot beat on these routes, however links are shared:
	// that of the last chain with no contention, or that which its own bytes take on one link.
	LowerBound units.Time
	// Traffic is sorted by source and destination. It is nil unless Config.Traffic is set.
	Traffic []Traffic
	// Loss is nil if faults cost the job no rank and no data. Otherwise Time is when the job stopped.
	Loss *Loss
	// Events are the responses to faults, in order, up to MaxEvents.
	Events []Event
	// Waited is set if a transfer of the job had to wait for the fabric to respond to a fault.
	Waited bool
	// Resent is the bytes of multicasts that were sent again to fill gaps, and Entries counts the table entries that repairs changed.
	Resent  units.Bytes
	Entries int
	// Receipts is nil unless Config.Receipts is set.
	Receipts *Receipts
	// Lossy is set if the engine could lose packets.
	Lossy bool
	// Laps is nil unless Config.Laps is set.
	Laps *Laps
	// FirstEnds has when each job first finished, or Forever. It is nil unless Config.AwaitAll is set.
	FirstEnds []units.Time
	// Effort counts the events that were simulated, and the engine's own steps.
	Effort int64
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
	// Host is processor time that goes into communicating: overheads, copies and reductions.
	Host    units.Time
	Compute units.Time
}

// Load is the use of one link direction or bus.
type Load struct {
	Name    string
	Carried units.Bytes
	// Busy is the time that Carried takes at its full rate.
	Busy units.Time
}

// Bottleneck names the largest cause of the time: "compute", "latency", "host", or the busiest link or bus.
// It is "none" for a run that takes no time.
func (r Result) Bottleneck() string {
	p := r.Parts
	network := max(r.Parts.Transfer+r.Parts.Contention, min(r.Busiest.Busy, r.Time))
	switch {
	case r.Time == 0:
		return "none"
	case p.Compute > 0 && p.Compute >= max(network, p.Latency, p.Host):
		return "compute"
	case p.Latency >= max(network, p.Host):
		return "latency"
	case p.Host >= network || r.Busiest.Name == "":
		return "host"
	}
	return r.Busiest.Name
}

// result is asked for once the run is over.
func (j *job) result() Result {
	s := j.sim
	busiestInside := j.countEchoes()
	r := Result{
		Time: j.end.at, MeanTime: units.Picoseconds(j.finishes / float64(len(j.Hosts))), Parts: j.end.parts(),
		Messages: j.sent.Messages, Skipped: j.sent.Skipped, Traffic: j.sent.Traffic(),
		Loss: j.loss, Events: j.events, Waited: j.waited, Resent: j.resent, Entries: len(j.entries),
		Effort: s.fired + j.probeEffort(), Lossy: s.setting.Needs.Lossy,
	}
	if counter, counts := s.network.(network.PacketCounter); counts {
		r.Packets = counter.Packets()
	}
	if engine, toils := s.network.(network.Toiler); toils {
		r.Effort += engine.Effort()
	}
	s.closeAccounts()
	var ownBusy units.Time
	r.Busiest, ownBusy, r.LinkBytes = s.loads()
	if busiestInside.Busy > r.Busiest.Busy {
		r.Busiest = busiestInside
	}
	if j.blamer != nil {
		r.Blame = j.blamer.Finish()
	}
	r.LowerBound = max(r.Time-r.Parts.Contention, min(ownBusy, r.Time))
	if r.Loss != nil {
		r.Time = j.settleFates()
	}
	if j.laps != nil {
		r.Laps = j.laps.Finish(r.Time)
		r.Laps.BackgroundRounds = s.fewestRounds()
	}
	if j.receipts != nil {
		r.Receipts = j.receipts.Finish(max(j.Iterations, 1), j.isDead)
	}
	if j.recorder != nil {
		r.Recording = j.recording(r.Time)
	}
	return r
}

// fewestRounds is that of the jobs that still repeat, or -1 if none does.
func (s *simulation) fewestRounds() int {
	fewest := -1
	for _, j := range s.jobs {
		if j.repeats && j.goesOn() && (fewest < 0 || j.rounds < fewest) {
			fewest = j.rounds
		}
	}
	return fewest
}

// closeAccounts takes what has yet to arrive off the links' loads, and has those measured at their full rates.
func (s *simulation) closeAccounts() {
	clear(s.setting.Slowed)
	if len(s.jobs) == 1 && s.faults == nil {
		return
	}
	for _, id := range s.network.Crossing(func(topology.Channel) bool { return true }) {
		s.keep(id, s.network.Stop(id))
	}
}

// carried counts what shortcuts have spared too.
func (s *simulation) carried(c topology.Channel) units.Bytes {
	if len(s.spared) == 0 {
		return s.network.Carried(c)
	}
	return s.network.Carried(c) + s.spared[c]
}

// loads looks at the channels that the measured job used. It gives the one that all jobs kept busy
// longest, the longest that the job's own bytes take on any, and their sum over all links.
func (s *simulation) loads() (most Load, ownBusy units.Time, onLinks units.Bytes) {
	var mostBusy, mostOwn float64
	var busiest topology.Channel
	for c := range topology.Channel(s.setting.Channels()) {
		carried := s.carried(c)
		own := carried
		if s.setting.Own != nil {
			own = s.setting.Own[c]
		}
		if own == 0 {
			continue
		}
		if int(c) < s.fabric.Channels() {
			onLinks = min(onLinks+own, math.MaxInt64/2)
		}
		capacity := s.setting.Capacity(c)
		if busy := float64(carried) / float64(capacity); busy > mostBusy {
			mostBusy, busiest = busy, c
			most.Carried = carried
		}
		if busy := float64(own) / float64(capacity); busy > mostOwn {
			mostOwn = busy
			ownBusy = capacity.TimeFor(own)
		}
	}
	if most.Carried > 0 {
		most.Name = s.buses.ChannelName(busiest)
		most.Busy = s.setting.Capacity(busiest).TimeFor(most.Carried)
	}
	return most, ownBusy, onLinks
}
