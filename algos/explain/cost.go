package explain

import (
	"strconv"
	"strings"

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
	terms := []string{times(float64(c.Alpha)) + "alpha"}
	for i, bytes := range []units.Bytes{c.Beta, c.Gamma} {
		switch name := [...]string{"beta", "gamma"}[i]; {
		case bytes > 0 && n > 0:
			terms = append(terms, times(float64(bytes)/float64(n))+"n "+name)
		case bytes > 0:
			terms = append(terms, bytes.String()+" "+name)
		}
	}
	return strings.Join(terms, " + ")
}

func times(factor float64) string {
	if factor == 1 {
		return ""
	}
	return strconv.FormatFloat(factor, 'g', 4, 64) + " "
}
