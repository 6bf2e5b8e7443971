package report

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// player is the data that player.js shows. All wording is settled here, so that the script only draws.
type player struct {
	Lessons []playedLesson `json:"lessons"`
}

type playedLesson struct {
	Name    string         `json:"name"`
	Summary string         `json:"summary"`
	Key     string         `json:"key"`
	Ending  string         `json:"ending"`
	Boxes   []box          `json:"boxes"`
	Bundles []chart.Bundle `json:"bundles"`
	Ranks   int            `json:"ranks"`
	Blocks  []string       `json:"blocks"`
	// Rounds begins with the start, which has only changes.
	Rounds []round `json:"rounds"`
	// Marks holds each distinct holding once.
	Marks []mark `json:"marks"`

	markOf map[mark]int
}

type box struct {
	chart.Box
	Ranks  string `json:"ranks,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

type round struct {
	Title     string     `json:"title"`
	Transfers []transfer `json:"transfers"`
	// Changes are triples of rank, block and mark.
	Changes [][3]int `json:"changes"`
}

type transfer struct {
	Text string `json:"text"`
	// Legs are triples of the box left, the box entered, and the number of legs that come before.
	Legs [][3]int32 `json:"legs"`
}

type mark struct {
	Text  string  `json:"text"`
	Share float64 `json:"share"`
}

func newPlayer(results []scenarios.Explained) *player {
	if len(results) == 0 {
		return nil
	}
	p := new(player)
	for i := range results {
		p.Lessons = append(p.Lessons, newLesson(&results[i]))
	}
	return p
}

func newLesson(e *scenarios.Explained) playedLesson {
	layout := chart.NewLayout(e.Site.Fabric)
	l := playedLesson{
		Name: lessonName(e), Summary: e.Summary, Key: holdingsKey(e.Lesson) + " Orange marks what has just changed. " + foldingRemark(layout),
		Ending: "Done, after " + e.Cost.Formula(e.Size),
		Boxes:  boxes(layout, e), Bundles: layout.Bundles, Ranks: e.Ranks, Blocks: blockNames(e.Lesson), markOf: map[mark]int{},
	}
	if e.Fault != "" {
		l.Ending = "Wrong: " + e.Fault
	}
	l.Rounds = []round{{Title: "At the start", Transfers: []transfer{}, Changes: l.changes(e.Lesson, e.Start)}}
	for i, r := range e.Rounds {
		shown := round{Title: roundTitle(e, i+1), Changes: l.changes(e.Lesson, r.Changes)}
		for j, t := range r.Transfers {
			text := fmt.Sprintf("%s → %s: %s, %v", hostlist.Numbers(t.From), destination(t), t.Carries, t.Size)
			shown.Transfers = append(shown.Transfers, transfer{text, legs(layout, e.Routes[i][j])})
		}
		l.Rounds = append(l.Rounds, shown)
	}
	return l
}

func boxes(layout *chart.Layout, e *scenarios.Explained) (all []box) {
	ranks := make([][]schedule.Rank, len(layout.Boxes))
	for rank, host := range e.Hosts {
		ranks[layout.BoxOf(host)] = append(ranks[layout.BoxOf(host)], schedule.Rank(rank))
	}
	for i, b := range layout.Boxes {
		all = append(all, box{b, hostlist.Numbers(ranks[i]), b.Failures(e.Site.Health) > 0})
	}
	return all
}

func (l *playedLesson) changes(of *explain.Lesson, holdings []explain.Holding) [][3]int {
	changes := make([][3]int, len(holdings))
	for i, h := range holdings {
		m := mark{of.Mark(h), float64(min(h.Count, 1))}
		if of.Content == explain.Sums {
			m.Share = float64(h.Count) / float64(of.Ranks)
		}
		if _, known := l.markOf[m]; !known {
			l.markOf[m] = len(l.Marks)
			l.Marks = append(l.Marks, m)
		}
		changes[i] = [3]int{int(h.Rank), h.Block, l.markOf[m]}
	}
	return changes
}

// legs times a route or a tree, whose channels come each after those that feed it.
func legs(layout *chart.Layout, route []topology.Channel) [][3]int32 {
	all, reached := [][3]int32{}, map[topology.NodeID]int32{}
	for _, c := range route {
		from := layout.Fabric.Source(c)
		to := layout.Fabric.Target(c)
		ends := layout.Ends(c)
		reached[to] = max(reached[to], reached[from]+1)
		if leg := [3]int32{ends[0], ends[1], reached[from]}; !slices.Contains(all, leg) {
			all = append(all, leg)
		}
	}
	return all
}
