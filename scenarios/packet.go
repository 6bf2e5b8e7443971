package scenarios

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

const (
	packetEngine    = "packet"
	adaptiveRouting = "adaptive"
)

// Packet is what only the packet engine reads.
type Packet struct {
	packet.Config `key:",squash"`
	Loss          []Loss `key:"loss"`
	// UnplannedMulticasts lets range multicasts that share a link start together, and not take turns.
	UnplannedMulticasts bool `key:"unplanned_multicasts"`
}

// Loss has a link lose data packets in both directions. With no Link, all do. A later entry overrides
// an earlier one.
type Loss struct {
	Share *Share   `key:"share"`
	Link  []string `key:"link"`
	// Cable picks one of a link's parallel cables.
	Cable *int `key:"cable"`
}

// Share is a probability, written as 0.01 or 1%.
type Share float64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Share) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent {
		number /= 100
	}
	if err != nil || !(number >= 0 && number <= 1) {
		return fmt.Errorf("%q is not a share from 0 to 1, or from 0%% to 100%%", text)
	}
	*s = Share(number)
	return nil
}

func preparePackets(s *Scenario, site *Site) (network.Engine, error) {
	config := s.Packet.Config
	config.Adaptive = s.isAdaptive()
	config.Random = func() *rand.Rand { return site.Random("packet.loss") }
	var err error
	config.LossOn, err = s.Packet.losses(site.Machine)
	return packet.Engine(config), err
}

// prepareAdaptive gives the fixed routes that handshakes take, and that say who can reach whom.
func prepareAdaptive(s *Site) (func() routing.Router, error) {
	if s.Tree != nil {
		return perRun(dModK)(s)
	}
	return s.computeTables("minhop", routing.MinHop)
}

func (s *Scenario) isAdaptive() bool { return settings.Normal(s.Fabric.Routing) == adaptiveRouting }

func (p *Packet) loses() bool {
	return slices.ContainsFunc(p.Loss, func(loss Loss) bool { return loss.Share != nil && *loss.Share > 0 })
}

func (p *Packet) losses(m *Machine) (func(topology.LinkID) float64, error) {
	everywhere, named := 0.0, map[topology.LinkID]float64{}
	for i, loss := range p.Loss {
		key := fmt.Sprintf("packet.loss[%d]", i)
		switch {
		case loss.Share == nil:
			return nil, settings.Errorf(key, "give the share of packets that is lost, such as share: 1%%")
		case loss.Link == nil && loss.Cable == nil:
			everywhere = float64(*loss.Share)
			clear(named)
			continue
		case loss.Link == nil:
			return nil, settings.Errorf(key+".cable", "it goes only with link")
		}
		chosen := picker{Failure: &Failure{Link: loss.Link, Cable: loss.Cable}, machine: m}
		if err := chosen.pick(key); err != nil {
			return nil, err
		}
		for _, link := range chosen.links {
			named[link] = float64(*loss.Share)
		}
	}
	if everywhere == 0 && len(named) == 0 {
		return nil, nil
	}
	return func(link topology.LinkID) float64 {
		if share, isNamed := named[link]; isNamed {
			return share
		}
		return everywhere
	}, nil
}

// checkEngine refuses what the chosen engine cannot do, and notes what it does not read.
func (r *runs) checkEngine() error {
	p, packets := r.point, r.engine.Name == packetEngine
	keys := []string{"packet"}
	for key := range p.jobs {
		keys = append(keys, key+".lane")
	}
	r.notes.require(p, packets, "engine: packet", keys...)
	switch {
	case p.isAdaptive() && !packets:
		return settings.Errorf("fabric.routing", "adaptive routing picks a way for each packet, so it needs engine: packet")
	case !packets:
		if r.Links {
			r.notes.add("the list of all links needs engine: packet")
		}
		return nil
	case p.isAdaptive() && p.Packet.Loss != nil && p.Packet.Recovery == packet.GoBackN:
		return settings.Errorf("packet.recovery", "adaptive routing reorders packets, which go_back_n takes for losses; use selective_repeat")
	}
	multicasts := r.multicasts()
	r.notes.require(p, p.Packet.Loss != nil, "packet.loss", "packet.recovery", "packet.retries", "packet.timeout")
	r.notes.require(p, multicasts, "an algorithm that multicasts", "packet.combine_latency")
	r.notes.require(p, multicasts && (p.rule != multicast.Table || p.Packet.HoldLinks), "multicasts that take turns", "packet.unplanned_multicasts")
	site, err := r.site(p, r.trial(0))
	if err == nil {
		_, err = p.Packet.losses(site.Machine)
	}
	return err
}

// settleTurns has all multicasts take turns where packets hold links, as they could deadlock otherwise,
// and none if the scenario asks for that.
func (r *runs) settleTurns(s *schedule.Schedule) {
	p := &r.point.Packet
	if r.engine.Name != packetEngine || !p.UnplannedMulticasts && !p.HoldLinks {
		return
	}
	s.Groups = slices.Clone(s.Groups)
	for i := range s.Groups {
		s.Groups[i].Exclusive = !p.UnplannedMulticasts
	}
}

// gaveUp tells a job that loss has killed from a run that could not be done.
func gaveUp(err error) bool {
	_, exhausted := errors.AsType[*packet.RetryError](err)
	return exhausted
}
