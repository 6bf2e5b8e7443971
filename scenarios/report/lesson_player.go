package report

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

// show has a panel for each lesson, and a selector for each thing in which they differ.
func (c course) show() *Show {
	show := &Show{Turn: "Round", Selectors: []selector{}}
	for i := range c.lessons {
		p := lessonPanel(&c.lessons[i])
		p.Name = c.name(i)
		show.Panels = append(show.Panels, p)
	}
	for position, f := range c.facets[0] {
		s := selector{Label: f.label, Together: f.role == rivalry}
		for _, own := range c.facets {
			if !slices.Contains(s.Options, own[position].value) {
				s.Options = append(s.Options, own[position].value)
			}
		}
		// Two algorithms side by side need no choosing.
		if len(s.Options) == 1 || f.role == consequence || f.key == "job.algorithm" && len(c.lessons) == 2 {
			continue
		}
		show.Selectors = append(show.Selectors, s)
		for i, p := range show.Panels {
			p.Choices = append(p.Choices, c.facets[i][position].value)
		}
	}
	if contests := c.contests(); len(contests) > 1 {
		for _, rivals := range contests {
			for _, i := range rivals {
				show.Panels[i].Verdict = c.verdict(rivals)
			}
		}
	}
	return show
}

const holdersKey = "A host is blue once it holds the data."

func lessonPanel(e *explained) *played {
	p := newPanel(e.Site, e.Hosts, func(_ chart.Box, ranks []schedule.Rank) string {
		const longest = 7
		if label := hostlist.Numbers(ranks); len(label) <= longest {
			return label
		}
		return whole(ranks[0]) + "…"
	})
	p.HostsAre = "ranks"
	p.Summary = lessonSummary(e)
	p.Key = sentences(holdingsKey(e.Lesson), "Orange marks what has just changed.", p.fabricKey())
	p.Blocks = blockNames(e.Lesson)
	if e.Content == explain.Parts && len(p.Blocks) == 1 {
		p.Key = sentences(holdersKey, p.fabricKey())
		p.Blocks = nil
	}
	p.Ending = "Done, after " + e.Cost.Formula(e.Size)
	if e.Steps > 0 && e.Steps == len(e.Rounds) {
		p.Ending = fmt.Sprintf("Done in %s: %s", counted(e.Steps, "step"), e.Cost.Formula(e.Size))
	}
	if e.Fault != "" {
		p.Ending = "Wrong" + placeOfFault(e) + ": " + e.Fault
		p.IsWrong = true
	}
	if e.Where != nil {
		p.WrongRank = &e.Where.Rank
	}
	p.Rounds = []round{{Title: "At the start", Transfers: []transfer{}, Changes: p.changes(e.Lesson, e.Start)}}
	for i, r := range e.Rounds {
		shown := round{Title: roundTitle(e, i+1), Changes: p.changes(e.Lesson, r.Changes)}
		for j, t := range r.Transfers {
			text := hostlist.Numbers(t.From) + " → " + destination(t) + ": " + t.Carries + ", " + t.Size.String()
			shown.Transfers = append(shown.Transfers, transfer{text, p.route(e.Routes[i][j]), j})
		}
		p.Rounds = append(p.Rounds, shown)
	}
	if e.Timing != nil && e.Flights != nil {
		p.Clock = p.lessonClock(e)
	}
	return p
}

func (p *played) changes(of *explain.Lesson, holdings []explain.Holding) [][3]int {
	changes := make([][3]int, len(holdings))
	for i, h := range holdings {
		m := mark{Text: of.Mark(h), Share: float64(min(h.Count, 1)), Passing: h.Passing > 0}
		if of.Content == explain.Sums {
			m.Share = float64(h.Count) / float64(of.Ranks)
			m.Brief = onlyIf(of.Ranks <= explain.MaxListedRanks, "×"+whole(h.Count))
		} else if h.Passing > 0 {
			m.Brief = "+" + whole(h.Passing)
		}
		changes[i] = [3]int{int(h.Rank), h.Block, p.number(m)}
	}
	return changes
}

// lessonClock has a rank's holdings change once all that it receives up to that round has arrived.
func (p *played) lessonClock(e *explained) *clock {
	c := &clock{Length: e.Simulated, Ending: "Done at " + e.Simulated.String(), LanesAre: "sends", Flights: []flight{}, Changes: [][4]float64{}}
	arrived := make([]units.Seconds, e.Ranks)
	left := make([]units.Seconds, e.Ranks)
	for i, r := range e.Rounds {
		receives := make([]bool, e.Ranks)
		for j, t := range r.Transfers {
			f := e.Flights[i][j]
			c.Flights = append(c.Flights, flight{Start: f.Start, End: f.End, Route: p.Rounds[i+1].Transfers[j].Route, Rank: t.From[0], Look: i})
			for _, rank := range t.To {
				arrived[rank] = max(arrived[rank], f.End)
				receives[rank] = true
			}
			left[t.From[0]] = f.End
		}
		for _, change := range p.Rounds[i+1].Changes {
			rank := change[0]
			if !receives[rank] {
				arrived[rank] = max(arrived[rank], left[rank])
			}
			c.Changes = append(c.Changes, [4]float64{float64(rank), float64(change[1]), float64(change[2]), float64(arrived[rank])})
		}
	}
	return c
}
