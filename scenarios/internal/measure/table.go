package measure

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// table is a kind of table, by its columns.
type table struct {
	// names has the known columns, by the letters of each way to write them.
	names map[string]string
	// repeated is the column by which a header that comes again is known.
	repeated string
	// check, if not nil, refuses a header that lacks a column.
	check func(columns []string) error
}

var (
	micro            = strings.NewReplacer("µ", "u", "μ", "u")
	notLetterPattern = regexp.MustCompile(`[^a-z]+`)
)

// letters is a name without its case and punctuation.
func letters(name string) string {
	return notLetterPattern.ReplaceAllString(micro.Replace(strings.ToLower(name)), "")
}

func byLetters(lists ...[]string) map[string]string {
	names := map[string]string{}
	for _, name := range slices.Concat(lists...) {
		names[letters(name)] = name
	}
	return names
}

// header is the line that names a table's columns.
type header struct {
	*table
	line      int
	separator rune
	columns   []string
	// unread has the cells that name no known column.
	unread []string
	// numbered is set if every line starts with a mark and a number, as in the log of a Docker build.
	numbered bool
}

// columnName is the known column that a cell names, or else empty.
func (t *table) columnName(cell string) string { return t.names[letters(cell)] }

// findHeader looks below any titles for a line whose known columns are enough. Its separator is the one that gives most.
func (t *table) findHeader(text string, enough func(names []string) bool) (best header, found bool) {
	const searched, longest = 100, 1 << 14
	seen, most := 0, 0
	for number, line := range textfile.Lines(text) {
		seen++
		if seen > searched || most > 0 {
			break
		}
		for _, separator := range ",;\t|" {
			var names []string
			for cell := range strings.SplitSeq(line[:min(len(line), longest)], string(separator)) {
				if name := t.columnName(cell); name != "" {
					names = append(names, name)
				}
			}
			if len(names) > most && enough(names) {
				best = header{table: t, line: number, separator: separator}
				most = len(names)
			}
		}
	}
	return best, most > 0
}

// withoutPrefix strips what a log put before each line of a table. A prefix stays if the first column
// is not read, since it does no harm there.
func (h *header) withoutPrefix(text string) string {
	first := strings.SplitN(text, "\n", h.line+1)[h.line-1]
	cells := strings.Split(first, string(h.separator))
	start := 0
	for _, cell := range cells {
		if at, found := h.nameAfterPrefix(cell); found && start+at <= maxPrefix {
			sample := first[:start+at]
			// Plain words are no prefix. Nor is the "p99 " of "p99 time_us", if another column is time_us.
			elsewhere := slices.ContainsFunc(cells, func(other string) bool { return h.columnName(other) == h.columnName(cell[at:]) })
			if strings.ContainsAny(sample, closingMarks+"0123456789") && (!elsewhere || h.columnName(cell) != "") {
				return newPrefix(sample).stripped(text, h.line)
			}
		}
		if h.columnName(cell) != "" {
			break
		}
		start += len(cell) + 1
	}
	return text
}

// nameAfterPrefix finds a known column at the end of a cell, after a space or a closing mark.
func (h *header) nameAfterPrefix(cell string) (start int, found bool) {
	for i := 1; i < min(len(cell), maxPrefix); i++ {
		startsName := isLetter(cell[i]) || cell[i] == '"'
		if startsName && strings.IndexByte(closingMarks+" \t", cell[i-1]) >= 0 && h.columnName(cell[i:]) != "" {
			return i, true
		}
	}
	return 0, false
}

func (h *header) isComment(first string) bool { return strings.HasPrefix(first, "#") && !h.numbered }

func (h *header) name(cells []string) error {
	h.numbered = len(cells[0]) > 1 && cells[0][0] == '#' && isDigit(cells[0][1])
	for _, cell := range cells {
		name := h.columnName(cell)
		if name != "" && slices.Contains(h.columns, name) {
			return fmt.Errorf("the column %s is given twice", name)
		}
		if name == "" && letters(cell) != "" {
			h.unread = append(h.unread, strings.TrimSpace(cell))
		}
		h.columns = append(h.columns, name)
	}
	if h.check == nil {
		return nil
	}
	return h.check(h.columns)
}

// record is a row of a table.
type record struct {
	*header
	line  int
	cells []string
}

func (r record) cell(column string) string {
	if i := slices.Index(r.columns, column); i >= 0 && i < len(r.cells) {
		return strings.TrimSpace(r.cells[i])
	}
	return ""
}

// requireCell parses a cell. An error names its column.
func requireCell[T int | float64 | units.Bytes | bool](r record, column string, parse func(string) (T, error)) (T, error) {
	value, err := parse(r.cell(column))
	if err != nil {
		return value, fmt.Errorf("%s: %w", column, err)
	}
	return value, nil
}

// readCell is requireCell for a cell that may be empty or missing, and then leaves the value as it is.
func readCell[T int | units.Bytes | bool](r record, column string, parse func(string) (T, error), value *T) (err error) {
	if r.cell(column) != "" {
		*value, err = requireCell(r, column, parse)
	}
	return err
}

// isFiller is true of an empty row, a rule of Markdown, a comment, and the header come again.
func (r record) isFiller() bool {
	const blank = "-: \t\r\x1a\u00a0"
	return strings.Trim(strings.Join(r.cells, ""), blank) == "" || r.isComment(r.cells[0]) || r.columnName(r.cell(r.repeated)) == r.repeated
}

func (h *header) styleOf(records []record, column string) numberStyle {
	cells := make([]string, len(records))
	for i, row := range records {
		cells[i] = row.cell(column)
	}
	return styleOf(cells, h.separator)
}

// records reads the header's columns, and returns the rows below it that hold anything.
func (r *reader) records(text string, h *header) (records []record, err error) {
	rows := csv.NewReader(strings.NewReader(strings.SplitAfterN(text, "\n", h.line)[h.line-1]))
	rows.Comma = h.separator
	rows.FieldsPerRecord = -1
	rows.LazyQuotes = true
	rows.TrimLeadingSpace = h.separator != '\t'
	for len(records) <= MaxPoints {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		line, _ := rows.FieldPos(0)
		r.line = h.line + line - 1
		row := record{h, r.line, cells}
		switch {
		case h.columns == nil:
			err = h.name(cells)
		case row.isFiller():
		case strings.TrimSpace(strings.Join(cells[min(len(cells), len(h.columns)):], "")) != "":
			err = fmt.Errorf("it has %d cells, but the header has %d; put quotes round a number with a comma", len(cells), len(h.columns))
		default:
			records = append(records, row)
		}
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}
