package sim_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// passRound has each rank pass so many bytes to the next, in each step.
func passRound(ranks, steps int, size func(step int) units.Bytes) schedule.Schedule {
	return schedule.New(ranks, schedule.Rounds("round", steps, func(s *schedule.Step, rank schedule.Rank, step int) {
		count := schedule.Rank(ranks)
		s.Recv((rank+count-1)%count, opaque(size(step)))
		s.Send((rank+1)%count, opaque(size(step)))
		s.Wait()
	}))
}

func TestSkippedStepsStillCount(t *testing.T) {
	const ranks, steps, oddStep = 4, 1000, 617
	c := onOneSwitch(t, passRound(ranks, steps, func(step int) units.Bytes {
		if step == oddStep {
			return 5100
		}
		return 100
	}))
	const bytesEach = 100*steps + 5000
	r, err := sim.Run(t.Context(), c)
	if err != nil || r.Time != bytesEach*units.Nanosecond || r.Messages != ranks*steps || r.LinkBytes != 2*ranks*bytesEach {
		t.Errorf("got %+v, %v", r, err)
	}
	if r.Skipped < r.Messages*3/4 {
		t.Errorf("only %d messages were skipped", r.Skipped)
	}
}

func TestSkippedStepsKeepToTheDeadline(t *testing.T) {
	c := onOneSwitch(t, passRound(4, 1000, func(int) units.Bytes { return 100 }))
	c.Deadline = 100_000 * units.Nanosecond
	takesNanoseconds(t, c, 100_000)
	c.Deadline--
	if _, err := sim.Run(t.Context(), c); !errors.Is(err, sim.ErrOverdue) {
		t.Errorf("got %v", err)
	}
}

// drawLoop gives ranks a few exchanges to repeat. It tries to mislead: backlogs grow unseen, a long transfer
// goes on beside the steps, and late steps differ.
func drawLoop(random *rand.Rand, ranks schedule.Rank) schedule.Schedule {
	type exchange struct {
		distance schedule.Rank
		size     units.Bytes
		every    int
		patience schedule.Patience
		compute  units.Time
	}
	exchanges := make([]exchange, 1+random.IntN(3))
	for i := range exchanges {
		exchanges[i] = exchange{
			distance: 1 + schedule.Rank(random.IntN(int(ranks-1))), size: 10 << random.IntN(9), every: 1 + random.IntN(3),
			patience: schedule.Patience(random.IntN(2)), compute: units.Time(random.IntN(3)) * 300 * units.Nanosecond,
		}
	}
	exchanges[0].every = 1
	steps := 100 + random.IntN(300)
	turn, long := random.IntN(2*steps), units.Bytes(random.IntN(2)*random.IntN(200_000))
	isChain := random.IntN(2) == 0
	emit := func(s *schedule.Step, rank schedule.Rank, step int) {
		if step == 0 && rank < 2 {
			start := s.Send
			if rank == 1 {
				start = s.Recv
			}
			start(1-rank, opaque(long)).Later(schedule.Pooled).Tag = schedule.Tag(len(exchanges))
		}
		for i, e := range exchanges {
			if step%e.every != 0 {
				continue
			}
			data := opaque(e.size + units.Bytes(min(1, step/(turn+1))))
			if !isChain || rank >= e.distance {
				s.Recv((rank+ranks-e.distance)%ranks, data).Tag = schedule.Tag(i)
			}
			if !isChain || rank+e.distance < ranks {
				s.Send((rank+e.distance)%ranks, data).Later(e.patience).Tag = schedule.Tag(i)
			}
			s.Compute(e.compute)
		}
		s.Wait()
	}
	return schedule.New(int(ranks), schedule.Rounds("loop", steps, emit))
}

func TestSkippingStepsChangesNothing(t *testing.T) {
	const cases = 400
	skipping := 0
	for seed := range uint64(cases) {
		random := rand.New(rand.NewPCG(seed, 0))
		sometimes := func(nanoseconds int) units.Time {
			return units.Time(random.IntN(2)*random.IntN(nanoseconds)) * units.Nanosecond
		}
		c := onIdealTree(t, fattree.Shape{Down: []int{3, 3}, Up: []int{1, 2}}, sometimes(500), drawLoop(random, schedule.Rank(2+random.IntN(7))))
		c.Job.Iterations = 1 + random.IntN(2)
		c.Hardware.Host.EagerLimit = units.Bytes(random.IntN(2) * 1000)
		c.Hardware.Host.SendOverhead = sometimes(400)
		c.Hardware.NIC.Concurrency = random.IntN(3)
		c.Hardware.NIC.MessageRate = float64(random.IntN(2)) * 2e6
		short, err := sim.Run(t.Context(), c)
		c.Engine = flow.Engine(flow.Config{Exact: true})
		whole, _ := sim.Run(t.Context(), c)
		if err != nil || whole.Skipped > 0 {
			t.Fatalf("seed %d: %v, with %d skipped", seed, err, whole.Skipped)
		}
		if short.Skipped == 0 {
			continue
		}
		skipping++
		short.Skipped, short.Effort = 0, whole.Effort
		if !reflect.DeepEqual(short, whole) {
			t.Errorf("seed %d: got %+v; want %+v", seed, short, whole)
		}
	}
	if skipping < cases/4 {
		t.Errorf("only %d cases skipped steps", skipping)
	}
}

// Each step takes 18 minutes, so they would take 127 days.
func TestSkippedStepsKeepToTheClocksLimit(t *testing.T) {
	c := onOneSwitch(t, passRound(4, 10_000, func(int) units.Bytes { return 1 << 40 }))
	if _, err := sim.Run(t.Context(), c); !errors.Is(err, sim.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}
