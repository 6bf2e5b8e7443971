package survey

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/audit"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Findings say where a fabric departs from its own pattern. See [audit.Report].
type Findings struct {
	Slow    []Finding `json:"slow_links,omitempty"`
	Narrow  []Finding `json:"narrow_links,omitempty"`
	Missing []Finding `json:"missing_links,omitempty"`
	Uneven  []Finding `json:"uneven_uplinks,omitempty"`
	// UnreachablePairs counts the ordered pairs of running hosts that no working cables join.
	UnreachablePairs int64 `json:"unreachable_pairs"`
}

// Finding is a part that is not as its peers are.
type Finding struct {
	Part  string `json:"part"`
	Has   string `json:"has"`
	Usual string `json:"usual"`
	// Lost is the rate that it lacks, each way. It is zero for a part that has more than its peers.
	Lost units.Rate `json:"-"`
	// Ends are those of a link, or a switch twice.
	Ends [2]topology.NodeID `json:"-"`
}

func examine(site *scenarios.Site) (findings Findings) {
	if site.Tree != nil && site.Health.AllLinksUp() {
		return findings
	}
	inv := site.Inventory()
	report := audit.Check(inv, site.Health)
	oddLinks := func(links []audit.OddLink) (list []Finding) {
		for _, odd := range links {
			ends := inv.PortName(odd.Link.Up()) + " - " + inv.PortName(odd.Link.Down())
			link := site.Link(odd.Link)
			list = append(list, Finding{
				ends, kindOfCable(odd.Signal, odd.Rate), kindOfCable(odd.UsualSignal, odd.UsualRate),
				max(0, odd.UsualRate-odd.Rate), [2]topology.NodeID{link.Lower, link.Upper},
			})
		}
		return list
	}
	findings = Findings{Slow: oddLinks(report.Slow), Narrow: oddLinks(report.Narrow), UnreachablePairs: pairsApart(site.Health)}
	for _, gap := range report.Missing {
		ends := site.NodeName(gap.Lower) + " - " + site.NodeName(gap.Upper)
		findings.Missing = append(findings.Missing, Finding{
			ends, cables(gap.Cables), cables(gap.Usual),
			units.Rate(gap.Usual-gap.Cables) * fastestDownlink(site.Fabric, gap.Upper), [2]topology.NodeID{gap.Lower, gap.Upper},
		})
	}
	for _, up := range report.Uneven {
		findings.Uneven = append(findings.Uneven, Finding{
			site.NodeName(up.Switch), fmt.Sprintf("%v on %s", up.Rate, cables(up.Cables)), up.UsualRate.String(),
			max(0, up.UsualRate-up.Rate), [2]topology.NodeID{up.Switch, up.Switch},
		})
	}
	return findings
}

// fastestDownlink stands for the rate of a cable that a switch lacks.
func fastestDownlink(f *topology.Fabric, s topology.NodeID) (fastest units.Rate) {
	for _, c := range f.Ports(s) {
		if f.Level(f.Target(c)) < f.Level(s) {
			fastest = max(fastest, f.Spec(c.Link()).Rate)
		}
	}
	return fastest
}

func cables(count int) string {
	if count == 1 {
		return "1 cable"
	}
	return fmt.Sprint(count, " cables")
}

func kindOfCable(signal inventory.Signal, rate units.Rate) string {
	if signal == (inventory.Signal{}) {
		return rate.String()
	}
	return signal.String()
}

// club is the hosts whose NICs lie in the same connected pieces.
type club struct {
	pieces []topology.NodeID
	hosts  int64
	// metBy is the last club that has counted its hosts.
	metBy *club
}

// pairsApart counts club by club, since there are few.
func pairsApart(health *topology.Health) (apart int64) {
	f := health.Fabric()
	pieces := health.Pieces(topology.AllLevels)
	clubs := map[string]*club{}
	clubsIn := map[topology.NodeID][]*club{}
	running := int64(0)
	for host := range topology.HostID(f.Hosts()) {
		if !health.HostUp(host) {
			continue
		}
		var own []topology.NodeID
		for nic := f.NIC(host, 0); nic < f.NIC(host+1, 0); nic++ {
			if health.LinkUp(f.Ports(nic)[0].Link()) {
				own = append(own, pieces[nic])
			}
		}
		own = slices.Compact(slices.Sorted(slices.Values(own)))
		key := fmt.Sprint(own)
		if clubs[key] == nil {
			clubs[key] = &club{pieces: own}
			for _, piece := range own {
				clubsIn[piece] = append(clubsIn[piece], clubs[key])
			}
		}
		clubs[key].hosts++
		running++
	}
	for _, c := range clubs {
		reached := int64(0)
		for _, piece := range c.pieces {
			for _, other := range clubsIn[piece] {
				if other.metBy != c {
					other.metBy = c
					reached += other.hosts
				}
			}
		}
		apart += c.hosts * (running - max(reached, 1))
	}
	return apart
}
