package measure

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/textfile"
)

// sweptPerHost is the column that `run` adds when it sweeps that key.
const sweptPerHost = "job.ranks_per_host"

var (
	requiredColumns = []string{"operation", "algorithm", "ranks", "size_bytes", "time_us"}
	timeTable       = table{
		known:    slices.Concat([]string{"ranks_per_host", sweptPerHost, "group_size", "group_stride", "time_s", "status", "verified"}, requiredColumns, replayColumns),
		required: requiredColumns, repeated: "operation",
	}
	unpunctuated   = strings.NewReplacer("_", "", ".", "")
	notWordPattern = regexp.MustCompile(`[^a-z]+`)
)

// table is a kind of table, by its columns.
type table struct {
	known, required []string
	// repeated is the column by which a header that comes again is known.
	repeated string
}

// header is the line that names a table's columns.
type header struct {
	*table
	line      int
	separator rune
	columns   []string
	// numbered is set if every line starts with a mark and a number, as in the log of a Docker build.
	numbered bool
}

// columnName is the known column that a cell names, whatever its case and punctuation, or else empty.
func (t *table) columnName(cell string) string {
	letters := notWordPattern.ReplaceAllString(strings.NewReplacer("µ", "u", "μ", "u").Replace(strings.ToLower(cell)), "")
	for _, known := range t.known {
		if unpunctuated.Replace(known) == letters {
			return known
		}
	}
	return ""
}

// findHeader looks below any titles for a line whose known columns are enough. Its separator is the one that gives most.
func (t *table) findHeader(text string, enough func(names []string) bool) (best header, found bool) {
	const searched, longest = 100, 1 << 14
	seen, most := 0, 0
	for number, line := range textfile.Lines(text) {
		seen++
		if seen > searched || found {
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
				best, found, most = header{table: t, line: number, separator: separator}, true, len(names)
			}
		}
	}
	return best, found
}

// withoutPrefix strips a table of what a log put before its header. Before a column that is not read,
// that does no harm and stays.
func (h *header) withoutPrefix(text string) string {
	first := strings.SplitN(text, "\n", h.line+1)[h.line-1]
	cells := strings.Split(first, string(h.separator))
	start := 0
	for _, cell := range cells {
		if at, found := h.nameAfterPrefix(cell); found && start+at <= maxPrefix {
			sample := first[:start+at]
			// Mere words are part of a name, and so is what tells a column from another: "p99 time_us".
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
		h.columns = append(h.columns, name)
	}
	for _, name := range h.required {
		if !slices.Contains(h.columns, name) && name != "algorithm" && (name != "time_us" || !slices.Contains(h.columns, "time_s")) {
			return fmt.Errorf("there is no column %s; the columns are %s, and optionally ranks_per_host", name, strings.Join(requiredColumns, ", "))
		}
	}
	return nil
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

func (r *reader) readCSV(text string, h header) error {
	records, err := r.records(text, &h)
	if err != nil {
		return r.locate(err)
	}
	column := "time_us"
	unit := 1e6
	iterations := 1
	if !slices.Contains(h.columns, column) {
		column = "time_s"
		unit = 1
		iterations = 0
	}
	style := h.styleOf(records, column)
	for _, row := range records {
		r.line = row.line
		replay := row.replayed()
		if !r.succeeded(row.cell("status"), !strings.EqualFold(row.cell("verified"), "false")) || !r.isSound(&replay) {
			continue
		}
		p, err := row.point(style, column)
		p.Seconds, p.Iterations = p.Seconds/unit, iterations
		p.IsTable = column == "time_us"
		replay.describe(&p)
		if err == nil {
			err = r.add(p)
		}
		if err != nil {
			return r.locate(err)
		}
	}
	return nil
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
		case strings.Trim(strings.Join(cells, ""), "-: \t\r\x1a\u00a0") == "" || h.isComment(cells[0]) || h.columnName(row.cell(h.repeated)) == h.repeated:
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

func (r record) point(style numberStyle, timeColumn string) (p Point, err error) {
	p = Point{Operations: []string{r.cell("operation")}, Algorithm: r.cell("algorithm")}
	if p.Operations[0] == "" {
		return p, errors.New("operation is empty")
	}
	if p.Seconds, err = style.decimal(r.cell(timeColumn)); err != nil {
		return p, fmt.Errorf("%s: %w", timeColumn, err)
	}
	if p.Layout, err = r.layout(); err != nil {
		return p, err
	}
	if r.cell("size_bytes") == "" && strings.EqualFold(p.Operations[0], "barrier") {
		return p, nil
	}
	if p.Size, err = size(r.cell("size_bytes")); err != nil {
		return p, fmt.Errorf("size_bytes: %w", err)
	}
	return p, nil
}

func (r record) layout() (l Layout, err error) {
	if l.Ranks, err = r.count("ranks"); err != nil {
		return l, err
	}
	for _, optional := range []struct {
		column string
		count  *int
	}{
		{sweptPerHost, &l.RanksPerHost},
		{"ranks_per_host", &l.RanksPerHost},
		{"group_size", &l.Group.Size},
		{"group_stride", &l.Group.Stride},
	} {
		if r.cell(optional.column) == "" {
			continue
		}
		if *optional.count, err = r.count(optional.column); err != nil {
			return l, err
		}
	}
	switch {
	case l.Group != Group{}:
		l.Split = IsSplit
	case !slices.Contains(r.columns, "group_size") && !slices.Contains(r.columns, "time_s"): // Our own tables have the column if they need it.
		l.Split = MaybeSplit
	}
	return l, nil
}

func (r record) count(column string) (int, error) {
	number, err := whole(r.cell(column))
	if err == nil && (number < 1 || number > schedule.MaxRanks) {
		err = fmt.Errorf("%g is outside the range from 1 to %d", number, schedule.MaxRanks)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", column, err)
	}
	return int(number), nil
}
