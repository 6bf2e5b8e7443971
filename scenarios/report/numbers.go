package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/units"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func whole[N ~int | ~int32 | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func exact[F ~float64](f F) string { return strconv.FormatFloat(float64(f), 'g', -1, 64) }

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 1, 64) + "%" }

func interval(e scenarios.Estimate) string {
	return fmt.Sprintf("%s (%s to %s)", percent(e.Value), percent(e.Low), percent(e.High))
}

func signedPercent(share float64) string { return fmt.Sprintf("%+.1f%%", 100*share) }

func tenths(f float64) string { return strings.TrimSuffix(strconv.FormatFloat(f, 'f', 1, 64), ".0") }

func factor(f float64) string { return onlyIf(f > 0, fmt.Sprintf("%.4gx", f)) }

func ratio(r float64) string { return onlyIf(r > 0, fmt.Sprintf("%.3g:1", r)) }

func bandwidth(bytesPerSecond float64) string {
	switch {
	case bytesPerSecond == 0:
		return ""
	case bytesPerSecond < 1e8:
		return fmt.Sprintf("%.3gMB/s", bytesPerSecond/1e6)
	}
	return fmt.Sprintf("%.2fGB/s", bytesPerSecond/1e9)
}

func positive(s scenarios.Seconds) string { return onlyIf(s > 0, s.String()) }

// amount is money for a record, without the errors of summing.
func amount(sum float64) string { return units.Digits(sum, 12) }

// money has separators, and cents unless it is whole.
func money(sum float64) string {
	return strings.TrimSuffix(message.NewPrinter(language.English).Sprintf("%.2f", sum), ".00")
}

func signedMoney(sum float64) string { return onlyIf(sum >= 0, "+") + money(sum) }
