// Package units holds the quantities of a fabric (time, size, rate) and their written forms.
package units

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// The digit counts keep exact arithmetic cheap on any input.
var quantityPattern = regexp.MustCompile(`^((?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,2})?)\s*([^\d\s.,+-]\S*)?$`)

// splitQuantity separates "1.5 GB" into its exact number and its unit.
func splitQuantity(text, example string) (*big.Rat, string, error) {
	text = strings.TrimSpace(text)
	parts := quantityPattern.FindStringSubmatch(text)
	switch {
	case parts != nil:
		number, _ := new(big.Rat).SetString(parts[1])
		return number, parts[2], nil
	case strings.HasPrefix(text, "-"):
		return nil, "", fmt.Errorf("%q is negative", text)
	case strings.Contains(text, ","):
		return nil, "", fmt.Errorf("%q has a comma, which could mean decimals, thousands or a list; write it like %s", text, example)
	}
	return nil, "", fmt.Errorf("%q is not a number with a unit, such as %s", text, example)
}

func scaled(number *big.Rat, factor int64) *big.Rat {
	return new(big.Rat).Mul(number, big.NewRat(factor, 1))
}

// prefixes are the multipliers of sizes and rates, in lower case.
var prefixes = map[string]int64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// Round keeps so many significant digits of a value.
func Round(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

// Digits writes a value with at most so many significant digits, and no exponent.
func Digits(value float64, digits int) string {
	return strconv.FormatFloat(Round(value, digits), 'f', -1, 64)
}

// rounded writes a value to the digits that all quantities have.
func rounded(value float64) string { return Digits(value, 5) }
