package ibdiag

import (
	"regexp"
	"strings"

	"github.com/fabricsim/fabricsim/topology/inventory"
)

// managedPrefix starts the description of a managed switch: MF0;leaf05:MSB7800/U1.
const managedPrefix = "MF0;"

var (
	hostPattern    = regexp.MustCompile(`^\w[\w.-]*$`)
	unitPattern    = regexp.MustCompile(`^(?i)(hca-\d|mlx\d_|mthca\d|qib\d|hfi1_|ib[ops]\d)`)
	factoryPattern = regexp.MustCompile(`(?i)connectx|connect-?ib|infinihost|bluefield|\bhca\b`)
)

// hostOf reads an HCA's description, which the host sets to its own name and the HCA's. The host is
// empty if the description is the factory's, or was set before the host knew its name.
func hostOf(description string) (host, unit string) {
	words := strings.Fields(description)
	if len(words) == 0 || !hostPattern.MatchString(words[0]) || strings.Split(words[0], ".")[0] == "localhost" {
		return "", ""
	}
	switch {
	case len(words) > 1 && unitPattern.MatchString(words[1]):
		return words[0], words[1]
	case unitPattern.MatchString(words[0]) || factoryPattern.MatchString(description):
		return "", ""
	case len(words) == 1:
		return words[0], ""
	case len(words) == 2 && strings.ContainsAny(words[1], "0123456789"):
		return words[0], words[1]
	}
	return "", ""
}

func isAggregator(description string) bool { return strings.Contains(description, "Aggregation Node") }

// switchName shortens a managed switch's description to its host name, and its slot if it is a chip
// of a director: MF0;core:CS7520/L01/U1 gives core/L01.
func switchName(description string) string {
	rest, managed := strings.CutPrefix(description, managedPrefix)
	name, model, _ := strings.Cut(rest, ":")
	if !managed {
		return description
	}
	if _, slot, found := strings.Cut(strings.TrimSuffix(model, "/U1"), "/"); found {
		return name + "/" + slot
	}
	return name
}

// nameDevice fills in what a device's description tells.
func nameDevice(device *inventory.Device) {
	switch {
	case device.Kind != inventory.HCA:
		device.Name = switchName(device.Description)
	case isAggregator(device.Description):
		device.Kind = inventory.Aggregator
	default:
		device.Name, device.Unit = hostOf(device.Description)
	}
}

// guessKind is for a device that iblinkinfo shows only as the far end of a cable.
func guessKind(far port) inventory.Kind {
	_, unit := hostOf(far.description)
	if far.number <= maxHCAPorts && (unit != "" || isAggregator(far.description) || factoryPattern.MatchString(far.description)) {
		return inventory.HCA
	}
	return inventory.Switch
}
