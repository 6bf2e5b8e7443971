// Package failure draws the failures of a trial: the parts that are down from the start, and those that fail later.
package failure

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Drawn is the failures of one trial.
type Drawn struct {
	// Health and Damage have the parts that are down from the start, and that all know of.
	Health *topology.Health
	Damage Damage
	timed  []timedFailure
	random func(purpose string) *rand.Rand
}

// Draw picks the parts of each entry, with a stream of random numbers for each purpose.
func Draw(m *cluster.Cluster, entries []spec.Failure, random func(purpose string) *rand.Rand) (*Drawn, error) {
	d := &Drawn{Health: topology.NewHealth(m.Fabric), random: random}
	var down casualties
	for i := range entries {
		key := fmt.Sprintf("failures[%d]", i)
		p := picker{Failure: &entries[i], machine: m, health: d.Health, random: random(key)}
		if err := p.pick(key); err != nil {
			return nil, err
		}
		if p.IsTimed() {
			d.timed = append(d.timed, timedFailure{key, p})
			continue
		}
		p.outage().Apply(d.Health)
		down.add(p.casualties)
	}
	d.Damage = down.describe(m)
	return d, nil
}

// AnyTimed reports whether a run has failures to follow.
func (d *Drawn) AnyTimed() bool { return d.timed != nil }

// HostsOutAtStart lists the hosts that timed failures have taken down before the job is placed.
func (d *Drawn) HostsOutAtStart() (hosts []topology.HostID) {
	for _, t := range d.timed {
		if t.At == nil && t.IsOutage() {
			hosts = append(hosts, t.hosts...)
		}
	}
	return hosts
}

// StandingRates holds the links that are slow from before the job until after it, which planners know of.
func (d *Drawn) StandingRates() map[topology.LinkID]units.Rate {
	rates := map[topology.LinkID]units.Rate{}
	for _, t := range d.timed {
		if t.Rate == 0 || t.At != nil || t.Until != nil || t.MTBF > 0 || t.Each != "" {
			continue
		}
		for _, link := range t.outage().Cables(t.machine.Fabric) {
			rates[link] = min(t.Rate, cmp.Or(rates[link], t.Rate))
		}
	}
	return rates
}

// enumerated is the entry that the trials go through, or nil.
func (d *Drawn) enumerated() *timedFailure {
	if i := slices.IndexFunc(d.timed, func(t timedFailure) bool { return t.Each != "" }); i >= 0 {
		return &d.timed[i]
	}
	return nil
}

// Choices is the number of trials of an exhaustive study.
func (d *Drawn) Choices() int {
	each := d.enumerated()
	return combin.Binomial(each.candidates.count, max(each.Together, 1))
}

// Tried names the parts that a trial of an exhaustive study fails. Any other study has none.
func (d *Drawn) Tried(trial int) (names []string) {
	each := d.enumerated()
	if each == nil {
		return nil
	}
	for _, parts := range each.chosen(trial) {
		names = append(names, NameParts(each.machine, parts.outage()))
	}
	return names
}
