package catalog

import (
	"fmt"
	"math/rand/v2"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/failure"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
)

// packetSection is what only the packet engine reads.
type packetSection struct {
	packet.Config `key:",squash"`
	Loss          []loss `key:"loss"`
}

var packetKeys = keys.Section[packetSection]{Name: "packet"}

func packetEngine() Engine {
	return Engine{
		Name:    "packet",
		Summary: "Packets cross switches with finite buffers, under credit flow control",
		Can:     network.Abilities{Lanes: true, Multipath: true, Packets: true},
		Keys:    packetKeys,
		Prepare: preparePackets,
		Check:   checkPackets,
	}
}

func preparePackets(s *spec.Scenario, site *sites.Site) (_ network.Engine, err error) {
	own := packetKeys.In(s.Keys)
	own.Spreading = site.Spreading()
	own.Random = func() *rand.Rand { return site.Random("packet.loss") }
	own.LossOn, err = own.losses(site.Cluster)
	return packet.Engine(own.Config), err
}

func checkPackets(r Review) error {
	own := packetKeys.In(r.Keys)
	onePacket := r.Fabric.Link.MTU + r.Fabric.Link.Header
	if given := r.Given.Get("packet.buffer"); given != nil && (own.Buffer < onePacket || own.Buffer > packet.MaxBuffer) {
		return settings.OutOfRange("packet.buffer", given, int64(onePacket), int64(packet.MaxBuffer))
	}
	keepsOrder := r.Site.Routing.Multipath.KeepsOrder(r.Fabric.NIC.QueuePairs)
	if !keepsOrder && own.Loss != nil && own.Recovery == packet.GoBackN {
		return settings.Errorf("packet.recovery", "%s routing reorders packets, which go_back_n takes for losses; use selective_repeat", r.Site.Routing.Name)
	}
	r.Require(own.Loss != nil, "packet.loss", "packet.recovery", "packet.retries", "packet.timeout")
	r.Require(r.Multicasts, "an algorithm that multicasts", "packet.combine_latency")
	r.Require(r.Multicasts && (r.Rule != multicast.Table || own.HoldLinks), "multicasts that take turns", "packet.unplanned_multicasts")
	_, err := own.losses(r.Site.Cluster)
	return err
}

// loss has a link lose data packets in both directions. With no Link, all do. A later entry overrides
// an earlier one.
type loss struct {
	Share *spec.Share `key:"share"`
	Link  []string    `key:"link"`
	// Cable picks one of a link's parallel cables.
	Cable *int `key:"cable"`
}

func (p *packetSection) losses(m *cluster.Cluster) (func(topology.LinkID) float64, error) {
	everywhere := 0.0
	named := map[topology.LinkID]float64{}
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
		links, err := failure.CablesOf(m, key, loss.Link, loss.Cable)
		if err != nil {
			return nil, err
		}
		for _, link := range links {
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
