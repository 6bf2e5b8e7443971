package measure

import (
	"regexp"
	"strings"
)

// osu reads the OSU micro-benchmarks.
type osu struct {
	*reader
	startup *startup
	// test has no operations while the rows are of a test that is not simulated.
	test Point
}

const osuWindow = 64

var (
	osuTitlePattern = regexp.MustCompile(`^(?i)# ?OSU (\S+) (.*?) Test\b`)
	osuPairsPattern = regexp.MustCompile(`^(?i)# ?\[ ?pairs: (\d+) ?\] ?\[ ?window size: (\d+) ?\]`)
	osuHostPattern  = regexp.MustCompile(`^(?i)# ?Send Buffer on HOST \(H\) and Receive Buffer on HOST`)
)

var osuOperations = map[string]string{
	"latency": "pingpong", "bandwidth": "bandwidth", "bi-directional bandwidth": "bibandwidth", "multiple bandwidth / message rate": "bandwidth",
	"barrier latency": "barrier", "broadcast latency": "bcast", "reduce latency": "reduce", "allreduce latency": "allreduce",
	"reduce_scatter latency": "reduce_scatter", "reduce_scatter_block latency": "reduce_scatter",
	"gather latency": "gather", "gatherv latency": "gather", "scatter latency": "scatter", "scatterv latency": "scatter",
	"allgather latency": "allgather", "allgatherv latency": "allgather",
	"all-to-all personalized exchange latency": "alltoall", "all-to-allv personalized exchange latency": "alltoall",
}

func (o *osu) heading(line string) bool {
	if parts := osuPairsPattern.FindStringSubmatch(line); parts != nil {
		o.test.Layout, o.test.Window = o.pairs(max(count(parts[1]), 1)), max(count(parts[2]), 1)
	}
	o.test.OnGPU = o.test.OnGPU && !osuHostPattern.MatchString(line)
	title := osuTitlePattern.FindStringSubmatch(line)
	if title == nil {
		return false
	}
	library := strings.ToUpper(title[1])
	operation, known := osuOperations[strings.ToLower(title[2])]
	if o.test = (Point{}); !known || !strings.HasPrefix(library+"-", "MPI-") {
		o.note("the OSU %s %s test is left out: no pattern matches it", title[1], title[2])
		return true
	}
	o.test = Point{Library: MPI, Operations: []string{operation}, OnGPU: library != "MPI"}
	switch operation {
	case "pingpong":
		o.test.Layout = o.pairs(1)
	case "bandwidth", "bibandwidth":
		o.test.Layout, o.test.Window = o.pairs(1), osuWindow
	default:
		o.test.Layout, o.test.Mean, o.test.Total = o.startup.layout(len(o.startup.roster)), true, operation == "reduce_scatter"
	}
	return true
}

func (o *osu) pairs(pairs int) Layout {
	l := o.startup.layout(2 * pairs)
	l.Paired = true
	return l
}

func (o *osu) row(fields []string) error {
	p := o.test
	if p.Operations == nil {
		return nil
	}
	if p.Operations[0] == "barrier" {
		fields = append([]string{"0"}, fields...)
	}
	values, ok := o.numbers(fields, 2)
	if !ok {
		return nil
	}
	size, figure := values[0], values[1]
	if p.Seconds = figure / 1e6; p.Window > 0 { // The figure is in MB/s, over all senders.
		senders := p.Ranks / 2
		if p.Operations[0] == "bibandwidth" {
			senders = p.Ranks
		}
		p.Seconds = size * float64(p.Window*senders) / (figure * 1e6)
	}
	return o.addPrinted(p, size)
}
