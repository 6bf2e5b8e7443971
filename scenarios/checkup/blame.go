package checkup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// port is a station's end of a rail.
type port struct{ rank, rail int }

func (p *Pair) ends() [2]port { return [2]port{{p.Ranks[0], p.Rail}, {p.Ranks[1], p.Rail}} }

// blame names the ports that are slow with every partner, and then the paths of the other slow pairs.
func (e *examination) blame(usual norm) {
	if len(e.Pairs) == 1 {
		e.note("two hosts have no peers to be compared with; a slow one is found among three or more")
		return
	}
	partners := map[port][]Pair{}
	for _, p := range e.Pairs {
		for _, end := range p.ends() {
			partners[end] = append(partners[end], p)
		}
	}
	isSlow := func(end port) bool {
		return len(partners[end]) > 1 && !slices.ContainsFunc(partners[end], func(p Pair) bool { return !p.Slow })
	}
	for rank, s := range e.Stations {
		var names []string
		var pairs []Pair
		for rail := range s.Ports {
			if isSlow(port{rank, rail}) {
				names = append(names, s.Ports[rail].String())
				pairs = append(pairs, partners[port{rank, rail}]...)
			}
		}
		if names != nil {
			e.find("%s is slow on %s with every partner: at best %s", e.nameOf(rank), strings.Join(names, ", "), usual.compare(pairs...))
		}
	}
	for _, p := range e.Pairs {
		// A pair that only has more latency may just lie far apart.
		if p.Slow && p.Large > slowLarge*usual.large && !isSlow(p.ends()[0]) && !isSlow(p.ends()[1]) {
			e.find("the path between %s and %s on %v is slow: %s%s",
				e.nameOf(p.Ranks[0]), e.nameOf(p.Ranks[1]), e.Stations[p.Ranks[0]].Ports[p.Rail], usual.compare(p), e.suspectLinks(p, usual))
		}
	}
}

func (e *examination) nameOf(rank int) string {
	if e.Stations[0].Host == e.Stations[1].Host {
		return fmt.Sprint("rank ", rank)
	}
	return e.Stations[rank].Host
}

// compare sets the best of some pairs beside the norm.
func (n norm) compare(pairs ...Pair) string {
	best := pairs[0]
	for _, p := range pairs {
		best.Small = min(best.Small, p.Small)
		best.Large = min(best.Large, p.Large)
	}
	rate := func(large units.Seconds) float64 {
		return 8 * float64(largeSize) / float64(large) / float64(units.Gbps)
	}
	return fmt.Sprintf("%v and %.3gGb/s, where %v and %.3gGb/s are usual", best.Small, rate(best.Large), n.small, rate(n.large))
}

// suspectLinks names those on a slow pair's routes, by the dump, that no fast pair crossed.
func (e *examination) suspectLinks(slow Pair, usual norm) string {
	if e.site == nil {
		return ""
	}
	router, err := e.site.Router()
	if err != nil {
		return ""
	}
	linksOf := func(p Pair) (links []topology.LinkID) {
		a, b := e.nicOf(p.ends()[0]), e.nicOf(p.ends()[1])
		for _, c := range router.Route(router.Route(nil, a, b), b, a) {
			links = append(links, c.Link())
		}
		slices.Sort(links)
		return slices.Compact(links)
	}
	suspects := linksOf(slow)
	for _, p := range e.Pairs {
		if p.Large <= slowLarge*usual.large {
			cleared := linksOf(p)
			suspects = slices.DeleteFunc(suspects, func(link topology.LinkID) bool { return slices.Contains(cleared, link) })
		}
	}
	var names []string
	for _, link := range suspects {
		names = append(names, e.site.LinkName(link))
	}
	if names == nil {
		return ""
	}
	return "; on the scenario's routes, no fast pair crossed " + strings.Join(names, " or ")
}

// nicOf finds a port in the dump by its GUID, or else by its place among its host's.
func (e *examination) nicOf(end port) topology.NodeID {
	if nic, err := e.site.Node(guidOf(e.Stations[end.rank].Ports[end.rail])); err == nil {
		return nic
	}
	host := e.hosts[end.rank]
	return e.site.NIC(host, end.rail%max(e.site.Rails(host), 1))
}
