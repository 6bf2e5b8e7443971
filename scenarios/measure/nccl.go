package measure

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// nccl reads nccl-tests. It takes the times out of place, as the algorithms run.
type nccl struct {
	*reader
	roster
	// name is the test's, which only newer releases print.
	name    string
	columns []string
	// first is the test's first point, and begun the start of a row that debugging output cut in two.
	first int
	begun []string
}

var (
	ncclTitlePattern = regexp.MustCompile(`^(?i)# ?Collective test (starting|concluded): (\w+?)_perf`)
	ncclRankPattern  = regexp.MustCompile(`^(?i)# ?Rank (\d+) .*\bon (\S+) device`)
	// A line of debugging output starts with the host's name, which may follow a row's last digit at once.
	ncclDebugPattern = regexp.MustCompile(`(?:\[[-\d :.]+\] )?[A-Za-z][\w.-]*:\d+:\d+ \[\d+\] (?:\S+ )?NCCL [A-Z]+.*`)
)

func withoutNCCLDebug(line string) string {
	switch first, _, _ := strings.Cut(line, " "); {
	case !strings.Contains(line, " NCCL "):
		return line
	case !isNumber(first):
		return ""
	}
	return ncclDebugPattern.ReplaceAllString(line, "")
}

var ncclOperations = map[string]string{
	"all_reduce": "allreduce", "all_gather": "allgather", "reduce_scatter": "reduce_scatter", "broadcast": "bcast", "reduce": "reduce",
	"alltoall": "alltoall", "gather": "gather", "scatter": "scatter", "sendrecv": "shift",
}

func (n *nccl) heading(line string) bool {
	if parts := ncclTitlePattern.FindStringSubmatch(line); parts != nil {
		if n.name = strings.ToLower(parts[2]); strings.EqualFold(parts[1], "concluded") {
			n.name = ""
		}
	}
	if parts := ncclRankPattern.FindStringSubmatch(line); parts != nil {
		if parts[1] == "0" || n.roster == nil {
			n.roster = roster{}
		}
		n.roster[count(parts[1])] = parts[2]
	}
	columns := strings.Fields(strings.ToLower(strings.TrimPrefix(line, "#")))
	if len(columns) == 0 || columns[0] != "size" || !slices.Contains(columns, "time") || !slices.Contains(columns, "busbw") {
		return false
	}
	n.columns, n.first, n.begun = columns, len(n.points), nil
	return true
}

// ncclRow is a row's cells by column. Of two columns of one name, the first is out of place.
type ncclRow struct{ columns, cells []string }

func (r ncclRow) cell(column string) string {
	if i := slices.Index(r.columns, column); i >= 0 {
		return strings.ToLower(r.cells[i])
	}
	return ""
}

func (n *nccl) row(fields []string) error {
	const typeColumn = 2
	if len(fields) > typeColumn && !isNumber(fields[typeColumn]) && fields[typeColumn] != "N/A" {
		if n.begun != nil {
			n.note("a row before line %d is left out: it was cut short", n.line)
		}
		n.begun = nil
	} else if n.begun == nil {
		n.note("line %d is left out: it is not a row", n.line)
		return nil
	}
	row := ncclRow{n.columns, append(n.begun, fields...)}
	// An old alltoall leaves its redop empty.
	if i := slices.Index(row.columns, "redop"); i >= 0 && i < len(row.cells) && isNumber(row.cells[i]) {
		row.cells = slices.Insert(row.cells, i, "none")
	}
	if n.begun = nil; len(row.cells) < len(row.columns) {
		n.begun = row.cells
		return nil
	}
	values, ok := n.numbers([]string{row.cell("size"), row.cell("time"), row.cell("algbw"), row.cell("busbw")}, 4)
	if !ok {
		return nil
	}
	p := Point{Library: NCCL, Layout: n.layout(len(n.roster)), Total: true, OnGPU: true, Seconds: values[1] / 1e6}
	if p.Operations = n.operations(row, values[2], values[3]); len(p.Operations) == 0 {
		n.note("a test of nccl-tests is left out: no operation matches its name or its columns")
		return nil
	}
	return n.addPrinted(p, values[0])
}

// operations lists what the test may be. Each row narrows that down, for the earlier ones too.
func (n *nccl) operations(row ncclRow, algorithmRate, busRate float64) []string {
	if operation, known := ncclOperations[n.name]; known {
		return []string{operation}
	} else if n.name != "" {
		return nil
	}
	earlier := n.points[n.first:]
	operations := slices.DeleteFunc(row.operations(), func(operation string) bool {
		return !busRateFits(operation, len(n.roster), algorithmRate, busRate) || len(earlier) > 0 && !slices.Contains(earlier[0].Operations, operation)
	})
	if len(earlier) > 0 && len(operations) > 0 && len(operations) < len(earlier[0].Operations) {
		for i := range earlier {
			earlier[i].Operations = operations
		}
	}
	return operations
}

// operations lists those that print such a row.
func (r ncclRow) operations() []string {
	reduces, rooted := r.cell("redop") != "" && r.cell("redop") != "none", r.cell("root") != "" && r.cell("root") != "-1"
	// alltoall and sendrecv cannot check their result in place.
	checked := r.cell("#wrong")+r.cell("error") != "n/a"
	inPlace, notInPlace := checked && !strings.EqualFold(r.cells[len(r.columns)-1], "n/a"), checked && strings.EqualFold(r.cells[len(r.columns)-1], "n/a")
	switch {
	case reduces && rooted:
		return []string{"reduce"}
	case rooted:
		return []string{"bcast", "gather", "scatter"}
	case reduces && notInPlace:
		return []string{"shift"}
	case reduces && inPlace:
		return []string{"allreduce", "reduce_scatter"}
	case reduces:
		return []string{"allreduce", "reduce_scatter", "shift"}
	case notInPlace || r.cell("root") == "" && r.cell("redop") != "":
		return []string{"alltoall", "shift"}
	case inPlace:
		return []string{"allgather"}
	case r.cell("root") == "":
		return []string{"allgather", "shift"}
	}
	return []string{"allgather", "alltoall"}
}

// busRateFits tells operations apart by the factor between their two bandwidths. Zero ranks means any number.
func busRateFits(operation string, ranks int, algorithmRate, busRate float64) bool {
	factor := func(ranks float64) float64 {
		switch operation {
		case "allreduce":
			return 2 * (1 - 1/ranks)
		case "bcast", "reduce", "shift":
			return 1
		}
		return 1 - 1/ranks
	}
	least, most := factor(2), factor(math.Inf(1))
	if ranks > 0 {
		least, most = factor(float64(ranks)), factor(float64(ranks))
	}
	const rounding = 0.02
	return busRate >= least*algorithmRate-rounding && busRate <= most*algorithmRate+rounding
}
