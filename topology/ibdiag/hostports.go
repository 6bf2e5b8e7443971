package ibdiag

import (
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
	unit, unitLine, before := "", 0, 0
	err = eachLine(text, func(number int, line string) error {
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.ToLower(key), strings.TrimSpace(value)
		c := cursor{rest: key + " " + value}
		switch {
		case strings.HasPrefix(key, "ca '"):
			unit, unitLine, before = strings.Trim(line[len("CA "):], "'"), number, len(ports)
		case key == "hca_id":
			unit, unitLine, before = value, number, len(ports)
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
	state, layer := strings.ToLower(p.values["state"]), strings.ToLower(p.values["link layer"]+p.values["link_layer"])
	if !slices.Contains([]string{"", "infiniband", "ib", "ethernet", "unknown", "unspecified"}, layer) {
		return port, fmt.Errorf("%q is not a link layer", layer)
	}
	port.Active, port.Ethernet = strings.Contains(state, "active"), layer == "ethernet"
	total, speed := p.values["rate"], p.values["active_speed"]
	if !port.Active || total+speed == "" {
		return port, nil
	}
	if total != "" {
		port.Rate = leadingRate(total)
		if !port.Ethernet && !strings.Contains(total, "FDR10") {
			port.Rate = DataRate(port.Rate)
		}
	} else {
		width, _, _ := strings.Cut(strings.ToUpper(p.values["active_width"]), "X")
		if strings.HasSuffix(speed, "(8)") { // ibv_devinfo tells FDR10 from QDR only by this code.
			speed += " FDR10"
		}
		signal := parseSignal(width, speed)
		port.Rate = rates[signal]
		if port.Ethernet {
			port.Rate = units.Rate(signal.Width) * leadingRate(speed)
		}
	}
	if !(port.Rate > 0) || port.Rate == units.Unlimited || total == "" && !strings.HasSuffix(p.values["active_speed"], ")") {
		return port, fmt.Errorf("%q is not a rate", total+speed)
	}
	return port, nil
}

func leadingRate(text string) units.Rate {
	number, _, _ := strings.Cut(text, " ")
	gbps, _ := strconv.ParseFloat(number, 64)
	return units.Rate(gbps) * units.Gbps
}
