// Package hostlist reads and writes lists of names as Slurm does: node[001-128],gpu[1-2]x[3-4].
package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Limits on what a list may expand to.
const (
	MaxNames      = 1 << 20
	maxNameLength = 255
)

// maxDigits keeps numbers within an int64.
const maxDigits = 18

var errTooMany = fmt.Errorf("the list is over the limit of %d names", MaxNames)

// span is a range of numbers, padded with zeros to a width.
type span struct {
	first, last int64
	width       int
}

// factor is some text and the bracket that follows it, if any.
type factor struct {
	text  string
	spans []span
}

// Expand lists the names in order, with any repeats. Commas or spaces separate the items. Numbers
// are as wide as the first of their range, and the last bracket of an item varies fastest.
func Expand(list string) ([]string, error) {
	var items [][]factor
	total := int64(0)
	for _, text := range split(list) {
		item, count, err := parseItem(text)
		if err != nil {
			return nil, fmt.Errorf("%.80q: %w", text, err)
		}
		total += count
		if total > MaxNames {
			return nil, errTooMany
		}
		items = append(items, item)
	}
	names := make([]string, 0, total)
	for _, item := range items {
		names = appendNames(names, nil, item)
	}
	return names, nil
}

// split cuts a list at the separators outside brackets.
func split(list string) (items []string) {
	start := 0
	inside := false
	for i, r := range list + "," {
		inside = r == '[' || inside && r != ']'
		if i == len(list) || !inside && (r == ',' || r < unicode.MaxASCII && unicode.IsSpace(r)) {
			if i > start {
				items = append(items, list[start:i])
			}
			start = i + 1
		}
	}
	return items
}

func parseItem(text string) (item []factor, count int64, err error) {
	count = 1
	length := 0
	for text != "" {
		before, rest, opened := strings.Cut(text, "[")
		inside, after, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(before, "]") {
			return nil, 0, errors.New("its brackets do not match")
		}
		f := factor{text: before}
		length += len(before)
		if opened {
			numbers := int64(0)
			digits := 0
			for text := range strings.SplitSeq(inside, ",") {
				s, err := parseSpan(text)
				if err != nil {
					return nil, 0, err
				}
				numbers += s.last - s.first + 1
				if numbers > MaxNames/count {
					return nil, 0, errTooMany
				}
				f.spans = append(f.spans, s)
				digits = max(digits, s.width)
			}
			count *= numbers
			length += digits
		}
		if length > maxNameLength {
			return nil, 0, fmt.Errorf("the name is over the limit of %d characters", maxNameLength)
		}
		item = append(item, f)
		text = after
	}
	return item, count, nil
}

func parseSpan(text string) (span, error) {
	low, high, isRange := strings.Cut(text, "-")
	if !isRange {
		high = low
	}
	low, high = strings.TrimSpace(low), strings.TrimSpace(high)
	first, lowErr := strconv.ParseUint(low, 10, 63)
	last, highErr := strconv.ParseUint(high, 10, 63)
	switch {
	case lowErr != nil || highErr != nil || max(len(low), len(high)) > maxDigits:
		return span{}, fmt.Errorf("%.40q is not a number or a range such as 001-128", text)
	case first > last:
		return span{}, fmt.Errorf("the range %s runs backwards", text)
	}
	return span{int64(first), int64(last), len(low)}, nil
}

func appendNames(names []string, start []byte, item []factor) []string {
	if len(item) == 0 {
		return append(names, string(start))
	}
	start = append(start, item[0].text...)
	if item[0].spans == nil {
		return appendNames(names, start, item[1:])
	}
	for _, s := range item[0].spans {
		for n := s.first; n <= s.last; n++ {
			names = appendNames(names, fmt.Appendf(start, "%0*d", s.width, n), item[1:])
		}
	}
	return names
}
