package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

type explained = scenarios.Explained

// Lessons presents algorithms round by round.
func Lessons(answer scenarios.Answer[explained]) Report {
	c := newCourse(answer.Results)
	r := Report{
		Basis:   Simulation,
		Blocks:  func() []Block { return c.blocks(true) },
		Records: func() Table { return lessonRecords(c.lessons) },
		Encode:  func(e *json.Encoder) error { return e.Encode(answer) },
		Figures: always(course.figures, c),
		Summary: func() []Block { return c.blocks(false) },
	}
	if len(c.lessons) > 0 {
		r.Answer = c.answer
		r.Show = c.show
	}
	return r
}

func lessonSize(e *explained) string {
	return counted(e.Ranks, "rank") + onlyIf(e.Size > 0, ", n = "+e.Size.String())
}

// lessonRemarks describe the algorithm that ran.
func lessonRemarks(e *explained) []string {
	return []string{
		onlyIf(e.Ran != "", fmt.Sprintf("%s runs as %s: %s.", e.Algorithm, e.Ran, e.Why)), onlyIf(e.Summary != "", e.Summary+"."),
		onlyIf(e.Unsegmented, "Here each multicast carries the whole message; job.segment cuts it up."),
	}
}

func lessonSummary(e *explained) string {
	return sentences(lessonSize(e)+".", sentences(lessonRemarks(e)...))
}

func placeOfFault(e *explained) string {
	return given(e.Where, func(p lesson.Place) string { return " at " + p.String() })
}

func (c course) blocks(withRounds bool) (blocks []Block) {
	for i := range c.lessons {
		e := &c.lessons[i]
		if withRounds {
			blocks = append(blocks, Block{
				Title:   c.name(i) + " on " + lessonSize(e),
				Remarks: append(lessonRemarks(e), "In a round, a rank sends at most once and receives at most once.", holdingsKey(e.Lesson), "* marks what has just changed."),
			})
			blocks = append(blocks, roundBlocks(e)...)
		}
		if withRounds || e.Timing != nil {
			blocks = append(blocks, costBlocks(e, c.name(i))...)
		}
	}
	if len(c.lessons) < 2 {
		return blocks
	}
	both := Block{Title: "Side by side", Table: Table{Header: []string{"algorithm", "rounds", "cost", "textbook", "simulated"}}}
	for i, e := range c.lessons {
		row := []string{c.name(i), whole(len(e.Rounds)), e.Cost.Formula(e.Size), "wrong", "wrong"}
		if e.Timing != nil {
			row[3] = e.Textbook.String()
			row[4] = e.Simulated.String()
		}
		both.Rows = append(both.Rows, row)
	}
	for _, rivals := range c.contests() {
		best := &c.lessons[c.byTime(rivals)[0]]
		for _, i := range rivals {
			if e := &c.lessons[i]; len(rivals) > 1 && e.Timing != nil && isTie(e.Simulated, best.Simulated) {
				both.Winners = append(both.Winners, i)
			}
		}
		if withRounds && len(rivals) > 1 {
			both.Remarks = append(both.Remarks, c.verdict(rivals))
		}
	}
	if withRounds {
		return append(blocks, both)
	}
	return append([]Block{both}, blocks...)
}

// holdingsKey says how to read the holdings of a lesson.
func holdingsKey(l *explain.Lesson) string {
	switch l.Content {
	case explain.Sums:
		partial := either(l.Ranks > explain.MaxListedRanks, "how many ranks' data", "whose data")
		return "Holdings say " + partial + " is summed in each block of the vector; # is everyone's."
	case explain.Parts:
		return "Holdings have a # for each block of the root's data that has arrived."
	case explain.Contributions:
		isPassedOn := slices.ContainsFunc(l.Rounds, func(r explain.Round) bool {
			return slices.ContainsFunc(r.Changes, func(h explain.Holding) bool { return h.Passing > 0 })
		})
		return "Holdings have a # for each rank whose data has arrived" + onlyIf(isPassedOn, "; +2 is two of its blocks on their way to others") + "."
	default:
		return "Holdings have a # for each rank that word has come from, directly or not."
	}
}

// blockNames heads the columns of a lesson's holdings.
func blockNames(l *explain.Lesson) (names []string) {
	for i := range l.Blocks {
		names = append(names, onlyIf(l.Content == explain.Sums || l.Content == explain.Parts, "b")+whole(i))
	}
	return names
}

// roundBlocks has a row for each rank, with its one transfer and what it then holds.
func roundBlocks(e *explained) (blocks []Block) {
	header := append([]string{"rank", "sends", "size", "to", "holds"}, blockNames(e.Lesson)...)
	for number, held := range e.Holdings() {
		block := Block{Title: "At the start", Table: Table{Header: slices.Clone(header)}}
		const first = 5
		for rank, holdings := range held {
			row := []string{whole(rank), "", "", "", "|"}
			for _, h := range holdings {
				row = append(row, e.Mark(h))
			}
			block.Rows = append(block.Rows, row)
		}
		if number > 0 {
			round := e.Rounds[number-1]
			block.Title = roundTitle(e, number)
			for _, t := range round.Transfers {
				for _, rank := range t.From {
					copy(block.Rows[rank][1:], []string{t.Carries, t.Size.String(), destination(t)})
				}
			}
			for _, h := range round.Changes {
				block.Rows[h.Rank][first+h.Block] += "*"
			}
		}
		block.Table = block.withoutEmptyColumns()
		blocks = append(blocks, block)
	}
	return blocks
}

