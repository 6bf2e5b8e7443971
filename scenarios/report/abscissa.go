package report

import (
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// abscissa is what curves of runs are drawn against.
type abscissa struct {
	chart.Axis
	// place gives a result's position, and what else tells it from the others besides its operation and algorithm.
	place func(r *result) (x float64, others string)
}

// abscissaOf is the size if that varies, or else the last swept number that does, or else the ranks.
func abscissaOf(summaries []summary) (_ abscissa, exists bool) {
	sized := slices.DeleteFunc(slices.Clone(summaries), func(s summary) bool { return s.Typical.Size == 0 })
	if varies(sized, func(s *summary) int64 { return int64(s.Typical.Size) }) {
		return abscissa{sizeAxis(), func(r *result) (float64, string) {
			traits := runTraits(r)
			return float64(r.Size), phrase(traits[1], traits[4])
		}}, true
	}
	ranksVary := varies(summaries, func(s *summary) int { return s.Typical.Ranks })
	axis, position, isSwept := sweptAxis(summaries, func(s *summary) scenarios.Swept { return s.Sweep })
	// Failures change the ranks too, by the way. Any other key that does is better told by them.
	if isSwept && (!ranksVary || ranksFollow(summaries, position)) {
		return abscissa{axis, func(r *result) (float64, string) {
			x, _ := r.Sweep[position].Number()
			return x, phrase(runTraits(r)[2], sweepWithout(r.Sweep, "job.operation", "job.ranks", "job.size", "job.algorithm", r.Sweep[position].Key))
		}}, true
	}
	return abscissa{chart.Axis{Label: "ranks", Unit: chart.Count, Log: true}, func(r *result) (float64, string) {
		traits := runTraits(r)
		return float64(r.Ranks), phrase(traits[2], traits[4])
	}}, ranksVary
}

// ranksFollow reports whether the axis is one of failures, and the only thing that changes the ranks.
func ranksFollow(summaries []summary, position int) bool {
	ranks := map[string]int{}
	for _, s := range summaries {
		value := s.Sweep[position].Text()
		if known, seen := ranks[value]; seen && known != s.MostRanks {
			return false
		}
		ranks[value] = s.MostRanks
	}
	return strings.HasPrefix(summaries[0].Sweep[position].Key, "failures.")
}

// sweptAxis finds the last key of a sweep whose values are different numbers of one unit.
func sweptAxis[R any](rows []R, sweep func(*R) scenarios.Swept) (_ chart.Axis, position int, exists bool) {
	if len(rows) == 0 {
		return chart.Axis{}, 0, false
	}
	for position, first := range slices.Backward(sweep(&rows[0])) {
		_, unit := first.Number()
		numbers := make([]float64, len(rows))
		for i := range rows {
			number, own := sweep(&rows[i])[position].Number()
			if own != unit && number != 0 || own == spec.NoNumber {
				unit = spec.NoNumber
			}
			numbers[i] = number
		}
		if least, most := slices.Min(numbers), slices.Max(numbers); unit != spec.NoNumber && least < most {
			const logFrom = 30
			return chart.Axis{Label: keyLabel(first.Key), Unit: chartUnits[unit], Log: least > 0 && most >= logFrom*least}, position, true
		}
	}
	return chart.Axis{}, 0, false
}

var chartUnits = map[spec.Unit]chart.Unit{
	spec.OfOne: chart.Share, spec.InSeconds: chart.Seconds, spec.InBytes: chart.Bytes, spec.InBitsPerSecond: chart.BitsPerSecond,
}

// keyLabel reads "failures.0.random_hosts" as "failed hosts", and "fabric.link.rate" as "link rate".
func keyLabel(key string) string {
	parts := strings.Split(key, ".")
	last := parts[len(parts)-1]
	if kind, isDrawn := strings.CutPrefix(last, "random_"); isDrawn {
		return "failed " + kind
	}
	if last == "at" {
		return "time of the failure"
	}
	if len(parts) > 2 && strings.Trim(parts[len(parts)-2], "0123456789") != "" {
		last = parts[len(parts)-2] + " " + last
	}
	return strings.ReplaceAll(last, "_", " ")
}
