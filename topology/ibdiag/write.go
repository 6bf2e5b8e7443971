package ibdiag

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxPorts is the most ports that InfiniBand can number on one device.
const maxPorts = 254

// firstMadeUpGUID has the bit that marks an address as locally assigned.
const firstMadeUpGUID inventory.GUID = 0x02 << 56

// WriteNetDiscover writes a fabric as ibnetdiscover would, which is also what ibsim loads. It makes
// up the GUIDs that are missing. A rate that no width and speed give is written as the nearest that
// does, followed by a remark from which [ParseNetDiscover] takes the exact one.
func WriteNetDiscover(w io.Writer, inv *inventory.Inventory) error {
	devices := exportable(inv.Devices)
	plugs := make([][]plug, len(devices))
	for i := range inv.Cables {
		cable := &inv.Cables[i]
		for side, end := range cable.Ends {
			plugs[end.Device] = append(plugs[end.Device], plug{cable, end, cable.Ends[side^1]})
			devices[end.Device].Ports = max(devices[end.Device].Ports, end.Port)
		}
	}
	if i := slices.IndexFunc(devices, func(d inventory.Device) bool { return d.Ports > maxPorts }); i >= 0 {
		return fmt.Errorf("%s has %d ports, but InfiniBand numbers at most %d", devices[i].Name, devices[i].Ports, maxPorts)
	}
	out := netWriter{bufio.NewWriter(w), devices, map[units.Rate]string{}}
	fmt.Fprint(out, "#\n# Topology file: written by fabricsim\n#\n")
	for i, device := range devices {
		out.writeHeader(device)
		slices.SortStableFunc(plugs[i], func(a, b plug) int { return a.near.Port - b.near.Port })
		for _, p := range plugs[i] {
			out.writeCable(p)
		}
	}
	return out.Flush()
}

// plug is a cable as seen from one end.
type plug struct {
	cable     *inventory.Cable
	near, far inventory.End
}

// exportable gives every device a GUID, and a description that cannot break out of its quotes.
func exportable(devices []inventory.Device) []inventory.Device {
	const step = maxPorts + 2 // leaves room for the ports' GUIDs
	devices = slices.Clone(devices)
	last := firstMadeUpGUID
	for _, device := range devices {
		last = max(last, device.GUID)
	}
	for i := range devices {
		device := &devices[i]
		if device.GUID == 0 {
			last += step
			device.GUID = last
			device.Description = cmp.Or(device.Description, strings.TrimSpace(device.Name+" "+device.Unit))
		}
		if device.Kind == inventory.Aggregator {
			device.Kind = inventory.HCA
		}
		device.Ports = max(device.Ports, 1)
		device.Description = strings.Map(func(r rune) rune {
			if r == '"' || unicode.IsControl(r) {
				return '_'
			}
			return r
		}, device.Description)
	}
	return devices
}

type netWriter struct {
	*bufio.Writer
	devices []inventory.Device
	signals map[units.Rate]string
}

func (w netWriter) writeHeader(d inventory.Device) {
	word := recordWords[d.Kind]
	fmt.Fprintf(w, "\nvendid=0x0\ndevid=0x0\n%sguid=%#x\n", strings.ToLower(word), uint64(d.GUID))
	fmt.Fprintf(w, "%s\t%d \"%s\"\t\t# \"%s\"", word, d.Ports, d.Kind.Label(d.GUID), d.Description)
	if d.Kind == inventory.Switch {
		fmt.Fprintf(w, " enhanced port 0 lid %d lmc 0", d.LID)
	}
	fmt.Fprintln(w)
}

func (w netWriter) writeCable(p plug) {
	far := w.devices[p.far.Device]
	fmt.Fprintf(w, "%s\t\"%s\"%s\t\t# ", w.port(p.near), far.Kind.Label(far.GUID), w.port(p.far))
	if w.devices[p.near.Device].Kind != inventory.Switch {
		fmt.Fprintf(w, "lid %d lmc 0 ", p.near.LID)
	}
	// On a port's line, ibsim takes any "=" for an option.
	fmt.Fprintf(w, "\"%s\" lid %d %s\n", strings.ReplaceAll(far.Description, "=", "_"), p.far.LID, w.signal(p.cable))
}

func (w netWriter) port(end inventory.End) string {
	device := w.devices[end.Device]
	if device.Kind == inventory.Switch {
		return fmt.Sprintf("[%d]", end.Port)
	}
	return fmt.Sprintf("[%d](%x)", end.Port, uint64(cmp.Or(end.GUID, device.GUID+inventory.GUID(end.Port))))
}

func (w netWriter) signal(cable *inventory.Cable) string {
	if rates[cable.Signal] == cable.Rate {
		return cable.Signal.String()
	}
	if _, known := w.signals[cable.Rate]; !known {
		nearest := nearestSignal(cable.Rate)
		exact := strconv.FormatFloat(float64(cable.Rate), 'f', -1, 64) + "b/s"
		if cable.Rate == units.Unlimited {
			exact = cable.Rate.String()
		}
		w.signals[cable.Rate] = nearest.String()
		if rates[nearest] != cable.Rate {
			w.signals[cable.Rate] += " " + exactRate + " " + exact
		}
	}
	return w.signals[cable.Rate]
}