// roundTitle names a round, counting from 1, with its cost.
func roundTitle(e *explained, number int) string {
	round := &e.Rounds[number-1]
	return fmt.Sprintf("Round %d of %d%s: %s", number, len(e.Rounds), onlyIf(round.Phase != "", " ("+round.Phase+")"), round.Cost.Formula(e.Size))
}

// destination says where a transfer goes, and how if the switches help.
func destination(t explain.Transfer) string {
	to := hostlist.Numbers(slices.Sorted(slices.Values(t.To)))
	switch {
	case t.Group == nil:
		return to
	case len(t.From) > 1:
		return to + " (combined in switches)"
	}
	return to + " (multicast)"
}

func costBlocks(e *explained, name string) []Block {
	block := Block{Title: fmt.Sprintf("Cost of %s: %s", name, e.Cost.Formula(e.Size))}
	if e.Timing == nil {
		block.Remarks = []string{"The schedule is wrong: " + e.Fault, onlyIf(e.Where != nil, "That is"+placeOfFault(e)+".")}
		return []Block{block}
	}
	block.Table = tabulate(append(slices.Clone(e.Terms), lesson.Term{Cause: "total", Textbook: e.Textbook, Simulated: e.Simulated}), []column[lesson.Term]{
		{"spent on", func(t *lesson.Term) string { return t.Cause }},
		{"textbook", func(t *lesson.Term) string { return t.Textbook.String() }},
		{"simulated", func(t *lesson.Term) string { return t.Simulated.String() }},
	}...)
	perByte := func(s scenarios.Seconds) string { return fmt.Sprintf("%.4gns a byte", 1e9*float64(s)) }
	block.Remarks = []string{fmt.Sprintf("%salpha is %v, an empty message from the first rank to the last; beta is %s on a link%s",
		onlyIf(e.Size > 0, "n is "+e.Size.String()+"; "), e.Alpha, perByte(e.Beta), onlyIf(e.Cost.Gamma > 0, "; gamma is "+perByte(e.Gamma)+" to combine"))}
	if len(e.Causes) == 0 {
		return []Block{block}
	}
	return []Block{block, {Table: tabulate(e.Causes, []column[lesson.Cause]{
		{"adds", func(c *lesson.Cause) string { return c.Signed() }},
		{"why they differ", func(c *lesson.Cause) string { return c.What }},
	}...)}}
}

// figures has a chart for each contest, since sizes far apart would hide each other.
func (c course) figures() (figures []chart.Figure) {
	contests := c.contests()
	for _, rivals := range contests[:min(len(contests), maxPanels)] {
		bars := chart.Bars{X: chart.Axis{Label: "time", Unit: chart.Seconds}, Parts: []string{lesson.Latency, lesson.Bytes, lesson.Hosts}}
		for _, i := range rivals {
			e := &c.lessons[i]
			if e.Timing == nil {
				continue
			}
			textbook := chart.Bar{Label: c.rival(i) + ", textbook", Note: e.Textbook.String()}
			simulated := chart.Bar{Label: c.rival(i) + ", simulated", Note: e.Simulated.String()}
			for _, t := range e.Terms {
				textbook.Parts = append(textbook.Parts, float64(t.Textbook))
				simulated.Parts = append(simulated.Parts, float64(t.Simulated))
			}
			bars.Bars = append(bars.Bars, textbook, simulated)
		}
		if bars.Bars != nil {
			first := &c.lessons[rivals[0]]
			swept := sweepWithout(first.Sweep, "job.operation", "job.algorithm", "multicast.planner", "job.size", "job.ranks")
			about := phrase(first.Operation, lessonSize(first), swept)
			figures = append(figures, barFigure("cost", titled("The textbook's time beside the simulated one", about), "", bars))
		}
	}
	return figures
}

// lessonRecords has a row for each transfer.
func lessonRecords(results []explained) Table {
	table := Table{Header: []string{"operation", "algorithm", "sweep", "round", "phase", "from", "to", "size_bytes", "carries"}}
	for _, e := range results {
		for i, round := range e.Rounds {
			for _, t := range round.Transfers {
				table.Rows = append(table.Rows, []string{
					e.Operation, cmp.Or(e.Ran, e.Algorithm), e.Sweep.String(), whole(i + 1), round.Phase, hostlist.Numbers(t.From), hostlist.Numbers(t.To), whole(t.Size), t.Carries,
				})
			}
		}
	}
	return table
}
