package units

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Rate is a data rate in bits per second.
type Rate float64

// Units of Rate.
const (
	Gbps Rate = 1e9
	GBps Rate = 8e9

	minRate Rate = 1
	maxRate Rate = 1e18
)

// Unlimited is the rate of something that takes no time.
var Unlimited = Rate(math.Inf(1))

// laneRates are data rates of one lane, after line coding.
var laneRates = map[string]Rate{
	"sdr": 2 * Gbps, "ddr": 4 * Gbps, "qdr": 8 * Gbps, "fdr10": 10 * Gbps, "fdr": 14.0625 * Gbps * 64 / 66,
	"edr": 25 * Gbps, "hdr": 50 * Gbps, "ndr": 100 * Gbps, "xdr": 200 * Gbps, "opa": 25 * Gbps,
}

// productNames are the trade names of links, as width and generation.
var productNames = map[string]string{
	"hdr100": "2xhdr", "hdr200": "4xhdr", "ndr200": "2xndr", "ndr400": "4xndr",
	"opa100": "4xopa", "omni-path": "4xopa", "omnipath": "4xopa",
}

var (
	linkNamePattern = regexp.MustCompile(`^(?:(\d+)x[ -]?)?([a-z]+(?:10)?)(?:[ -](\d+)x)?$`)
	rateUnitPattern = regexp.MustCompile(`^(?i)([kmgt]i?)?(b|bits?|bytes?)(?:/s|/sec|ps)$`)
)

// ParseRate reads a number with a unit ("100Gb/s", "100 Gbps", "12.5GB/s"), a link's name ("EDR",
// "12xQDR", "HDR100", "OPA100") or "unlimited". A name without a width means 4x.
func ParseRate(text string) (Rate, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if name == "unlimited" {
		return Unlimited, nil
	}
	if spelledOut, known := productNames[name]; known {
		name = spelledOut
	}
	if parts := linkNamePattern.FindStringSubmatch(name); parts != nil {
		return namedRate(text, parts[2], parts[1]+parts[3])
	}
	number, unit, err := splitQuantity(text, "100Gb/s, 12.5GB/s or 4xEDR")
	if err != nil {
		return 0, err
	}
	parts := rateUnitPattern.FindStringSubmatch(unit)
	if parts == nil {
		return 0, fmt.Errorf("%q needs a unit of rate, such as Gb/s (bits) or GB/s (bytes)", text)
	}
	factor := prefixes[strings.ToLower(parts[1])]
	if parts[2] == "B" || strings.HasPrefix(strings.ToLower(parts[2]), "byte") {
		factor *= 8
	}
	bits, _ := scaled(number, factor).Float64()
	if Rate(bits) < minRate || Rate(bits) > maxRate {
		return 0, fmt.Errorf("%q is outside the range from %v to %v", text, minRate, maxRate)
	}
	return Rate(bits), nil
}

func namedRate(text, generation, width string) (Rate, error) {
	lane, known := laneRates[generation]
	if !known {
		return 0, fmt.Errorf("%q is not a link's name; use SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR, XDR, OPA100, or a rate such as 100Gb/s", text)
	}
	if width == "" {
		return 4 * lane, nil
	}
	lanes, _ := strconv.Atoi(width)
	if !slices.Contains([]int{1, 2, 4, 8, 12}, lanes) {
		return 0, fmt.Errorf("%q: a link is 1x, 2x, 4x, 8x or 12x wide", text)
	}
	return Rate(lanes) * lane, nil
}

// PicosecondsPerByte is the time that one byte takes at rate r.
func (r Rate) PicosecondsPerByte() float64 { return 8 * float64(Second) / float64(r) }

// TimeFor is the time that size takes at rate r.
func (r Rate) TimeFor(size Bytes) Time { return Picoseconds(float64(size) * r.PicosecondsPerByte()) }

// BytesPerSecond converts r to bytes per second.
func (r Rate) BytesPerSecond() float64 { return float64(r) / 8 }

// String rounds r for reading.
func (r Rate) String() string {
	if r == Unlimited {
		return "unlimited"
	}
	for _, prefix := range []string{"T", "G", "M", "k"} {
		if factor := Rate(prefixes[strings.ToLower(prefix)]); r >= factor {
			return rounded(float64(r/factor)) + prefix + "b/s"
		}
	}
	return rounded(float64(r)) + "b/s"
}

// UnmarshalJSON reads the bits per second that it is written as.
func (r *Rate) UnmarshalJSON(number []byte) error { return json.Unmarshal(number, (*float64)(r)) }

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseRate].
func (r *Rate) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRate(string(text))
	return err
}
