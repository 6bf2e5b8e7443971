package goal

import (
	"math"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// layout is a span whose bytes may lie in runs, as in [schedule.Op.Strided].
type layout struct {
	schedule.Span
	run, stride units.Bytes
}

// maxRuns limits the runs of a layout, unless there are more ranks than that.
const maxRuns = 1024

// jobAnnotation reads a line such as "//@ operation bcast size 4096 element 4 root 0", if there is one.
func (p *parser) jobAnnotation() {
	if !p.accept(annotationMark) {
		return
	}
	p.expect("operation")
	index := slices.IndexFunc(collectives, func(o *algos.Operation) bool { return p.at(o.Name) })
	if index < 0 {
		var names []string
		for _, o := range collectives {
			names = append(names, o.Name)
		}
		p.unexpected("one of " + strings.Join(names, ", "))
		return
	}
	p.advance()
	job := &p.file.Job
	job.Operation = collectives[index]
	job.Element = 1
	if job.Operation.Uses&algos.UsesSize != 0 {
		p.expect("size")
		job.Size = p.size("a size in bytes")
		if p.accept("element") {
			job.Element = units.Bytes(p.number("an element's size", 1, int64(units.MaxBytes)))
		}
		if job.Size%job.Element != 0 {
			p.fail("%d bytes is not a whole number of %d-byte elements", job.Size, job.Element)
		}
	}
	if job.Operation.Uses&algos.UsesRoot != 0 && p.accept("root") {
		job.Root = schedule.Rank(p.number("the root", 0, schedule.MaxRanks-1))
	}
	p.endStatement()
}

// dataAnnotation reads "data output[0:1024]".
func (p *parser) dataAnnotation(size units.Bytes) layout {
	if !p.accept("data") {
		p.unexpected(`"data" after a send or recv`)
	}
	return p.lastLayout(size)
}

// localAnnotation reads "copy input[0:8] to output[0:8]" or "reduce scratch[0:8] into output[0:8]".
func (p *parser) localAnnotation() *schedule.Op {
	add, preposition := p.step.Copy, "to"
	if p.accept("reduce") {
		add, preposition = p.step.Reduce, "into"
	} else if !p.accept("copy") {
		p.unexpected("copy or reduce after a calc")
	}
	from := p.span()
	p.expect(preposition)
	into := p.lastLayout(from.Size)
	return add(into.Span, from).Strided(into.run, into.stride)
}

// lastLayout reads the span of a known size, and any "run 8 stride 16", that end an annotation.
func (p *parser) lastLayout(size units.Bytes) layout {
	l := layout{Span: p.span()}
	if l.Size != size {
		p.fail("%v has %d bytes, but the operation moves %d", l.Span, l.Size, size)
	}
	if p.accept("run") {
		most := units.Bytes(max(maxRuns, p.file.Job.Ranks))
		l.run = units.Bytes(p.number("a run's length", int64(max((size+most-1)/most, 1)), int64(units.MaxBytes)))
		p.expect("stride")
		limit := int64(min(units.MaxBytes, math.MaxInt64/2/most))
		l.stride = units.Bytes(p.number("a stride", -limit, limit))
	}
	p.endStatement()
	return l
}

// bufferNames is indexed by buffer.
var bufferNames = func() (names [math.MaxUint8 + 1]string) {
	for b := range names {
		names[b] = schedule.Buffer(b).String()
	}
	return names
}()

func (p *parser) span() schedule.Span {
	buffer := slices.IndexFunc(bufferNames[:], p.at)
	if buffer < 0 {
		p.unexpected("a buffer: input, output, scratch, scratch1, scratch2, ...")
	}
	p.advance()
	p.expect("[")
	start := p.size("an offset")
	p.expect(":")
	end := units.Bytes(p.number("the end of a range", int64(start), int64(units.MaxBytes)))
	p.expect("]")
	return schedule.Buffer(buffer).At(start, end-start)
}
