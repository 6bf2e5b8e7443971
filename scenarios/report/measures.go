package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// measure is a number that results have, to be charted.
type measure struct {
	// file names its chart.
	file, title, caption string
	chart.Axis
	// of gives false for a result that has none.
	of func(result int) (float64, bool)
	// ends, if not nil, gives the interval of a result that has no trials.
	ends func(result int) (low, high float64)
	// ofAllTrials counts those that did not finish too.
	ofAllTrials bool
	// decides is set if the least wins, so that crossovers are marked.
	decides bool
}

// fieldUnits reads a field's unit from the end of its name. The first that fits counts.
var fieldUnits = []struct {
	suffix string
	unit   chart.Unit
}{{"_bytes_per_s", chart.BytesPerSecond}, {"_bits_per_s", chart.BitsPerSecond}, {"_per_s", chart.Number}, {"_s", chart.Seconds}, {"_bytes", chart.Bytes}}

var shareFields = []string{"coverage", "goodput", "communication_share", "finishing", "gap", "change", "optimal", "spread"}

// fieldMeasure is a column of records, which have a row for each result. Its name may leave out its unit.
func fieldMeasure(records Table, name string) (measure, error) {
	var fields []measure
	for column, heading := range records.Header {
		m := describeField(heading)
		m.of = func(result int) (float64, bool) { return numberIn(records.Rows[result][column]) }
		isText := func(row []string) bool {
			_, isNumber := numberIn(row[column])
			return !isNumber && row[column] != ""
		}
		isGiven := func(row []string) bool { return row[column] != "" }
		if slices.ContainsFunc(records.Rows, isText) || !slices.ContainsFunc(records.Rows, isGiven) || listsParts(heading) {
			continue
		}
		if settings.Normal(name) == heading || settings.Normal(name) == m.file {
			return m, nil
		}
		fields = append(fields, m)
	}
	var names []string
	for _, m := range fields {
		names = append(names, m.file)
	}
	return measure{}, fmt.Errorf("these results have no number named %q; choose from %s", name, strings.Join(names, ", "))
}

// listsParts reports whether a column names ranks, hosts or a setting, though it may look like a number.
func listsParts(heading string) bool {
	lists := []string{"trial", "finished", "died", "missed_data", "waiting", "aborted", "unreachable", "unserved"}
	return slices.Contains(lists, heading) || strings.HasPrefix(heading, "failed_") || strings.Contains(heading, ".")
}

func describeField(heading string) measure {
	m := measure{file: heading, ofAllTrials: heading == "coverage" || heading == "finishing", decides: heading == "time_s"}
	for _, u := range fieldUnits {
		if stem, has := strings.CutSuffix(heading, u.suffix); has {
			m.Unit = u.unit
			if u.unit != chart.Number && heading != "link_bytes" {
				m.file = stem
			}
			break
		}
	}
	if slices.Contains(shareFields, heading) {
		m.Unit = chart.Share
	}
	m.Label = strings.ReplaceAll(strings.Replace(m.file, "_per_s", " a second", 1), "_", " ")
	m.title = capitalised(m.Label)
	return m
}

// numberIn reads true as 1, so that its mean is a share of the trials.
func numberIn(cell string) (float64, bool) {
	if cell == "true" || cell == "false" {
		return oneIf(cell == "true"), true
	}
	number, err := strconv.ParseFloat(cell, 64)
	return number, err == nil
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
