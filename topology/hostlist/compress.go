package hostlist

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const digits = "0123456789"

// Name is a name taken apart at its final number.
type Name struct {
	Stem   string
	Number int64
	// Width is the number of digits, and zero if the name does not end in a number.
	Width int
}

// Split takes a name apart.
func Split(name string) Name {
	stem := name[:max(len(strings.TrimRight(name, digits)), len(name)-maxDigits)]
	number, _ := strconv.ParseInt(name[len(stem):], 10, 64)
	return Name{stem, number, len(name) - len(stem)}
}

// Next is the name with the following number.
func (n Name) Next() Name {
	return Name{n.Stem, n.Number + 1, max(n.Width, len(strconv.FormatInt(n.Number+1, 10)))}
}

func (n Name) String() string { return n.Stem + n.number() }

func (n Name) number() string {
	if n.Width == 0 {
		return ""
	}
	return fmt.Sprintf("%0*d", n.Width, n.Number)
}

// Compress writes names as a list that expands to the same names in the same order, provided that
// they hold no brackets, commas or spaces.
func Compress(names []string) string {
	var items []string
	for len(names) > 0 {
		run := []Name{Split(names[0])}
		for _, name := range names[1:] {
			next := Split(name)
			if run[0].Width == 0 || next.Width == 0 || next.Stem != run[0].Stem {
				break
			}
			run = append(run, next)
		}
		items = append(items, bracket(run))
		names = names[len(run):]
	}
	return strings.Join(items, ",")
}

// bracket writes names that share a stem.
func bracket(run []Name) string {
	if len(run) == 1 {
		return run[0].String()
	}
	var spans []string
	for first, last := 0, 0; first < len(run); first = last + 1 {
		for last = first; last+1 < len(run) && run[last+1] == run[last].Next(); {
			last++
		}
		text := run[first].number()
		if last > first {
			text += "-" + run[last].number()
		}
		spans = append(spans, text)
	}
	return run[0].Stem + "[" + strings.Join(spans, ",") + "]"
}

// Compare orders names with their numbers by value, so that node2 comes before node10.
func Compare(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		order := cmp.Compare(x[0], y[0])
		if len(restX) < len(x) && len(restY) < len(y) {
			m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
			order = cmp.Or(len(m)-len(n), strings.Compare(m, n))
		} else {
			restX, restY = x[1:], y[1:]
		}
		order = cmp.Or(order, min(len(restX), 1)-min(len(restY), 1))
		if order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return strings.Compare(a, b)
}
