package lesson

import (
	"context"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Timing sets the textbook's time for a lesson beside the simulated one.
type Timing struct {
	// Alpha is the simulated time of an empty message from the first rank to the last. Beta is the time
	// of a byte on the first rank's link, and Gamma that of combining a byte in memory.
	Alpha units.Seconds `json:"alpha_s"`
	Beta  units.Seconds `json:"beta_s_per_byte"`
	Gamma units.Seconds `json:"gamma_s_per_byte"`

	Textbook  units.Seconds `json:"textbook_s"`
	Simulated units.Seconds `json:"simulated_s"`
	// Terms add up to both times.
	Terms []Term `json:"terms"`
	// Causes add up to the simulated time less the textbook's, the largest first. There are none if the two agree.
	Causes []Cause `json:"causes,omitempty"`
	// Flights has the times of each transfer of each round. It is nil if the run was too long to record each.
	Flights [][]Flight `json:"flights,omitempty"`
}

// Term is what the time is spent on, by both accounts.
type Term struct {
	Cause     string        `json:"cause"`
	Textbook  units.Seconds `json:"textbook_s"`
	Simulated units.Seconds `json:"simulated_s"`
	// Why lists the Causes that belong to it, with their amounts.
	Why string `json:"why,omitempty"`
}

func (t Term) gap() units.Seconds { return t.Simulated - t.Textbook }

// The names of the terms, in their order.
const (
	Latency = "latency"
	Bytes   = "bytes"
	Hosts   = "hosts"
)

// account is a lesson on some hardware, by the formula and as simulated.
type account struct {
	outcome, empty        sim.Result
	latency, bytes, hosts Term
}

func (a *account) gap() units.Seconds { return a.latency.gap() + a.bytes.gap() + a.hosts.gap() }

func timeLesson(ctx context.Context, config sim.Config, e *Explained) (*Timing, error) {
	f := config.Fabric
	memory := config.Hardware.Host.Memory
	if config.Job.OnGPU {
		memory = config.Hardware.GPU.Memory
	}
	t := &Timing{Gamma: perByte(hardware.Limit(memory.ReduceRate))}
	for _, c := range f.Ports(f.NIC(e.Hosts[0], 0)) {
		t.Beta = perByte(f.Spec(c.Link()).Rate)
	}
	config.Record = true
	whole, err := t.account(ctx, config, e)
	if err != nil {
		return nil, err
	}
	t.Alpha = units.SecondsOf(whole.empty.Time)
	t.Simulated = units.SecondsOf(whole.outcome.Time)
	t.Terms = []Term{whole.latency, whole.bytes, whole.hosts}
	for _, term := range t.Terms {
		t.Textbook += term.Textbook
	}
	t.Flights = flightsOf(e.Lesson, whole.outcome.Recording)
	return t, t.findCauses(ctx, config, e, whole)
}

func perByte(rate units.Rate) units.Seconds { return units.Seconds(1 / rate.BytesPerSecond()) }

func (t *Timing) account(ctx context.Context, config sim.Config, e *Explained) (a *account, err error) {
	a = new(account)
	if a.outcome, err = sim.Run(ctx, config); err != nil {
		return nil, err
	}
	config.Job = emptyMessage(config.Job)
	config.Background = nil
	config.Record = false
	if a.empty, err = sim.Run(ctx, config); err != nil {
		return nil, err
	}
	term := func(name string, perByte units.Seconds, part func(sim.Parts) units.Time) Term {
		return Term{Cause: name, Textbook: units.Seconds(e.Cost.Alpha)*units.SecondsOf(part(a.empty.Parts)) + perByte, Simulated: units.SecondsOf(part(a.outcome.Parts))}
	}
	a.latency = term(Latency, 0, func(p sim.Parts) units.Time { return p.Latency })
	a.bytes = term(Bytes, units.Seconds(e.Cost.Beta)*t.Beta, func(p sim.Parts) units.Time { return p.Transfer + p.Contention })
	a.hosts = term(Hosts, units.Seconds(e.Cost.Gamma)*t.Gamma, func(p sim.Parts) units.Time { return p.Host + p.Compute })
	return a, nil
}
