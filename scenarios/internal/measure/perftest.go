package measure

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// perftest reads ib_send_lat, ib_write_bw and their kin.
type perftest struct {
	*reader
	// roundTrip is set for reads and atomics, whose latency is printed whole and not halved.
	roundTrip, bothWays bool
	// time is the column of a latency. Without one, the table is of bandwidth in units of unit bytes per second.
	time int
	unit float64
	// seen holds the rows so far, since the server prints some of the client's again.
	seen map[string]bool
}

// perftestWindow is long enough to stand for a stream that never pauses.
const perftestWindow = 512

const perftestLandmarks = `(?:Send|RDMA_Write\w*|RDMA_Read|Atomic \S+|Atomic) (?:Bidirectional )?(?:Post List )?(?:BW|Latency) Test|#bytes\s+#iterations`

var (
	perftestTitlePattern = regexp.MustCompile(`^(?i)(Send|RDMA_Write\w*|RDMA_Read|Atomic \S+|Atomic) (Bidirectional )?(?:Post List )?(?:BW|Latency) Test`)
	perftestUnitPattern  = regexp.MustCompile(`(?i)BW average ?\[(Mi?B|Gb)/sec\]`)
)

func (t *perftest) heading(line string) bool {
	if title := perftestTitlePattern.FindStringSubmatch(line); title != nil {
		verb := strings.ToLower(title[1])
		t.roundTrip = verb == "rdma_read" || strings.HasPrefix(verb, "atomic")
		t.bothWays = title[2] != ""
	}
	columns := strings.Fields(strings.ToLower(line))
	if len(columns) < 2 || columns[0] != "#bytes" || columns[1] != "#iterations" {
		return false
	}
	t.time = slices.Index(columns, "t_typical[usec]")
	if t.time < 0 {
		t.time = slices.Index(columns, "t_avg[usec]")
	}
	t.unit = 0
	if perftestUnitPattern.MatchString(line) {
		t.unit = 1 << 20 // Its MB are MiB.
		if strings.Contains(strings.ToLower(line), "[gb/sec]") {
			t.unit = 1e9 / 8
		}
	}
	return true
}

func (t *perftest) row(fields []string) error {
	row := fmt.Sprint(t.roundTrip, t.bothWays, fields)
	if t.seen[row] {
		return nil
	}
	t.seen[row] = true
	switch {
	case t.time >= 0:
		return t.latency(fields)
	case t.unit > 0:
		return t.bandwidth(fields)
	}
	t.note("a perftest table is left out: it has neither microseconds nor bandwidth")
	return nil
}

func (t *perftest) latency(fields []string) error {
	values, ok := t.numbers(fields, t.time+1)
	if !ok {
		return nil
	}
	p := Point{Library: Verbs, Operations: []string{"pingpong"}, Layout: onePair, Seconds: values[t.time] / 1e6}
	if t.roundTrip {
		// The data crosses once and the request once, as half as much does each way of a ping-pong.
		p.Seconds /= 2
		values[0] = float64((int64(values[0]) + 1) / 2)
		t.note("a read or an atomic is simulated as a round trip with half of its data each way")
	}
	return t.addPrinted(p, values[0])
}

func (t *perftest) bandwidth(fields []string) error {
	const size, average, messageRate = 0, 3, 4
	values, ok := t.numbers(fields, min(max(len(fields), average+1), messageRate+1))
	if !ok {
		return nil
	}
	perSecond := values[average] * t.unit / values[size]
	if len(values) > messageRate && values[messageRate]*1e6 > values[average]*1e2 { // It has more digits.
		perSecond = values[messageRate] * 1e6
	}
	p := Point{Library: Verbs, Operations: []string{"bandwidth"}, Layout: onePair, Window: perftestWindow, Seconds: perftestWindow / perSecond}
	if t.bothWays {
		p.Operations = []string{"bibandwidth"}
		p.Seconds = 2 * p.Seconds
	}
	return t.addPrinted(p, values[size])
}
