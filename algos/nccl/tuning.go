package nccl

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// The library chooses by a model of its own, which follows here. It is no predictor, and nothing is timed by it.
// Its figures are those of version 2.27.7 on Intel hosts, and for Blackwell of 2.29, in microseconds and GB/s.

// estimate is a latency and an algorithm bandwidth.
type estimate struct{ latency, bandwidth float64 }

func (e estimate) time(volume units.Bytes) float64 {
	return e.latency + float64(volume)/(1000*e.bandwidth)
}

// byProtocol has a figure for LL, LL128 and Simple, and byNodes for one node, two, and more.
type (
	byProtocol [3]float64
	byNodes    [3]float64
)

func (b byProtocol) of(p schedule.Protocol) float64 { return b[slices.Index(allProtocols, p)] }

func (c *communicator) pick(b byNodes) float64 { return b[min(len(c.nodes), len(b))-1] }

// latencies are those of a call, and of a hop of each kind.
type latencies struct{ base, nvlink, pci, network byProtocol }

var (
	treeLatencies = latencies{byProtocol{6.8, 14, 8.4}, byProtocol{0.6, 1.25, 4}, byProtocol{1, 1.9, 4}, byProtocol{5, 8.5, 14}}
	ringLatencies = latencies{byProtocol{6.6, 14, 8.4}, byProtocol{0.6, 1.9, 3.4}, byProtocol{1, 2.5, 5.7}, byProtocol{2.7, 4, 14}}
)

// generation has what the library knows of one kind of GPU.
type generation struct {
	// nvlink is what it counts on for all links of a GPU, and alone the graph that it finds inside one node.
	nvlink float64
	alone  graph
	// The search picks the speed of a channel from these.
	inside, between []float64
	// These limit LL in one node, and each channel of a ring with LL128, of a tree with LL128, and of any tree.
	ll, ringLL128   float64
	treeLL128, tree byNodes
	// nvlsChannels is for one node, and for more.
	nvlsChannels [2]int
}

var generations = map[algos.Generation]*generation{
	algos.Ampere: {
		nvlink: 240, alone: graph{12, 20, 20},
		inside: []float64{40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3}, between: []float64{48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3},
		ll: 87.7, ringLL128: 20, treeLL128: byNodes{20, 20, 20}, tree: byNodes{24, 23.6, 17.8}, nvlsChannels: [2]int{16, 16},
	},
	algos.Hopper: {
		nvlink: 370.8, alone: graph{12, 30, 30},
		inside: []float64{60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3}, between: []float64{48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3},
		ll: 141, ringLL128: 36.7, treeLL128: byNodes{36.7, 36.7, 29}, tree: byNodes{38.7, 41.4, 36}, nvlsChannels: [2]int{16, 16},
	},
	algos.Blackwell: {
		nvlink: 721.8, alone: graph{16, 45, 45},
		inside: []float64{90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18}, between: []float64{96, 86, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3},
		ll: 282, ringLL128: 40, treeLL128: byNodes{55.6, 31.67, 20}, tree: byNodes{70, 42.8, 24}, nvlsChannels: [2]int{24, 32},
	},
}

func (c *communicator) generation() *generation {
	return generations[cmp.Or(c.GPUs.Generation, algos.Ampere)]
}

// graph is what the library's search finds: so many channels, each with a speed inside a node and between nodes.
type graph struct {
	channels        int
	inside, between float64
}

func fastestWithin(speeds []float64, limit float64) float64 {
	if i := slices.IndexFunc(speeds, func(speed float64) bool { return speed <= limit }); i >= 0 {
		return speeds[i]
	}
	return speeds[len(speeds)-1]
}

func (c *communicator) nicSpeed() float64 {
	return cmp.Or(c.GPUs.NICRate, units.Unlimited).BytesPerSecond() / 1e9
}

// search stands in for the library's. It gives a channel to each NIC, and splits fast ones in two. Inside a
// node, a tree may go up to twice as fast as between them.
func (c *communicator) search(headroom float64) graph {
	const most, pci = 16, 12
	gen := c.generation()
	switch {
	case len(c.nodes) == 1 && c.GPUs.NVLink:
		return gen.alone
	case len(c.nodes) == 1:
		return graph{1, pci, pci}
	}
	g := graph{channels: min(c.nics, most)}
	share := gen.nvlink / float64(g.channels)
	g.between = fastestWithin(gen.between, min(c.nicSpeed(), share))
	g.inside = fastestWithin(gen.between, min(headroom*g.between, share))
	if c.GPUs.NVLink && g.inside >= 25 && g.channels <= most/4 {
		g = graph{2 * g.channels, g.inside / 2, g.between / 2}
	}
	return g
}

// speed is that of all channels together.
func (c *communicator) speed(g graph) float64 {
	if len(c.nodes) <= 2 {
		return float64(g.channels) * g.inside
	}
	return float64(g.channels) * g.between
}

