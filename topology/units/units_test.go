package units

import (
	"math"
	"strings"
	"testing"
)

func TestParseRate(t *testing.T) {
	for text, want := range map[string]Rate{
		"100Gb/s": 100e9, "100 Gbps": 100e9, "100gbit/s": 100e9, "100GB/s": 800e9, "320 MBytes/sec": 2560e6, "1GiB/s": 8 << 30,
		"SDR": 8e9, "4xDDR": 16e9, "12xQDR": 96e9, "4X FDR10": 40e9, "fdr": 54.5454545454e9, "EDR 1x": 25e9,
		"HDR100": 100e9, "8xNDR": 800e9, "XDR": 800e9, "Omni-Path": 100e9,
	} {
		if got, err := ParseRate(text); err != nil || math.Abs(float64(got/want)-1) > 1e-9 {
			t.Errorf("ParseRate(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]Bytes{
		"0": 0, "4096": 4096, "1.024GB": 1024e6, "64 kiB": 65536, "1e6": 1e6, "8 bytes": 8, "12935233536B": 12935233536,
	} {
		if got, err := ParseBytes(text); err != nil || got != want {
			t.Errorf("ParseBytes(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]Time{"0": 0, "1.5us": 1500000, "2 MS": 2e9, "1µs": 1e6, "0.0004ns": 0, "1d": 864e14} {
		if got, err := ParseTime(text); err != nil || got != want {
			t.Errorf("ParseTime(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	rate, size, time := new(Rate).UnmarshalText, new(Bytes).UnmarshalText, new(Time).UnmarshalText
	for _, c := range []struct {
		parse       func([]byte) error
		text, cause string
	}{
		{rate, "100", "needs a unit"}, {rate, "100G", "needs a unit"}, {rate, "0Gb/s", "range"}, {rate, "3xEDR", "wide"},
		{rate, "ZDR", "not a link's name"}, {size, "1Mb", "bits"}, {size, "1M", "MB or MiB"}, {size, "1,024", "comma"},
		{size, "0.5", "whole"}, {size, "1e30", "limit"}, {size, "-1", "negative"}, {time, "5", "needs a unit"}, {time, "107d", "limit"},
	} {
		if err := c.parse([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q gave %v; want a mention of %q", c.text, err, c.cause)
		}
	}
}

func TestLongTransfersDoNotOverflow(t *testing.T) {
	// 80 ps a byte at 100 Gb/s.
	if got := (100 * Gbps).TimeFor(12935233536); got != 12935233536*80 {
		t.Errorf("got %d ps", got)
	}
	if got := minRate.TimeFor(MaxBytes).Plus(Day); got != Forever {
		t.Errorf("got %d ps; want Forever", got)
	}
}

func FuzzQuantities(f *testing.F) {
	for _, seed := range []string{"1.5us", "64KiB", "100 Gbps", "12xQDR", "1e99", ".5s", "7."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := ParseBytes(text); err == nil {
			if again, err := ParseBytes(size.String()); err != nil || again != size {
				t.Errorf("%q is %d, printed as %v, read back as %d, %v", text, size, size, again, err)
			}
		}
		if time, err := ParseTime(text); err == nil && time < 0 {
			t.Errorf("%q is %d ps", text, time)
		}
		if rate, err := ParseRate(text); err == nil && rate < minRate {
			t.Errorf("%q is %v", text, rate)
		}
	})
}
