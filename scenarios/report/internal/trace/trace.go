// Package trace writes a recorded run in the JSON trace event format, which Perfetto opens.
package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// event is one entry. A rank is a process, and each of its tracks one or more threads.
type event struct {
	Name    string  `json:"name"`
	Phase   string  `json:"ph"`
	Process int     `json:"pid"`
	Thread  int     `json:"tid"`
	At      float64 `json:"ts"`
	// Duration is in microseconds, as At is.
	Duration *float64 `json:"dur,omitempty"`
	Scope    string   `json:"s,omitempty"`
	Details  details  `json:"args,omitzero"`
}

type details struct {
	Name  string      `json:"name,omitempty"`
	Bytes units.Bytes `json:"bytes,omitempty"`
	// Count and Busy describe a folded span.
	Count int     `json:"count,omitempty"`
	Busy  float64 `json:"busy_us,omitempty"`
}

type trace struct {
	events []event
	// last is the latest process or thread, which share one numbering as they do in Linux.
	process, last int
}

// Write writes the critical path and the failures under a title, and then each recorded rank.
func Write(w io.Writer, title string, run *scenarios.Watched) error {
	var t trace
	t.addProcess(title)
	var hops []slice
	for _, hop := range run.Critical {
		hops = append(hops, slice{fmt.Sprintf("%d to %d", hop.From, hop.To), sim.Span{Start: hop.Start, End: hop.End, Size: hop.Size}})
	}
	t.addTrack("critical path", hops)
	for _, e := range run.Events {
		t.events = append(t.events, event{Name: e.What, Phase: "i", Process: t.process, Thread: t.process, At: microseconds(e.At), Scope: "p"})
	}
	for _, lane := range run.Lanes {
		t.addProcess(fmt.Sprintf("rank %d on %s", lane.Rank, run.Site.HostName(run.Hosts[lane.Rank])))
		for cause := range schedule.Causes {
			t.addTrack(cause.String(), named(lane.Tasks[cause], func(s sim.Span) string { return cmp.Or(s.Name, "several") }))
		}
		for _, a := range run.Absences {
			if a.Rank == lane.Rank {
				t.addTrack("dead", []slice{{"dead", sim.Span{Start: a.From, End: a.Until}}})
			}
		}
		t.addTrack("processor", named(lane.Work, func(sim.Span) string { return "work" }))
		t.addTrack("sending", named(lane.Sent, func(s sim.Span) string { return "to " + peer(s) }))
		t.addTrack("receiving", named(lane.Received, func(s sim.Span) string { return "from " + peer(s) }))
	}
	return json.NewEncoder(w).Encode(struct {
		Unit   string  `json:"displayTimeUnit"`
		Events []event `json:"traceEvents"`
	}{"ns", t.events})
}

func peer(s sim.Span) string {
	if s.Peer == sim.Many {
		return "several"
	}
	return fmt.Sprint(s.Peer)
}

// microseconds is cut to the nanoseconds that Perfetto keeps, lest its rounding make neighbours overlap.
func microseconds(t units.Time) float64 { return float64(t/units.Nanosecond) / 1000 }

// slice is a span with a name.
type slice struct {
	name string
	sim.Span
}

func named(track sim.Track, name func(sim.Span) string) (all []slice) {
	for _, s := range track.Spans {
		own := slice{name(s), s}
		if s.Stalled {
			own.name += ", cut short"
		}
		all = append(all, own)
	}
	return all
}

func (t *trace) addProcess(name string) {
	t.last++
	t.process = t.last
	t.events = append(t.events, event{Name: "process_name", Phase: "M", Process: t.process, Thread: t.process, Details: details{Name: name}})
}

// addTrack opens another thread whenever slices overlap, since those of one thread must not.
func (t *trace) addTrack(name string, all []slice) {
	type thread struct {
		id   int
		free units.Time
	}
	var threads []thread // the least lately used first
	slices.SortStableFunc(all, func(a, b slice) int { return cmp.Compare(a.Start, b.Start) })
	for _, s := range all {
		if len(threads) > 0 && threads[0].free <= s.Start {
			threads = append(threads[1:], thread{threads[0].id, s.End})
		} else {
			t.last++
			threads = append(threads, thread{t.last, s.End})
			t.events = append(t.events, event{Name: "thread_name", Phase: "M", Process: t.process, Thread: t.last, Details: details{Name: name}})
		}
		e := event{Name: s.name, Phase: "X", Process: t.process, Thread: threads[len(threads)-1].id, At: microseconds(s.Start), Details: details{Bytes: s.Size}}
		e.Duration = new(microseconds(s.End - (s.Start - s.Start%units.Nanosecond)))
		if s.Count > 1 {
			e.Details.Count = s.Count
			e.Details.Busy = microseconds(s.Busy)
		}
		t.events = append(t.events, e)
	}
}
