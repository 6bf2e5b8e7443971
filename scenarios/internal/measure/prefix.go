package measure

import (
	"regexp"
	"strings"
	"unicode"
)

// prefix is what launchers and logs put before each line: ranks, hosts, times, or several of them.
//
// No list of their forms is complete. So a prefix is learnt from a line whose own start is known, such
// as a heading. It is then found on other lines by counting, which holds while digits, names and
// padding change: it runs through so many of its last closing mark, and then so many words.
type prefix struct {
	sample  string
	closer  byte
	closers int
	words   int
	// repeat is made when a row first needs it.
	repeat *regexp.Regexp
}

const (
	closingMarks = ":]>|)"
	brackets     = "[]<>()|"
	maxPrefix    = 512
)

func newPrefix(sample string) *prefix {
	p := &prefix{sample: sample}
	last := strings.LastIndexAny(sample, closingMarks)
	if sample != "" && isMark(sample[len(sample)-1]) { // It touches the text, so no space can end it.
		last = len(sample) - 1
	}
	if last >= 0 {
		p.closer = sample[last]
		p.closers = strings.Count(sample, sample[last:last+1])
	}
	p.words = len(strings.Fields(sample[last+1:]))
	return p
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isMark(c byte) bool   { return '!' <= c && c <= '~' && !isDigit(c) && !isLetter(c) }

// cut splits a line into its prefix and its text. A line with no such prefix is all text.
func (p *prefix) cut(line string) (label, text string, found bool) {
	text = line
	for range p.closers {
		at := strings.IndexByte(text, p.closer)
		if at < 0 {
			return "", line, false
		}
		text = text[at+1:]
	}
	for range p.words {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	}
	label = line[:len(line)-len(text)]
	if outline(label) != outline(p.sample) {
		return "", line, false
	}
	return label, text, true
}

// outline is what prefixes of one form share: whether they start with a digit, and their brackets.
func outline(label string) string {
	label = strings.TrimSpace(label)
	var kept []byte
	if label != "" && isDigit(label[0]) {
		kept = append(kept, '0')
	}
	for i := range len(label) {
		if strings.IndexByte(brackets, label[i]) >= 0 {
			kept = append(kept, label[i])
		}
	}
	return string(kept)
}

// withoutRepeats mends a row that was printed in pieces, since mpirun puts its prefix before each.
func (p *prefix) withoutRepeats(row string) string {
	if p.closers == 0 || p.words > 0 || strings.IndexByte(row, p.closer) < 0 {
		return row
	}
	if p.repeat == nil {
		p.repeat = regexp.MustCompile(repeatPattern(strings.TrimSpace(p.sample)))
	}
	return p.repeat.ReplaceAllString(row, "")
}

var (
	runPattern = regexp.MustCompile(`\d+|[A-Za-z]+|\s+|.`)
	// A part of a prefix cannot start with a digit here, as it would swallow the figure before it.
	partPattern = regexp.MustCompile(`[\[<(]|\b[A-Za-z]+ `)
)

// repeatPattern matches the sample with other digits and letters, or its later parts alone: a log's
// own prefix comes first, and only once a line.
func repeatPattern(sample string) string {
	parts := partPattern.FindAllStringIndex(sample, -1)
	pattern := ""
	for i, part := range parts {
		if i+1 < len(parts) {
			pattern = "(?:" + pattern + shapeOf(sample[part[0]:parts[i+1][0]]) + ")?"
		} else {
			pattern += shapeOf(sample[part[0]:])
		}
	}
	return pattern
}

func shapeOf(text string) string {
	return runPattern.ReplaceAllStringFunc(strings.ToValidUTF8(text, "\ufffd"), func(run string) string {
		switch {
		case isDigit(run[0]):
			return `\d+`
		case isLetter(run[0]):
			return strings.Repeat(`[A-Za-z]`, len(run))
		case strings.TrimSpace(run) == "":
			return `\s+`
		}
		return regexp.QuoteMeta(run)
	})
}

// stripped is a text without the prefix, from the line of the given number on. Lines keep their numbers.
func (p *prefix) stripped(text string, first int) string {
	lines := strings.Split(text, "\n")
	clear(lines[:first-1])
	for i := first - 1; i < len(lines); i++ {
		_, lines[i], _ = p.cut(lines[i])
	}
	return strings.Join(lines, "\n")
}
