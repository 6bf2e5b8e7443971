package measure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology/textfile"
)

// line is a line of a log, without its prefix and with single spaces.
type line struct {
	number int
	text   string
	// source is the prefix without its times: the host or the rank that printed the line.
	source string
	// landmark is set for a line that taught its prefix, and stray for one that lacks the prefix in force.
	landmark, stray bool
}

func (l line) isRow() bool {
	first, _, _ := strings.Cut(l.text, " ")
	return !l.stray && isNumber(first)
}

var (
	// landmarkPattern finds the start of a heading, behind whatever came before it.
	landmarkPattern = regexp.MustCompile(`(?i)` + strings.Join([]string{osuLandmarks, imbLandmarks, perftestLandmarks, ncclLandmarks}, "|"))
	timePattern     = regexp.MustCompile(`\d+(?::\d\d)+(?:[.,]\d+)?|\d+[-/]\d+[-/]\d+|(?:^|[^\d.])\d+\.\d+(?:$|[^\d.])|\d{9,}`)
)

// linesOf lists a log's lines that may matter.
func linesOf(text string) []line {
	var lines []line
	current := newPrefix("")
	for number, whole := range textfile.Lines(text) {
		l := line{number: number}
		if start, found := findLandmark(whole); found {
			current = newPrefix(whole[:start])
			l.landmark = true
		}
		label, rest, found := current.cut(whole)
		rest = withoutNCCLDebug(strings.TrimSpace(rest))
		if rest == "" {
			continue
		}
		if found && rest[0] != '#' && !isLetter(rest[0]) {
			rest = current.withoutRepeats(rest)
		}
		l.text = strings.Join(strings.Fields(rest), " ")
		l.source = strings.TrimSpace(timePattern.ReplaceAllString(label, ""))
		l.stray = !found
		lines = append(lines, l)
	}
	untangle(lines)
	return lines
}

func findLandmark(text string) (start int, found bool) {
	const longest = maxPrefix + 128
	text = text[:min(len(text), longest)]
	if !strings.Contains(text, "#") && !strings.Contains(strings.ToLower(text), "test") { // This spares most lines the search.
		return 0, false
	}
	at := landmarkPattern.FindStringIndex(text)
	if at == nil {
		return 0, false
	}
	return at[0], true
}

// untangle parts the benchmarks of sources that printed at the same time, as the hosts under pdsh do.
// A line from a source with no table of its own stays before the line that followed it.
func untangle(lines []line) {
	hasHeading := map[string]bool{}
	turns := map[string]int{}
	for _, l := range lines {
		if l.landmark {
			hasHeading[l.source] = true
		}
		if hasHeading[l.source] && l.isRow() && turns[l.source] == 0 {
			turns[l.source] = len(turns) + 1
		}
	}
	if len(turns) < 2 {
		return
	}
	turnOfLine := make(map[int]int, len(lines))
	turn := len(turns)
	for _, l := range slices.Backward(lines) {
		if !l.stray {
			turn = cmp.Or(turns[l.source], turn)
		}
		turnOfLine[l.number] = turn
	}
	slices.SortStableFunc(lines, func(a, b line) int { return turnOfLine[a.number] - turnOfLine[b.number] })
}
