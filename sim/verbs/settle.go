package verbs

import (
	"slices"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/internal/affinity"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Station is where a process runs, and what it uses there.
type Station struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	// Ports has that of each rail.
	Ports []device.Port `json:"ports"`
	// CPUs lists the processors that it may run on, and PinnedBy says who chose them.
	CPUs     string `json:"cpus"`
	PinnedBy Pinner `json:"pinned_by,omitempty"`
	// Crowded is set if it may have to share a processor with another rank.
	Crowded bool `json:"crowded,omitempty"`
	// Far is set if none of its processors is near its port.
	Far bool `json:"far_from_port,omitempty"`
}

// Pinner is who bound a process to its processors. It is empty if none did.
type Pinner string

// The pinners.
const (
	ByLauncher Pinner = "launcher"
	ByReplay   Pinner = "replay"
)

// berth is what a process is told of its place.
type berth struct {
	// cpu is nil unless the process is to pin itself.
	cpu *int
	// ownCore is set if it has a processor to itself, and crowded if any process has none.
	ownCore, crowded bool
}

// applicant is what a process says of itself.
type applicant struct {
	Station Station
	Has     affinity.Host
	Pins    bool
}

// Settle gives each process its processor, and the leader the stations of all. Every process calls it, before any case.
func (p *Process) Settle() ([]Station, error) {
	all, err := team.Gather(p.Team, applicant{Station{Rank: p.Team.Rank, Host: p.Team.Host, Ports: p.Rails}, affinity.Survey(), p.Pins})
	if err != nil {
		return nil, err
	}
	stations := place(all)
	type order struct {
		Own        Station
		AnyCrowded bool
	}
	anyCrowded := slices.ContainsFunc(stations, func(s Station) bool { return s.Crowded })
	orders := map[int]order{}
	for rank, s := range stations {
		orders[rank] = order{s, anyCrowded}
	}
	if orders, err = team.Exchange(p.Team, orders); err != nil {
		return nil, err
	}
	o := orders[team.Leader]
	p.berth = berth{ownCore: !o.Own.Crowded, crowded: o.AnyCrowded}
	if o.Own.PinnedBy == ByReplay {
		p.cpu = &affinity.Parse(o.Own.CPUs)[0]
	}
	return stations, nil
}

func place(all []applicant) []Station {
	byHost := map[string][]*applicant{}
	for i := range all {
		byHost[all[i].Station.Host] = append(byHost[all[i].Station.Host], &all[i])
	}
	for _, local := range byHost {
		placeOnHost(local)
	}
	stations := make([]Station, len(all))
	for i := range all {
		stations[i] = all[i].Station
	}
	return stations
}

// placeOnHost takes the n-th rank of a host to use the n-th rail, counting round.
func placeOnHost(local []*applicant) {
	first := local[0].Has
	near := make([][]int, len(local))
	pins := true
	launcherHas := false
	for seat, a := range local {
		near[seat] = affinity.Parse(a.Station.Ports[seat%len(a.Station.Ports)].NearCPUs)
		pins = pins && a.Pins
		launcherHas = launcherHas || !slices.Equal(a.Has.Bound, first.Allowed)
	}
	dealt := first.Deal(near)
	sharers := map[int]float64{} // by processor, if each rank spreads evenly over its own
	for seat, a := range local {
		switch {
		case launcherHas:
			a.Station.PinnedBy = ByLauncher
		case pins && dealt != nil:
			a.Station.PinnedBy = ByReplay
			a.Has.Bound = dealt[seat : seat+1]
		}
		for _, cpu := range a.Has.Bound {
			sharers[cpu] += 1 / float64(len(a.Has.Bound))
		}
	}
	const rounding = 1e-9
	for seat, a := range local {
		a.Station.CPUs = hostlist.Numbers(a.Has.Bound)
		a.Station.Crowded = !slices.ContainsFunc(a.Has.Bound, func(cpu int) bool { return sharers[cpu] < 1+rounding })
		a.Station.Far = near[seat] != nil && !slices.ContainsFunc(a.Has.Bound, func(cpu int) bool { return slices.Contains(near[seat], cpu) })
	}
}

// pin comes before a case's memory is first touched, so that it lies near the port too.
func (b *berth) pin() (unpin func(), err error) {
	if b.cpu == nil {
		return func() {}, nil
	}
	return affinity.Pin(*b.cpu)
}
