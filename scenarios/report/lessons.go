package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

type explained = scenarios.Explained

// Lessons presents algorithms round by round.
func Lessons(answer scenarios.Answer[explained]) Report {
	results := answer.Results
	return Report{
		Blocks:  func() []Block { return lessonBlocks(results, true) },
		Records: func() Table { return lessonRecords(results) },
		Encode:  func(e *json.Encoder) error { return e.Encode(answer) },
		Figures: always(lessonFigures, results),
		Summary: func() []Block { return lessonBlocks(results, false) },
		Lessons: results,
	}
}

// lessonName says which algorithm a lesson is about.
func lessonName(e *explained) string {
	return phrase(e.Operation+" "+e.Algorithm+onlyIf(e.Ran != "", " -> "+e.Ran), sweepWithout(e.Sweep))
}

func lessonBlocks(results []explained, withRounds bool) (blocks []Block) {
	for i := range results {
		e := &results[i]
		if withRounds {
			blocks = append(blocks, Block{
				Title:   fmt.Sprintf("%s on %d ranks%s", lessonName(e), e.Ranks, onlyIf(e.Size > 0, ", n = "+e.Size.String())),
				Remarks: []string{e.Summary + ".", "In a round, a rank sends at most once and receives at most once.", holdingsKey(e.Lesson), "* marks what has just changed."},
			})
			blocks = append(blocks, roundBlocks(e)...)
		}
		blocks = append(blocks, costBlock(e))
	}
	if len(results) < 2 {
		return blocks
	}
	timed := func(pick func(*lesson.Timing) scenarios.Seconds) func(*explained) string {
		return func(e *explained) string {
			if e.Timing == nil {
				return "wrong"
			}
			return pick(e.Timing).String()
		}
	}
	return append(blocks, Block{Title: "Side by side", Table: tabulate(results, []column[explained]{
		{"algorithm", lessonName},
		{"rounds", func(e *explained) string { return whole(len(e.Rounds)) }},
		{"cost", func(e *explained) string { return e.Cost.Formula(e.Size) }},
		{"textbook", timed(func(t *lesson.Timing) scenarios.Seconds { return t.Textbook })},
		{"simulated", timed(func(t *lesson.Timing) scenarios.Seconds { return t.Simulated })},
	}...)})
}

// holdingsKey says how to read the holdings of a lesson.
func holdingsKey(l *explain.Lesson) string {
	switch l.Content {
	case explain.Sums:
		partial := map[bool]string{true: "how many ranks' data", false: "whose data"}[l.Ranks > explain.MaxListedRanks]
		return "Holdings say " + partial + " is summed in each block of the vector; # is everyone's."
	case explain.Parts:
		return "Holdings have a # for each block of the root's data that has arrived."
	case explain.Contributions:
		return "Holdings have a # for each rank whose data has arrived."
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

func costBlock(e *explained) Block {
	block := Block{Title: fmt.Sprintf("Cost of %s: %s", lessonName(e), e.Cost.Formula(e.Size))}
	if e.Timing == nil {
		block.Remarks = []string{"The schedule is wrong: " + e.Fault}
		return block
	}
	block.Table = tabulate(append(slices.Clone(e.Terms), lesson.Term{Cause: "total", Textbook: e.Textbook, Simulated: e.Simulated}), []column[lesson.Term]{
		{"spent on", func(t *lesson.Term) string { return t.Cause }},
		{"textbook", func(t *lesson.Term) string { return t.Textbook.String() }},
		{"simulated", func(t *lesson.Term) string { return t.Simulated.String() }},
		{"why they differ", func(t *lesson.Term) string { return t.Why }},
	}...).withoutEmptyColumns()
	perByte := func(s scenarios.Seconds) string { return fmt.Sprintf("%.4gns a byte", 1e9*float64(s)) }
	block.Remarks = []string{fmt.Sprintf("alpha is %v, an empty message from the first rank to the last; beta is %s on a link%s",
		e.Alpha, perByte(e.Beta), onlyIf(e.Cost.Gamma > 0, "; gamma is "+perByte(e.Gamma)+" to combine"))}
	return block
}

func lessonFigures(results []explained) []chart.Figure {
	bars := chart.Bars{X: chart.Axis{Label: "time", Unit: chart.Seconds}}
	for _, e := range results {
		if e.Timing == nil {
			continue
		}
		name := strings.TrimPrefix(lessonName(&e), e.Operation+" ")
		textbook := chart.Bar{Label: name + ", textbook", Note: e.Textbook.String()}
		simulated := chart.Bar{Label: name + ", simulated", Note: e.Simulated.String()}
		bars.Parts = nil
		for _, t := range e.Terms {
			bars.Parts, textbook.Parts, simulated.Parts = append(bars.Parts, t.Cause), append(textbook.Parts, float64(t.Textbook)), append(simulated.Parts, float64(t.Simulated))
		}
		bars.Bars = append(bars.Bars, textbook, simulated)
	}
	if bars.Bars == nil {
		return nil
	}
	return []chart.Figure{barFigure("cost", "The textbook's time beside the simulated one", "", bars)}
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
