package workload

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology/units"
)

// The most messages that a call is simulated in, if it has streams. One whose ranks end at different times
// loses that in a stream, so it gets more.
const (
	mostSlices          = 20_000
	mostStaggeredSlices = 1_000_000
)

// The most messages, or hops of streams, that one kind of parallelism is simulated in before its calls are folded.
// Those that stay inside a node meet little else, so folding them loses little.
const (
	mostInside   = 100_000
	mostCrossing = 5_000_000
)

// isStreamed reports whether the pipelines of a call that is made so many times are to be carried whole.
func (l *Lineup) isStreamed(w *Case, s *schedule.Schedule, times int) bool {
	if !l.engine.Can.Streams || s.Streams == nil || w.Streams == spec.Never {
		return false
	}
	var messages int64
	for _, stream := range s.Streams {
		messages += stream.Messages
	}
	if !s.Streams[0].Staggered {
		return w.Streams == spec.Always || messages*int64(times) > mostSlices
	}
	// Calls that follow each other would overlap.
	return w.Iterations <= 1 && w.source == nil && w.Key == "job" && (w.Streams == spec.Always || messages > mostStaggeredSlices)
}

// shorten picks the shortcuts for the calls of a graph.
func (l *Lineup) shorten(w *Case, graph *schedule.Graph) {
	type kind struct {
		cause  schedule.Cause
		inside bool
	}
	costs := map[kind]float64{}
	for i, uses := range graph.Uses() {
		call := &graph.Calls[i]
		call.Streamed = l.isStreamed(w, &call.Schedule, slices.Max(uses))
		if call.Foldable {
			costs[kind{call.Cause, call.Inside}] += l.costOf(call) * float64(graph.Block*sum(uses))
		}
	}
	for i := range graph.Calls {
		call := &graph.Calls[i]
		cost := costs[kind{call.Cause, call.Inside}]
		isCostly := cost > mostCrossing || call.Inside && cost > mostInside
		call.Folded = call.Foldable && w.Fold != spec.Never && (w.Fold == spec.Always || isCostly)
	}
}

func sum(counts []int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// costOf is what one rank adds to the work of simulating a call once.
func (l *Lineup) costOf(call *schedule.Call) float64 {
	const (
		operations = 1 << 16
		packet     = 4 * units.KiB
	)
	if call.Streamed {
		return float64(len(call.Schedule.Streams[0].Pipelines))
	}
	load := progress.LoadOf(call.Schedule, call.Teams[0][0], operations)
	if l.engine.Can.Packets && !call.Inside {
		return float64(load.Sent) + float64(load.Bytes/packet)
	}
	return float64(load.Sent)
}
