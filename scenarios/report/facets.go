package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/topology/units"
)

// facet is one of the things that tell cases apart, with its value in one case.
type facet struct {
	// key names it in a scenario, and label on an axis or a selector.
	key, label string
	// value is as on an axis, and phrase as in a title: "8" and "8 ranks".
	value, phrase string
	number        float64
	unit          spec.Unit
	role          role
}

type role uint8

const (
	condition role = iota
	// rivalry tells apart what competes for the same job.
	rivalry
	// subject tells apart what shares no chart.
	subject
	// consequence follows from the others, as the ranks do from failures.
	consequence
)

func namedFacet(key, name string, as role) facet {
	return facet{key: key, label: keyLabel(key), value: name, phrase: name, role: as}
}

func sizeFacet(size units.Bytes) facet {
	f := namedFacet("job.size", onlyIf(size > 0, size.String()), condition)
	f.number = float64(size)
	f.unit = spec.InBytes
	return f
}

func ranksFacet(ranks int, noun string, as role) facet {
	return facet{key: "job.ranks", label: noun, value: whole(ranks), phrase: whole(ranks) + " " + noun, number: float64(ranks), unit: spec.Plain, role: as}
}

// withSwept adds a facet for each swept key that has none yet.
func withSwept(swept scenarios.Swept, facets ...facet) []facet {
	for _, s := range swept {
		if slices.ContainsFunc(facets, func(f facet) bool { return f.key == s.Key }) {
			continue
		}
		f := facet{key: s.Key, label: sweptLabel(swept, s.Key), value: s.Text()}
		f.phrase = f.label + " " + f.value
		f.number, f.unit = s.Number()
		facets = append(facets, f)
	}
	return facets
}

// ranksRole is a condition if the scenario asks for several rank counts, and otherwise a consequence.
func ranksRole[R any](results []R, of func(*R) (swept scenarios.Swept, trial, ranks int)) role {
	type place struct {
		point string
		trial int
	}
	known := map[place]int{}
	for i := range results {
		swept, trial, ranks := of(&results[i])
		at := place{swept.String(), trial}
		isSwept := slices.ContainsFunc(swept, func(s spec.Setting) bool { return s.Key == "job.ranks" })
		if earlier, seen := known[at]; isSwept || seen && earlier != ranks {
			return condition
		}
		known[at] = ranks
	}
	return consequence
}

// axisOf spaces a facet's values by their numbers if all have one unit, and otherwise names them in turn.
func axisOf(values []facet) chart.Axis {
	axis := chart.Axis{Label: values[0].label}
	largest := slices.MaxFunc(values, func(a, b facet) int { return cmp.Compare(a.number, b.number) })
	least := slices.MinFunc(values, func(a, b facet) int { return cmp.Compare(a.number, b.number) })
	isOdd := func(f facet) bool { return f.unit == spec.NoNumber || f.unit != largest.unit && f.number != 0 }
	if slices.ContainsFunc(values, isOdd) {
		for _, f := range values {
			if !slices.Contains(axis.Names, f.value) {
				axis.Names = append(axis.Names, f.value)
			}
		}
		return axis
	}
	const logFrom = 30
	axis.Unit = chartUnits[largest.unit]
	axis.Log = least.number > 0 && largest.number >= logFrom*least.number
	isFraction := func(f facet) bool { return f.number != float64(int64(f.number)) }
	if largest.unit == spec.Plain && !slices.ContainsFunc(values, isFraction) {
		axis.Unit = chart.Count
	}
	if largest.key == "job.size" || largest.key == "job.ranks" {
		axis.Log = true
	}
	return axis
}

var chartUnits = map[spec.Unit]chart.Unit{
	spec.OfOne: chart.Share, spec.InSeconds: chart.Seconds, spec.InBytes: chart.Bytes, spec.InBitsPerSecond: chart.BitsPerSecond,
}

// sweptLabel is a key's label, or the key itself if another of the sweep has the same.
func sweptLabel(swept scenarios.Swept, key string) string {
	label := keyLabel(key)
	if slices.ContainsFunc(swept, func(s spec.Setting) bool { return s.Key != key && keyLabel(s.Key) == label }) {
		return key
	}
	return label
}

// keyLabel reads "failures.0.random_hosts" as "failed hosts", and "fabric.link.rate" as "link rate".
func keyLabel(key string) string {
	parts := strings.Split(key, ".")
	words := slices.DeleteFunc(slices.Clone(parts[:len(parts)-1]), func(part string) bool {
		return slices.Contains([]string{"fabric", "job", "tree", "fat_tree", "training"}, part) || strings.Trim(part, "0123456789") == ""
	})
	label := strings.ReplaceAll(strings.Join(append(words, parts[len(parts)-1]), " "), "_", " ")
	if kind, isDrawn := strings.CutPrefix(label, "failures random "); isDrawn {
		return "failed " + kind
	}
	return cmp.Or(plainerLabels[label], label)
}

var plainerLabels = map[string]string{
	"failures at": "time of the failure", "failures until": "end of the failure", "failures every": "period of the failure",
	"failures mtbf": "MTBF", "failures repair": "time to repair", "failures rate": "degraded rate", "failures slowdown": "stragglers' slowdown",
	"failures hosts": "failed hosts", "failures switch": "failed switch", "failures link": "failed link", "failures nic": "failed NIC",
	"recovery interval": "checkpoint interval", "recovery multicast": "recovery by", "recovery detection": "time to detect",
	"multicast planner": "planner", "multicast rule": "rule", "multicast objective": "planned for",
}
