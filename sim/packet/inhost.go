package packet

import (
	"slices"

	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// hostNetwork carries data as flows over NVLinks and through memory.
func (e *engine) hostNetwork() network.Network {
	if e.inHosts == nil {
		setting := e.Setting
		setting.Delivered = e.crossedHosts
		e.inHosts = flow.New(setting)
	}
	return e.inHosts
}

func (e *engine) isInHost(c topology.Channel) bool { return e.busOf(c) >= len(e.buses) }

func (e *engine) isEscorted(id network.ID) bool { return int(id) < len(e.escorted) && e.escorted[id] }

// escort starts a flow over those of a transfer's channels that packets do not cross, and returns the
// others. The transfer arrives when both its packets and that flow have.
func (e *engine) escort(id network.ID, at units.Time, t *network.Transfer, channels []topology.Channel) []topology.Channel {
	if !slices.ContainsFunc(channels, e.isInHost) {
		return channels
	}
	inside := *t
	inside.Channels = slices.DeleteFunc(slices.Clone(channels), func(c topology.Channel) bool { return !e.isInHost(c) })
	e.escorted = pool.Reach(e.escorted, int(id))
	e.escorted[id] = true
	e.hostNetwork().Start(id, at, &inside)
	return slices.DeleteFunc(channels, e.isInHost)
}

func (e *engine) crossedHosts(id network.ID) {
	if e.isEscorted(id) {
		e.escorted[id] = false
	}
	if e.transfers[id] == inHost {
		e.transfers[id] = 0
		e.Delivered(id)
	}
}

func (e *engine) stopInHosts(id network.ID) (left units.Bytes) {
	if e.isEscorted(id) {
		e.escorted[id] = false
	}
	return e.inHosts.Stop(id)
}
