package flow

import (
	"slices"

	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// spreader turns a transfer's routes into the portions that it takes of channels.
//
// It numbers further channels after the real ones: first each of the fabric's bundles, and then other
// sets of links as they are needed. Flows that can use all of a bundle share its rate as if it were one link.
type spreader struct {
	*network.Setting
	network.Spreading
	// routes and given keep each flow's transfer.
	routes pathStore
	given  []given

	bundles     *topology.Bundles
	firstBundle topology.Channel
	// These are by bundle. Lost is the rate that failures have taken.
	working [][]link
	lost    []units.Rate
	loose   []looseBytes
	// rates is by channel, from the first bundle on.
	rates []units.Rate
	// pristine is set while the fabric is a symmetric tree with nothing lost.
	pristine, holdsLooseBytes bool
	// changed has the links that have changed since the survey.
	changed []topology.LinkID
	ways    *routing.Ways
	// known has the portions between two leaves, or two NICs if they hash. Stored counts them.
	known  map[[2]topology.NodeID][]portion
	stored int
	fan

	portions []portion
	path     []topology.Channel
	weights  []maxmin.Weight
}

type given struct {
	pace   float64
	routed int
}

type link struct {
	channel topology.Channel
	rate    units.Rate
}

// portion is what a flow takes of a channel.
type portion struct {
	channel topology.Channel
	weight  maxmin.Weight
	// pace is that of a flow which has the channel to itself. It is zero if the transfer's own rate allows for it.
	pace float64
	// binds is set if the channel can hold the flow back, and counts if the flow's bytes are booked to it.
	binds, counts bool
}

func newSpreader(setting *network.Setting, spreading network.Spreading) *spreader {
	s := &spreader{Setting: setting, Spreading: spreading, bundles: setting.Fabric.Bundles(), firstBundle: topology.Channel(setting.Channels())}
	s.loose = make([]looseBytes, len(s.bundles.Members))
	s.survey()
	return s
}

// survey takes the links as they are now.
func (s *spreader) survey() {
	count := len(s.bundles.Members)
	s.working, s.lost, s.rates = make([][]link, count), make([]units.Rate, count), make([]units.Rate, count)
	s.changed = nil
	s.pristine = s.bundles.Symmetric
	s.ways, s.known, s.stored = nil, map[[2]topology.NodeID][]portion{}, 0
	s.sets = map[string]topology.Channel{}
	for bundle, members := range s.bundles.Members {
		s.working[bundle] = make([]link, 0, len(members))
		for _, c := range members {
			rate := s.rateOf(c)
			if rate > 0 {
				s.working[bundle] = append(s.working[bundle], link{c, rate})
			}
			s.rates[bundle] += rate
			s.lost[bundle] += max(0, s.Fabric.Spec(c.Link()).Rate-rate)
		}
		s.pristine = s.pristine && s.lost[bundle] == 0
	}
}

func (s *spreader) channels() int { return int(s.firstBundle) + len(s.rates) }

func (s *spreader) capacity(c topology.Channel) units.Rate {
	if c >= s.firstBundle {
		return s.rates[c-s.firstBundle]
	}
	return s.Capacity(c)
}

func (s *spreader) keep(id network.ID, t *network.Transfer) {
	s.given, s.routes.slots = pool.Reach(s.given, int(id)), pool.Reach(s.routes.slots, int(id))
	s.given[id] = given{pace: t.Rate.PicosecondsPerByte(), routed: t.Routed}
	s.routes.put(id, t.Channels)
}

func (s *spreader) bundleOf(c topology.Channel) topology.BundleID {
	if int(c) >= len(s.bundles.Of) {
		return topology.NoBundle
	}
	return s.bundles.Of[c]
}

// lay lists a flow's portions. The list is valid until the next call.
func (s *spreader) lay(id network.ID) []portion {
	route, routed := s.routes.get(id), s.given[id].routed
	s.portions = s.portions[:0]
	for i := 0; i < len(route); i++ {
		if i >= routed || s.bundleOf(route[i]) == topology.NoBundle {
			s.layFixed(route[i])
			continue
		}
		end := i + 1
		for s.bundleOf(route[end]) != topology.NoBundle {
			end++
		}
		s.layBetween(route[i-1 : end+1])
		i = end - 1
	}
	return s.portions
}

// layFixed is for a channel that the flow cannot leave. What it takes of it, it takes of its bundle.
func (s *spreader) layFixed(c topology.Channel) {
	s.portions = append(s.portions, portion{channel: c, weight: whole, binds: true, counts: true})
	if bundle := s.bundleOf(c); bundle != topology.NoBundle && s.Multipath != network.Hashed {
		s.portions = append(s.portions, s.ofBundle(bundle, 1, false))
	}
}

// layBetween is for all but the first and last links of a path.
func (s *spreader) layBetween(path []topology.Channel) {
	between := path[1 : len(path)-1]
	if s.Multipath != network.Hashed && s.isStraight(between) && (s.pristine || !slices.ContainsFunc(between, s.isImpaired)) {
		s.portions = s.appendBundles(s.portions, between)
		return
	}
	portions := s.lookUp(path)
	s.portions = append(s.portions, portions...)
	for i := 0; portions == nil && i < len(between); i++ { // There is no way left, so it is about to be stopped.
		s.layFixed(between[i])
	}
}

func (s *spreader) isImpaired(c topology.Channel) bool { return s.lost[s.bundles.Of[c]] > 0 }

// isStraight reports whether a path is one that a whole symmetric tree has. A route that goes round a failure may not be.
func (s *spreader) isStraight(path []topology.Channel) bool {
	top := len(path) / 2
	for i, c := range path {
		if climbs := c == c.Link().Up(); climbs != (i < top) {
			return false
		}
	}
	return s.bundles.Symmetric && s.bundles.Of[path[top-1].Reverse()] != s.bundles.Of[path[top]]
}

func (s *spreader) appendBundles(portions []portion, path []topology.Channel) []portion {
	for _, c := range path {
		portions = append(portions, s.ofBundle(s.bundles.Of[c], 1, true))
	}
	return portions
}

// isBarelyDamaged reports whether the bundles above a path's leaves are so wide and whole that it matters little which links they lack.
func (s *spreader) isBarelyDamaged(between []topology.Channel) bool {
	const wide, little = 64, 1.0 / 16
	return len(between) > 2 && s.isStraight(between) && !slices.ContainsFunc(between[1:len(between)-1], func(c topology.Channel) bool {
		bundle := s.bundles.Of[c]
		return len(s.working[bundle]) < wide || s.lost[bundle] > little*s.rates[bundle]
	})
}

// appendCommonColumns holds two leaves to the rate of the columns in which both have links.
func (s *spreader) appendCommonColumns(portions []portion, first, last topology.Channel) []portion {
	up, down := s.bundles.Of[first], s.bundles.Of[last]
	if s.lost[up] == 0 && s.lost[down] == 0 {
		return portions
	}
	var common units.Rate
	for column, c := range s.bundles.Members[up] {
		common += min(s.rateOf(c), s.rateOf(s.bundles.Members[down][column]))
	}
	if common == 0 || common >= min(s.rates[up], s.rates[down]) {
		return portions
	}
	return append(portions, s.portionOf(s.setOf(common, s.firstBundle+topology.Channel(up), s.firstBundle+topology.Channel(down)), 1))
}

// rateOf is zero for a link that is down.
func (s *spreader) rateOf(c topology.Channel) units.Rate {
	if s.Health != nil && !s.Health.LinkUp(c.Link()) {
		return 0
	}
	return s.Capacity(c)
}

func (s *spreader) ofBundle(bundle topology.BundleID, share float64, counts bool) portion {
	p := s.portionOf(s.firstBundle+topology.Channel(bundle), share)
	p.counts = counts
	// The NICs beneath a subtree that does not taper cannot fill its links.
	p.binds = s.rates[bundle] > 0 && (!s.pristine || s.rates[bundle] < s.bundles.Beneath[bundle])
	return p
}

func (s *spreader) portionOf(c topology.Channel, share float64) portion {
	return portion{channel: c, weight: weightOf(share), pace: share * s.capacity(c).PicosecondsPerByte(), binds: true}
}

// lookUp gives the portions between a unicast's first and last links, or nil if there is no way.
func (s *spreader) lookUp(path []topology.Channel) []portion {
	const mostStored = 1 << 21
	f, first, last, between := s.Fabric, path[0], path[len(path)-1], path[1:len(path)-1]
	ends := [2]topology.NodeID{f.Target(first), f.Source(last)}
	if s.Multipath == network.Hashed {
		ends = [2]topology.NodeID{f.Source(first), f.Target(last)}
	}
	portions, found := s.known[ends]
	if found {
		return portions
	}
	if s.ways == nil {
		s.ways = routing.NewWays(s.Working())
	}
	from, to := s.ways.SwitchOf(f.Target(first)), s.ways.SwitchOf(f.Source(last))
	switch {
	case s.Multipath == network.Hashed:
		portions = s.hash(from, to, routing.QueuePair{From: ends[0], To: ends[1]})
	case s.Multipath == network.LeastLoaded && s.isBarelyDamaged(between):
		portions = s.appendCommonColumns(s.appendBundles(nil, between), between[0], between[len(between)-1])
	default:
		portions = s.fanOut(from, to)
	}
	s.stored += len(portions)
	if s.stored > mostStored {
		clear(s.known)
		s.stored = 0
	}
	s.known[ends] = portions
	return portions
}
