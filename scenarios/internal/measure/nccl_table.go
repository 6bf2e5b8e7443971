package measure

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// ncclTable is one test of nccl-tests.
type ncclTable struct {
	name    string
	devices *ncclDevices
	columns []string
	rows    []ncclRow
	// failed is set if the test ended by saying that some data were wrong.
	failed bool
}

var errNoOperation = errors.New("no operation matches its name or its columns")

// test is what all rows of the table have in common.
func (t *ncclTable) test() (Point, error) {
	l, err := t.devices.layout()
	if err != nil {
		return Point{}, err
	}
	operations := t.operations(cmp.Or(l.Group.Size, l.Ranks), l.Split == NotSplit || l.Group.Size > 0)
	if len(operations) == 0 {
		return Point{}, errNoOperation
	}
	if implied := t.communicator(operations[0]); len(operations) == 1 && !implied.isEmpty() {
		l = reconciled(l, implied)
	}
	if t.devices.trailsOff && l.Communicator.Most != l.Ranks {
		l = Layout{Split: max(l.Split, MaybeSplit), Communicator: l.Communicator}
	}
	return Point{Library: NCCL, Operations: operations, Layout: l, Total: true, OnGPU: true}, nil
}

// reconciled corrects the layout from a list of ranks by the communicator's size that the bandwidths imply.
func reconciled(l Layout, implied Range) Layout {
	switch {
	case cmp.Or(l.Group.Size, l.Ranks) < implied.Least: // The list lacks its end.
		l = Layout{Split: max(l.Split, MaybeSplit)}
	case l.Split == MaybeSplit && l.Ranks >= 2*implied.Most:
		l.Split = IsSplit
	}
	l.Communicator = implied
	return l
}

// operations lists what the test may be. If certain, the ranks that are listed are one communicator,
// unless the list lacks its end.
func (t *ncclTable) operations(listed int, certain bool) []string {
	if operation, known := ncclOperations[t.name]; known {
		return []string{operation}
	}
	if t.name != "" {
		return nil
	}
	var exact, possible []string
	for _, operation := range t.rows[0].operations() {
		implied := t.communicator(operation)
		otherRow := slices.ContainsFunc(t.rows, func(r ncclRow) bool { return !slices.Contains(r.operations(), operation) })
		if otherRow || implied.isEmpty() {
			continue
		}
		if implied.Holds(listed) {
			exact = append(exact, operation)
		}
		if !certain || implied.Least > listed {
			possible = append(possible, operation)
		}
	}
	if exact != nil {
		return exact
	}
	return possible
}

// communicator is the number of ranks that the factor between the two bandwidths implies for an operation.
func (t *ncclTable) communicator(operation string) Range {
	least, most := 0.0, math.Inf(1)
	for _, row := range t.rows {
		algorithm, algorithmError := rounded(row.cell("algbw"))
		bus, busError := rounded(row.cell("busbw"))
		least = max(least, (bus-busError)/(algorithm+algorithmError))
		if algorithm > algorithmError {
			most = min(most, (bus+busError)/(algorithm-algorithmError))
		}
	}
	switch operation {
	case "bcast", "reduce", "sendrecv": // The factor is 1 for any number.
		if least <= 1 && 1 <= most {
			return Range{Least: 1, Most: schedule.MaxRanks}
		}
		return Range{Least: 1}
	case "allreduce":
		least /= 2
		most /= 2
	}
	return Range{Least: int(math.Ceil(ranksWith(least))), Most: min(int(ranksWith(most)), schedule.MaxRanks)}
}

// ranksWith solves share = (ranks - 1) / ranks.
func ranksWith(share float64) float64 {
	if share < 1 {
		return min(1/(1-share), schedule.MaxRanks)
	}
	return schedule.MaxRanks + 1
}

// rounded reads a figure, and how far its rounding may have moved it.
func rounded(cell string) (value, uncertainty float64) {
	const finest = 0.01
	mantissa, exponent, _ := strings.Cut(strings.ReplaceAll(cell, ",", "."), "e")
	_, decimals, _ := strings.Cut(mantissa, ".")
	return printedNumber(cell), max(finest, math.Pow(10, printedNumber(exponent)-float64(len(decimals))))
}

// isWrong reports whether a row's data failed their check, in place or out of it.
func (t *ncclTable) isWrong(row ncclRow) bool {
	exceeds := func(column string, tolerance float64) bool {
		return slices.ContainsFunc(row.cells(column), func(cell string) bool { return !(printedNumber(cell) <= tolerance) })
	}
	if slices.Contains(t.columns, "#wrong") {
		return exceeds("#wrong", 0)
	}
	// Old releases print the largest error, which rounding leaves above zero. What they allow depends
	// on the ranks, and without those only the test's last word tells.
	if t.devices.ranks == 0 {
		return t.failed && exceeds("error", 0)
	}
	tolerance := ncclTolerances[row.cell("type")] * float64(t.devices.ranks-1)
	if !t.failed {
		tolerance *= 1.5 // The error is printed to one digit.
	}
	return exceeds("error", tolerance)
}

// ncclTolerances are the errors that old releases allow for each further rank. Integers have none.
var ncclTolerances = map[string]float64{"half": 1e-2, "bfloat16": 1e-2, "float": 1e-5, "double": 1e-12}

// ncclRow is a row's cells by column. Of two columns of one name, the first is out of place.
type ncclRow struct {
	line            int
	columns, fields []string
}

func (r ncclRow) cell(column string) string {
	if i := slices.Index(r.columns, column); i >= 0 {
		return strings.ToLower(r.fields[i])
	}
	return ""
}

func (r ncclRow) cells(column string) (cells []string) {
	for i, name := range r.columns {
		if name == column {
			cells = append(cells, strings.ToLower(r.fields[i]))
		}
	}
	return cells
}

// operations lists those that print such a row.
func (r ncclRow) operations() []string {
	reduces := r.cell("redop") != "" && r.cell("redop") != "none"
	rooted := r.cell("root") != "" && r.cell("root") != "-1"
	// alltoall and sendrecv cannot check their result in place.
	checked := r.cell("#wrong")+r.cell("error") != "n/a"
	checks := append(r.cells("#wrong"), r.cells("error")...)
	notInPlace := checked && slices.Contains(checks, "n/a")
	inPlace := checked && !notInPlace
	switch {
	case reduces && rooted:
		return []string{"reduce"}
	case rooted:
		return []string{"bcast", "gather", "scatter"}
	case reduces && notInPlace:
		return []string{"sendrecv"}
	case reduces && inPlace:
		return []string{"allreduce", "reduce_scatter"}
	case reduces:
		return []string{"allreduce", "reduce_scatter", "sendrecv"}
	case notInPlace || r.cell("root") == "" && r.cell("redop") != "":
		return []string{"alltoall", "sendrecv"}
	case inPlace:
		return []string{"allgather"}
	case r.cell("root") == "":
		return []string{"allgather", "sendrecv"}
	}
	return []string{"allgather", "alltoall"}
}
