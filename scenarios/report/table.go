package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Table is rows of text, with or without a header.
type Table struct {
	Header []string
	Rows   [][]string
}

// Block is a table with lines of text around it. Any part may be empty.
type Block struct {
	// ID lets a page's script find it.
	ID, Title string
	Table
	Remarks []string
	// Winners are the rows that a page marks. Whole has it show all rows, however many. Leads puts it above the figures.
	Winners      []int
	Whole, Leads bool
}

// column is a heading, and how to fill its cell for a row.
type column[R any] struct {
	heading string
	cell    func(row *R) string
}

func tabulate[R any](rows []R, columns ...column[R]) Table {
	var table Table
	for _, c := range columns {
		table.Header = append(table.Header, c.heading)
	}
	for i := range rows {
		cells := make([]string, len(columns))
		for j, c := range columns {
			cells[j] = c.cell(&rows[i])
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

func rowsWhere[R any](rows []R, holds func(*R) bool) (numbers []int) {
	for i := range rows {
		if holds(&rows[i]) {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// sweepColumns has one column for each swept key.
func sweepColumns[R any](rows []R, sweep func(*R) scenarios.Swept) (columns []column[R]) {
	if len(rows) == 0 {
		return nil
	}
	for i, setting := range sweep(&rows[0]) {
		columns = append(columns, column[R]{setting.Key, func(row *R) string { return sweep(row)[i].Text() }})
	}
	return columns
}

// sweepRecords is sweepColumns for CSV, with quantities as numbers.
func sweepRecords[R any](rows []R, sweep func(*R) scenarios.Swept) []column[R] {
	columns := sweepColumns(rows, sweep)
	for i := range columns {
		columns[i].cell = func(row *R) string {
			if number, unit := sweep(row)[i].Number(); unit != spec.NoNumber {
				return strconv.FormatFloat(number, 'f', -1, 64)
			}
			return sweep(row)[i].Text()
		}
	}
	return columns
}

// trialColumns are the records of a trial and its failures.
func trialColumns[R any](trial func(*R) *sites.Trial) []column[R] {
	return []column[R]{
		{"trial", func(r *R) string { return whole(trial(r).Number) }},
		{"failed_hosts", func(r *R) string { return trial(r).Failures.Hosts }},
		{"failed_nics", func(r *R) string { return strings.Join(trial(r).Failures.NICs, ", ") }},
		{"failed_switches", func(r *R) string { return strings.Join(trial(r).Failures.Switches, ", ") }},
		{"failed_links", func(r *R) string { return strings.Join(trial(r).Failures.Links, ", ") }},
		{"unreachable", func(r *R) string { return trial(r).Unreachable }},
	}
}

// withoutEmptyColumns drops the columns that say nothing.
func (t Table) withoutEmptyColumns() Table {
	for i := range slices.Backward(t.Header) {
		if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[i] != "" }) {
			t.Header = slices.Delete(t.Header, i, i+1)
			for r := range t.Rows {
				t.Rows[r] = slices.Delete(t.Rows[r], i, i+1)
			}
		}
	}
	return t
}

// facts is a table of labels and values, without those that have no value.
func facts(labelsAndValues ...string) Table {
	var table Table
	for pair := range slices.Chunk(labelsAndValues, 2) {
		if pair[1] != "" {
			table.Rows = append(table.Rows, pair)
		}
	}
	return table
}

func damageFacts(trial sites.Trial) []string {
	d := trial.Failures
	return []string{
		"failed hosts", brief(d.Hosts), "failed NICs", brief(strings.Join(d.NICs, ", ")), "failed switches", brief(strings.Join(d.Switches, ", ")),
		"failed links", brief(strings.Join(d.Links, ", ")), "unreachable hosts", brief(trial.Unreachable),
	}
}

func writeBlocks(w io.Writer, blocks []Block) error {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		printable := make([]string, len(cells))
		for i, cell := range cells {
			printable[i] = Printable(cell)
		}
		if len(cells) > 1 || len(cells) == 1 && cells[0] != "" {
			fmt.Fprintln(aligned, strings.Join(printable, "\t"))
		}
	}
	for i, block := range blocks {
		if i > 0 {
			fmt.Fprintln(aligned)
		}
		line(block.Title)
		line(block.Header...)
		for _, row := range block.Rows {
			line(row...)
		}
		for _, remark := range block.Remarks {
			line(remark)
		}
	}
	err := aligned.Flush()
	for row := range strings.Lines(text.String()) {
		if err == nil {
			_, err = fmt.Fprintln(w, strings.TrimRight(row, " \n"))
		}
	}
	return err
}

// Printable replaces the characters that a terminal would act on.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// joined repeats each row once for each row of its own details, if it has any.
func (t Table) joined(prefix string, details func(row int) (Table, bool)) Table {
	joined := Table{Header: t.Header}
	for i, row := range t.Rows {
		more, has := details(i)
		known := len(joined.Header) - len(t.Header)
		if has && len(more.Header) > known {
			for _, heading := range more.Header[known:] {
				joined.Header = append(joined.Header, prefix+heading)
			}
		}
		for _, detail := range more.Rows {
			joined.Rows = append(joined.Rows, slices.Concat(row, detail))
		}
		if len(more.Rows) == 0 {
			joined.Rows = append(joined.Rows, row)
		}
	}
	for i, row := range joined.Rows {
		joined.Rows[i] = append(row, make([]string, len(joined.Header)-len(row))...)
	}
	return joined
}

// unlessAllSame empties a column that tells no rows apart.
func unlessAllSame[R any](rows []R, c column[R]) column[R] {
	differs := slices.ContainsFunc(rows, func(row R) bool { return c.cell(&row) != c.cell(&rows[0]) })
	return column[R]{c.heading, func(row *R) string { return onlyIf(differs, c.cell(row)) }}
}
