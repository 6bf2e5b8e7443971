package verbs

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
)

// routingLimit is the longest that a source waits for its groups to be routed.
const routingLimit = 5 * time.Second

// foundersOf picks the member that joins each group first. A subnet manager gives a new group the rate and
// the MTU of that member's port, and turns away any that has less.
func foundersOf(groups []schedule.Group, all []means) ([]schedule.Rank, error) {
	founders := make([]schedule.Rank, len(groups))
	for id, group := range groups {
		if len(group.Sources) != 1 {
			continue
		}
		members := slices.Concat(group.Sources, group.Sinks)
		founders[id] = slices.MinFunc(members, func(a, b schedule.Rank) int {
			return cmp.Or(cmp.Compare(all[a].Port.Rate, all[b].Port.Rate), cmp.Compare(all[a].Port.MTU, all[b].Port.MTU))
		})
		slowest := all[founders[id]]
		for _, member := range members {
			if m := all[member]; m.Port.MTU < slowest.Port.MTU && m.Port.Link == device.InfiniBand {
				return nil, fmt.Errorf("no multicast group suits both %v on %s, which has the lower rate, and %v on %s, which has the lower MTU", slowest.Port, slowest.Host, m.Port, m.Host)
			}
		}
	}
	return founders, nil
}

func (r *rank) joinGroups() error {
	if len(r.Job.Schedule.Groups) == 0 {
		return team.Meet(r.team)
	}
	casts := slices.DeleteFunc(slices.Collect(maps.Values(r.casts)), func(c *cast) bool { return !c.multicast })
	routes := map[schedule.GroupID]device.Route{}
	for _, founding := range []bool{true, false} {
		for _, c := range casts {
			if founds := r.Founders[c.group] == r.self; founds != founding {
				continue
			}
			if err := r.join(c, routes); err != nil {
				return err
			}
		}
		if err := team.Meet(r.team); err != nil {
			return err
		}
	}
	r.hailSinks(slices.DeleteFunc(casts, func(c *cast) bool { return !c.isHub }))
	if r.err != nil {
		return r.err
	}
	return r.lingering(team.Meet)
}

func (r *rank) join(c *cast, routes map[schedule.GroupID]device.Route) (err error) {
	if _, joined := routes[c.group]; !joined {
		// 239.192.0.0/14 is for use within an organisation. The mark spreads jobs over it.
		n := r.Mark + uint32(c.group)
		routes[c.group], err = r.endpoint.Join(netip.AddrFrom4([4]byte{239, 192 | byte(n>>16)&3, byte(n >> 8), byte(n)}), !c.isHub)
	}
	c.route = routes[c.group]
	return err
}

// hailSinks multicasts datagrams of the full size until every sink has had one, since a join returns
// before the switches know of it. A sink that stays out of reach gets its data as repairs.
func (r *rank) hailSinks(casts []*cast) {
	limit := min(routingLimit, r.team.Patience/2)
	deadline := r.now() + limit
	filler := make([]byte, r.pieceSize())
	isReached := func(c *cast) bool { return c.hailed.All() }
	hailAll := func() {
		for _, c := range casts {
			for len(r.free) == 0 && r.err == nil {
				r.poll()
			}
			if !isReached(c) && r.err == nil {
				h := r.about(c, hail)
				r.postWith(&h, c.way(), filler)
			}
		}
	}
	unreached := func() int { return slices.IndexFunc(casts, func(c *cast) bool { return !isReached(c) }) }
	hailAll()
	r.insist(func() bool { return unreached() < 0 || r.lastLook > deadline }, hailAll)
	if i := unreached(); i >= 0 {
		sink, _ := casts[i].hailed.NextClear(0)
		r.counts.Unreached = fmt.Sprintf("no multicast from rank %d reached rank %d within %v", r.self, casts[i].others[sink], limit)
	}
}

func (r *rank) hearOfGroup(h *header) {
	c := r.casts[castKey{h.group, h.tag}]
	if c == nil {
		return
	}
	member, isOther := slices.BinarySearch(c.others, h.from)
	if !isOther || c.hailed.Test(uint(member)) {
		return
	}
	c.hailed.Set(uint(member))
	if h.kind == hail {
		r.tellOf(c, hailed, h.from)
	}
}
