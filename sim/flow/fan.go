package flow

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// fewLinks is the most on which a flow gets fixed portions. On more, it is taken to find whatever room they have.
const fewLinks = 8

// fan is the scratch space for following all shortest ways between two leaves.
type fan struct {
	// passing is the share of the flow that comes to each switch.
	passing []float64
	strands []strand
	maxFlow *topology.FlowNetwork
	// sets has the channel that stands for each set of links, by its members.
	sets map[string]topology.Channel
}

// strand is the share of a flow that crosses a link.
type strand struct {
	link
	bundle topology.BundleID
	share  float64
}

// order goes by bundle, and then by channel.
func (s strand) order() int64 { return int64(s.bundle)<<32 | int64(s.channel) }

// hash follows each queue pair. They keep in step, since a message waits for the slowest.
func (s *spreader) hash(from, to topology.SwitchID, pair routing.QueuePair) (portions []portion) {
	pairs := max(s.Hardware.NIC.QueuePairs, 1)
	var crossed []topology.Channel
	for pair.Number = range pairs {
		for at := from; at != to; {
			closer := s.ways.Closer(at, to)
			if len(closer) == 0 {
				return nil
			}
			picked := pair.Pick(s.Salt, closer)
			crossed, at = append(crossed, picked.Channel), picked.To
		}
	}
	slices.Sort(crossed)
	for same := range runs(crossed, func(c topology.Channel) int { return int(c) }) {
		p := s.portionOf(same[0], float64(len(same))/float64(pairs))
		p.counts = true
		portions = append(portions, p)
	}
	return portions
}

// runs yields the longest stretches of items that have the same key.
func runs[T any](items []T, key func(T) int) func(func([]T) bool) {
	return func(yield func([]T) bool) {
		for start, end := 0, 1; start < len(items); end++ {
			if end < len(items) && key(items[end]) == key(items[start]) {
				continue
			}
			if !yield(items[start:end]) {
				return
			}
			start = end
		}
	}
}

// fanOut follows all the shortest ways between two leaves, a hop at a time.
func (s *spreader) fanOut(from, to topology.SwitchID) (portions []portion) {
	if len(s.ways.Closer(from, to)) == 0 {
		return nil
	}
	if s.passing == nil {
		s.passing = make([]float64, s.ways.Switches())
	}
	s.strands, s.passing[from] = s.strands[:0], 1
	for front := []topology.SwitchID{from}; front[0] != to; {
		start := len(s.strands)
		front = s.advance(front, to)
		hop := s.strands[start:]
		slices.SortFunc(hop, func(a, b strand) int { return cmp.Compare(a.order(), b.order()) })
		for strands := range runs(hop, func(st strand) int { return int(st.bundle) }) {
			portions = s.appendPortions(portions, strands)
		}
	}
	s.passing[to] = 0
	if s.Multipath == network.LeastLoaded {
		portions = s.appendNarrowestCut(portions, from, to)
	}
	return portions
}

// advance divides what comes to each switch among its ways on, and returns the switches that those lead to.
func (s *spreader) advance(front []topology.SwitchID, to topology.SwitchID) (next []topology.SwitchID) {
	appeal := func(a topology.Arc) float64 {
		if s.Multipath == network.Sprayed {
			return 1
		}
		return float64(s.Capacity(a.Channel))
	}
	for _, at := range front {
		closer, total := s.ways.Closer(at, to), 0.0
		for _, a := range closer {
			total += appeal(a)
		}
		for _, a := range closer {
			if s.passing[a.To] == 0 {
				next = append(next, a.To)
			}
			share := s.passing[at] * appeal(a) / total
			s.passing[a.To] += share
			s.strands = append(s.strands, strand{link{a.Channel, s.Capacity(a.Channel)}, s.bundles.Of[a.Channel], share})
		}
		s.passing[at] = 0
	}
	return next
}

// appendPortions is for the strands that lie in one bundle.
func (s *spreader) appendPortions(portions []portion, strands []strand) []portion {
	bundle := strands[0].bundle
	var share, fullest float64
	var rate units.Rate
	for _, st := range strands {
		share += st.share
		rate += st.rate
		fullest = max(fullest, st.share/float64(st.rate))
	}
	// Spraying does not go round a slow link, so the fullest sets the pace of all.
	load := share
	if s.Multipath == network.Sprayed {
		load = fullest * float64(rate)
	}
	const tolerance = 1 + 1e-9
	switch {
	case len(strands) == len(s.working[bundle]) && load < share*tolerance:
		return append(portions, s.ofBundle(bundle, share, true))
	case len(strands) > fewLinks:
		return append(portions, s.ofBundle(bundle, share, true), s.portionOf(s.setOf(rate, channelsOf(strands)...), load))
	}
	for _, st := range strands {
		if s.Multipath == network.LeastLoaded {
			st.share = share * float64(st.rate/rate)
		}
		p := s.portionOf(st.channel, st.share)
		p.counts = true
		portions = append(portions, p)
	}
	return append(portions, s.ofBundle(bundle, share, false))
}

func channelsOf(strands []strand) (channels []topology.Channel) {
	for _, st := range strands {
		channels = append(channels, st.channel)
	}
	return channels
}

// setOf is the channel that stands for some others, and has the given rate.
func (s *spreader) setOf(rate units.Rate, channels ...topology.Channel) topology.Channel {
	var members []byte
	for _, c := range channels {
		members = binary.LittleEndian.AppendUint32(members, uint32(c))
	}
	set, known := s.sets[string(members)]
	if !known {
		set = s.newChannel(rate)
		s.sets[string(members)] = set
	}
	return set
}

func (s *spreader) newChannel(rate units.Rate) topology.Channel {
	s.rates = append(s.rates, rate)
	return topology.Channel(s.channels() - 1)
}

// appendNarrowestCut allows for links that are missing at different hops, which leave less than any one hop has.
func (s *spreader) appendNarrowestCut(portions []portion, from, to topology.SwitchID) []portion {
	if s.maxFlow == nil {
		s.maxFlow = topology.NewFlowNetwork(s.Fabric)
	}
	graph, sink := s.maxFlow, s.ways.NodeOf(to)
	for _, st := range s.strands {
		graph.Spare[st.channel] = units.Rate(math.Ceil(float64(st.rate)))
	}
	graph.IsSink[sink] = true
	most := graph.MaxFlow(s.ways.NodeOf(from))
	graph.IsSink[sink] = false
	for _, st := range s.strands {
		graph.Spare[st.channel], graph.Spare[st.channel.Reverse()] = 0, 0
	}
	const tolerance = 1 - 1e-9
	if slices.ContainsFunc(portions, func(p portion) bool { return p.pace >= most.PicosecondsPerByte()*tolerance }) {
		return portions
	}
	// No link is in two hops, so no other set has these members.
	return append(portions, s.portionOf(s.setOf(most, channelsOf(s.strands)...), 1))
}
