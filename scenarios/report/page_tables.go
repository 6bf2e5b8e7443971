package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Limits that keep a page small. JSON and CSV have everything.
const maxRows, maxBlocks, maxCells = 500, 60, 40_000

// shownBlock is a block as a page has it.
type shownBlock struct {
	Block
	// Class says how wide the table needs to be.
	Class string
	// Columns has their headings, which a card repeats above each value.
	Columns []shownColumn
	Lines   []shownRow
}

type shownRow struct {
	Cells []string
	Wins  bool
}

type shownColumn struct {
	Heading  string
	IsNumber bool
}

func showBlocks(blocks []Block) (shown []shownBlock) {
	const elsewhere = "; --format json or csv has them all"
	cells := 0
	for i, b := range blocks {
		if i == maxBlocks || cells > maxCells {
			return append(shown, showBlock(Block{Remarks: []string{fmt.Sprintf("%d more tables are left out%s", len(blocks)-i, elsewhere)}}))
		}
		if len(b.Rows) > maxRows && !b.Whole {
			b.Remarks = append([]string{fmt.Sprintf("%d more rows are left out%s", len(b.Rows)-maxRows, elsewhere)}, b.Remarks...)
			b.Rows = b.Rows[:maxRows]
		}
		shown = append(shown, showBlock(b))
		cells += len(b.Rows) * max(len(b.Header), 2)
	}
	return shown
}

var quantityPattern = regexp.MustCompile(`^([-+]?[\d.,]+[\pL%/]*( \*)?)?$`)

func showBlock(b Block) shownBlock {
	b.Header = readable(b.Header)
	b = narrowed(b)
	shown := shownBlock{Block: b, Class: "facts"}
	for i, heading := range b.Header {
		hasText := slices.ContainsFunc(b.Rows, func(row []string) bool { return !quantityPattern.MatchString(row[i]) })
		shown.Columns = append(shown.Columns, shownColumn{heading, !hasText})
	}
	for number, row := range b.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cell
			if figure, isMarked := strings.CutSuffix(cell, " *"); isMarked {
				cells[i] = figure + "\u00a0*" // The mark stays on its figure's line.
			}
		}
		shown.Lines = append(shown.Lines, shownRow{cells, slices.Contains(b.Winners, number)})
	}
	if b.Header != nil {
		shown.Class = fmt.Sprint("needs-", widthOf(b.Table))
	}
	return shown
}

// narrowed takes out of a wide table the columns that are the same in all rows, and gives them in a remark.
func narrowed(b Block) Block {
	const wide = 62
	if len(b.Rows) < 2 || b.ID != "" || widthOf(b.Table) <= wide {
		return b
	}
	var shared []string
	var kept []column[[]string]
	for i, heading := range b.Header {
		cell := func(row *[]string) string { return (*row)[i] }
		if varies(b.Rows, cell) {
			kept = append(kept, column[[]string]{heading, cell})
		} else if b.Rows[0][i] != "" {
			shared = append(shared, heading+" "+b.Rows[0][i])
		}
	}
	if shared == nil || kept == nil {
		return b
	}
	b.Table = tabulate(b.Rows, kept...)
	b.Remarks = append([]string{"in every row: " + strings.Join(shared, "; ")}, b.Remarks...)
	return b
}

var keyPattern = regexp.MustCompile(`^\w+(\.\w+)+$`)

// readable heads the column of a swept key as its axis would be.
func readable(header []string) []string {
	var swept scenarios.Swept
	for _, heading := range header {
		swept = append(swept, spec.Setting{Key: heading})
	}
	header = slices.Clone(header)
	for i, heading := range header {
		if keyPattern.MatchString(heading) {
			header[i] = sweptLabel(swept, heading)
		}
	}
	return header
}

// columnNumbers are those that the style sheet knows, after the first.
func columnNumbers() (numbers []int) {
	const most = 48
	for i := range most {
		numbers = append(numbers, i+1)
	}
	return numbers
}

// tableWidths are those that the style sheet knows, in ems.
func tableWidths() []int {
	return []int{18, 22, 26, 32, 40, 48, 56, 62, 66, 70, 74, 77, 80, 84, 90, 96, 1000}
}

// widthOf is enough for a table in a wide font, with its cells wrapped at their spaces. Short cells keep their line.
func widthOf(t Table) int {
	const perLetter, padding, unwrapped = 0.62, 0.9, 12
	total := 0.0
	for i, heading := range t.Header {
		letters := longestWord(heading)
		for _, row := range t.Rows {
			letters = max(letters, longestWord(row[i]), min(utf8.RuneCountInString(row[i]), unwrapped))
		}
		total += perLetter*float64(letters) + padding
	}
	widths := tableWidths()
	enough, _ := slices.BinarySearch(widths, int(total)+1)
	return widths[min(enough, len(widths)-1)]
}

func longestWord(text string) (letters int) {
	for word := range strings.FieldsSeq(text) {
		letters = max(letters, utf8.RuneCountInString(word))
	}
	return letters
}
