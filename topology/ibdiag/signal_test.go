package ibdiag_test

import (
	"math"
	"testing"

	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Up to QDR, 8 of 10 bits are data. FDR's lanes run at 14.0625 Gb/s with 64 of 66. Later rates are shown as data.
func TestDataRateTakesOutTheLineCoding(t *testing.T) {
	const fdrLane = 14.0625 * 64 / 66
	for shown, want := range map[units.Rate]units.Rate{
		2.5: 2, 10: 8, 20: 16, 40: 32, 120: 96,
		14: fdrLane, 56: 4 * fdrLane, 168: 12 * fdrLane,
		25: 25, 50: 50, 100: 100, 200: 200, 400: 400, 800: 800,
		0: 0, 33: 33,
	} {
		if got := ibdiag.DataRate(shown*units.Gbps) / units.Gbps; math.Abs(float64(got-want)) > 1e-3 {
			t.Errorf("%g Gb/s carry %g of data; want %g", shown, got, want)
		}
	}
}
