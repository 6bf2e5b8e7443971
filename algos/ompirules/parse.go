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

// MaxFileSize is the limit on a rules file.
const MaxFileSize = 16 * units.MiB

// Read parses the rules file at a path.
func Read(path string) (*Rules, error) {
	text, err := textfile.Read(path, MaxFileSize)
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
	next, stop := iter.Pull2(words(text))
	defer stop()
	p, r := &parser{next: next, line: 1}, new(Rules)
	var seen [len(collectives)]bool
	for range p.number("the number of collectives", int64(len(collectives))) {
		id := p.number("a collective's id", int64(len(collectives)-1))
		if seen[id] {
			p.fail("collective %d comes twice, and Open MPI would forget the first", id)
		}
		seen[id], r.tables[id] = true, p.tables(collectives[id])
	}
	if line, word, more := next(); more && p.err == nil {
		p.line = line
		p.fail("%.20q comes after the last rule, so a count above is too small", word)
	}
	if p.err != nil {
		return nil, p.err
	}
	return r, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// words yields each word outside the comments, with its line.
func words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(lineEnds.Replace(text)) {
			number++
			line, _, _ = strings.Cut(line, "#")
			for word := range strings.FieldsSeq(line) {
				if !yield(number, word) {
					return
				}
			}
		}
	}
}

// parser keeps its first error, after which every number reads as zero.
type parser struct {
	next func() (line int, word string, ok bool)
	line int
	err  error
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
	line, word, ok := p.next()
	p.line = max(p.line, line)
	value, err := strconv.ParseInt(word, 0, 64)
	switch {
	case !ok:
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
		if last := len(rules) - 1; last < 0 && from != 0 {
			p.fail("the first rule must be at 0 bytes, not %d", from)
		} else if last >= 0 && from <= rules[last].from {
			p.fail("sizes must ascend, but %d follows %d", from, rules[last].from)
		}
		rules = append(rules, rule{from, collective.Choice{
			Number:  int(p.number("a rule's algorithm", lastAlgorithm)),
			Fanout:  int(p.number("a rule's fan-out", math.MaxInt32)),
			Segment: units.Bytes(p.number("a rule's segment size", math.MaxInt32)),
		}})
	}
	return rules
}
