package goal

import (
	"cmp"
	"io"
	"strconv"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// printer spells out GOAL's lines. It keeps its first error, after which it writes nothing.
type printer struct {
	to      io.Writer
	pending []byte
	err     error
}

func (p *printer) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *printer) flush() error {
	if p.err == nil {
		_, p.err = p.to.Write(p.pending)
	}
	p.pending = p.pending[:0]
	return p.err
}

func (p *printer) endLine() {
	p.text("\n")
	if len(p.pending) >= int(64*units.KiB) {
		p.fail(p.flush())
	}
}

func (p *printer) text(s string) *printer {
	p.pending = append(p.pending, s...)
	return p
}

func (p *printer) number(n int64) *printer {
	p.pending = strconv.AppendInt(p.pending, n, 10)
	return p
}

func (p *printer) label(l label) *printer { return p.text("l").number(int64(l)) }

func (p *printer) span(s schedule.Span) *printer {
	return p.text(bufferNames[s.Buffer]).text("[").number(int64(s.Offset)).text(":").number(int64(s.End())).text("]")
}

func (p *printer) job(job *algos.Job) {
	p.text(annotationMark + " operation ").text(job.Operation.Name)
	if job.Operation.Uses&algos.UsesSize != 0 {
		p.text(" size ").number(int64(job.Size)).text(" element ").number(int64(job.Element))
	}
	if job.Operation.Uses&algos.UsesRoot != 0 {
		p.text(" root ").number(int64(job.Root))
	}
	p.endLine()
}

func (p *printer) requires(l label, prerequisites ...prerequisite) {
	for _, before := range prerequisites {
		verb := " requires "
		if before.started {
			verb = " irequires "
		}
		p.label(l).text(verb).label(before.label).endLine()
	}
}

func (p *printer) message(op *schedule.Op) {
	verb, preposition := "send ", "b to "
	tag := int64(op.Tag)
	if op.Kind == schedule.Recv {
		verb, preposition = "recv ", "b from "
		if op.Tag == schedule.AnyTag {
			tag = -1
		}
	}
	p.text(verb).number(int64(op.Size())).text(preposition).number(int64(op.Peer)).text(" tag ").number(tag)
	p.cpu(op)
	if op.Rail > 0 {
		p.text(" nic ").number(int64(op.Rail - 1))
	}
	p.endLine()
	if op.Data().Buffer != schedule.Untracked {
		p.text(annotationMark + " data ").layout(op)
	}
}

func (p *printer) calc(op *schedule.Op) {
	var duration units.Time
	if op.Kind == schedule.Compute {
		duration = (op.Duration() + units.Nanosecond/2) / units.Nanosecond
	}
	p.text("calc ").number(int64(duration)).cpu(op)
	p.endLine()
	switch op.Kind {
	case schedule.Copy:
		p.text(annotationMark + " copy ").span(op.From()).text(" to ").layout(op)
	case schedule.Reduce:
		p.text(annotationMark + " reduce ").span(op.From()).text(" into ").layout(op)
	default:
	}
}

func (p *printer) cpu(op *schedule.Op) {
	if op.CPU > 0 {
		p.text(" cpu ").number(int64(op.CPU))
	}
}

// layout ends an annotation with where an operation's data lies.
func (p *printer) layout(op *schedule.Op) {
	p.span(op.Data())
	var first schedule.Span
	for piece := range op.Pieces() {
		if first.Size > 0 {
			p.text(" run ").number(int64(first.Size)).text(" stride ").number(int64(piece.Offset - first.Offset))
			break
		}
		first = piece
	}
	p.endLine()
}
