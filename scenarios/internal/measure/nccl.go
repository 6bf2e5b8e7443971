package measure

import (
	"regexp"
	"slices"
	"strings"
)

// nccl reads nccl-tests. It takes the times out of place, as the algorithms run. What a table is of shows
// only from all its rows, so they become points at the end.
type nccl struct {
	*reader
	// name is the test's, which only newer releases print.
	name    string
	devices *ncclDevices
	tables  []*ncclTable
	rows    int
	// begun is the start of a row that debugging output cut in two.
	begun     []string
	begunLine int
}

const ncclLandmarks = `#\s*(?:Collective\s+test\s+starting|nThread\s+\d|Rank\s+\d+\s+(?:Group|Pid|on)\s|size\s+count\s)`

var (
	ncclTitlePattern   = regexp.MustCompile(`^(?i)# ?Collective test (starting|concluded): (\w+?)_perf`)
	ncclStartPattern   = regexp.MustCompile(`^(?i)# ?(?:Collective test starting|nThread \d|Using devices)`)
	ncclRankPattern    = regexp.MustCompile(`^(?i)# ?Rank (\d+) (?:Group (-?\d+) )?.*?\bon (\S+) device ?(\d*(?: \[\S+\])?)`)
	ncclVerdictPattern = regexp.MustCompile(`^(?i)# ?Out of bounds values ?: ?[1-9]`)
	dotsPattern        = regexp.MustCompile(`^[#\[(< ]*(?:\.\.\.|…)`)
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
	"alltoall": "alltoall", "gather": "gather", "scatter": "scatter", "sendrecv": "sendrecv",
}

func (n *nccl) heading(line string) bool {
	if parts := ncclTitlePattern.FindStringSubmatch(line); parts != nil {
		n.name = strings.ToLower(parts[2])
		if strings.EqualFold(parts[1], "concluded") {
			n.name = ""
		}
	}
	if n.devices == nil || ncclStartPattern.MatchString(line) {
		n.devices = newNCCLDevices()
	}
	if parts := ncclRankPattern.FindStringSubmatch(line); parts != nil {
		rank := count(parts[1])
		if n.devices.has(rank) || n.devicesAreInUse() {
			n.devices = newNCCLDevices()
		}
		n.devices.list(rank, count(parts[2]), parts[3], parts[4])
	}
	if dotsPattern.MatchString(line) && !n.devicesAreInUse() {
		n.devices.trailsOff = true
	}
	if len(n.tables) > 0 && ncclVerdictPattern.MatchString(line) {
		n.table().failed = true
	}
	columns := strings.Fields(strings.ToLower(strings.TrimPrefix(line, "#")))
	if len(columns) == 0 || columns[0] != "size" || !slices.Contains(columns, "busbw") {
		return false
	}
	n.abandonRow()
	n.tables = append(n.tables, &ncclTable{name: n.name, devices: n.devices, columns: columns})
	return true
}

func (n *nccl) table() *ncclTable { return n.tables[len(n.tables)-1] }

func (n *nccl) devicesAreInUse() bool { return len(n.tables) > 0 && n.table().devices == n.devices }

func (n *nccl) row(fields []string) error {
	const typeColumn = 2
	t := n.table()
	if !slices.Contains(t.columns, "time") {
		n.note("a test of nccl-tests is left out: it has no column time, as under --report_cputime")
		return nil
	}
	if len(fields) > typeColumn && !isNumber(fields[typeColumn]) && fields[typeColumn] != "N/A" {
		n.abandonRow()
	} else if n.begun == nil {
		n.note("line %d is left out: it is not a row", n.line)
		return nil
	}
	row := ncclRow{line: n.line, columns: t.columns, fields: slices.Concat(n.begun, fields)}
	// An old alltoall leaves its redop empty.
	if i := slices.Index(row.columns, "redop"); i >= 0 && i < len(row.fields) && isNumber(row.fields[i]) {
		row.fields = slices.Insert(row.fields, i, "none")
	}
	n.begun = nil
	if len(row.fields) < len(row.columns) {
		n.begun = row.fields
		n.begunLine = n.line
		return nil
	}
	if _, ok := n.numbers([]string{row.cell("size"), row.cell("time"), row.cell("algbw"), row.cell("busbw")}, 4); !ok {
		return nil
	}
	n.rows++
	if n.rows > MaxPoints {
		return errTooManyPoints
	}
	t.rows = append(t.rows, row)
	return nil
}

func (n *nccl) abandonRow() {
	if n.begun != nil {
		n.note("line %d is left out: it has fewer cells than its heading", n.begunLine)
	}
	n.begun = nil
}

func (n *nccl) addTables() error {
	n.abandonRow()
	for _, t := range n.tables {
		if err := n.addTable(t); err != nil {
			return err
		}
	}
	return nil
}

func (n *nccl) addTable(t *ncclTable) error {
	if len(t.rows) == 0 {
		return nil
	}
	p, err := t.test()
	if err != nil {
		n.note("the test of nccl-tests from line %d is left out: %v", t.rows[0].line, err)
		return nil
	}
	for _, row := range t.rows {
		n.line = row.line
		if t.isWrong(row) {
			n.noteWrongData()
			continue
		}
		p.Seconds = printedNumber(row.cell("time")) / 1e6
		if err := n.addPrinted(p, printedNumber(row.cell("size"))); err != nil {
			return err
		}
	}
	return nil
}
