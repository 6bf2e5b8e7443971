package measure

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// sweptPerHost is the column that `run` adds when it sweeps that key.
const sweptPerHost = "job.ranks_per_host"

var (
	requiredColumns = []string{"operation", "algorithm", "ranks", "size_bytes", "time_us"}
	optionalColumns = []string{"ranks_per_host", sweptPerHost, "group_size", "group_stride", "time_s", "status", "verified"}
	timeTable       = table{names: byLetters(requiredColumns, optionalColumns, replayColumns), repeated: "operation", check: checkTimeColumns}
)

func checkTimeColumns(columns []string) error {
	for _, name := range requiredColumns {
		isExcused := name == "algorithm" || name == "time_us" && slices.Contains(columns, "time_s")
		if !isExcused && !slices.Contains(columns, name) {
			return fmt.Errorf("there is no column %s; the columns are %s, and optionally ranks_per_host", name, strings.Join(requiredColumns, ", "))
		}
	}
	return nil
}

// timeColumn is time_us, or time_s in our own tables.
func (h *header) timeColumn() string {
	if slices.Contains(h.columns, "time_us") {
		return "time_us"
	}
	return "time_s"
}

func (r *reader) readCSV(text string, h header) error {
	records, err := r.records(text, &h)
	if err != nil {
		return r.locate(err)
	}
	style := h.styleOf(records, h.timeColumn())
	for _, row := range records {
		r.line = row.line
		if err := r.addRecord(row, style); err != nil {
			return r.locate(err)
		}
	}
	return nil
}

func (r *reader) addRecord(row record, style numberStyle) error {
	verified := true
	if err := readCell(row, "verified", truth, &verified); err != nil {
		return err
	}
	if !r.succeeded(row.cell("status"), verified) {
		return nil
	}
	replay, err := row.replayed()
	if err != nil || !r.isSound(&replay) {
		return err
	}
	p, err := row.point(style)
	if err != nil {
		return err
	}
	replay.describe(&p)
	return r.add(p)
}

func (r record) point(style numberStyle) (p Point, err error) {
	p = Point{Operations: []string{r.cell("operation")}, Algorithm: r.cell("algorithm")}
	if p.Operations[0] == "" {
		return p, errors.New("operation is empty")
	}
	if p.Seconds, err = requireCell(r, r.timeColumn(), style.decimal); err != nil {
		return p, err
	}
	if r.timeColumn() == "time_us" {
		p.Seconds /= 1e6
		p.Iterations = 1
		p.IsTable = true
	}
	if p.Layout, err = r.layout(); err != nil {
		return p, err
	}
	if r.cell("size_bytes") == "" && strings.EqualFold(p.Operations[0], "barrier") {
		return p, nil
	}
	p.Size, err = requireCell(r, "size_bytes", size)
	return p, err
}

func (r record) layout() (l Layout, err error) {
	if l.Ranks, err = requireCell(r, "ranks", rankCount); err != nil {
		return l, err
	}
	err = cmp.Or(
		readCell(r, sweptPerHost, rankCount, &l.RanksPerHost),
		readCell(r, "ranks_per_host", rankCount, &l.RanksPerHost),
		readCell(r, "group_size", rankCount, &l.Group.Size),
		readCell(r, "group_stride", rankCount, &l.Group.Stride),
	)
	switch {
	case l.Group != Group{}:
		l.Split = IsSplit
	case !slices.Contains(r.columns, "group_size") && !slices.Contains(r.columns, "time_s"): // Our own tables have the column if they need it.
		l.Split = MaybeSplit
	}
	return l, err
}
