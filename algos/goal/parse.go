package goal

import (
	"fmt"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Parse reads the text of a GOAL file, in time proportional to its length. An error gives the line.
func Parse(text string) (*File, error) {
	p := &parser{scanner: scanner{rest: text, line: 1}, file: &File{programs: map[schedule.Rank]program{}}}
	p.advance()
	p.header()
	for p.kind != endOfFile {
		p.block()
	}
	f := p.file
	for rank := schedule.Rank(0); int(rank) < f.Job.Ranks && p.err == nil; rank++ {
		if _, found := f.programs[rank]; !found {
			p.fail("the file ends with no block for rank %d; if it is idle, write \"rank %[1]d { }\"", rank)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	if f.Job.Operation == nil {
		f.Job.Operation = f.trace()
		f.Job.Element = 1
	}
	return f, nil
}

type parser struct {
	scanner
	file *File

	// These describe the block being read.
	step         schedule.Step
	lines        []int32
	labels       map[string]int32
	dependencies []dependency
}

// header reads the rank count, and the annotation that may come before or after it.
func (p *parser) header() {
	p.skipEmptyLines()
	line := p.line
	p.jobAnnotation()
	p.expect("num_ranks")
	job := &p.file.Job
	job.Ranks = int(p.number("the number of ranks", 1, schedule.MaxRanks))
	p.skipEmptyLines()
	if job.Operation == nil {
		line = p.line
		p.jobAnnotation()
	}
	if int(job.Root) >= job.Ranks {
		p.failAt(line, "there is no rank %d among %d to be the root", job.Root, job.Ranks)
	}
}

func (p *parser) lastRank() int64 { return int64(p.file.Job.Ranks - 1) }

func (p *parser) block() {
	line := p.line
	p.expect("rank")
	rank := schedule.Rank(p.number("a rank", 0, p.lastRank()))
	if _, twice := p.file.programs[rank]; twice {
		p.fail("rank %d already has a block", rank)
	}
	p.skipEmptyLines()
	p.expect("{")
	p.step.Reset()
	p.lines = p.lines[:0]
	p.labels = make(map[string]int32, len(p.labels))
	p.dependencies = p.dependencies[:0]
	p.skipEmptyLines()
	for p.kind != endOfFile && !p.at("}") {
		p.statement()
	}
	if !p.accept("}") {
		p.fail("the file ends inside the block that starts on line %d", line)
	}
	p.file.programs[rank] = program{ops: slices.Clone(p.step.Ops), needs: p.needs(), line: line, lines: slices.Clone(p.lines)}
	p.skipEmptyLines()
}

func (p *parser) statement() {
	switch {
	case p.at("send") || p.at("recv") || p.at("calc"):
		p.operation()
		return
	case p.at("rank"):
		p.unexpected(`"}" before the next rank`)
	case p.at(annotationMark):
		p.fail("an annotation must follow its operation, which can have only one")
	}
	label := p.word("a label, send, recv or calc")
	if p.accept(":") {
		if _, twice := p.labels[label]; twice {
			p.fail("this rank already has a label %.40q", label)
		}
		p.labels[label] = int32(len(p.step.Ops))
		p.operation()
		return
	}
	d := dependency{op: label, started: p.accept("irequires"), line: p.line}
	if !d.started && !p.accept("requires") {
		p.unexpected(fmt.Sprintf(`":", requires or irequires after %.40q`, label))
	}
	d.after = p.word("a label")
	p.dependencies = append(p.dependencies, d)
	p.endStatement()
}

func (p *parser) operation() {
	p.lines = append(p.lines, int32(p.line))
	switch {
	case p.accept("send"):
		p.message(schedule.Send)
	case p.accept("recv"):
		p.message(schedule.Recv)
	case p.accept("calc"):
		p.calc()
	default:
		p.unexpected("send, recv or calc")
	}
}

// unsignedAnyRank is -1 as LogGOPSim stores it.
const unsignedAnyRank = "4294967295"

func (p *parser) message(kind schedule.Kind) {
	post := p.step.Send
	preposition := "to"
	least := int64(0)
	if kind == schedule.Recv {
		post = p.step.Recv
		preposition = "from"
		least = int64(schedule.AnyRank)
	}
	data := layout{Span: schedule.Untracked.First(p.size("a size in bytes"))}
	p.expect("b")
	p.expect(preposition)
	peer := schedule.AnyRank
	if kind == schedule.Send || !p.accept(unsignedAnyRank) {
		peer = schedule.Rank(p.number("a rank", least, p.lastRank()))
	}
	var tag, cpu, rail int64
	if p.accept("tag") {
		tag = p.number("a tag", least, math.MaxUint32)
	}
	if p.accept("cpu") {
		cpu = p.number("a cpu", 0, math.MaxUint8)
	}
	if p.accept("nic") {
		rail = 1 + p.number("a nic", 0, math.MaxUint8-1)
	}
	if p.at("tag") || p.at("cpu") || p.at("nic") {
		p.fail("tag, cpu and nic come at most once each, in that order")
	}
	p.endStatement()
	if p.accept(annotationMark) {
		data = p.dataAnnotation(data.Size)
	}
	op := post(peer, data.Span).Strided(data.run, data.stride)
	op.Tag = schedule.Tag(tag)
	op.CPU = uint8(cpu)
	op.Rail = uint8(rail)
	p.file.wildcards = p.file.wildcards || op.HasWildcard()
}

// maxCalc is a day, in nanoseconds.
const maxCalc = 24 * 3600 * 1e9

func (p *parser) calc() {
	duration := units.Time(p.number("a time in nanoseconds", 0, maxCalc)) * units.Nanosecond
	cpu := uint8(0)
	if p.accept("cpu") {
		cpu = uint8(p.number("a cpu", 0, math.MaxUint8))
	}
	p.endStatement()
	if !p.accept(annotationMark) {
		p.step.Compute(duration).CPU = cpu
		return
	}
	if duration != 0 {
		p.fail("a copy or a reduction takes the time that the host needs, so write it as calc 0")
	}
	p.localAnnotation().CPU = cpu
}

func (p *parser) size(what string) units.Bytes {
	return units.Bytes(p.number(what, 0, int64(units.MaxBytes)))
}
