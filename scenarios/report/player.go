package report

import (
	"encoding/binary"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Show is the data that the player plays. All wording is settled here, so that the script only draws.
type Show struct {
	// Turn names what it counts, such as "Round", and Place is where it opens.
	Turn      string     `json:"turn"`
	Place     string     `json:"place"`
	Selectors []selector `json:"selectors"`
	Panels    []*played  `json:"panels"`
}

// selector picks among panels. Rivals stand together at first.
type selector struct {
	Label    string   `json:"label"`
	Options  []string `json:"options"`
	Together bool     `json:"together"`
}

// played is one panel.
type played struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Key     string `json:"key"`
	Ending  string `json:"ending"`
	// Choices has its option of each selector, and Verdict says who wins there.
	Choices []string `json:"choices"`
	Verdict string   `json:"verdict"`
	// IsWrong is set if the ending is a fault, and WrongRank if one rank is to blame.
	IsWrong   bool           `json:"isWrong,omitempty"`
	WrongRank *schedule.Rank `json:"wrongRank,omitempty"`

	// HostsAre says what the labels of the hosts' boxes are.
	HostsAre string   `json:"hostsAre"`
	Boxes    []box    `json:"boxes"`
	Wires    []wire   `json:"wires"`
	Outages  []outage `json:"outages"`
	// Routes holds each distinct route once, as triples of the box left, the box entered, and the legs that come before.
	Routes [][][3]int32 `json:"routes"`

	Ranks int `json:"ranks"`
	// Blocks is nil if the hosts alone show what is held.
	Blocks []string `json:"blocks,omitempty"`
	// Marks holds each distinct holding once.
	Marks []mark `json:"marks"`
	// Rounds begins with the start, which has only changes.
	Rounds []round `json:"rounds"`
	Clock  *clock  `json:"clock,omitempty"`

	site    *scenarios.Site
	layout  *chart.Layout
	markOf  map[mark]int
	routeOf map[string]int
}

type box struct {
	Level int     `json:"level"`
	X     float64 `json:"x"`
	Name  string  `json:"name"`
	Label string  `json:"label"`
	// Part is its name in a failure, unless it is folded.
	Part  string          `json:"part,omitempty"`
	Ranks []schedule.Rank `json:"ranks,omitempty"`
}

type wire struct {
	chart.Bundle
	Name string `json:"name"`
	Part string `json:"part,omitempty"`
}

// outage lists what is down for a time. At is negative for what is down from the start.
type outage struct {
	At    units.Seconds  `json:"at"`
	Until *units.Seconds `json:"until,omitempty"`
	Boxes []int          `json:"boxes,omitempty"`
	Wires []int          `json:"wires,omitempty"`
}

type round struct {
	Title     string     `json:"title"`
	Transfers []transfer `json:"transfers"`
	// Changes are triples of rank, block and mark.
	Changes [][3]int `json:"changes"`
}

type transfer struct {
	Text  string `json:"text"`
	Route int    `json:"route"`
	// Look numbers its colour.
	Look int `json:"look"`
}

// mark is a holding. Brief stands for a Text that has no room.
type mark struct {
	Text    string  `json:"text"`
	Brief   string  `json:"brief,omitempty"`
	Share   float64 `json:"share"`
	Passing bool    `json:"passing,omitempty"`
}

// clock is a panel in simulated time.
type clock struct {
	Length  units.Seconds `json:"length"`
	Ending  string        `json:"ending"`
	Flights []flight      `json:"flights"`
	// LanesAre says whose the flights' rows are.
	LanesAre string `json:"lanesAre"`
	// Changes are those of a round, with the time as a fourth. Those of one cell are in order.
	Changes [][4]float64 `json:"changes"`
	Events  []event      `json:"events,omitempty"`
}

// flight is a transfer, or so many Laps of them in a row.
type flight struct {
	Start units.Seconds `json:"start"`
	End   units.Seconds `json:"end"`
	Route int           `json:"route"`
	Rank  schedule.Rank `json:"rank"`
	Look  int           `json:"look"`
	Laps  int           `json:"laps,omitempty"`
}

type event struct {
	At   units.Seconds `json:"at"`
	Text string        `json:"text"`
}

