package ompirules

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxFileSize is the limit on a rules file.
const maxFileSize = 16 * units.MiB

// Read parses the rules file at a path.
func Read(path string) (*Rules, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	rules, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}

// Parse reads the text of a rules file. Where the library would drop the file in silence, pass over
// part of it, or fail only when the collective is called, the error gives the line and the cause.
func Parse(text string) (*Rules, error) {
	next, stop := iter.Pull(words(text))
	defer stop()
	p := &parser{next: next, line: 1}
	p.advance()
	p.readVersion(text)
	r := new(Rules)
	var seen [len(collectives)]bool
	for range p.number("the number of collectives", int64(len(collectives))) {
		id := p.number("a collective's id", int64(len(collectives)-1))
		if seen[id] {
			p.fail("collective %d comes twice, and Open MPI would forget the first", id)
		}
		seen[id] = true
		r.tables[id] = p.tables(collectives[id])
	}
	if p.ahead.text != "" {
		extra := p.advance()
		p.fail("%.20q comes after the last rule, so a count above is too small", extra)
	}
	if p.err != nil && p.fifthNumber > 0 {
		return nil, fmt.Errorf("%w; if the fifth number on line %d limits requests, start the file with %s2", p.err, p.fifthNumber, versionMark)
	}
	if p.err != nil {
		return nil, p.err
	}
	return r, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

type word struct {
	text string
	line int
}

// words yields each word outside the comments.
func words(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		number := 0
		for line := range strings.Lines(lineEnds.Replace(text)) {
			number++
			line, _, _ = strings.Cut(line, "#")
			for field := range strings.FieldsSeq(line) {
				if !yield(word{field, number}) {
					return
				}
			}
		}
	}
}

// parser keeps its first error, after which every number reads as zero.
type parser struct {
	next func() (word, bool)
	// ahead is the word to come, which is empty at the end. line is that of the word before it.
	ahead word
	line  int
	// hasRequests is set from version 2 on. Before that, fifthNumber is the first line that seems to need it.
	hasRequests bool
	fifthNumber int
	err         error
}

func (p *parser) advance() string {
	taken := p.ahead
	p.line = max(p.line, taken.line)
	p.ahead, _ = p.next()
	return taken.text
}

// versionMark and a number may start the file, from Open MPI 4.1.8 and 5.0.7 on.
const versionMark = "rule-file-version-"

func (p *parser) readVersion(text string) {
	digits, marked := strings.CutPrefix(p.ahead.text, versionMark)
	if !marked {
		return
	}
	p.advance()
	version, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		p.fail("want a version after %s, got %.20q", versionMark, digits)
	}
	if !strings.HasPrefix(text, versionMark) {
		p.fail("Open MPI drops the file unless %s%d is the very first thing in it, before comments and spaces", versionMark, version)
	}
	p.hasRequests = version > 1
}

func (p *parser) fail(format string, details ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", p.line, fmt.Sprintf(format, details...))
	}
}

// cInteger matches what C reads as one integer: hexadecimal, octal or decimal.
var cInteger = regexp.MustCompile(`^[-+]?(0[xX][[:xdigit:]]+|0[0-7]*|[1-9][0-9]*)$`)

func (p *parser) number(what string, limit int64) int64 {
	if p.err != nil {
		return 0
	}
	word := p.advance()
	value, err := strconv.ParseInt(word, 0, 64)
	switch {
	case word == "":
		p.fail("the file ends before %s", what)
	case !cInteger.MatchString(word):
		p.fail("want %s, got %.20q; a rules file has only plain integers and # comments", what, word)
	case err != nil || value < 0 || value > limit:
		p.fail("%s must be from 0 to %d, not %.20s", what, limit, word)
	default:
		return value
	}
	return 0
}

func (p *parser) tables(operation *algos.Operation) (tables []table) {
	lastAlgorithm := int64(math.MaxInt32)
	if operation != nil {
		lastAlgorithm = int64(len(algorithmNames(operation)) - 1)
	}
	for left := p.number("the number of rank counts", math.MaxInt32); left > 0 && p.err == nil; left-- {
		ranks := int(p.number("a rank count", math.MaxInt32))
		if last := len(tables) - 1; last >= 0 && ranks <= tables[last].ranks {
			p.fail("rank counts must ascend, but %d follows %d", ranks, tables[last].ranks)
		}
		tables = append(tables, table{ranks, p.rules(lastAlgorithm)})
	}
	return tables
}

func (p *parser) rules(lastAlgorithm int64) (rules []rule) {
	for left := p.number("the number of rules", math.MaxInt32); left > 0 && p.err == nil; left-- {
		from := units.Bytes(p.number("a rule's size in bytes", math.MaxInt64))
		line := p.line
		if last := len(rules) - 1; last < 0 && from != 0 {
			p.fail("the first rule must be at 0 bytes, not %d", from)
		} else if last >= 0 && from <= rules[last].from {
			p.fail("sizes must ascend, but %d follows %d", from, rules[last].from)
		}
		choice := collective.Choice{
			Number:  int(p.number("a rule's algorithm", lastAlgorithm)),
			Fanout:  int(p.number("a rule's fan-out", math.MaxInt32)),
			Segment: units.Bytes(p.number("a rule's segment size", math.MaxInt32)),
		}
		rules = append(rules, rule{from: from, Choice: choice, requests: p.requests(line)})
	}
	return rules
}

// requests reads the number that may follow a rule's segment size on the same line.
func (p *parser) requests(ruleLine int) int {
	if p.err != nil || p.ahead.line != p.line {
		return 0
	}
	if p.hasRequests {
		return int(p.number("a rule's limit on requests", math.MaxInt32))
	}
	if p.fifthNumber == 0 && ruleLine == p.line {
		p.fifthNumber = p.line
	}
	return 0
}
