package spec

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/topology/units"
)

// SizeRange is one size, or those from First doubling up to Last, written "8B..1GiB".
type SizeRange struct{ First, Last units.Bytes }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *SizeRange) UnmarshalText(text []byte) (err error) {
	first, last, isRange := strings.Cut(string(text), "..")
	if r.First, err = units.ParseBytes(first); err != nil || !isRange {
		r.Last = r.First
		return err
	}
	if r.Last, err = units.ParseBytes(last); err == nil && r.Last < r.First {
		return fmt.Errorf("the range %q ends before it starts", text)
	}
	return err
}

// Sizes ends with Last even if doubling would pass it by.
func (r SizeRange) Sizes() (sizes []units.Bytes) {
	for size := r.First; size < r.Last; size = max(1, 2*size) {
		sizes = append(sizes, size)
	}
	return append(sizes, r.Last)
}

// Amount is a count, such as 8, or a share, such as 0.8%.
type Amount struct {
	Number  float64
	Percent bool
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Amount) UnmarshalText(text []byte) (err error) {
	var number string
	number, a.Percent = strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	a.Number, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !(a.Number >= 0) || a.Number > math.MaxInt32 || a.Percent && a.Number > 100:
		return fmt.Errorf("%q is neither a count, such as 8, nor a share from 0%% to 100%%, such as 0.8%%", text)
	case !a.Percent && a.Number != math.Trunc(a.Number):
		return fmt.Errorf("%s is not a whole count; for a share, write %[1]s%% or %.10g%%, whichever you mean", text, 100*a.Number)
	}
	return nil
}

func (a Amount) String() string {
	if a.Percent {
		return fmt.Sprint(a.Number, "%")
	}
	return fmt.Sprint(a.Number)
}

// Of is how many the amount is among total, to the nearest.
func (a Amount) Of(total int) int {
	if a.Percent {
		return int(math.Round(a.Number * float64(total) / 100))
	}
	return int(a.Number)
}

// Ratio is a number, which may be written as "3:2".
type Ratio float64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *Ratio) UnmarshalText(text []byte) error {
	over, under, divided := strings.Cut(string(text), ":")
	if !divided {
		under = "1"
	}
	a, errA := strconv.ParseFloat(strings.TrimSpace(over), 64)
	b, errB := strconv.ParseFloat(strings.TrimSpace(under), 64)
	if errA != nil || errB != nil || !(a > 0 && b > 0) {
		return fmt.Errorf("%q is not a ratio, such as 2 or 3:2", text)
	}
	*r = Ratio(a / b)
	return nil
}

// Tapers has a ratio for each level, from the leaves up.
type Tapers []Ratio

// Numbers is never empty.
func (t Tapers) Numbers() (numbers []float64) {
	for _, ratio := range lists.OrElse(t, 1) {
		numbers = append(numbers, float64(ratio))
	}
	return numbers
}

// HostList is a list of host numbers, ranges and names, such as "0,2-4,h7". It keeps its order.
type HostList []string

var (
	// An entry runs to the next separator that is outside brackets.
	hostEntryPattern = regexp.MustCompile(`(?:\[[^\]]*\]|[^,;\s])+`)
	looseDashPattern = regexp.MustCompile(`\s*(?:-|–|\.\.)\s*`)
)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *HostList) UnmarshalText(text []byte) error {
	*l = append(HostList{}, hostEntryPattern.FindAllString(looseDashPattern.ReplaceAllString(string(text), "-"), -1)...)
	return nil
}

// Placement is a way to put ranks on a job's hosts.
type Placement string

// The placements.
const (
	// Block fills one host after another. It is the default.
	Block Placement = "block"
	// Cyclic deals ranks out to the hosts in turn.
	Cyclic Placement = "cyclic"
	// Random is Block on hosts drawn in random order.
	Random Placement = "random"
	// Packed is Block on the free hosts that lie under the fewest switches.
	Packed Placement = "packed"
)

// Choices lists the placements.
func (Placement) Choices() []Placement { return []Placement{Block, Cyclic, Random, Packed} }

// Buffers says where a job's data lies.
type Buffers string

// The places for buffers.
const (
	OnHost Buffers = "host"
	OnGPU  Buffers = "gpu"
)

// Choices lists the places for buffers.
func (Buffers) Choices() []Buffers { return []Buffers{OnHost, OnGPU} }

// IOPlacement says where I/O hosts stand.
type IOPlacement string

// The placements of I/O hosts.
const (
	// Clustered takes the last hosts. It is the default.
	Clustered IOPlacement = "clustered"
	// Spread takes hosts at even distances.
	Spread IOPlacement = "spread"
)

// Choices lists the placements of I/O hosts.
func (IOPlacement) Choices() []IOPlacement { return []IOPlacement{Clustered, Spread} }

// Kind is a kind of part that can fail.
type Kind string

// The kinds of part. A rack is consecutive hosts that fail together.
const (
	Hosts    Kind = "hosts"
	NICs     Kind = "nics"
	Links    Kind = "links"
	Switches Kind = "switches"
	Racks    Kind = "racks"
)

// Choices lists the kinds of part.
func (Kind) Choices() []Kind { return []Kind{Hosts, NICs, Links, Switches, Racks} }

// Share is a probability, written as 0.01 or 1%.
type Share float64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Share) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent {
		number /= 100
	}
	if err != nil || !(number >= 0 && number <= 1) {
		return fmt.Errorf("%q is not a share from 0 to 1, or from 0%% to 100%%", text)
	}
	*s = Share(number)
	return nil
}

// Shortcut says when a simulation takes one.
type Shortcut string

// The times to take a shortcut.
const (
	// WhenLong is the default.
	WhenLong Shortcut = "auto"
	Always   Shortcut = "always"
	Never    Shortcut = "never"
)

// Choices lists the times to take a shortcut.
func (Shortcut) Choices() []Shortcut { return []Shortcut{WhenLong, Always, Never} }
