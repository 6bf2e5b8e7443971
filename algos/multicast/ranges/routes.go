package ranges

import "github.com/fabricsim/fabricsim/topology"

// Channels lists the link directions that each multicast of a valid step crosses. A list starts with
// the way from the source to the run's first host, which is twice as long as the root's level. Each
// channel comes after the one that feeds it. Multicasts that share a lane get different cables.
func (p *Problem) Channels(step []Multicast) [][]topology.Channel {
	return p.Routes([][]Multicast{step})[0]
}

// Routes is Channels for all steps. Each multicast takes the parallel cables that the plan has used least.
func (p *Problem) Routes(steps [][]Multicast) [][][]topology.Channel {
	c := p.newCabling()
	routes := make([][][]topology.Channel, len(steps))
	for k, step := range steps {
		clear(c.taken)
		routes[k] = make([][]topology.Channel, len(step))
		for i, m := range step {
			routes[k][i] = c.route(m)
		}
	}
	return routes
}

// cabling chooses among parallel cables.
type cabling struct {
	*Problem
	// uses counts the multicasts on each, and taken marks those of the present step.
	uses  map[topology.Channel]int
	taken map[topology.Channel]bool
}

func (p *Problem) newCabling() *cabling {
	return &cabling{Problem: p, uses: map[topology.Channel]int{}, taken: map[topology.Channel]bool{}}
}

func (c *cabling) route(m Multicast) []topology.Channel {
	top, column := c.locate(m)
	channels := make([]topology.Channel, 2*top, 2*top+m.Size())
	for level := top - 1; level >= 0; level-- {
		channels[level] = c.take(level, m.Source, column, up)
		channels[2*top-1-level] = c.take(level, m.First, column, down)
		span := topology.HostID(c.Tree.Span(level))
		for host := (m.First/span + 1) * span; host <= m.Last; host += span {
			channels = append(channels, c.take(level, host, column, down))
		}
	}
	return channels
}

func (c *cabling) take(level int, host topology.HostID, column int, way direction) topology.Channel {
	cables := c.Tree.Tier(level).Cables
	channel := func(cable int) topology.Channel {
		return c.Tree.Uplink(c.Rail, level, host, column, cable).Up() + topology.Channel(way)
	}
	if cables == 1 {
		return channel(0)
	}
	best := topology.Channel(-1)
	for cable := range cables {
		if own := channel(cable); c.Health.LinkUp(own.Link()) && !c.taken[own] && (best < 0 || c.uses[own] < c.uses[best]) {
			best = own
		}
	}
	c.uses[best]++
	c.taken[best] = true
	return best
}

// giveBack undoes the counts that route made in uses. It leaves taken as it is.
func (c *cabling) giveBack(channels []topology.Channel) {
	for _, channel := range channels {
		if c.uses[channel] > 0 {
			c.uses[channel]--
		}
	}
}
