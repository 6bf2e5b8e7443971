package explain

import (
	"github.com/fabricsim/fabricsim/topology/units"
)

// Cost is a time in the textbook's terms, where a message of m bytes takes alpha + m beta, and
// combining m bytes takes m gamma. A round costs what its largest transfer and largest reduction do.
type Cost struct {
	Alpha int         `json:"alpha"`
	Beta  units.Bytes `json:"beta_bytes"`
	Gamma units.Bytes `json:"gamma_bytes"`
}

func (c Cost) plus(other Cost) Cost {
	return Cost{c.Alpha + other.Alpha, c.Beta + other.Beta, c.Gamma + other.Gamma}
}

// Formula writes the cost in multiples of a size n, such as "6 alpha + 1.5 n beta".
func (c Cost) Formula(n units.Bytes) string {
	perByte := func(bytes units.Bytes, name string) string {
		switch {
		case bytes == 0:
			return ""
		case n == 0:
			return " + " + bytes.String() + " " + name
		}
		return " + " + times(float64(bytes)/float64(n)) + "n " + name
	}
	return times(float64(c.Alpha)) + "alpha" + perByte(c.Beta, "beta") + perByte(c.Gamma, "gamma")
}

func times(factor float64) string {
	if factor == 1 {
		return ""
	}
	return units.Digits(factor, 4) + " "
}
