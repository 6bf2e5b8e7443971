// Package report presents answers as tables, JSON, CSV, charts, pages and traces.
package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Text Format = "table"
	JSON Format = "json"
	CSV  Format = "csv"
)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Format) UnmarshalText(text []byte) error {
	*f = Format(strings.ToLower(string(text)))
	if !slices.Contains([]Format{Text, JSON, CSV}, *f) {
		return fmt.Errorf("choose from %s, %s, %s", Text, JSON, CSV)
	}
	return nil
}

// MarshalText implements [encoding.TextMarshaler].
func (f Format) MarshalText() ([]byte, error) { return []byte(f), nil }

// Report is an answer in its three forms, each made only if it is asked for.
type Report struct {
	// Blocks are for people: rounded, with units, and folded over trials.
	Blocks func() []Block
	// Records has one exact row for each result.
	Records func() Table
	Encode  func(*json.Encoder) error

	// The rest are optional. A page opens with the Answer, in a few sentences, and with the assumptions that its
	// Basis calls for. It has a player of the Show, the Figures, and the Summary or else the Blocks.
	Answer  func() string
	Basis   Basis
	Show    func() *Show
	Figures func(Source) ([]chart.Figure, error)
	Summary func() []Block
	// Trace writes a trace, and says what it leaves out.
	Trace func(Source, io.Writer) (remark string, err error)
}

// Write writes the report in one format.
func (r Report) Write(w io.Writer, format Format) error {
	switch format {
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return r.Encode(encoder)
	case CSV:
		return writeCSV(w, r.Records())
	default:
		return writeBlocks(w, r.Blocks())
	}
}

func writeCSV(w io.Writer, table Table) error {
	records := append([][]string{table.Header}, table.Rows...)
	for _, record := range records {
		for i, field := range record {
			record[i] = inert(field)
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// inert keeps a spreadsheet from taking text for a formula.
func inert(field string) string {
	if strings.IndexAny(strings.TrimLeft(field, " "), "=+-@\t\r") != 0 {
		return field
	}
	if _, err := strconv.ParseFloat(field, 64); err == nil {
		return field
	}
	return "'" + field
}
