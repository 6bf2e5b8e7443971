package measure

import (
	"regexp"
	"slices"
	"strings"
)

// imb reads the MPI-1 part of the Intel MPI Benchmarks.
type imb struct {
	*reader
	startup *startup
	// test has no operations while the rows are of a test that is not simulated.
	test Point
	// splits is set for the releases, up to 2018, whose Reduce_scatter prints the whole vector's size.
	splits bool
	// size and time are columns. A barrier has no size.
	size, time int
}

var (
	imbReleasePattern = regexp.MustCompile(`^(?i)# ?Intel ?\(R\) MPI Benchmarks? (?:Suite )?V?(\d+)`)
	imbTitlePattern   = regexp.MustCompile(`^(?i)# ?Benchmarking (Multi-)?(\S+)`)
	imbRanksPattern   = regexp.MustCompile(`^(?i)# ?(?:#processes = |\( ?\d+ groups of )(\d+)`)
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
	}
	if parts := imbRanksPattern.FindStringSubmatch(line); parts != nil {
		paired := b.test.Paired
		b.test.Layout = b.startup.layout(count(parts[1]))
		b.test.Paired = paired
	}
	if columns := strings.Fields(strings.ToLower(line)); slices.Contains(columns, "#repetitions") {
		b.size, b.time = slices.Index(columns, "#bytes"), max(slices.Index(columns, "t[usec]"), slices.Index(columns, "t_max[usec]"))
	}
	title := imbTitlePattern.FindStringSubmatch(line)
	if title == nil {
		return false
	}
	name := strings.ToLower(title[2])
	operation, known := imbOperations[name]
	if b.test, b.time = (Point{}), -1; !known {
		b.note("IMB's %s is left out: no pattern matches it", title[2])
		return true
	}
	if title[1] != "" {
		b.note("of the groups that ran at once under -multi, one is simulated alone")
	}
	b.test = Point{Library: MPI, Operations: []string{operation}, Total: b.splits && name == "reduce_scatter"}
	b.test.Paired = strings.HasPrefix(name, "ping")
	return true
}

func (b *imb) row(fields []string) error {
	if b.test.Operations == nil || b.time < 0 {
		return nil
	}
	values, ok := b.numbers(fields, max(b.size, b.time)+1)
	if !ok {
		return nil
	}
	p, size := b.test, 0.0
	if p.Seconds = values[b.time] / 1e6; b.size >= 0 {
		size = values[b.size]
	}
	return b.addPrinted(p, size)
}
