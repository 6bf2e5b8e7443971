package measure

import (
	"regexp"
	"slices"
	"strings"
)

// benchmark follows what one family of programs prints.
type benchmark interface {
	// heading takes in a line that is not a row, and reports whether the rows that follow are its own.
	heading(line string) bool
	// row takes in a line that starts with a number.
	row(fields []string) error
}

// readPrinted reads what any number of benchmarks printed, amid whatever else the job did.
func (r *reader) readPrinted(text string) error {
	mpi := &startup{}
	gpus := &nccl{reader: r}
	benchmarks := []benchmark{&osu{reader: r, startup: mpi}, &imb{reader: r, startup: mpi}, &perftest{reader: r, seen: map[string]bool{}}, gpus}
	var current benchmark
	for _, l := range linesOf(text) {
		r.line = l.number
		mpi.read(l.text)
		err := r.readPing(l.text)
		switch {
		case l.stray:
			if current != nil && rowEndPattern.MatchString(l.text) {
				r.note("line %d is left out: it does not start as the heading above it does", r.line)
			}
		case !l.isRow():
			for _, b := range benchmarks {
				if b.heading(l.text) {
					current = b
				}
			}
		case current != nil:
			err = current.row(strings.Fields(l.text))
		}
		if err != nil {
			return r.locate(err)
		}
	}
	if err := gpus.addTables(); err != nil {
		return r.locate(err)
	}
	slices.SortStableFunc(r.points, func(a, b Point) int { return a.Line - b.Line })
	return nil
}

var rowEndPattern = regexp.MustCompile(`(?:^|[ :])\d+ \d+[.,]\d`)

func (r *reader) noteWrongData() {
	r.note("line %d is left out: its data failed the benchmark's validation", r.line)
}

// numbers reads the first count fields of a row. Other text that starts with a number gets a note.
func (r *reader) numbers(fields []string, count int) ([]float64, bool) {
	if len(fields) < count || slices.ContainsFunc(fields[:count], func(f string) bool { return !isNumber(f) }) {
		r.note("line %d is left out: it is not a row of %d numbers", r.line, count)
		return nil, false
	}
	values := make([]float64, count)
	for i := range values {
		values[i] = printedNumber(fields[i])
	}
	return values, true
}

// addPrinted adds a point of the given size. A collective of no bytes returns at once, so it is left out.
func (r *reader) addPrinted(p Point, size float64) (err error) {
	p.Iterations = 1
	if p.Size, err = wholeBytes(size); err != nil {
		return err
	}
	if p.Size == 0 && !slices.Contains([]string{"pingpong", "barrier", "shift", "sendrecv", "halo"}, p.Operations[0]) {
		r.note("rows of 0 bytes are left out, since the library sends nothing for them")
		return nil
	}
	return r.add(p)
}

var pongPattern = regexp.MustCompile(`Pong from .*: time (\d+\.\d+) ms`)

// readPing reads a reply to ibping.
func (r *reader) readPing(line string) error {
	const datagram = 256
	parts := pongPattern.FindStringSubmatch(line)
	if parts == nil {
		return nil
	}
	r.note("ibping times management datagrams through the kernel, not the path that data takes, so no cost is fitted to it; use ib_send_lat")
	return r.addPrinted(Point{Library: Management, Operations: []string{"pingpong"}, Layout: onePair, Seconds: printedNumber(parts[1]) / 1e3 / 2}, datagram)
}

var onePair = Layout{Ranks: 2, Paired: true}
