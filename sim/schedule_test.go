package sim_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// At 8 Gb/s a byte takes a nanosecond.
func onIdealTree(t *testing.T, shape fattree.Shape, latency units.Time, s schedule.Schedule) sim.Config {
	tree, err := fattree.New(shape, topology.LinkSpec{Rate: 8 * units.Gbps, Latency: latency})
	if err != nil {
		t.Fatal(err)
	}
	hosts := make([]topology.HostID, s.Ranks)
	for rank := range hosts {
		hosts[rank] = topology.HostID(rank)
	}
	return sim.Config{Fabric: tree.Fabric, Router: routing.DModK(tree, topology.NewHealth(tree.Fabric)), Job: sim.Job{Schedule: s, Hosts: hosts}}
}

func onOneSwitch(t *testing.T, s schedule.Schedule) sim.Config {
	return onIdealTree(t, fattree.Shape{Down: []int{s.Ranks}, Up: []int{1}}, 0, s)
}

// script is a schedule of one step, written rank by rank.
func script(ranks ...func(*schedule.Step)) schedule.Schedule {
	return schedule.New(len(ranks), schedule.Once("script", func(s *schedule.Step, rank schedule.Rank) { ranks[rank](s) }))
}

func opaque(size units.Bytes) schedule.Span { return schedule.Untracked.First(size) }

func takesNanoseconds(t *testing.T, c sim.Config, want units.Time) {
	t.Helper()
	if result, err := sim.Run(t.Context(), c); err != nil || result.Time != want*units.Nanosecond {
		t.Errorf("got %v, %v; want %d ns", result.Time, err, want)
	}
}

func TestTwoRanksThatBothReceiveFirstEndAtOnce(t *testing.T) {
	c := onOneSwitch(t, schedule.New(2, schedule.Once("stuck", func(s *schedule.Step, rank schedule.Rank) {
		s.Recv(1-rank, opaque(8))
		s.Wait()
		s.Send(1-rank, opaque(8))
	})))
	// A background job must not keep the run alive.
	c.Background = []sim.Job{onOneSwitch(t, script(func(s *schedule.Step) { s.Send(1, opaque(8)) }, func(s *schedule.Step) { s.Recv(0, opaque(8)) })).Job}
	_, err := sim.Run(t.Context(), c)
	if deadlock, ok := errors.AsType[*progress.DeadlockError](err); !ok || !deadlock.Cycle ||
		!strings.Contains(err.Error(), "rank 0 waits to receive from rank 1; rank 1 waits to receive from rank 0") {
		t.Errorf("got %v", err)
	}
}

func TestAnEagerMessageThatNobodyReceivesIsAnError(t *testing.T) {
	c := onOneSwitch(t, script(func(s *schedule.Step) { s.Send(1, opaque(8)) }, func(*schedule.Step) {}))
	c.Hardware.Host.EagerLimit = 100
	if _, err := sim.Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), "rank 1 never receives") {
		t.Errorf("got %v", err)
	}
}

func TestALaterOperationOverlapsTheNextWait(t *testing.T) {
	for patience, want := range []units.Time{1000 + 600, 1000} {
		takesNanoseconds(t, onOneSwitch(t, script(
			func(s *schedule.Step) {
				s.Send(1, opaque(1000)).Later(schedule.Patience(patience))
				s.Wait()
				s.Compute(600 * units.Nanosecond)
			},
			func(s *schedule.Step) { s.Recv(0, opaque(1000)) },
		)), want)
	}
}

func TestWaitUntilGoesOnAfterWhicheverEndsFirst(t *testing.T) {
	// The two share rank 0's link until the short one ends at 200 ns. The long one ends at 1,100 ns.
	takesNanoseconds(t, onOneSwitch(t, script(
		func(s *schedule.Step) {
			s.Recv(1, opaque(1000)).Pool()
			s.Recv(2, opaque(100)).Pool()
			s.WaitUntil(1)
			s.Compute(5000 * units.Nanosecond)
		},
		func(s *schedule.Step) { s.Send(0, opaque(1000)) },
		func(s *schedule.Step) { s.Send(0, opaque(100)) },
	)), 200+5000)
}

