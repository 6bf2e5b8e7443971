package nccl

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// communicator is a job as the library sees it. A node is a host, or all the hosts that NVLink joins.
type communicator struct {
	*algos.Job
	// nodes lists the ranks of each in order, and the nodes in order of their first rank.
	nodes [][]rank
	// nodeOf, placeOf and seats are by rank.
	nodeOf, placeOf []int32
	seats           []algos.Seat
	// nics is the number that the first node's ranks sit beside.
	nics int
}

func newCommunicator(j *algos.Job) *communicator {
	c := &communicator{Job: j, nodeOf: make([]int32, j.Ranks), placeOf: make([]int32, j.Ranks), seats: j.Seats}
	hosts := make([]topology.HostID, j.Ranks)
	indices := map[int]int32{}
	for r := range rank(j.Ranks) {
		hosts[r] = j.Host(r)
		domain := j.DomainOf(r)
		node, known := indices[domain]
		if !known {
			node = int32(len(c.nodes))
			indices[domain] = node
			c.nodes = append(c.nodes, nil)
		}
		c.nodeOf[r] = node
		c.placeOf[r] = int32(len(c.nodes[node]))
		c.nodes[node] = append(c.nodes[node], r)
	}
	if c.seats == nil {
		c.seats = make(algos.Seating, slices.Max(hosts)+1).Take(hosts)
	}
	nics := map[[2]int]bool{}
	for _, r := range c.nodes[0] {
		nics[[2]int{int(hosts[r]), c.railOf(r)}] = true
	}
	c.nics = len(nics)
	return c
}

// railOf is that of the NIC beside a rank's GPU.
func (c *communicator) railOf(r rank) int { return int(c.seats[r]) % max(c.Rails, 1) }

// perNode is the mean number of ranks, rounded down.
func (c *communicator) perNode() int { return c.Ranks / len(c.nodes) }

// volume is the whole vector.
func (c *communicator) volume() units.Bytes {
	if slices.Contains(byBlocks, c.Operation) {
		return c.Size * units.Bytes(c.Ranks)
	}
	return c.Size
}

// allows leaves out LL128 where the library does, unless it is asked for.
func (c *communicator) allows(p schedule.Protocol) bool {
	if c.GPUs.Protocol != "" {
		return p == c.GPUs.Protocol
	}
	return p != schedule.LL128 || c.GPUs.NVLink
}

// heads is the number of a node's first ranks that each own a share of the vector.
func (c *communicator) heads() int {
	const most = 32
	if len(c.nodes) == 1 {
		return min(c.Ranks, most)
	}
	smallest := slices.MinFunc(c.nodes, func(a, b []rank) int { return len(a) - len(b) })
	return min(c.nics, len(smallest), most)
}

func (c *communicator) lacksEvenNodes() error {
	for _, node := range c.nodes {
		if len(node) != len(c.nodes[0]) {
			return errors.New("it needs as many GPUs in each node")
		}
	}
	return nil
}

func (c *communicator) lacksNVLS() error {
	switch {
	case !c.GPUs.Multicast:
		return errors.New("it needs GPU buffers, and an NVSwitch that reduces")
	case slices.ContainsFunc(c.nodes, func(node []rank) bool { return len(node) <= 2 }):
		return errors.New("it needs over two GPUs in each node")
	}
	return nil
}

var errOneNode = errors.New("it needs several nodes")

func (c *communicator) lacksNVLSTree() error {
	if len(c.nodes) == 1 {
		return errOneNode
	}
	return c.lacksNVLS()
}

func (c *communicator) lacksCollNet() error {
	const most = 8
	switch {
	case len(c.nodes) == 1:
		return errOneNode
	case c.perNode() > most:
		return errors.New("it serves up to 8 GPUs in a node")
	}
	return c.lacksEvenNodes()
}

func (c *communicator) lacksPAT() error {
	if len(c.nodes) < c.Ranks {
		return errors.New("it needs one GPU in each node")
	}
	return nil
}

// column lists the ranks at one place in all nodes.
func (c *communicator) column(place int) []rank {
	ranks := make([]rank, len(c.nodes))
	for i, node := range c.nodes {
		ranks[i] = node[place]
	}
	return ranks
}

// sharpWants asks for a tree for each head, on its rail.
func (c *communicator) sharpWants() []multicast.Want {
	wants := make([]multicast.Want, c.heads())
	for head := range wants {
		wants[head] = multicast.Want{Rail: c.railOf(c.nodes[0][head]), Size: c.Size / units.Bytes(len(wants)), Reduces: true}
		for _, r := range c.column(head) {
			wants[head].Hosts = append(wants[head].Hosts, c.Host(r))
		}
	}
	return wants
}
