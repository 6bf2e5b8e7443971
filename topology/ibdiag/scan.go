// Package ibdiag reads the output of InfiniBand's diagnostic tools and of OpenSM, and writes
// ibnetdiscover's format.
//
// The readers skip banners and prompts. They refuse a line that starts like a record but is not one,
// and report records that contradict each other as damage.
package ibdiag

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/textfile"
)

// eachLine hands read every line that is not blank, and adds the line to its errors.
func eachLine(text string, read func(number int, line string) error) error {
	for number, line := range textfile.Lines(text) {
		if err := read(number, line); err != nil {
			return fmt.Errorf("line %d: %w, in %.120q", number, err, line)
		}
	}
	return nil
}

// cursor reads a line from left to right, several times faster than a regular expression. Spaces
// between items are optional, since terminals lose tabs. Its first error sticks.
type cursor struct {
	rest string
	err  error
}

func (c *cursor) fail(expected string) {
	if c.err == nil {
		c.err = fmt.Errorf("the line is cut short or damaged: expected %s", expected)
	}
}

func (c *cursor) skipSpace() {
	for c.rest != "" && (c.rest[0] == ' ' || c.rest[0] == '\t') {
		c.rest = c.rest[1:]
	}
}

// accept takes text if it comes next.
func (c *cursor) accept(text string) (found bool) {
	c.skipSpace()
	c.rest, found = strings.CutPrefix(c.rest, text)
	return found
}

func (c *cursor) expect(text string) {
	if !c.accept(text) {
		c.fail(strconv.Quote(text))
	}
}

// until takes everything up to and including end, and returns what came before it.
func (c *cursor) until(end string) string { return c.cutAt(strings.Index(c.rest, end), end) }

// untilLast is like until, for text that may itself hold end.
func (c *cursor) untilLast(end string) string { return c.cutAt(strings.LastIndex(c.rest, end), end) }

func (c *cursor) cutAt(at int, end string) (before string) {
	if at < 0 {
		c.fail(strconv.Quote(end))
		return ""
	}
	before, c.rest = c.rest[:at], c.rest[at+len(end):]
	return strings.TrimSpace(before)
}

func (c *cursor) word() (word string) {
	c.skipSpace()
	end := strings.IndexAny(c.rest, " \t")
	if end < 0 {
		end = len(c.rest)
	}
	word, c.rest = c.rest[:end], c.rest[end:]
	return word
}

func isDigit(b byte, base int) bool {
	return '0' <= b && b <= '9' || base == 16 && 'a' <= b|0x20 && b|0x20 <= 'f'
}

func (c *cursor) atDigit() bool {
	c.skipSpace()
	return c.rest != "" && isDigit(c.rest[0], 10)
}

func (c *cursor) number(what string, base, bits int) uint64 {
	c.skipSpace()
	if base == 16 {
		c.accept("0x")
	}
	end := 0
	for end < len(c.rest) && isDigit(c.rest[end], base) {
		end++
	}
	value, err := strconv.ParseUint(c.rest[:end], base, bits)
	c.rest = c.rest[end:]
	if err != nil {
		c.fail(what)
	}
	return value
}

func (c *cursor) guid() inventory.GUID       { return inventory.GUID(c.number("a GUID", 16, 64)) }
func (c *cursor) lid(base int) inventory.LID { return inventory.LID(c.number("a LID", base, 16)) }
func (c *cursor) port(base int) int          { return int(c.number("a port number up to 255", base, 8)) }