func TestAWildcardTakesTheFirstToArrive(t *testing.T) {
	// Rank 2's message goes first, from 0 to 100 ns, though rank 1 comes first in order.
	s := script(
		func(s *schedule.Step) {
			s.Recv(schedule.AnyRank, opaque(100))
			s.Wait()
			s.Recv(schedule.AnyRank, opaque(100))
		},
		func(s *schedule.Step) { s.Compute(500 * units.Nanosecond); s.Send(0, opaque(100)) },
		func(s *schedule.Step) { s.Send(0, opaque(100)) },
	)
	s.Wildcards = true
	takesNanoseconds(t, onOneSwitch(t, s), 500+100)
}

func TestNeedsOrderAGraph(t *testing.T) {
	// The send needs the short compute alone; the long one runs on another processor.
	takesNanoseconds(t, onOneSwitch(t, script(
		func(s *schedule.Step) {
			s.Send(1, opaque(1000))
			s.Compute(900 * units.Nanosecond).CPU = 1
			s.Compute(50 * units.Nanosecond)
			s.Needs = append(s.Needs, schedule.Need{Op: 0, After: 2})
		},
		func(s *schedule.Step) { s.Recv(0, opaque(1000)) },
	)), 50+1000)
}

func TestTimeThatOverflowsIsRefused(t *testing.T) {
	c := onOneSwitch(t, script(func(s *schedule.Step) { s.Compute(60 * units.Day) }))
	c.Job.Iterations = 2
	if _, err := sim.Run(t.Context(), c); !errors.Is(err, sim.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

type fluidFlow struct {
	from, to    schedule.Rank
	path        []topology.Channel
	start, left float64
}

// naiveRates fills all links from nothing, in bytes per nanosecond.
func naiveRates(flows []*fluidFlow) map[*fluidFlow]float64 {
	rates, used := map[*fluidFlow]float64{}, map[topology.Channel]float64{}
	for len(rates) < len(flows) {
		sharers := map[topology.Channel]float64{}
		for _, f := range flows {
			for i := 0; rates[f] == 0 && i < len(f.path); i++ {
				sharers[f.path[i]]++
			}
		}
		slowest, least := flows[0], math.Inf(1)
		for _, f := range flows {
			for _, c := range f.path {
				if share := (1 - used[c]) / sharers[c]; rates[f] == 0 && share < least {
					slowest, least = f, share
				}
			}
		}
		rates[slowest] = least
		for _, c := range slowest.path {
			used[c] += least
		}
	}
	return rates
}

// naiveEnd steps from one start or end to the next, solving afresh each time.
func naiveEnd(flows []*fluidFlow) (now float64) {
	for {
		var moving []*fluidFlow
		step := math.Inf(1)
		for _, f := range flows {
			if f.start > now+1e-9 {
				step = min(step, f.start-now)
			} else if f.left > 1e-6 {
				moving = append(moving, f)
			}
		}
		rates := naiveRates(moving)
		for f, rate := range rates {
			step = min(step, f.left/rate)
		}
		if math.IsInf(step, 1) {
			return now
		}
		for f, rate := range rates {
			f.left -= rate * step
		}
		now += step
	}
}

func TestRandomFlowsEndWhenANaiveSimulationSays(t *testing.T) {
	const ranks, latency = 18, 300
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var flows []*fluidFlow
		c := onIdealTree(t, fattree.Shape{Down: []int{3, 3, 2}, Up: []int{1, 2, 1}}, latency*units.Nanosecond,
			schedule.New(ranks, schedule.Once("flows", func(s *schedule.Step, rank schedule.Rank) {
				for _, f := range flows {
					if f.to == rank {
						s.Recv(f.from, opaque(units.Bytes(f.left)))
					} else if f.from == rank {
						s.Send(f.to, opaque(units.Bytes(f.left)))
					}
				}
			})))
		for range 1 + random.IntN(30) {
			ends := random.Perm(ranks)
			path := c.Router.Route(nil, topology.NodeID(ends[0]), topology.NodeID(ends[1]))
			flows = append(flows, &fluidFlow{schedule.Rank(ends[0]), schedule.Rank(ends[1]), path, float64(latency * len(path)), float64(500 * (1 + random.IntN(8)))})
		}
		result, err := sim.Run(t.Context(), c)
		if want := naiveEnd(flows); err != nil || math.Abs(float64(result.Time)/1000-want) > 0.02 || result.LowerBound > result.Time {
			t.Errorf("seed %d: %+v, %v; want %v ns", seed, result, err, want)
		}
	}
}
