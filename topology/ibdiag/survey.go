package ibdiag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxHCAPorts is the most ports that an HCA has.
const maxHCAPorts = 2

// port is a port as one line shows it. Formats leave out different fields.
type port struct {
	kind        inventory.Kind
	node, guid  inventory.GUID // of the device and of the port
	description string
	number      int
	lid         inventory.LID
}

// identity tells devices apart: by their GUID where the format has it, and otherwise by what there is.
type identity struct {
	guid        inventory.GUID
	lid         inventory.LID
	description string
}

func (p port) identity() identity {
	switch {
	case p.node != 0:
		return identity{guid: p.node}
	case p.guid == 0:
		return identity{lid: p.lid, description: p.description}
	case p.kind == inventory.Switch:
		return identity{guid: p.guid}
	}
	// The ports of one HCA have consecutive GUIDs.
	return identity{guid: p.guid - inventory.GUID(p.number), description: "port of " + p.description}
}

// socket is a port of a known device.
type socket struct{ device, port int32 }

// survey gathers what a dump says. A whole dump lists every cable twice, once from each end.
type survey struct {
	parts    inventory.Parts
	devices  map[identity]int
	cables   map[[2]socket]int
	listedBy []uint8 // by cable, a bit for each end
	// sockets counts each switch's lines, in a format that has one for every port.
	sockets map[int]int
}

func newSurvey() *survey {
	return &survey{devices: map[identity]int{}, cables: map[[2]socket]int{}, sockets: map[int]int{}}
}

// device finds or enters the device that a port belongs to.
func (s *survey) device(line int, p port) int {
	index, known := s.devices[p.identity()]
	if !known {
		index = len(s.parts.Devices)
		s.devices[p.identity()] = index
		s.parts.Devices = append(s.parts.Devices, inventory.Device{Kind: p.kind, GUID: cmp.Or(p.node, p.guid), Description: strings.Clone(p.description)})
	}
	device := &s.parts.Devices[index]
	if device.Kind != p.kind {
		s.parts.Damage.Addf(line, "%v is listed as both %v and %v", device.GUID, device.Kind, p.kind)
	}
	if p.kind == inventory.Switch {
		device.LID = cmp.Or(device.LID, p.lid)
	} else if p.node == 0 && p.guid != 0 {
		device.GUID = min(device.GUID, p.guid)
	}
	return index
}

// socket records a port in a format that has a line for each port of a switch, cabled or not.
func (s *survey) socket(line int, p port) {
	index := s.device(line, p)
	if p.kind == inventory.Switch {
		s.parts.Devices[index].Ports = max(s.parts.Devices[index].Ports, p.number)
		s.sockets[index]++
	}
}

// cable records a cable as seen from its near end.
func (s *survey) cable(line int, near, far port, signal inventory.Signal, rate units.Rate) error {
	cable := inventory.Cable{Signal: signal, Rate: cmp.Or(rate, rates[signal]), Line: line}
	var key [2]socket
	for side, p := range [2]port{near, far} {
		if p.number == 0 {
			return fmt.Errorf("no cable can be in port 0 of %q", p.description)
		}
		cable.Ends[side] = inventory.End{Device: s.device(line, p), Port: p.number, GUID: p.guid, LID: p.lid}
		key[side] = socket{int32(cable.Ends[side].Device), int32(p.number)}
	}
	nearSide := 0
	if cmp.Or(key[0].device-key[1].device, key[0].port-key[1].port) > 0 {
		slices.Reverse(key[:])
		slices.Reverse(cable.Ends[:])
		nearSide = 1
	}
	index, known := s.cables[key]
	if known {
		s.reconcile(&s.parts.Cables[index], cable)
	} else {
		index = len(s.parts.Cables)
		s.cables[key] = index
		s.parts.Cables = append(s.parts.Cables, cable)
		s.listedBy = append(s.listedBy, 0)
	}
	s.listedBy[index] |= 1 << nearSide
	return s.parts.CheckSize()
}

// reconcile completes a cable from its second listing. Where the two differ, the first stands.
func (s *survey) reconcile(first *inventory.Cable, second inventory.Cable) {
	if first.Signal != second.Signal {
		s.parts.Damage.Addf(second.Line, "the cable is %v here but %v on line %d", second.Signal, first.Signal, first.Line)
	}
	if first.Rate == 0 {
		first.Signal = second.Signal
		first.Rate = second.Rate
	}
	for side, other := range second.Ends {
		end := &first.Ends[side]
		if end.LID.Assigned() && other.LID.Assigned() && end.LID != other.LID {
			s.parts.Damage.Addf(second.Line, "%s has LID %d here but %d on line %d", s.portName(*end), other.LID, end.LID, first.Line)
		}
		end.GUID = cmp.Or(end.GUID, other.GUID)
		end.LID = cmp.Or(end.LID, other.LID)
	}
}

func (s *survey) portName(end inventory.End) string {
	return fmt.Sprintf("port %d of %q", end.Port, s.parts.Devices[end.Device].Description)
}

// aside looks at a line that is no record. A tool's complaint means that it could not see everything.
func (s *survey) aside(number int, line string) {
	if strings.Contains(line, "ibwarn") || strings.Contains(line, "iberror") || strings.Contains(line, "bad status") {
		s.parts.Damage.Addf(number, "the tool met an error, so parts may be missing: %.120s", line)
	}
}

// finish names the devices and reports what is missing or doubtful.
func (s *survey) finish() inventory.Parts {
	s.finishCables()
	seen := map[[2]string]bool{}
	for i := range s.parts.Devices {
		device := &s.parts.Devices[i]
		nameDevice(device)
		unit := [2]string{device.Name, device.Unit}
		if seen[unit] && device.Unit != "" {
			s.parts.Damage.Addf(0, "several HCAs are called %q; they count as one host's", device.Description)
		}
		seen[unit] = true
		if 0 < s.sockets[i] && s.sockets[i] < device.Ports {
			s.parts.Damage.Addf(0, "only %d of the %d ports of %q are listed; the dump may be cut short", s.sockets[i], device.Ports, device.Description)
		}
	}
	if len(s.parts.Cables) < 2 {
		s.parts.Damage.Addf(0, "the dump has fewer than two cables; it may be cut short")
	}
	return s.parts
}

func (s *survey) finishCables() {
	devices := s.parts.Devices
	damage := &s.parts.Damage
	lids := map[inventory.LID]int{}
	for i := range s.parts.Cables {
		cable := &s.parts.Cables[i]
		if listed := s.listedBy[i]; listed != 0b11 {
			damage.Addf(cable.Line, "%s does not list its end of this cable; the dump may be cut short", s.portName(cable.Ends[listed&1]))
		}
		if cable.Rate == 0 {
			damage.Addf(cable.Line, "the cable's width or speed is unknown")
		}
		for side := range cable.Ends {
			end := &cable.Ends[side]
			if device := &devices[end.Device]; device.Kind == inventory.Switch {
				end.GUID = device.GUID
				end.LID = device.LID
			}
			if owner, taken := lids[end.LID]; taken && owner != end.Device && end.LID.Assigned() {
				damage.Addf(cable.Line, "%q and %q both have LID %d", devices[owner].Description, devices[end.Device].Description, end.LID)
			}
			lids[end.LID] = end.Device
		}
	}
}
