package sim_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/internal/record"
	"github.com/fabricsim/fabricsim/topology/units"
)

const ns = units.Nanosecond

func recorded(t *testing.T, c sim.Config) *sim.Recording {
	t.Helper()
	c.Engine = flow.Engine(flow.Config{Exact: true}) // A recording takes every step, so the plain run must too.
	plain, _ := sim.Run(t.Context(), c)
	c.Record = true
	result, err := sim.Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	recording := result.Recording
	result.Recording = nil
	if !reflect.DeepEqual(result, plain) {
		t.Errorf("recording changed the result from %+v to %+v", plain, result)
	}
	return recording
}

// Rank 1 is ready to send at 10 ns, but its receiver is busy with rank 3 until 100 ns and then computes
// for 5 ns. So the path runs through rank 3's message, and not through rank 0's.
func TestTheCriticalPathFollowsWhoeverWasLate(t *testing.T) {
	r := recorded(t, onOneSwitch(t, script(
		func(s *schedule.Step) { s.Send(1, opaque(10)) },
		func(s *schedule.Step) { s.Recv(0, opaque(10)); s.Wait(); s.Send(2, opaque(20)) },
		func(s *schedule.Step) {
			s.Recv(3, opaque(100))
			s.Wait()
			s.Compute(5 * ns)
			s.Wait()
			s.Recv(1, opaque(20))
		},
		func(s *schedule.Step) { s.Send(2, opaque(100)) },
	)))
	if want := []sim.Hop{{Start: 0, End: 100 * ns, From: 3, To: 2, Size: 100}, {Start: 105 * ns, End: 125 * ns, From: 1, To: 2, Size: 20}}; !slices.Equal(r.Critical, want) {
		t.Errorf("the path is %v; want %v", r.Critical, want)
	}
	lane := r.Lanes[2]
	if want := []sim.Span{{Start: 100 * ns, End: 105 * ns, Busy: 5 * ns, Peer: 2, Count: 1, Name: "compute"}}; !slices.Equal(lane.Tasks[schedule.Computing].Spans, want) || len(lane.Received.Spans) != 2 || r.Folded() {
		t.Errorf("rank 2 has %+v; want the work %v and two receives", lane, want)
	}
	if busiest := slices.Max(r.Busy); busiest != 120*ns {
		t.Errorf("the busiest link has %v; want the 120 bytes to rank 2", busiest)
	}
}

// Each of 1,024 ranks sends a byte to its neighbour 1,200 times, which is over every limit.
func TestALongRecordingIsBoundedAndKeepsItsTotals(t *testing.T) {
	const ranks, steps = 1024, 1200
	r := recorded(t, onOneSwitch(t, schedule.New(ranks, schedule.Rounds("ring", steps, func(s *schedule.Step, rank schedule.Rank, _ int) {
		s.Send((rank+1)%ranks, opaque(1))
		s.Recv((rank+ranks-1)%ranks, opaque(1))
	}))))
	spans := 0
	for _, lane := range r.Lanes {
		spans += len(lane.Sent.Spans) + len(lane.Received.Spans)
		var sum sim.Span
		for _, span := range lane.Sent.Spans {
			sum.Count, sum.Size, sum.Busy = sum.Count+span.Count, sum.Size+span.Size, sum.Busy+span.Busy
		}
		if want := (sim.Span{Count: steps, Size: steps, Busy: steps * ns}); sum != want {
			t.Fatalf("rank %d sent %+v; want %+v", lane.Rank, sum, want)
		}
	}
	if len(r.Lanes) != record.MaxRecordedRanks || spans > record.MaxRecordedSpans || !r.Folded() {
		t.Errorf("%d lanes hold %d spans; folded: %v", len(r.Lanes), spans, r.Folded())
	}
	if last := r.Critical[len(r.Critical)-1]; !r.Thinned || len(r.Critical) >= steps || r.Critical[0].Start != 0 || last.End != steps*ns {
		t.Errorf("the path has %d hops, up to %v; thinned: %v", len(r.Critical), last.End, r.Thinned)
	}
}
