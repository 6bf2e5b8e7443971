package laws

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// witness stands between the ranks and an engine, and notes a breach of conservation: a channel
// that has carried more than its rate allows, or data that arrives from a dead host or over a dead link.
type witness struct {
	network.Network
	setting network.Setting
	tell    func(error)
	// ends has the first and the last link of each transfer, which no routing can change.
	ends map[network.ID][]topology.Channel
	// allowed is the bytes that a link could have carried until it last changed its rate.
	allowed map[topology.LinkID]allowance
}

type allowance struct {
	bytes float64
	since units.Time
	rate  units.Rate
}

// witnessedCatalog tells of each breach.
func witnessedCatalog(tell func(error)) *scenarios.Catalog {
	witnessed := *catalog
	witnessed.Engines = slices.Clone(catalog.Engines)
	for i, engine := range catalog.Engines {
		witnessed.Engines[i].Prepare = func(s *scenarios.Scenario, site *scenarios.Site) (network.Engine, error) {
			inner, err := engine.Prepare(s, site)
			return watching(inner, tell), err
		}
	}
	return &witnessed
}

func watching(engine network.Engine, tell func(error)) network.Engine {
	return func(setting network.Setting) network.Network {
		w := &witness{setting: setting, tell: tell, ends: map[network.ID][]topology.Channel{}, allowed: map[topology.LinkID]allowance{}}
		setting.Delivered = w.delivered
		w.Network = engine(setting)
		return w
	}
}

func (w *witness) Start(id network.ID, at units.Time, t *network.Transfer) {
	w.ends[id] = w.ends[id][:0]
	f := w.setting.Fabric
	isLink := func(c topology.Channel) bool { return int(c) < f.Channels() }
	// Packets may be through while their transfer is still on its way inside a host.
	_, hasPackets := w.Network.(network.PacketCounter)
	mayLinger := hasPackets && slices.ContainsFunc(t.Channels, func(c topology.Channel) bool { return !isLink(c) })
	for _, c := range t.Channels {
		if isLink(c) && !mayLinger && !f.IsSwitch(f.Link(c.Link()).Lower) {
			w.ends[id] = append(w.ends[id], c)
		}
	}
	w.Network.Start(id, at, t)
}

func (w *witness) delivered(id network.ID) {
	f, health := w.setting.Fabric, w.setting.Health
	for _, c := range w.ends[id] {
		if from := f.Source(c); !health.LinkUp(c.Link()) || !f.IsSwitch(from) && !health.HostUp(f.HostOf(from)) {
			w.tell(fmt.Errorf("data arrived over %s at %v, when that was dead", f.ChannelName(c), w.setting.Kernel.Now()))
		}
	}
	w.setting.Delivered(id)
}

func (w *witness) allowance(c topology.Channel) allowance {
	a, changed := w.allowed[c.Link()]
	if isLink := int(c) < w.setting.Fabric.Channels(); !isLink {
		a = allowance{rate: w.setting.Capacity(c)}
	} else if !changed {
		a.rate = w.setting.Fabric.Spec(c.Link()).Rate
	}
	now := w.setting.Kernel.Now()
	a.bytes += float64(now-a.since) / a.rate.PicosecondsPerByte()
	a.since = now
	return a
}

func (w *witness) LinkChanged(l topology.LinkID) {
	a := w.allowance(l.Up())
	a.rate = w.setting.Capacity(l.Up())
	a.bytes += w.packet() // One that has begun to leave does so at the old rate.
	w.allowed[l] = a
	w.Network.LinkChanged(l)
}

func (w *witness) packet() float64 {
	return float64(w.setting.Hardware.Link.MTU + w.setting.Hardware.Link.Header)
}

// Carried is asked when a run is over.
func (w *witness) Carried(c topology.Channel) units.Bytes {
	// A bus has taken on a packet of each transfer that waits for it.
	const waiting = 64
	carried, margin := w.Network.Carried(c), w.packet()
	if int(c) >= w.setting.Fabric.Channels() {
		margin *= waiting
	}
	if allowed := w.allowance(c).bytes; carried > 0 && float64(carried) > allowed*(1+1e-3)+margin {
		w.tell(fmt.Errorf("channel %d carried %d bytes in %v, where its rate allows %.0f", c, carried, w.setting.Kernel.Now(), allowed))
	}
	return carried
}

// Packets implements [network.PacketCounter].
func (w *witness) Packets() *network.Packets {
	if counter, counts := w.Network.(network.PacketCounter); counts {
		return counter.Packets()
	}
	return nil
}

// Effort implements [network.Toiler].
func (w *witness) Effort() int64 { return w.Network.(network.Toiler).Effort() }
