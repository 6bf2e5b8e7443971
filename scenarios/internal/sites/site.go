// Package sites joins a cluster, the failures of a trial and a routing, and places ranks on what is left.
package sites

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/failure"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

// Site is a cluster as one trial finds it.
type Site struct {
	*cluster.Cluster
	Health *topology.Health
	Trial
	Drawn   *failure.Drawn
	Routing Routing
	// Keys has the routing's section, if it has one.
	Keys keys.Values
	seed uint64
	// usable tells, by host, whether it runs and can be reached.
	usable []bool
	// cutOffHosts run, and failures keep them from the others.
	cutOffHosts []topology.HostID
	// draw is the trial whose random numbers it uses: its own, unless trials enumerate failures.
	draw int
	// luck picks among routings and placements that are as good. Zero is the scenario's own.
	luck    int
	routers func() (func() routing.Router, error)
}

// Trial says which draw of a scenario a result belongs to.
type Trial struct {
	// Number counts from zero.
	Number int `json:"trial"`
	// Failures are those listed and those drawn.
	Failures failure.Damage `json:"failures,omitzero"`
	// Unreachable lists the running hosts that the failures cut off. Jobs are placed around them.
	Unreachable string `json:"unreachable,omitempty"`
}

// Random is the trial's stream of random numbers for a purpose.
func (s *Site) Random(purpose string) *rand.Rand { return sweep.Random(s.seed, s.draw, purpose) }

// Lucky is Random for a choice among routes or hosts that are as good.
func (s *Site) Lucky(purpose string) *rand.Rand {
	if s.luck > 0 {
		purpose = fmt.Sprint(purpose, s.luck)
	}
	return s.Random(purpose)
}

// WithLuck is the site with another draw of those choices, and the same failures.
func (s *Site) WithLuck(luck int) *Site {
	other := *s
	other.luck = luck
	return other.In(s.Health)
}

// New draws a trial's failures.
func New(m *cluster.Cluster, scenario *spec.Scenario, r Routing, trial int) (s *Site, err error) {
	s = &Site{Cluster: m, Routing: r, Keys: r.OwnKeys(scenario.Keys), seed: scenario.Seed, draw: trial}
	if s.Drawn, err = failure.Draw(m, scenario.Failures, s.Random); err != nil {
		return nil, err
	}
	health := s.Drawn.Health
	unreachable := health.Unreachable()
	s.Trial = Trial{Number: trial, Failures: s.Drawn.Damage, Unreachable: m.ListHosts(unreachable)}
	if !health.AllLinksUp() {
		s.cutOffHosts = slices.DeleteFunc(slices.Clone(unreachable), m.IsUncabled)
	}
	s.usable = make([]bool, m.Hosts())
	for host := range s.usable {
		s.usable[host] = health.HostUp(topology.HostID(host))
	}
	for _, host := range slices.Concat(unreachable, s.Drawn.HostsOutAtStart()) {
		s.usable[host] = false
	}
	return s.In(health), nil
}

// IsUsable reports whether a host runs and can be reached.
func (s *Site) IsUsable(host topology.HostID) bool { return s.usable[host] }

// Joins reports whether working links join all the hosts to the first, on some rail.
func (s *Site) Joins(hosts []topology.HostID) bool {
	joined := s.Health.Joining()
	return !slices.ContainsFunc(hosts, func(host topology.HostID) bool { return !joined(hosts[0], host) })
}

// In is the site in another state of health, with routes to match.
func (s *Site) In(health *topology.Health) *Site {
	other := *s
	other.Health = health
	other.routers = sync.OnceValues(func() (func() routing.Router, error) { return s.Routing.Prepare(&other) })
	return &other
}

// Router makes a router for one goroutine.
func (s *Site) Router() (routing.Router, error) {
	newRouter, err := s.routers()
	if err != nil {
		return nil, &settings.KeyError{Key: "fabric.routing", Err: err}
	}
	if s.luck > 0 {
		return routing.Shuffled(s.Health, newRouter(), s.Lucky("shuffle").Uint64()), nil
	}
	return newRouter(), nil
}
