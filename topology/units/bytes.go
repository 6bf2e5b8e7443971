package units

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// Bytes is a size or an offset.
type Bytes int64

// Units of Bytes.
const (
	KiB Bytes = 1 << 10
	MiB Bytes = 1 << 20
	GiB Bytes = 1 << 30
	TiB Bytes = 1 << 40

	KB Bytes = 1e3
	MB Bytes = 1e6
	GB Bytes = 1e9

	// MaxBytes is the largest size that can be written down.
	MaxBytes = 16 * TiB
)

// ParseBytes reads a size such as "4096", "64KiB" or "1.024 GB".
func ParseBytes(text string) (Bytes, error) {
	number, unit, err := splitQuantity(text, "64KiB or 1.5MB")
	if err != nil {
		return 0, err
	}
	factor, err := bytesPer(unit)
	if err != nil {
		return 0, fmt.Errorf("%q: %w", text, err)
	}
	size := scaled(number, factor)
	if size.Cmp(big.NewRat(int64(MaxBytes), 1)) > 0 {
		return 0, fmt.Errorf("%q is over the limit of %v", text, MaxBytes)
	}
	if !size.IsInt() {
		return 0, fmt.Errorf("%q is not a whole number of bytes", text)
	}
	return Bytes(size.Num().Int64()), nil
}

func bytesPer(unit string) (int64, error) {
	lower := strings.ToLower(unit)
	if lower == "" || lower == "byte" || lower == "bytes" {
		return 1, nil
	}
	prefix := strings.TrimSuffix(lower, "b")
	factor, known := prefixes[prefix]
	switch {
	case !known:
		return 0, fmt.Errorf("unknown unit %q; use B, kB, MB, GB, TB, KiB, MiB, GiB or TiB", unit)
	case strings.HasSuffix(unit, "b"):
		return 0, fmt.Errorf("b means bits and sizes are in bytes; write %sB", unit[:len(unit)-1])
	case len(lower) == 1 && prefix != "":
		return 0, fmt.Errorf("%[1]s could be decimal or binary; write %[1]sB or %[1]siB", strings.ToUpper(unit))
	}
	return factor, nil
}

// String writes b exactly, in the unit that needs the fewest digits.
func (b Bytes) String() string {
	best := strconv.FormatInt(int64(b), 10)
	bestUnit := "B"
	for _, unit := range []string{"Ki", "Mi", "Gi", "Ti", "k", "M", "G", "T"} {
		factor := Bytes(prefixes[strings.ToLower(unit)])
		if digits := strconv.FormatInt(int64(b/factor), 10); b%factor == 0 && len(digits) < len(best) {
			best = digits
			bestUnit = unit + "B"
		}
	}
	return best + bestUnit
}

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseBytes].
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = ParseBytes(string(text))
	return err
}

// UnmarshalJSON reads the plain number that results hold.
func (b *Bytes) UnmarshalJSON(number []byte) error { return json.Unmarshal(number, (*int64)(b)) }

// DivideUp is the quotient, rounded up.
func (b Bytes) DivideUp(by Bytes) Bytes { return (b + by - 1) / by }
