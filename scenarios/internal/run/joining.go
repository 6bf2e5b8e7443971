package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/failure"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// join lays the takes on one clock.
func (r *reel) join(site *sites.Site) *Watched {
	w := &Watched{Site: site, Health: site.Health.Clone(), Hosts: slices.Clone(r.hosts), Takes: r.episode}
	switch {
	case len(w.Takes) > 0:
		w.Start = *w.Takes[0].origin
	case r.calm != nil:
		w.Takes = []Take{*r.calm}
	default:
		return w
	}
	w.Recording = &sim.Recording{Busy: make([]units.Time, site.Channels())}
	for i := range w.Takes {
		t := &w.Takes[i]
		if i > 0 {
			t.Start = max(w.Length, (*t.origin - w.Start).Time())
			w.Events = append(w.Events, sim.Event{At: t.Start, What: t.opening()})
		}
		w.Length = t.Start + t.Outcome.Time
		w.Iterations = max(w.Iterations, t.Job.Iterations, 1)
		w.addFaults(t, i == 0)
		for _, e := range t.Outcome.Events {
			w.Events = append(w.Events, sim.Event{At: t.Start + e.At, What: e.What})
		}
	}
	for member, rank := range w.Takes[0].Members {
		w.Hosts[rank] = w.Takes[0].Job.Hosts[member]
	}
	w.findAbsences()
	for i := range w.Takes {
		w.addRecording(&w.Takes[i])
	}
	w.describeFaults()
	return w
}

func (t *Take) opening() string {
	if t.Rescued > 0 {
		return "ranks that hold the data adopt the orphans"
	}
	return fmt.Sprintf("the operation starts again, on %d ranks", len(t.Members))
}

// addFaults adds a take's faults, except those that an earlier take has met.
func (w *Watched) addFaults(t *Take, isFirst bool) {
	// The takes' clocks agree only to within rounding.
	grain := max(units.Nanosecond, (w.Start * 1e-14).Time())
	for _, f := range t.faults {
		if f.At > sim.LongAgo {
			f.At += t.Start
		}
		f.Until = min(f.Until, units.Forever-t.Start) + t.Start
		isKnown := slices.ContainsFunc(w.Faults, func(known sim.Fault) bool {
			isSameTime := max(known.At-f.At, f.At-known.At) <= grain || f.At <= sim.LongAgo
			return isSameTime && slices.Equal(known.Hosts, f.Hosts) && slices.Equal(known.Nodes, f.Nodes) && slices.Equal(known.Links, f.Links)
		})
		if f.Until > 0 && (isFirst || !isKnown) {
			w.Faults = append(w.Faults, f)
			f.Apply(w.Health)
		}
	}
}

// describeFaults adds events for the faults, each before the responses at the same instant.
func (w *Watched) describeFaults() {
	var events []sim.Event
	for _, f := range w.Faults {
		name := failure.NameParts(w.Site.Cluster, &f)
		begins, lasts := " fails", " is down already"
		if !f.Outage() {
			begins, lasts = " slows down", " is slow already"
		}
		if f.At < 0 {
			begins = lasts
		}
		events = append(events, sim.Event{At: max(f.At, 0), What: name + begins})
		if f.Until < w.Length {
			events = append(events, sim.Event{At: f.Until, What: name + " is back to normal"})
		}
	}
	w.Events = append(events, w.Events...)
	slices.SortStableFunc(w.Events, func(a, b sim.Event) int { return cmp.Compare(a.At, b.At) })
}

// findAbsences has a rank dead from when its host fails until a later take has it again.
func (w *Watched) findAbsences() {
	hosts := slices.Clone(w.Hosts)
	// open has the place of each absence that has not ended.
	open := map[schedule.Rank]int{}
	for i := range w.Takes {
		t := &w.Takes[i]
		for member, rank := range t.Members {
			if place, isAbsent := open[rank]; isAbsent && !t.isDeadOnArrival(member) {
				w.Absences[place].Until = t.Start
				delete(open, rank)
			}
			hosts[rank] = t.Job.Hosts[member]
		}
		end := w.Length
		if i+1 < len(w.Takes) {
			end = w.Takes[i+1].Start
		}
		deaths := w.deaths(t.Start, end)
		for rank, host := range hosts {
			at, dies := deaths[host]
			if _, isAbsent := open[schedule.Rank(rank)]; dies && !isAbsent {
				open[schedule.Rank(rank)] = len(w.Absences)
				w.Absences = append(w.Absences, Absence{schedule.Rank(rank), at, w.Length})
			}
		}
	}
}

func (t *Take) isDeadOnArrival(member int) bool {
	return slices.ContainsFunc(t.faults, func(f sim.Fault) bool {
		return f.KillsHosts() && f.At < 0 && f.Until > 0 && slices.Contains(f.Hosts, t.Job.Hosts[member])
	})
}

// deaths says when each host that is down at some time in a stretch first is.
func (w *Watched) deaths(from, until units.Time) map[topology.HostID]units.Time {
	deaths := map[topology.HostID]units.Time{}
	for _, f := range w.Faults {
		if !f.KillsHosts() || f.At > until || f.Until <= from {
			continue
		}
		for _, host := range f.Hosts {
			if at, known := deaths[host]; !known || f.At < at {
				deaths[host] = max(f.At, from)
			}
		}
	}
	return deaths
}

// addRecording appends a take's recording. Takes may sample different ranks; only those of the first are kept.
func (w *Watched) addRecording(t *Take) {
	own := t.Outcome.Recording
	if w.Lanes == nil {
		w.Lanes = w.lanesFor(t)
	}
	for i := range own.Lanes {
		rank := t.Members[own.Lanes[i].Rank]
		place, hasLane := slices.BinarySearchFunc(w.Lanes, rank, func(l sim.Lane, rank schedule.Rank) int { return cmp.Compare(l.Rank, rank) })
		if !hasLane {
			continue
		}
		end := units.Forever
		for _, a := range w.Absences {
			if a.Rank == rank && a.Until > t.Start {
				end = min(end, a.From-t.Start)
			}
		}
		tracks := own.Lanes[i].Tracks()
		for j, track := range w.Lanes[place].Tracks() {
			track.Extend(tracks[j], t.Start, end, t.Members)
		}
	}
	for _, hop := range own.Critical {
		w.Critical = append(w.Critical, sim.Hop{Start: t.Start + hop.Start, End: t.Start + hop.End, From: t.Members[hop.From], To: t.Members[hop.To], Size: hop.Size})
	}
	w.Thinned = w.Thinned || own.Thinned
	for c, busy := range own.Busy {
		w.Busy[c] += busy
	}
}

// lanesFor makes a lane for every rank, dead or not. If there are too many, it keeps to those that the take samples.
func (w *Watched) lanesFor(t *Take) (lanes []sim.Lane) {
	const mostForAll = 256
	sampled := t.Outcome.Recording.Lanes
	if len(w.Hosts) <= mostForAll {
		for rank := range schedule.Rank(len(w.Hosts)) {
			lanes = append(lanes, sim.Lane{Rank: rank})
		}
		return lanes
	}
	for _, lane := range sampled {
		lanes = append(lanes, sim.Lane{Rank: t.Members[lane.Rank]})
	}
	slices.SortFunc(lanes, func(a, b sim.Lane) int { return cmp.Compare(a.Rank, b.Rank) })
	return lanes
}
