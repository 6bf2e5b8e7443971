package measure

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// osu reads the OSU micro-benchmarks.
type osu struct {
	*reader
	startup *startup
	osuTest
}

// osuTest is what the headings of one run have said.
type osuTest struct {
	// test has no operations while the rows are of a test that is not simulated.
	test   Point
	roster roster
	// varied is set if the table has a column for each of the windows.
	varied  bool
	windows []int
	// repeating is set in the table of message rates, which holds the bandwidths again.
	repeating bool
}

const (
	osuWindow    = 64
	osuLandmarks = `#\s*(?:OSU\s.*\sTest\b|\[\s*pairs:|Size\s+(?:Avg|Lat|Band|Bi-|MB/s)|Avg\s+Latency)`
)

var (
	osuTitlePattern   = regexp.MustCompile(`^(?i)# ?OSU (\S+) (.*?) Test\b`)
	osuPairsPattern   = regexp.MustCompile(`^(?i)# ?\[ ?pairs: ?(\d+) ?\](?: ?\[ ?window size: ?(\d+|varied) ?\])?`)
	osuBuffersPattern = regexp.MustCompile(`^(?i)# ?Send Buffer on (\w+).* Receive Buffer on (\w+)`)
	osuWindowsPattern = regexp.MustCompile(`^(?:# ?)?(?i:size )?([1-9]\d*(?: [1-9]\d*)+)$`)
	osuTablePattern   = regexp.MustCompile(`^(?i)# ?(?:(Message Rate Profile)|Datatype|Uni-directional)`)
)

// The tests that run any number of pairs.
const (
	osuMultiBandwidth = "multiple bandwidth / message rate"
	osuMultiLatency   = "multi latency"
)

var osuOperations = map[string]string{
	"latency": "pingpong", osuMultiLatency: "pingpong",
	"bandwidth": "bandwidth", "bi-directional bandwidth": "bibandwidth", osuMultiBandwidth: "bandwidth",
	"barrier latency": "barrier", "broadcast latency": "bcast", "reduce latency": "reduce", "allreduce latency": "allreduce",
	"reduce_scatter latency": "reduce_scatter", "reduce_scatter_block latency": "reduce_scatter",
	"gather latency": "gather", "gatherv latency": "gather", "scatter latency": "scatter", "scatterv latency": "scatter",
	"allgather latency": "allgather", "allgatherv latency": "allgather",
	"all-to-all personalized exchange latency": "alltoall", "all-to-allv personalized exchange latency": "alltoall",
}

func (o *osu) heading(line string) bool {
	if title := osuTitlePattern.FindStringSubmatch(line); title != nil {
		o.begin(title[1], title[2])
		return true
	}
	if o.test.Operations == nil {
		return false
	}
	if parts := osuPairsPattern.FindStringSubmatch(line); parts != nil {
		o.readPairs(parts[1], parts[2])
	}
	if parts := osuBuffersPattern.FindStringSubmatch(line); parts != nil {
		o.readBuffers(parts[1], parts[2])
	}
	if parts := osuTablePattern.FindStringSubmatch(line); parts != nil {
		o.repeating = parts[1] != ""
		o.windows = nil
	}
	if strings.HasPrefix(line, "#") && strings.HasSuffix(line, "Transmit Size") {
		o.leaveOut("an OSU test of derived datatypes is left out: packing is not simulated")
	}
	o.readWindows(line)
	return false
}

func (o *osu) begin(library, title string) {
	o.osuTest = osuTest{roster: o.startup.take()}
	name := strings.ToLower(title)
	operation, known := osuOperations[name]
	if !known || !strings.HasPrefix(strings.ToUpper(library)+"-", "MPI-") {
		o.note("the OSU %s %s test is left out: no pattern matches it", library, title)
		return
	}
	o.test = Point{Library: MPI, Operations: []string{operation}, OnGPU: !strings.EqualFold(library, "MPI")}
	if operation == "bandwidth" || operation == "bibandwidth" {
		o.test.Window = osuWindow
	}
	if o.roster.isComplete() {
		o.test.Ranks = o.roster.ranks
	}
	switch {
	case name == osuMultiBandwidth || name == osuMultiLatency:
		o.test.Paired = true
		o.test.Ranks -= o.test.Ranks % 2
	case operation == "pingpong" || o.test.Window > 0:
		o.test.Layout = onePair
	default:
		o.test.Mean = true
		o.test.Total = operation == "reduce_scatter"
	}
	o.place()
}

func (o *osu) place() {
	var err error
	o.test.Layout, err = o.roster.place(o.test.Layout)
	if err != nil {
		o.leaveOut("an OSU test is left out: " + err.Error())
	}
}

func (o *osu) leaveOut(why string) {
	o.note("%s", why)
	o.test = Point{}
}

func (o *osu) readPairs(pairs, window string) {
	o.varied = strings.EqualFold(window, "varied")
	if window != "" && o.test.Window > 0 {
		o.test.Window = max(count(window), 1)
	}
	o.test.Layout = Layout{Ranks: 2 * count(pairs), Paired: true}
	o.place()
}

func (o *osu) readBuffers(send, receive string) {
	o.test.OnGPU = !strings.EqualFold(send, "host")
	if o.test.OnGPU == strings.EqualFold(receive, "host") {
		o.leaveOut("an OSU test between host and GPU memory is left out: a job has all its buffers in one")
	}
}

// readWindows reports whether the line is the heading of a table with varied windows.
func (o *osu) readWindows(line string) bool {
	if !o.varied {
		return false
	}
	parts := osuWindowsPattern.FindStringSubmatch(line)
	if parts == nil {
		return false
	}
	o.windows = counts(parts[1])
	return true
}

func (o *osu) row(fields []string) error {
	switch {
	case o.test.Operations == nil || o.repeating:
		return nil
	case slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(strings.ToLower(field), "fail") }):
		o.noteWrongData()
		return nil
	case o.test.Window > 0 && o.test.Ranks == 0:
		return errors.New(`the bandwidth is that of all pairs, but the line "# [ pairs: N ] [ window size: W ]" is missing`)
	case o.varied:
		return o.variedRow(fields)
	case o.test.Operations[0] == "barrier":
		fields = append([]string{"0"}, fields...)
	}
	values, ok := o.numbers(fields, 2)
	if !ok {
		return nil
	}
	return o.addFigure(o.test, values[0], values[1])
}

func (o *osu) variedRow(fields []string) error {
	if o.windows == nil {
		if o.readWindows(strings.Join(fields, " ")) {
			return nil
		}
		return errors.New("the window was varied, but the line that lists the windows is missing")
	}
	values, ok := o.numbers(fields, 1+len(o.windows))
	if !ok {
		return nil
	}
	p := o.test
	for i, window := range o.windows {
		p.Window = window
		if err := o.addFigure(p, values[0], values[1+i]); err != nil {
			return err
		}
	}
	return nil
}

// addFigure adds a latency in microseconds or, for a window, a bandwidth in MB/s over all senders.
func (o *osu) addFigure(p Point, size, figure float64) error {
	p.Seconds = figure / 1e6
	if p.Window > 0 {
		senders := p.Ranks / 2
		if p.Operations[0] == "bibandwidth" {
			senders = p.Ranks
		}
		p.Seconds = size * float64(p.Window*senders) / (figure * 1e6)
	}
	return o.addPrinted(p, size)
}
