package units

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
)

// Seconds is a time that may be too long for Time: a job of months, or an MTBF of years.
type Seconds float64

// Units of Seconds.
const (
	day  Seconds = 86400
	year         = 365.25 * day
	// maxSeconds is the longest time that can be written down.
	maxSeconds = 1e6 * year
)

// ParseSeconds is [ParseTime] with years (y), and without its limit.
func ParseSeconds(text string) (Seconds, error) {
	number, unit, err := splitQuantity(text, "10us or 5y")
	if err != nil {
		return 0, err
	}
	if lower := strings.ToLower(unit); lower == "y" || strings.TrimSuffix(lower, "s") == "year" {
		number = scaled(number, int64(year))
		unit = "s"
	}
	picoseconds, err := inPicoseconds(text, number, unit)
	if err != nil {
		return 0, fmt.Errorf("%w, y", err)
	}
	seconds, _ := picoseconds.Quo(picoseconds, big.NewRat(int64(Second), 1)).Float64()
	if Seconds(seconds) > maxSeconds {
		return 0, fmt.Errorf("%q is over the limit of a million years", text)
	}
	return Seconds(seconds), nil
}

// Time rounds s to picoseconds, saturating at Forever and at minus that.
func (s Seconds) Time() Time {
	if s < 0 {
		return -(-s).Time()
	}
	return Picoseconds(float64(s) * float64(Second))
}

// String rounds s for reading.
func (s Seconds) String() string {
	switch {
	case s < 0:
		return "-" + (-s).String()
	case s >= 2*year:
		return rounded(float64(s/year)) + "y"
	case s >= 2*day:
		return rounded(float64(s/day)) + "d"
	case s >= 2*3600:
		return rounded(float64(s/3600)) + "h"
	}
	return s.Time().String()
}

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseSeconds].
func (s *Seconds) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSeconds(string(text))
	return err
}

// UnmarshalJSON reads the plain number that results hold.
func (s *Seconds) UnmarshalJSON(number []byte) error { return json.Unmarshal(number, (*float64)(s)) }

// SecondsOf puts a time on the long clock.
func SecondsOf(t Time) Seconds { return Seconds(t.Seconds()) }
