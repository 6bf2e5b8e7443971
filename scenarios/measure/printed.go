package measure

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// benchmark follows what one family of programs prints.
type benchmark interface {
	// heading takes in a line that is not a row, and reports whether the rows that follow are its own.
	heading(line string) bool
	// row takes in a line that starts with a number.
	row(fields []string) error
}

// labelPattern is what srun --label and mpirun --tag-output put before each line.
var labelPattern = regexp.MustCompile(`^(?:\d+:(?:\s+|$)|\[\d+,\d+\]<std(?:out|err)>:\s*|\[\d+\]\s+)`)

// readPrinted reads what any number of benchmarks printed, amid whatever else the job did.
func (r *reader) readPrinted(text string) error {
	mpi := &startup{}
	benchmarks := []benchmark{&osu{reader: r, startup: mpi}, &imb{reader: r, startup: mpi}, &perftest{reader: r}, &nccl{reader: r}}
	var current benchmark
	for number, line := range textfile.Lines(text) {
		r.line, line = number, line[len(labelPattern.FindString(line)):]
		fields := strings.Fields(withoutNCCLDebug(line))
		if len(fields) > 0 && isNumber(fields[0]) {
			if current == nil {
				continue
			}
			if err := current.row(fields); err != nil {
				return r.locate(err)
			}
			continue
		}
		line = strings.Join(fields, " ")
		mpi.read(line)
		for _, b := range benchmarks {
			if b.heading(line) {
				current = b
			}
		}
		if err := r.readPing(line); err != nil {
			return r.locate(err)
		}
	}
	return nil
}

var numberPattern = regexp.MustCompile(`^-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?$`)

func isNumber(field string) bool { return numberPattern.MatchString(field) }

// printedNumber reads a field for which isNumber holds. Programs print no thousands, so a comma is a decimal one.
func printedNumber(field string) float64 {
	number, _ := strconv.ParseFloat(strings.Replace(field, ",", ".", 1), 64) // Too large is infinite, which add refuses.
	return number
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
	if p.Size == 0 && !slices.Contains([]string{"pingpong", "barrier", "shift", "halo"}, p.Operations[0]) {
		r.note("rows of 0 bytes are left out, since the library sends nothing for them")
		return nil
	}
	return r.add(p)
}

func wholeBytes(size float64) (units.Bytes, error) {
	if size < 0 || size > float64(units.MaxBytes) || size != float64(units.Bytes(size)) {
		return 0, fmt.Errorf("the size %g is not a whole number of bytes up to %v", size, units.MaxBytes)
	}
	return units.Bytes(size), nil
}

// count reads digits that a pattern has matched. A count beyond all limits stays so.
func count(digits string) int {
	number, _ := strconv.Atoi(digits)
	return min(number, schedule.MaxRanks+1)
}

// roster is the host of each rank, as a program lists them.
type roster map[int]string

// layout is that of the first ranks. Its ranks per host are those of the fullest.
func (r roster) layout(ranks int) Layout {
	l, onHost := Layout{Ranks: ranks}, map[string]int{}
	for rank, host := range r {
		if rank < ranks {
			onHost[host]++
			l.RanksPerHost = max(l.RanksPerHost, onHost[host])
		}
	}
	l.Cyclic = l.RanksPerHost > 1 && r[0] != r[1]
	return l
}

// startup follows the table of ranks that Intel MPI prints under I_MPI_DEBUG.
type startup struct{ roster }

var startupPattern = regexp.MustCompile(`^MPI startup\(\): (\d+) \d+ (\S+) `)

func (s *startup) read(line string) {
	if parts := startupPattern.FindStringSubmatch(line); parts != nil {
		if parts[1] == "0" || s.roster == nil {
			s.roster = roster{}
		}
		s.roster[count(parts[1])] = parts[2]
	}
}

var pongPattern = regexp.MustCompile(`^Pong from .*: time (\d+\.\d+) ms`)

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
