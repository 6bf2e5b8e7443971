// Package audit answers an operator's questions about a fabric: which cables are below par or
// missing, who is cut off, and how much the fabric can carry.
package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/internal/pattern"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Report lists where a fabric departs from its own pattern. What is usual is what is commonest among
// the cables or switches of a level, so a finding may be a design choice and not a fault.
type Report struct {
	// Slow links have slower lanes than is usual, and Narrow links fewer. A link of unknown width
	// is slow if its rate is low.
	Slow, Narrow []OddLink
	Missing      []Gap
	Uneven       []Uplinks
	Unreachable  []topology.HostID
}

// OddLink is a link below the usual of its level.
type OddLink struct {
	Link                topology.LinkID
	Signal, UsualSignal inventory.Signal
	Rate, UsualRate     units.Rate
}

// Gap is a pair of switches with fewer working cables than the lower one's peers have to the upper.
type Gap struct {
	Lower, Upper  topology.NodeID
	Cables, Usual int
}

// Uplinks is a switch whose working uplinks, or links across its level, add up to another rate than is usual at its level.
type Uplinks struct {
	Switch          topology.NodeID
	Cables          int
	Rate, UsualRate units.Rate
}

// Check audits a fabric, in which failed links count as missing. It takes time about linear in the links.
func Check(inv *inventory.Inventory, health *topology.Health) Report {
	r := Report{Unreachable: health.Unreachable()}
	for _, tier := range pattern.Tiers(inv.Fabric) {
		r.checkCables(inv, tier)
	}
	for level := 1; level < inv.Fabric.TopLevel(); level++ {
		r.checkSide(health, level, pattern.Up)
		for _, family := range pattern.Families(inv.Fabric, level, pattern.Up) {
			r.findGaps(health, family)
		}
	}
	for level := 1; level <= inv.Fabric.TopLevel(); level++ {
		r.checkSide(health, level, pattern.Across)
		r.findGapsAcross(health, level)
	}
	return r
}

func (r *Report) checkCables(inv *inventory.Inventory, tier []topology.LinkID) {
	usual := pattern.UsualCable(inv, tier)
	for _, link := range tier {
		cable := inv.Cable(link)
		odd := OddLink{link, cable.Signal, usual.Signal, cable.Rate, usual.Rate}
		width, usualWidth := 1, 1
		if cable.Signal.Width > 0 && usual.Signal.Width > 0 {
			width, usualWidth = cable.Signal.Width, usual.Signal.Width
		}
		if width < usualWidth {
			r.Narrow = append(r.Narrow, odd)
		}
		const rounding = 1e-9
		if cable.Rate/units.Rate(width) < usual.Rate/units.Rate(usualWidth)*(1-rounding) {
			r.Slow = append(r.Slow, odd)
		}
	}
}

func working(health *topology.Health, ports []topology.Channel) []topology.Channel {
	return slices.DeleteFunc(ports, func(c topology.Channel) bool { return !health.LinkUp(c.Link()) })
}

func (r *Report) checkSide(health *topology.Health, level int, side pattern.Side) {
	var all []Uplinks
	var rates []units.Rate
	for _, s := range pattern.SwitchesAt(health.Fabric(), level) {
		uplinks := Uplinks{Switch: s}
		for _, c := range working(health, side(health.Fabric(), s)) {
			uplinks.Cables++
			uplinks.Rate += capacity(health.Fabric(), c.Link())
		}
		all = append(all, uplinks)
		rates = append(rates, uplinks.Rate)
	}
	usual := pattern.Usual(rates, cmp.Compare)
	for _, uplinks := range all {
		uplinks.UsualRate = usual
		if uplinks.Rate != usual {
			r.Uneven = append(r.Uneven, uplinks)
		}
	}
}

// findGaps looks only at switches that are short of uplinks, so that a staggered design has no gaps.
func (r *Report) findGaps(health *topology.Health, family []topology.NodeID) {
	f := health.Fabric()
	family = slices.Sorted(slices.Values(family))
	cabled := map[topology.NodeID][]int{}   // by upper switch, and then by place in the family
	working := map[[2]topology.NodeID]int{} // by lower and upper switch
	totals := make([]int, len(family))
	for i, s := range family {
		for _, c := range pattern.Up(f, s) {
			upper := f.Target(c)
			if cabled[upper] == nil {
				cabled[upper] = make([]int, len(family))
			}
			cabled[upper][i]++
			totals[i]++
			if health.LinkUp(c.Link()) {
				working[[2]topology.NodeID{s, upper}]++
			}
		}
	}
	usualTotal := pattern.Usual(totals, cmp.Compare)
	usual := map[topology.NodeID]int{}
	uppers := slices.Sorted(maps.Keys(cabled))
	for _, upper := range uppers {
		usual[upper] = pattern.Usual(cabled[upper], cmp.Compare)
	}
	for i, s := range family {
		for _, upper := range uppers {
			expected := cabled[upper][i]
			if totals[i] < usualTotal {
				expected = max(expected, usual[upper])
			}
			if cables := working[[2]topology.NodeID{s, upper}]; cables < expected {
				r.Missing = append(r.Missing, Gap{s, upper, cables, expected})
			}
		}
	}
}

// findGapsAcross finds the failed links inside a level. One that a dump lacks shows only in its switches' rates.
func (r *Report) findGapsAcross(health *topology.Health, level int) {
	f := health.Fabric()
	for _, s := range pattern.SwitchesAt(f, level) {
		gaps := map[topology.NodeID]Gap{}
		for _, c := range pattern.Across(f, s) {
			gap := gaps[f.Target(c)]
			gap.Lower = s
			gap.Upper = f.Target(c)
			gap.Usual++
			if health.LinkUp(c.Link()) {
				gap.Cables++
			}
			gaps[gap.Upper] = gap
		}
		for _, peer := range slices.Sorted(maps.Keys(gaps)) {
			if gap := gaps[peer]; peer > s && gap.Cables < gap.Usual {
				r.Missing = append(r.Missing, gap)
			}
		}
	}
}
