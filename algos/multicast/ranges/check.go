package ranges

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/topology"
)

// Check returns nil if a plan obeys the model and reaches every member that can be reached. It
// follows the cables of the fabric's graph, and shares no logic with the planners. It cannot tell
// whether a lower bound is true, only whether the plan contradicts it. It takes time about linear in the tree.
func Check(p *Problem, plan Plan) error {
	c := &checker{Request: p.Request, runs: p.Runs(), busy: bitset.New(uint(p.Tree.Channels()))}
	c.informed.Set(uint(p.Source))
	for i, step := range plan.Steps {
		if err := c.step(step); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if err := c.coverage(plan.Unreachable); err != nil {
		return err
	}
	if t := plan.Timing; t != nil {
		if t.LowerBound > t.Time || plan.Optimal && t.LowerBound < t.Time {
			return fmt.Errorf("the plan takes %v, but gives a lower bound of %v and optimal as %t", t.Time, t.LowerBound, plan.Optimal)
		}
		return nil
	}
	if steps := len(plan.Steps); plan.LowerBound > steps || plan.Optimal && plan.LowerBound < steps {
		return fmt.Errorf("the plan has %d steps, but gives a lower bound of %d and optimal as %t", steps, plan.LowerBound, plan.Optimal)
	}
	return nil
}

type checker struct {
	Request
	runs []Run
	// served also has the hosts of the present step.
	informed, served bitset.BitSet
	busy             *bitset.BitSet // by channel
}

func (c *checker) step(step []Multicast) error {
	if len(step) == 0 {
		return errors.New("it is empty")
	}
	c.busy.ClearAll()
	for _, m := range step {
		if err := c.multicast(m); err != nil {
			return fmt.Errorf("%d -> [%d,%d]: %w", m.Source, m.First, m.Last, err)
		}
	}
	for _, m := range step {
		for host := m.First; host <= m.Last; host++ {
			c.informed.Set(uint(host))
		}
	}
	return nil
}

func (c *checker) multicast(m Multicast) error {
	i := sort.Search(len(c.runs), func(i int) bool { return c.runs[i].Last >= m.Last })
	switch {
	case c.Costs == nil && (i == len(c.runs) || c.runs[i] != m.Run):
		return errors.New("that is not one whole run")
	case i == len(c.runs) || m.First < c.runs[i].First || m.Size() < 1 || m.Run == Run{c.Source, c.Source}:
		return errors.New("that is not a piece of one run")
	case !c.serve(m.Run):
		return errors.New("the run is served twice")
	case m.Source < 0 || !c.informed.Test(uint(m.Source)):
		return errors.New("the sender does not have the data yet")
	case !c.Tree.IsSwitch(m.Root) || int(m.Root) >= c.Tree.Nodes():
		return fmt.Errorf("its root, node %d, is not a switch", m.Root)
	case !c.allowed(m.Root):
		return fmt.Errorf("its root, %s, is not in the broadcast tree", c.Tree.NodeName(m.Root))
	}
	for _, half := range []struct {
		hosts   Run
		upwards bool
	}{{Run{m.Source, m.Source}, true}, {m.Run, false}} {
		reached, err := c.walk(m.Root, half.hosts, half.upwards)
		if err != nil {
			return err
		}
		if reached != half.hosts.Size() {
			return fmt.Errorf("its root, %s, is not above all these hosts on rail %d", c.Tree.NodeName(m.Root), c.Rail)
		}
	}
	return nil
}

// serve reports whether none of the hosts had been served. A multicast may pass over the source.
func (c *checker) serve(hosts Run) bool {
	for host := hosts.First; host <= hosts.Last; host++ {
		if c.served.Test(uint(host)) && host != c.Source {
			return false
		}
		c.served.Set(uint(host))
	}
	return true
}

func (c *checker) allowed(root topology.NodeID) bool {
	first, _ := c.Tree.HostsUnder(root)
	return !c.BroadcastTree || root == c.Tree.Vertex(c.Rail, c.Tree.Level(root), first, 0)
}

// walk takes a cable to each child of n that has some of the hosts below it, and counts the hosts reached.
func (c *checker) walk(n topology.NodeID, hosts Run, upwards bool) (int, error) {
	if !c.Tree.IsSwitch(n) {
		return 1, nil
	}
	reached := 0
	ports := c.railPorts(n, c.Tree.Level(n)-1)
	ports = ports[sort.Search(len(ports), func(i int) bool { return c.below(ports[i]).Last >= hosts.First }):]
	for len(ports) > 0 && c.below(ports[0]).First <= hosts.Last {
		child := c.Tree.Target(ports[0])
		cables := 1
		for cables < len(ports) && c.Tree.Target(ports[cables]) == child {
			cables++
		}
		if err := c.takeOne(ports[:cables], upwards); err != nil {
			return 0, err
		}
		more, err := c.walk(child, hosts, upwards)
		if err != nil {
			return 0, err
		}
		reached += more
		ports = ports[cables:]
	}
	return reached, nil
}

func (c *checker) takeOne(cables []topology.Channel, upwards bool) error {
	var channel topology.Channel
	fault := "has failed"
	for _, channel = range cables {
		if upwards {
			channel = channel.Reverse()
		}
		if !c.Health.LinkUp(channel.Link()) {
			continue
		}
		if !c.busy.Test(uint(channel)) {
			c.busy.Set(uint(channel))
			return nil
		}
		fault = "is taken by another multicast"
	}
	return fmt.Errorf("the link %s %s", c.Tree.ChannelName(channel), fault)
}

// railPorts lists the ports of n on the plan's rail that join a level to the next. They come from left to right.
func (c *checker) railPorts(n topology.NodeID, level int) []topology.Channel {
	ports, tier := c.Tree.Ports(n), c.Tree.Tier(level)
	start := func(rail int) int {
		i, _ := slices.BinarySearch(ports, (tier.First + topology.LinkID(rail*tier.PerRail)).Up())
		return i
	}
	return ports[start(c.Rail):start(c.Rail+1)]
}

// below gives the hosts under the far end of a port.
func (c *checker) below(port topology.Channel) Run {
	n := c.Tree.Target(port)
	if !c.Tree.IsSwitch(n) {
		host := topology.HostID(int(n) / c.Tree.Shape().Rails)
		return Run{host, host}
	}
	first, last := c.Tree.HostsUnder(n)
	return Run{first, last}
}

// coverage checks that only members were served, and that the members missed are those named and are out of reach.
func (c *checker) coverage(named []topology.HostID) error {
	members := c.memberSet()
	if stranger, found := c.informed.Difference(members).NextSet(0); found {
		return fmt.Errorf("host %d gets the data, but is not a member", stranger)
	}
	var missed []topology.HostID
	for host := range members.Difference(&c.informed).EachSet() {
		missed = append(missed, topology.HostID(host))
	}
	if len(missed) > 0 {
		reached := c.reached()
		for _, host := range missed {
			if c.Health.HostUp(host) && reached.Test(uint(c.Tree.NIC(host, c.Rail))) {
				return fmt.Errorf("host %d never gets the data, though it can be reached", host)
			}
		}
	}
	if !slices.Equal(missed, named) {
		return fmt.Errorf("the plan names %d members as unreachable, which are not the %d that are", len(named), len(missed))
	}
	return nil
}

// reached finds the nodes that one more multicast could reach: up from an informed host, then down.
func (c *checker) reached() *bitset.BitSet {
	seen := bitset.New(uint(c.Tree.Nodes()))
	var nodes []topology.NodeID
	for host := range c.informed.EachSet() {
		nodes = append(nodes, c.Tree.NIC(topology.HostID(host), c.Rail))
	}
	for _, offset := range []int{0, -1} {
		for i := 0; i < len(nodes); i++ {
			for _, port := range c.railPorts(nodes[i], max(c.Tree.Level(nodes[i])+offset, 0)) {
				if n := c.Tree.Target(port); c.Health.LinkUp(port.Link()) && !seen.Test(uint(n)) && (!c.Tree.IsSwitch(n) || c.allowed(n)) {
					seen.Set(uint(n))
					nodes = append(nodes, n)
				}
			}
		}
	}
	return seen
}