// allChannels is the number that a large call uses.
func (c *communicator) allChannels() int {
	g := c.search(1)
	channels := 2 * g.channels
	if g.between > 48 { // No thread block keeps up with half of such a NIC.
		channels *= 2
	}
	if c.GPUs.Sharp && len(c.nodes) > 1 && c.perNode() > 1 {
		channels += channels / 2
	}
	return min(channels, maxChannels)
}

func (c *communicator) hops(l *latencies, p schedule.Protocol) (inside, between float64) {
	inside, between = l.pci.of(p), l.network.of(p)
	if c.GPUs.NVLink {
		inside = l.nvlink.of(p)
	}
	if c.Ranks == len(c.nodes) {
		between = treeLatencies.network.of(p)
	}
	return inside, between
}

func (c *communicator) llLimit() float64 { return c.pick(byNodes{c.generation().ll, 39, 20.4}) }

func (c *communicator) levels() float64 { return float64(bits.Len(uint(len(c.nodes))) - 1) }

func (c *communicator) ringModel(p schedule.Protocol) estimate {
	g := c.search(1)
	speed := c.speed(g)
	switch p {
	case schedule.LL:
		speed = min(speed/2, c.llLimit())
	case schedule.LL128:
		speed = min(0.92*speed, float64(g.channels)*c.generation().ringLL128)
	case schedule.Simple:
	}
	inside, between := c.hops(&ringLatencies, p)
	base := ringLatencies.base.of(p)
	ranks := float64(c.Ranks)
	nodes := float64(len(c.nodes))
	if c.Operation == algos.Bcast || c.Operation == algos.Reduce {
		if nodes > 1 {
			inside = ringLatencies.network.of(p)
		}
		return estimate{base + ranks*inside, speed}
	}

	if nodes > 1 { // Each step has to be posted.
		inside = max(inside, byProtocol{1, 1, 3}.of(p))
	}
	laps := 1.0
	if c.Operation == algos.Allreduce {
		laps = 2
	}
	latency := base + laps*((ranks-nodes)*inside+(nodes-1)*between)
	if laps == 2 && p == schedule.Simple && nodes > 1 && c.Size >= units.Bytes(64*c.allChannels()*c.Ranks) {
		latency *= 1.4
	}
	return estimate{latency, speed * ranks / (laps * (ranks - 1))}
}

// treeFactors correct a tree's bandwidth, in tenths, for each power of two from 64 B on.
var treeFactors = [3][]float64{
	{10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
	{10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
	{9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
}

func (c *communicator) treeModel(p schedule.Protocol) estimate {
	g := c.search(2)
	gen := c.generation()
	speed := min(0.92*c.speed(g), float64(g.channels)*c.pick(gen.tree))
	switch p {
	case schedule.LL:
		speed = min(speed/3.8, c.llLimit())
	case schedule.LL128:
		speed = min(speed*c.pick(byNodes{7.0 / 9, 120.0 / 128, 120.0 / 128}), float64(g.channels)*c.pick(gen.treeLL128))
	case schedule.Simple:
	}
	factors := treeFactors[slices.Index(allProtocols, p)]
	if power := bits.Len64(uint64(c.Size>>6)) - 1; power >= 0 && power < len(factors) {
		speed *= factors[power] / 10
	}
	inside, between := c.hops(&treeLatencies, p)
	return estimate{treeLatencies.base.of(p) + 2*(float64(c.perNode()-1)*inside+c.levels()*between), speed / 2}
}

func (c *communicator) collNetModel(schedule.Protocol) estimate {
	const inside, between = 3.7, 31
	g := c.search(2)
	others := float64(c.perNode() - 1)
	speed := float64(g.channels) * g.inside / max(1, (float64(c.perNode())/float64(g.channels)+1)/2)
	if c.generation() != generations[algos.Ampere] {
		speed *= 0.85
	}
	return estimate{2*(min(1, others)*inside+0.4*others) + between, speed / 2}
}

// nvlsSpeed is that of all heads, if each may use so much of its NIC.
func (c *communicator) nvlsSpeed(shareOfNIC float64) float64 {
	gen := c.generation()
	each := fastestWithin(gen.inside, gen.nvlink/float64(c.heads()+1))
	if len(c.nodes) > 1 {
		each = min(each, shareOfNIC*fastestWithin(gen.between, c.nicSpeed()))
	}
	return float64(c.heads()) * each * 5 / 6
}

func (c *communicator) nvlsModel(schedule.Protocol) estimate {
	return estimate{c.pick(byNodes{25, 25 + 18, 25 + 18}), c.nvlsSpeed(1)}
}

func (c *communicator) nvlsTreeModel(schedule.Protocol) estimate {
	return estimate{25 + 2*c.levels()*14, c.nvlsSpeed(c.pick(byNodes{1, 1, 0.5}))}
}

func (c *communicator) patModel(schedule.Protocol) estimate {
	return estimate{8 + c.levels()*14/3.5 + 2.8*float64(c.Ranks), 0.75 * c.speed(c.search(1))}
}
