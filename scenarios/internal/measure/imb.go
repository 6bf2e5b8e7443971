package measure

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// imb reads the MPI-1 part of the Intel MPI Benchmarks.
type imb struct {
	*reader
	startup *startup
	roster  roster
	// splits is set for the releases, up to 2018, whose Reduce_scatter prints the whole vector's size.
	splits bool
	imbTable
}

// imbTable is what the headings of one table have said.
type imbTable struct {
	// test has no operations while the rows are of a test that is not simulated.
	test Point
	// groups ran at once, of processes each, while the idle ranks waited.
	groups, processes, idle int
	// order is the job's rank of each that took part, if they are listed.
	order   []int
	columns []string
	// sizeStart is where the points of the present size start, and sizeFailed is set if a group failed at it.
	sizeStart  int
	sizeFailed bool
}

const imbLandmarks = `#\s*(?:Intel\s?\(R\)\s+MPI\s|Benchmarking\s)|(?:Group\s+)?#(?:bytes\s+#)?repetitions`

var (
	imbReleasePattern = regexp.MustCompile(`^(?i)# ?Intel ?\(R\) MPI Benchmarks? (?:Suite )?V?(\d+)`)
	imbTitlePattern   = regexp.MustCompile(`^(?i)# ?Benchmarking (?:Multi-)?(\S+)`)
	imbRanksPattern   = regexp.MustCompile(`^(?i)# ?(?:#processes = |\( ?(\d+) groups of )(\d+)`)
	imbOrderPattern   = regexp.MustCompile(`^(?i)# ?(?:Group \d+ ?: ?)?(\d+(?: \d+)*)$`)
	imbIdlePattern    = regexp.MustCompile(`^(?i)# ?\( ?(\d+) additional process`)
	imbFailurePattern = regexp.MustCompile(`(?i)time-out|out-of-mem|int-overflow`)
)

var imbOperations = map[string]string{
	"pingpong": "pingpong", "pingpongspecificsource": "pingpong", "pingponganysource": "pingpong",
	"pingping": "shift", "pingpingspecificsource": "shift", "pingpinganysource": "shift", "sendrecv": "shift", "exchange": "halo",
	"barrier": "barrier", "bcast": "bcast", "reduce": "reduce", "allreduce": "allreduce",
	"reduce_scatter": "reduce_scatter", "reduce_scatter_block": "reduce_scatter",
	"gather": "gather", "gatherv": "gather", "scatter": "scatter", "scatterv": "scatter",
	"allgather": "allgather", "allgatherv": "allgather", "alltoall": "alltoall", "alltoallv": "alltoall",
}

func (b *imb) heading(line string) bool {
	if parts := imbReleasePattern.FindStringSubmatch(line); parts != nil {
		b.splits = count(parts[1]) <= 2018
		b.roster = roster{}
	}
	if title := imbTitlePattern.FindStringSubmatch(line); title != nil {
		b.begin(title[1])
		return true
	}
	if b.test.Operations == nil || b.columns != nil {
		return false
	}
	if parts := imbRanksPattern.FindStringSubmatch(line); parts != nil {
		b.groups = max(count(parts[1]), 1)
		b.processes = count(parts[2])
	}
	if parts := imbOrderPattern.FindStringSubmatch(line); parts != nil {
		b.order = append(b.order, counts(parts[1])...)
	}
	if parts := imbIdlePattern.FindStringSubmatch(line); parts != nil {
		b.idle = count(parts[1])
	}
	if columns := strings.Fields(strings.ToLower(line)); slices.Contains(columns, "#repetitions") {
		b.columns = columns
		b.place()
	}
	return false
}

func (b *imb) begin(title string) {
	if listed := b.startup.take(); listed.ranks > 0 {
		b.roster = listed
	}
	b.imbTable = imbTable{groups: 1, sizeStart: len(b.points)}
	name := strings.ToLower(title)
	operation, known := imbOperations[name]
	if !known {
		b.note("IMB's %s is left out: no pattern matches it", title)
		return
	}
	b.test = Point{Library: MPI, Operations: []string{operation}, Total: b.splits && name == "reduce_scatter"}
	if strings.HasPrefix(name, "ping") {
		b.test.Layout = onePair
	}
}

func (b *imb) place() {
	l, err := b.layout()
	if err == nil {
		b.test.Layout, err = b.roster.place(l)
	}
	if err != nil {
		b.note("a table of IMB is left out: %v", err)
		b.test = Point{}
	}
}

func (b *imb) layout() (Layout, error) {
	l := Layout{Ranks: min(b.groups*cmp.Or(b.processes, b.test.Ranks), schedule.MaxRanks+1)}
	if b.groups > 1 {
		l.Split = IsSplit
		l.Group = Group{Size: b.processes, Stride: 1}
	}
	// A long list has its middle left out, but still shows whether -map changed the order.
	reordered := !slices.IsSorted(b.order) || len(b.order) > 1 && b.order[1] != 1
	if reordered && len(b.order) != l.Ranks {
		return l, errors.New("its ranks were reordered, and not all are listed")
	}
	if l.Ranks > 0 && (reordered || b.idle > 0) {
		l.Launch = &Launch{Ranks: l.Ranks + b.idle}
		if reordered {
			l.Launch.Chosen = b.order
		}
	}
	// Among more ranks, a pair is two neighbours, which may well share a host.
	l.Paired = b.test.Paired && l.Ranks == 2 && l.Launch == nil
	return l, nil
}

func (b *imb) column(name string) int { return slices.Index(b.columns, name) }

func (b *imb) row(fields []string) error {
	timeColumn := max(b.column("t[usec]"), b.column("t_max[usec]"))
	if b.test.Operations == nil || timeColumn < 0 {
		return nil
	}
	// Under -multi 1, a size has a row for each group, from 0 on.
	if b.column("group") != 0 || fields[0] == "0" {
		b.sizeStart = len(b.points)
		b.sizeFailed = false
	}
	if failure := imbFailurePattern.FindString(strings.Join(fields, " ")); failure != "" {
		b.note("line %d is left out: IMB reports %s", b.line, failure)
		b.dropSize()
		return nil
	}
	sizeColumn := b.column("#bytes")
	defectsColumn := b.column("defects")
	values, ok := b.numbers(fields, max(sizeColumn, timeColumn, defectsColumn)+1)
	if !ok || b.sizeFailed {
		return nil
	}
	if defectsColumn >= 0 && values[defectsColumn] != 0 {
		b.noteWrongData()
		b.dropSize()
		return nil
	}
	p := b.test
	p.Seconds = values[timeColumn] / 1e6
	if len(b.points) > b.sizeStart { // The slowest group stands for all.
		p.Seconds = max(p.Seconds, b.points[b.sizeStart].Seconds)
		b.points = b.points[:b.sizeStart]
	}
	if sizeColumn < 0 {
		return b.addPrinted(p, 0)
	}
	return b.addPrinted(p, values[sizeColumn])
}

func (b *imb) dropSize() {
	b.points = b.points[:b.sizeStart]
	b.sizeFailed = true
}
