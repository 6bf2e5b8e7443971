package units

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strings"
)

// Time is a moment or a duration in picoseconds.
type Time int64

// Units of Time.
const (
	Picosecond  Time = 1
	Nanosecond       = 1000 * Picosecond
	Microsecond      = 1000 * Nanosecond
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond
	Day              = 86400 * Second

	// Forever is later than anything that can be simulated, a little over 106 days.
	Forever Time = math.MaxInt64
)

var timeUnits = map[string]Time{
	"ps": Picosecond, "ns": Nanosecond, "us": Microsecond, "µs": Microsecond, "μs": Microsecond,
	"ms": Millisecond, "s": Second, "min": 60 * Second, "h": 3600 * Second, "d": Day,
	"nsec": Nanosecond, "usec": Microsecond, "msec": Millisecond, "sec": Second, "hour": 3600 * Second, "hours": 3600 * Second, "day": Day, "days": Day,
}

// ParseTime reads a number with a unit, such as "1.5us". Only zero needs no unit.
func ParseTime(text string) (Time, error) {
	number, unit, err := splitQuantity(text, "1.5us")
	if err != nil {
		return 0, err
	}
	exact, err := inPicoseconds(text, number, unit)
	if err != nil {
		return 0, err
	}
	picoseconds, _ := exact.Float64()
	if picoseconds > float64(100*Day) {
		return 0, fmt.Errorf("%q is over the limit of 100 days", text)
	}
	if exact.IsInt() {
		return Time(exact.Num().Int64()), nil
	}
	return Picoseconds(picoseconds), nil
}

func inPicoseconds(text string, number *big.Rat, unit string) (*big.Rat, error) {
	factor, known := timeUnits[strings.ToLower(unit)]
	if !known && (unit != "" || number.Sign() != 0) {
		return nil, fmt.Errorf("%q needs a unit of time: ps, ns, us, ms, s, min, h, d", text)
	}
	return scaled(number, int64(factor)), nil
}

// Picoseconds rounds a count of picoseconds to a Time, saturating at Forever.
func Picoseconds(count float64) Time {
	if count >= float64(Forever) {
		return Forever
	}
	return Time(float64(count) + 0.5) // The conversion forbids a fused multiply-add, which would differ by CPU.
}

// Plus adds a duration, saturating at Forever. Neither may be negative.
func (t Time) Plus(d Time) Time {
	return Time(min(uint64(t)+uint64(d), uint64(Forever)))
}

// Times multiplies a duration by a count, saturating at Forever. Neither may be negative.
func (t Time) Times(count int) Time {
	high, low := bits.Mul64(uint64(t), uint64(count))
	if high != 0 {
		return Forever
	}
	return Time(min(low, uint64(Forever)))
}

// Seconds converts t to seconds.
func (t Time) Seconds() float64 { return float64(t) / float64(Second) }

// String rounds t for reading.
func (t Time) String() string {
	for _, unit := range []string{"s", "ms", "us"} {
		if t >= timeUnits[unit] {
			return rounded(float64(t)/float64(timeUnits[unit])) + unit
		}
	}
	return rounded(float64(t)/float64(Nanosecond)) + "ns"
}

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseTime].
func (t *Time) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTime(string(text))
	return err
}
