package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Costs in bytes, measured as resident memory over alltoalls and recursive doublings of many sizes.
const (
	bytesPerRank    = 200
	bytesPerSend    = 260
	bytesPerReceive = 110
	bytesPerParked  = 90
	bytesPerChannel = 20
	bytesPerHop     = 120
	// A pair of Result.Traffic is held several times over on its way to a table.
	bytesPerPair = 500
)

// demand is what a run holds at its busiest.
type demand struct {
	ranks, sends, receives, pairs, hops int
}

// demandOf looks at a few ranks of each job. What they do not show, such as eager messages that pile up,
// is checked as it grows.
func demandOf(c *Config) (d demand) {
	// With so few ranks, no run holds much.
	const few = 128
	for i, job := range append([]Job{c.Job}, c.Background...) {
		ranks := len(job.Hosts)
		load := progress.Load{Sends: 1, Receives: 1}
		if ranks > few && ranks == job.Schedule.Ranks {
			load = typicalLoad(job.Schedule, c.Traffic)
		}
		d.hops += hopsOf(&job.Schedule)
		d.ranks += ranks
		d.sends += ranks * max(load.Sends, 1)
		d.receives += ranks * max(load.Receives, 1)
		if i == 0 && c.Traffic {
			d.pairs = ranks * load.Peers
		}
	}
	return d
}

// hopsOf counts those of a schedule's streams, of which a rank is in only a few at once.
func hopsOf(s *schedule.Schedule) (hops int) {
	const mostPerRank = 256
	for _, group := range s.Groups {
		if group.Stream != nil {
			hops += 2 * len(group.Sources) * len(group.Stream.Pipelines)
		}
	}
	return min(hops, mostPerRank*s.Ranks)
}

// typicalLoad is the median over a few ranks, which leaves out a root.
func typicalLoad(s schedule.Schedule, allPeers bool) progress.Load {
	operations := 64
	if allPeers {
		operations = 4 * s.Ranks
	}
	var sends, receives, peers, sent []int
	for _, rank := range []int{s.Ranks/3 | 1, s.Ranks/2 + 1, s.Ranks - 2} {
		load := progress.LoadOf(s, schedule.Rank(max(0, min(rank, s.Ranks-1))), operations)
		sends = append(sends, load.Sends)
		receives = append(receives, load.Receives)
		peers = append(peers, load.Peers)
		sent = append(sent, load.Sent)
	}
	median := func(counts []int) int { return slices.Sorted(slices.Values(counts))[len(counts)/2] }
	return progress.Load{Sends: median(sends), Receives: median(receives), Peers: median(peers), Sent: median(sent)}
}

func (d demand) bytes(c *Config) units.Bytes {
	messages := d.sends*bytesPerSend + d.receives*bytesPerReceive
	// Without a limit at the NICs, all that are larger than a packet move at once.
	if mayPark(c, d) && c.Hardware.NIC.Concurrency > 0 {
		messages = d.sends * bytesPerParked
	}
	return units.Bytes(d.ranks*bytesPerRank + messages + d.pairs*bytesPerPair + d.hops*bytesPerHop + c.Fabric.Channels()*bytesPerChannel)
}
