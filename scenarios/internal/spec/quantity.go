package spec

import (
	"encoding"
	"math"
	"reflect"
	"strconv"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Unit is what a swept number is in.
type Unit uint8

// The units.
const (
	NoNumber Unit = iota
	Plain
	// OfOne is a share.
	OfOne
	InSeconds
	InBytes
	InBitsPerSecond
)

// Number is the value as a number, if it is one.
func (s Setting) Number() (float64, Unit) {
	of := settings.FieldAt(reflect.TypeFor[Scenario](), s.Key).Type
	for of != nil && (of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice) {
		of = of.Elem()
	}
	if of == nil {
		return 0, NoNumber
	}
	value := reflect.New(of)
	if quantity, readsText := reflect.TypeAssert[encoding.TextUnmarshaler](value); readsText {
		if quantity.UnmarshalText([]byte(s.Text())) != nil {
			return 0, NoNumber
		}
		return numberOf(quantity)
	}
	number, err := strconv.ParseFloat(s.Text(), 64)
	if err != nil || !value.Elem().CanInt() && !value.Elem().CanFloat() {
		return 0, NoNumber
	}
	return number, Plain
}

func numberOf(quantity encoding.TextUnmarshaler) (float64, Unit) {
	switch q := quantity.(type) {
	case *units.Time:
		return float64(units.SecondsOf(*q)), InSeconds
	case *units.Seconds:
		if !math.IsInf(float64(*q), 0) {
			return float64(*q), InSeconds
		}
	case *units.Bytes:
		return float64(*q), InBytes
	case *SizeRange:
		if q.First == q.Last {
			return float64(q.First), InBytes
		}
	case *units.Rate:
		return float64(*q), InBitsPerSecond
	case *Ratio:
		return float64(*q), Plain
	case *Share:
		return float64(*q), OfOne
	case *Amount:
		if !q.Percent {
			return q.Number, Plain
		}
		// Dividing would leave 0.7% as 0.006999...
		share, _ := strconv.ParseFloat(strconv.FormatFloat(q.Number, 'f', -1, 64)+"e-2", 64)
		return share, OfOne
	}
	return 0, NoNumber
}
