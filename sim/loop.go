package sim

import (
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology/units"
)

func (s *simulation) run(ctx context.Context) error {
	const eventsPerCheck = 1 << 10
	nextCheck := int64(0)
	recurrence := newRecurrence(s)
	for !s.isAborted() {
		s.fired += int64(s.kernel.Fire())
		for _, j := range s.jobs {
			s.fail(j.advance())
		}
		if s.fired >= nextCheck {
			nextCheck = s.fired + eventsPerCheck
			s.fail(ctx.Err())
		}
		inFlight := s.inFlight()
		switch {
		case s.err != nil || s.isAborted():
			return s.err
		case s.kernel.Due() && inFlight > 0:
			continue
		case s.faults != nil && s.faults.due && !s.kernel.Due():
			s.faults.strike()
			continue
		case inFlight == 0 && !slices.ContainsFunc(s.awaited, (*job).mayYetDie):
			for _, j := range s.awaited {
				s.fail(j.diagnose())
			}
			return s.err
		}
		s.network.Settle()
		if recurrence != nil {
			recurrence.look(ctx)
		}
		if !s.kernel.Advance() {
			return fmt.Errorf("the engine stopped with %d operations in flight", inFlight)
		}
		switch elapsed := s.elapsed(); {
		case elapsed == units.Forever:
			return ErrTooLong
		case elapsed > s.deadline:
			return ErrOverdue
		}
	}
	return s.err
}

// elapsed is the run's time so far, with that of its skipped steps.
func (s *simulation) elapsed() units.Time { return s.kernel.Now().Plus(s.jobs[0].skipped.at) }

// runAll goes on until each job has finished once, within a limit on events.
func (s *simulation) runAll(ctx context.Context, events int64) error {
	for s.fired < events && ctx.Err() == nil {
		s.fired += int64(s.kernel.Fire())
		for _, j := range s.jobs {
			s.fail(j.advance())
		}
		if s.err != nil || !slices.ContainsFunc(s.jobs, (*job).isInFirstRound) {
			return s.err
		}
		if s.kernel.Due() {
			continue
		}
		s.network.Settle()
		if !s.kernel.Advance() || s.kernel.Now() == units.Forever {
			break
		}
	}
	return ctx.Err()
}

func (j *job) isInFirstRound() bool { return j.rounds == 0 && !j.resting }

func (s *simulation) inFlight() (count int) {
	for _, j := range s.awaited {
		count += j.inFlight
	}
	return count
}

// isAborted reports whether faults have ended a job that the run waits for.
func (s *simulation) isAborted() bool {
	return s.faults != nil && slices.ContainsFunc(s.awaited, func(j *job) bool { return j.over })
}

// fail stops the run at the end of the instant, if err is not nil.
func (s *simulation) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
