package run

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

// marking has a run mark the links that it may cross.
func (d *disturbed) marking(config sim.Config, used *bitset.BitSet) sim.Config {
	for _, job := range append([]sim.Job{config.Job}, config.Background...) {
		for _, group := range job.Schedule.Groups {
			mark(used, group.Laid().Channels)
		}
	}
	if d.Point.Routing.Multipath != network.OnePath {
		for link := range topology.LinkID(d.site.Links()) {
			used.SetTo(uint(link), used.Test(uint(link)) || d.site.IsSwitch(d.site.Link(link).Lower))
		}
	}
	config.Router = markingRouter{config.Router, used}
	return config
}

func mark(used *bitset.BitSet, channels []topology.Channel) {
	for _, c := range channels {
		used.Set(uint(c.Link()))
	}
}

type markingRouter struct {
	routing.Router
	used *bitset.BitSet
}

func (m markingRouter) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	path = m.Router.Route(path, from, to)
	mark(m.used, path)
	return path
}
