package ibdiag

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

// HostPort is a port of one of a host's adapters.
type HostPort struct {
	// Unit names the adapter, such as mlx5_0.
	Unit   string
	Number int
	Active bool
	// Ethernet tells RoCE from InfiniBand.
	Ethernet bool
	// Rate is the data rate. It is zero if the output has none, as that of ibv_devinfo without -v.
	Rate units.Rate
}

// portFields is a port and its "key: value" lines, with the keys in lower case.
type portFields struct {
	HostPort
	line   int
	values map[string]string
}

// ParseHostPorts reads the output of ibstat or ibv_devinfo. Ports come in order of adapter and number.
func ParseHostPorts(text string) ([]HostPort, error) {
	listed, err := listHostPorts(text)
	if err != nil {
		return nil, err
	}
	ports := make([]HostPort, len(listed))
	for i, p := range listed {
		if key := p.missingKey(listed[0]); key != "" {
			return nil, fmt.Errorf("line %d: port %d of %s has no %s; the output may be cut short", p.line, p.Number, p.Unit, key)
		}
		if ports[i], err = p.interpret(); err != nil {
			return nil, fmt.Errorf("line %d: port %d of %s: %w", p.line, p.Number, p.Unit, err)
		}
	}
	slices.SortStableFunc(ports, func(a, b HostPort) int { return hostlist.Compare(a.Unit, b.Unit) })
	return ports, nil
}

func listHostPorts(text string) (ports []portFields, err error) {
	unit := ""
	unitLine := 0
	before := 0 // counts the ports of earlier adapters
	err = eachLine(text, func(number int, line string) error {
		key, value, _ := strings.Cut(line, ":")
		key = strings.ToLower(key)
		value = strings.TrimSpace(value)
		c := cursor{rest: key + " " + value}
		switch {
		case strings.HasPrefix(key, "ca '"):
			unit = strings.Trim(line[len("CA "):], "'")
			unitLine = number
			before = len(ports)
		case key == "hca_id":
			unit = value
			unitLine = number
			before = len(ports)
		case unit != "" && c.accept("port ") && c.atDigit():
			ports = append(ports, portFields{HostPort{Unit: unit, Number: c.port(10)}, number, map[string]string{}})
		case len(ports) > before:
			ports[len(ports)-1].values[key] = value
		}
		return c.err
	})
	if err == nil && len(ports) == before {
		err = fmt.Errorf("line %d: adapter %q has no port; the output may be cut short", unitLine, unit)
	}
	return ports, err
}

// missingKey names a line that a port must have: one that the first port has, or one that the tool
// always prints after another.
func (p portFields) missingKey(first portFields) string {
	for _, pair := range [][2]string{
		{"physical state", "port guid"}, {"max_msg_sz", "active_speed"}, {"link layer", "link layer"}, {"link_layer", "link_layer"},
	} {
		if _, expected := first.values[pair[0]]; expected && p.values[pair[1]] == "" {
			return pair[1]
		}
	}
	if p.values["state"] == "" {
		return "state"
	}
	return ""
}

func (p portFields) interpret() (HostPort, error) {
	port := p.HostPort
	state := strings.ToLower(p.values["state"])
	layer := strings.ToLower(p.values["link layer"] + p.values["link_layer"])
	if !slices.Contains([]string{"", "infiniband", "ib", "ethernet", "unknown", "unspecified"}, layer) {
		return port, fmt.Errorf("%q is not a link layer", layer)
	}
	port.Active = strings.Contains(state, "active")
	port.Ethernet = layer == "ethernet"
	total := p.values["rate"]
	speed := p.values["active_speed"]
	switch {
	case !port.Active || total == "" && speed == "":
		return port, nil
	case total != "":
		port.Rate = totalRate(total, port.Ethernet)
	default:
		port.Rate = laneRate(p.values["active_width"], speed, port.Ethernet)
	}
	if !(port.Rate > 0) || port.Rate == units.Unlimited {
		return port, fmt.Errorf("%q is not a rate", cmp.Or(total, speed))
	}
	return port, nil
}

// totalRate reads ibstat's "56" or "40 (FDR10)".
func totalRate(total string, ethernet bool) units.Rate {
	if ethernet || strings.Contains(total, "FDR10") {
		return leadingRate(total)
	}
	return DataRate(leadingRate(total))
}

// laneRate reads ibv_devinfo's "4X (2)" and "25.0 Gbps (32)". It is zero if the speed is cut short.
func laneRate(width, speed string, ethernet bool) units.Rate {
	if !strings.HasSuffix(speed, ")") {
		return 0
	}
	if strings.HasSuffix(speed, "(8)") { // Only this code tells FDR10 from QDR.
		speed += " FDR10"
	}
	lanes, _, _ := strings.Cut(strings.ToUpper(width), "X")
	signal := parseSignal(lanes, speed)
	if ethernet {
		return units.Rate(signal.Width) * leadingRate(speed)
	}
	return rates[signal]
}

func leadingRate(text string) units.Rate {
	number, _, _ := strings.Cut(text, " ")
	gbps, _ := strconv.ParseFloat(number, 64)
	return units.Rate(gbps) * units.Gbps
}
