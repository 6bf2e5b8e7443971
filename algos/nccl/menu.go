package nccl

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// menu is the methods that an algorithm may use.
type menu struct {
	methods []*method
	// forced is set if the user named the one method.
	forced bool
}

func (m menu) algorithm(operation *algos.Operation, name, summary string, uses algos.Settings) algos.Algorithm {
	a := algos.Algorithm{Operation: operation, Name: name, Summary: summary, Uses: uses, Build: m.build}
	if slices.ContainsFunc(m.methods, func(m *method) bool { return m.sharp != nil }) {
		a.Uses |= algos.UsesSharp
		a.Wants = m.wants
	}
	if m.forced && m.methods[0].name == collNet { // It has no other way.
		a.Uses |= algos.UsesMulticast | algos.UsesReduction
	}
	return a
}

func (m menu) wants(j *algos.Job) []multicast.Want {
	if j.Ranks == 1 || j.Size == 0 {
		return nil
	}
	c := newCommunicator(j)
	if picked, err := m.choose(c, j.GPUs.Sharp); err != nil || !picked.usesSharp(c) {
		return nil
	}
	return c.sharpWants()
}

func (m *method) usesSharp(c *communicator) bool { return m.sharp != nil && m.sharp(c) }

var errNoSharp = errors.New("across nodes it needs SHARP; set fabric.switch.sharp")

// choice is a method with a protocol.
type choice struct {
	*method
	protocol schedule.Protocol
}

// choose takes the pair whose estimate is least.
func (m menu) choose(c *communicator, sharp bool) (best choice, err error) {
	var least float64
	for _, candidate := range m.methods {
		if err = candidate.refusal(c, sharp); err != nil {
			continue
		}
		for _, protocol := range candidate.protocols {
			if !c.allows(protocol) {
				continue
			}
			time := candidate.model(c, protocol).time(c.volume())
			if best.method == nil || time < least {
				best = choice{candidate, protocol}
				least = time
			}
		}
	}
	switch {
	case best.method != nil:
		return best, nil
	case err == nil || !m.forced:
		return best, fmt.Errorf("it has no protocol %s", c.GPUs.Protocol)
	}
	return best, err
}

func (m *method) refusal(c *communicator, sharp bool) error {
	if m.obstacle != nil {
		if err := m.obstacle(c); err != nil {
			return err
		}
	}
	if m.usesSharp(c) && !sharp {
		return errNoSharp
	}
	return nil
}

func (m menu) build(j *algos.Job) (schedule.Schedule, error) {
	if j.Size == 0 || j.Ranks == 1 {
		return alone(j), nil
	}
	b := &builder{communicator: newCommunicator(j)}
	var err error
	if b.choice, err = m.choose(b.communicator, j.GPUs.Sharp); err != nil {
		return schedule.Schedule{}, err
	}
	why := "NCCL picks " + b.name
	preferred := true
	if b.usesSharp(b.communicator) {
		if refusal := b.takeTrees(); refusal != nil {
			b.choice, err = menu{methods: methodsOf(j.Operation)}.choose(b.communicator, false)
			why = refusal.Error()
			preferred = false
		}
	}
	if err != nil {
		return schedule.Schedule{}, err
	}
	b.build(b)
	s := b.schedule()
	if !m.forced || !preferred {
		s.Ran = b.name
		s.Why = why
		s.Preferred = preferred
	}
	return s, nil
}

// alone is a call that needs no messages.
func alone(j *algos.Job) schedule.Schedule {
	if j.Size == 0 || j.Operation == algos.Bcast {
		return schedule.New(j.Ranks)
	}
	return schedule.New(1, schedule.Once("copy", func(s *step, _ rank) { s.Copy(output.First(j.Size), input.First(j.Size)) }))
}
