// Package measure reads timings of real hardware: the output of the OSU and Intel MPI benchmarks,
// perftest, nccl-tests and ibping as it was printed, tables in CSV, and fabricsim's own results.
package measure

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits on a file.
const (
	MaxFileSize = 256 * units.MiB
	MaxPoints   = 100_000
)

// Library is the software under a benchmark.
type Library uint8

// The libraries.
const (
	// Unstated is for a table, whose rows are cases as `run` would time them.
	Unstated Library = iota
	MPI
	NCCL
	// Verbs has no copies and no rendezvous.
	Verbs
	// Management datagrams go through the kernel, and say little of the path that data takes.
	Management
)

// Point is one measured time. What its file does not state is zero.
type Point struct {
	File string
	// Line counts from one. In JSON, it numbers the results instead.
	Line   int
	inJSON bool
	Library
	// Operations has several entries if the file fits them all.
	Operations []string
	Algorithm  string
	Layout
	Size units.Bytes
	// Total is set if Size counts the blocks of all ranks, where the operation has blocks.
	Total bool
	// Window is the number of messages that a pair keeps in flight. Time is that of a whole window.
	Window int
	OnGPU  bool
	// Seconds is the time of the slowest rank or, with Mean, the mean over ranks.
	Seconds float64
	Mean    bool
	// Iterations is the number of calls that the time covers. The CSV of a job does not state it.
	Iterations int
	// IsTable is set for a row of a CSV that is not our own, which may be from any benchmark.
	IsTable bool
	// EagerLimit is set for a point of `replay`, whose protocol is its own.
	EagerLimit units.Bytes
	// Hosts lists the names of those that it ran on, as Slurm does.
	Hosts string
}

// Locate says where in its file the point is, before an error about it.
func (p *Point) Locate(err error) error {
	if p.inJSON {
		return fmt.Errorf("result %d: %w", p.Line, err)
	}
	return fmt.Errorf("line %d: %w", p.Line, err)
}

// Block is the point's size as a job of the given operation has it, with so many ranks in a group.
func (p *Point) Block(operation string, ranks int) units.Bytes {
	if p.Total && slices.Contains([]string{"allgather", "alltoall", "gather", "scatter", "reduce_scatter"}, operation) {
		return p.Size.DivideUp(units.Bytes(ranks))
	}
	return p.Size
}

// Log is what some files hold.
type Log struct {
	Points []Point
	Steps  []Step
	// Notes say what was left out or assumed.
	Notes []string
}

// Read reads files, each in any of the formats. Errors name the file.
func Read(files ...string) (all Log, err error) {
	for _, file := range files {
		text, err := textfile.Read(file, MaxFileSize)
		if err != nil {
			return Log{}, err
		}
		log, err := Parse(file, text)
		if err != nil {
			return Log{}, err
		}
		all.Points = append(all.Points, log.Points...)
		all.Steps = append(all.Steps, log.Steps...)
		all.Notes = append(all.Notes, log.Notes...)
	}
	return all, nil
}

// Parse recognises the format of a file's text, and returns at least one point or step.
func Parse(file, text string) (Log, error) {
	r := &reader{file: file}
	err := r.read(text)
	if err == nil && len(r.points)+len(r.steps) == 0 {
		err = errors.New(strings.Join(append([]string{"it holds no timings that can be simulated. The formats are the output of OSU, IMB, " +
			"perftest, nccl-tests and replay, and CSV with the columns " + strings.Join(requiredColumns, ", ") + ", or with " + stepTime}, r.remarks...), "; "))
	}
	if err != nil {
		return Log{}, fmt.Errorf("%s: %w", file, err)
	}
	log := Log{Points: r.points, Steps: r.steps}
	for _, remark := range r.remarks {
		log.Notes = append(log.Notes, file+": "+remark)
	}
	return log, nil
}

// reader collects the points of one file.
type reader struct {
	points  []Point
	steps   []Step
	file    string
	line    int
	remarks []string
}

// fencePattern is what Markdown puts round pasted text.
var fencePattern = regexp.MustCompile("```\\w*")

func (r *reader) read(text string) error {
	text = textfile.WithoutColours(text)
	if strings.Contains(text, "`") {
		text = fencePattern.ReplaceAllString(text, "")
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if results, found := findResults(text); found {
		return r.readResults(results)
	}
	if header, found := findStepHeader(text); found {
		return r.readSteps(header.withoutPrefix(text), header)
	}
	if header, found := timeTable.findHeader(text, func(names []string) bool { return len(names) >= 3 }); found {
		return r.readCSV(header.withoutPrefix(text), header)
	}
	return r.readPrinted(text)
}

func (r *reader) note(format string, details ...any) {
	const most = 20
	remark := fmt.Sprintf(format, details...)
	if len(r.remarks) == most {
		remark = "more is left out than these notes list"
	}
	if len(r.remarks) <= most && !slices.Contains(r.remarks, remark) {
		r.remarks = append(r.remarks, remark)
	}
}

var errTooManyPoints = fmt.Errorf("the file is over the limit of %d points", MaxPoints)

// add keeps a point of the present line.
func (r *reader) add(p Point) error {
	err := r.check(&p, len(r.points))
	if err == nil {
		r.points = append(r.points, p)
	}
	return err
}

// check refuses a point with no usable time, or one too many. It gives any other the present file and line.
func (r *reader) check(p *Point, before int) error {
	switch {
	case !(p.Seconds >= units.Picosecond.Seconds() && p.Seconds < units.Forever.Seconds()):
		return fmt.Errorf("the time is %g s; it must be above zero and under 106 days", p.Seconds)
	case before == MaxPoints:
		return errTooManyPoints
	}
	p.File = r.file
	p.Line = r.line
	return nil
}

func (r *reader) locate(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", r.line, err)
}