// newPanel draws a site with ranks on it. Label gives the text of a box of hosts.
func newPanel(site *scenarios.Site, hosts []topology.HostID, label func(chart.Box, []schedule.Rank) string) *played {
	p := &played{
		Ranks: len(hosts), Routes: [][][3]int32{}, Marks: []mark{},
		site: site, layout: chart.NewLayout(site.Fabric), markOf: map[mark]int{}, routeOf: map[string]int{},
	}
	ranks := make([][]schedule.Rank, len(p.layout.Boxes))
	for rank, host := range hosts {
		ranks[p.layout.BoxOf(host)] = append(ranks[p.layout.BoxOf(host)], schedule.Rank(rank))
	}
	for i, b := range p.layout.Boxes {
		own := box{Level: b.Level, X: b.X, Name: b.Name, Label: b.Name, Part: onlyIf(!b.Folded, b.Name), Ranks: ranks[i]}
		if b.Level == 0 {
			own.Label = label(b, ranks[i])
		} else if b.Folded {
			own.Label = b.Short
		}
		p.Boxes = append(p.Boxes, own)
	}
	p.Wires = []wire{}
	for _, b := range p.layout.Bundles {
		own := wire{Bundle: b, Name: counted(len(b.Links), "link")}
		if len(b.Links) == 1 {
			link := site.Link(b.Links[0])
			own.Part = site.NodeName(link.Lower) + "-" + site.NodeName(link.Upper)
			own.Name = own.Part
		}
		p.Wires = append(p.Wires, own)
	}
	p.Outages = []outage{p.outageOf(site.Health, -1)}
	return p
}

func (p *played) outageOf(health *topology.Health, at units.Seconds) outage {
	o := outage{At: at}
	for i, b := range p.layout.Boxes {
		if b.Failures(health) > 0 {
			o.Boxes = append(o.Boxes, i)
		}
	}
	for i, b := range p.layout.Bundles {
		if slices.ContainsFunc(b.Links, func(link topology.LinkID) bool { return !health.LinkUp(link) }) {
			o.Wires = append(o.Wires, i)
		}
	}
	return o
}

func (p *played) addFault(f sim.Fault) {
	health := topology.NewHealth(p.site.Fabric)
	f.Apply(health)
	o := p.outageOf(health, units.SecondsOf(f.At))
	if f.Until < units.Forever {
		o.Until = new(units.SecondsOf(f.Until))
	}
	p.Outages = append(p.Outages, o)
}

func (p *played) number(m mark) int {
	if _, known := p.markOf[m]; !known {
		p.markOf[m] = len(p.Marks)
		p.Marks = append(p.Marks, m)
	}
	return p.markOf[m]
}

// route numbers a path or a tree, whose channels come each after those that feed it.
func (p *played) route(channels []topology.Channel) int {
	var key []byte
	for _, c := range channels {
		key = binary.AppendVarint(key, int64(c))
	}
	if number, known := p.routeOf[string(key)]; known {
		return number
	}
	legs := [][3]int32{}
	reached := map[topology.NodeID]int32{}
	for _, c := range channels {
		from := p.site.Source(c)
		to := p.site.Target(c)
		ends := p.layout.Ends(c)
		reached[to] = max(reached[to], reached[from]+1)
		if leg := [3]int32{ends[0], ends[1], reached[from]}; !slices.Contains(legs, leg) {
			legs = append(legs, leg)
		}
	}
	p.routeOf[string(key)] = len(p.Routes)
	p.Routes = append(p.Routes, legs)
	return len(p.Routes) - 1
}

// fabricKey says how to read what is odd in the picture.
func (p *played) fabricKey() string {
	hasIdle := false
	for i, b := range p.Boxes {
		hasIdle = hasIdle || b.Level == 0 && b.Ranks == nil && !slices.Contains(p.Outages[0].Boxes, i)
	}
	hasFailures := slices.ContainsFunc(p.Outages, func(o outage) bool { return o.Boxes != nil || o.Wires != nil })
	return sentences(onlyIf(hasIdle, "Grey hosts are not in the job."),
		onlyIf(hasFailures, "A cross marks a failed host or switch, and a dashed line a failed link."), foldingRemark(p.layout))
}
