package sim

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ruin is the fabric with only the faults that never end, once all concerned know of them. What cannot
// get through it waits in vain, whatever else is yet to fail or return.
type ruin struct {
	health *topology.Health
	router routing.Router
}

func (s *simulation) ruin() *ruin {
	f := s.faults
	if f.ruin.health == nil {
		slowest := f.routes
		if f.Failover > f.Rerouting() {
			slowest = f.rails
		}
		f.ruin.health = slowest.ForGood()
		f.ruin.router = s.reroute(f.ruin.health)
	}
	return &f.ruin
}

// isHopeless reports whether no path will ever join the hosts of a message.
func (s *simulation) isHopeless(j *job, m *message) bool {
	if s.faults.nextChange == units.Forever {
		return true
	}
	r, from, to := s.ruin(), j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]
	for a := range s.fabric.Rails(from) {
		for b := range s.fabric.Rails(to) {
			path := r.router.Route(s.transfer.Channels[:0], s.fabric.NIC(from, a), s.fabric.NIC(to, b))
			if len(path) > 0 && r.health.PathUp(path) {
				return false
			}
		}
	}
	return true
}
