package replay

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Remarks name the stations whose processors or ports will distort the times.
func Remarks(stations []verbs.Station) (remarks []string) {
	remark := func(format string, applies func(verbs.Station) bool) {
		if hosts := HostsOf(slices.DeleteFunc(slices.Clone(stations), func(s verbs.Station) bool { return !applies(s) })); hosts != "" {
			remarks = append(remarks, fmt.Sprintf(format, hosts))
		}
	}
	remark("ranks on %s share processors, so the times measure the scheduler", func(s verbs.Station) bool { return s.Crowded })
	remark("ranks on %s are bound to processors that are far from their ports", func(s verbs.Station) bool { return s.Far })
	return slices.Concat(remarks,
		belowUsual(stations, "a rate", func(p device.Port) units.Rate { return p.Rate }),
		belowUsual(stations, "an MTU", func(p device.Port) units.Bytes { return p.MTU }))
}

// belowUsual names the ports that have less of something than the median port.
func belowUsual[T units.Rate | units.Bytes](stations []verbs.Station, what string, of func(device.Port) T) (remarks []string) {
	var all []T
	owners := map[T]map[string][]verbs.Station{} // by value, and then by port
	for _, s := range stations {
		for _, port := range s.Ports {
			value := of(port)
			all = append(all, value)
			if owners[value] == nil {
				owners[value] = map[string][]verbs.Station{}
			}
			owners[value][port.String()] = append(owners[value][port.String()], s)
		}
	}
	slices.Sort(all)
	for _, value := range slices.Sorted(maps.Keys(owners)) {
		usual := all[len(all)/2]
		if value >= usual {
			break
		}
		for _, port := range slices.Sorted(maps.Keys(owners[value])) {
			remarks = append(remarks, fmt.Sprintf("%s on %s has %s of %v, where others have %v", port, HostsOf(owners[value][port]), what, value, usual))
		}
	}
	return remarks
}
