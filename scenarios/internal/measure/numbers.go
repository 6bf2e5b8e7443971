package measure

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// numberStyle is the decimal mark of a column of a spreadsheet, or empty if that cannot be told.
type numberStyle string

var (
	// blanks are the marks between thousands that are never decimal.
	blanks = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "")
	// groupedPatterns match a whole number with the given mark between its thousands.
	groupedPatterns = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^[1-9]\d{0,2}(?:\.\d{3})+$`),
		",": regexp.MustCompile(`^[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}$`),
	}
	otherMark = map[numberStyle]string{".": ",", ",": "."}
)

// styleOf finds a column's decimal mark from a cell that can be read in only one way.
func styleOf(cells []string, separator rune) numberStyle {
	for _, cell := range cells {
		_, notPoint := numberStyle(".").decimal(cell)
		_, notComma := numberStyle(",").decimal(cell)
		if notPoint == nil && notComma != nil {
			return "."
		} else if notPoint != nil && notComma == nil {
			return ","
		}
	}
	has := func(mark string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, mark) })
	}
	switch {
	case !has(","):
		return "."
	case !has(".") && separator == ';':
		return ","
	}
	return ""
}

func (s numberStyle) decimal(cell string) (float64, error) {
	if s == "" && strings.ContainsAny(cell, ".,") {
		return 0, fmt.Errorf("the mark in %q could be decimal or part thousands; write decimal points and no thousands", cell)
	}
	text := blanks.Replace(strings.TrimPrefix(cell, "+"))
	if other := otherMark[s]; s != "" && strings.Contains(text, other) {
		integer, fraction, _ := strings.Cut(text, string(s))
		if !groupedPatterns[other].MatchString(integer) {
			return 0, fmt.Errorf("%q is not a number with the decimal mark %q, as in the other rows", cell, s)
		}
		text = strings.ReplaceAll(integer, other, "") + "." + fraction
	}
	if text == "" || !isNumber("0"+text) && !isNumber(text) {
		return 0, fmt.Errorf("%q is not a number", cell)
	}
	return printedNumber(text), nil
}

// whole reads a whole number, in which a mark before three digits can only part thousands.
func whole(cell string) (float64, error) {
	text := blanks.Replace(strings.TrimPrefix(cell, "+"))
	for _, mark := range []string{".", ","} {
		if !groupedPatterns[mark].MatchString(text) {
			continue
		}
		if strings.Count(text, mark) == 1 && strings.HasSuffix(text, "000") {
			return 0, fmt.Errorf("the mark in %q could be decimal or part thousands; write only digits", cell)
		}
		text = strings.ReplaceAll(text, mark, "")
	}
	if !isNumber(text) || printedNumber(text) != math.Trunc(printedNumber(text)) {
		return 0, fmt.Errorf("%q is not a whole number", cell)
	}
	return printedNumber(text), nil
}

// size reads a number of bytes, or a size with a unit.
func size(cell string) (units.Bytes, error) {
	if strings.HasSuffix(cell, "B") {
		return units.ParseBytes(cell)
	}
	number, err := whole(cell)
	if err != nil {
		return 0, err
	}
	return wholeBytes(number)
}

// tally reads a count that may be zero.
func tally(cell string) (int, error) { return wholeWithin(cell, 0, math.MaxInt32) }

func rankCount(cell string) (int, error) { return wholeWithin(cell, 1, schedule.MaxRanks) }

func wholeWithin(cell string, least, most int) (int, error) {
	number, err := whole(cell)
	if err != nil {
		return 0, err
	}
	if number < float64(least) || number > float64(most) {
		return 0, fmt.Errorf("%g is outside the range from %d to %d", number, least, most)
	}
	return int(number), nil
}

func truth(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", cell)
}

var numberPattern = regexp.MustCompile(`^-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?$`)

func isNumber(field string) bool { return numberPattern.MatchString(field) }

// printedNumber reads a field for which isNumber holds. Programs print no thousands, so a comma is a decimal one.
func printedNumber(field string) float64 {
	number, _ := strconv.ParseFloat(strings.Replace(field, ",", ".", 1), 64) // Too large is infinite, which add refuses.
	return number
}

func wholeBytes(size float64) (units.Bytes, error) {
	if size < 0 || size > float64(units.MaxBytes) || size != float64(units.Bytes(size)) {
		return 0, fmt.Errorf("the size %g is not a whole number of bytes up to %v", size, units.MaxBytes)
	}
	return units.Bytes(size), nil
}

// count reads digits that a pattern has matched. A count beyond all limits stays so.
func count(digits string) int {
	number, _ := strconv.Atoi(digits)
	return min(number, schedule.MaxRanks+1)
}

func counts(list string) (all []int) {
	for digits := range strings.FieldsSeq(list) {
		all = append(all, count(digits))
	}
	return all
}
