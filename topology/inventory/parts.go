package inventory

import (
	"fmt"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Kind says what a device is.
type Kind uint8

// The kinds of device. Routers and SHARP aggregation nodes are cabled like HCAs but are not hosts.
const (
	HCA Kind = iota
	Switch
	Router
	Aggregator
)

func (k Kind) String() string { return [...]string{"HCA", "switch", "router", "aggregation node"}[k] }

// MarshalText implements [encoding.TextMarshaler].
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// GUID identifies a device or a port. Zero means unknown.
type GUID uint64

func (g GUID) String() string { return fmt.Sprintf("0x%016x", uint64(g)) }

// MarshalText implements [encoding.TextMarshaler], since a GUID does not fit a JSON number.
func (g GUID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// LID is a port's address in its subnet.
type LID uint16

// MaxLID is the last unicast LID.
const MaxLID LID = 0xbfff

// Assigned tells a real address from the 0 or 65535 of a port that the subnet manager has not set up.
func (l LID) Assigned() bool { return l > 0 && l <= MaxLID }

// Device is a switch, an HCA or another thing with ports.
type Device struct {
	Kind        Kind
	GUID        GUID
	Description string
	// Name is an HCA's host, or any other device's own name. [Build] makes one up from the GUID
	// where it is empty, or shared by several switches.
	Name string
	// Unit tells the HCAs of one host apart, such as mlx5_0.
	Unit string
	// LID is a switch's address. Other devices have one for each port.
	LID LID
	// Ports is the number of ports, or zero if it is unknown.
	Ports int
	// Level is a switch's level. If every switch has zero, [Build] infers them.
	Level int
}

// End is the port at one end of a cable. A switch's ports bear the switch's GUID and LID.
type End struct {
	// Device is an index into Parts.Devices.
	Device int
	Port   int
	GUID   GUID
	LID    LID
}

// Signal is how a cable runs, such as 4xEDR. It is zero if that is unknown.
type Signal struct {
	Width int
	Speed string
}

func (s Signal) String() string {
	if s == (Signal{}) {
		return "unknown"
	}
	return fmt.Sprintf("%dx%s", s.Width, s.Speed)
}

// Cable joins two ports.
type Cable struct {
	Ends    [2]End
	Signal  Signal
	Rate    units.Rate
	Latency units.Time
	// Line is where a file first lists the cable, or zero.
	Line int
}

// Parts is a fabric as a file lists it.
type Parts struct {
	Devices []Device
	Cables  []Cable
	Damage  Damage
	// Uncounted is set if the file says which switches are joined, but not by how many cables.
	Uncounted bool
}

// Limits on the parts of a fabric that is read or edited.
const (
	maxDevices = 1 << 21
	MaxCables  = 1 << 22
)

// CheckSize refuses parts that are over the limits.
func (p *Parts) CheckSize() error {
	if len(p.Devices) > maxDevices || len(p.Cables) > MaxCables {
		return fmt.Errorf("the fabric is over the limit of %d devices and %d cables", maxDevices, MaxCables)
	}
	return nil
}

// Flaw is something wrong with a file that did not stop us from reading it.
type Flaw struct {
	// Line is zero if the flaw is in no one line.
	Line  int
	Cause string
}

func (f Flaw) String() string {
	if f.Line == 0 {
		return f.Cause
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Cause)
}

// Damage lists the first flaws found, and counts the rest.
type Damage struct {
	Flaws []Flaw
	More  int
}

const maxFlaws = 100

// Addf records a flaw.
func (d *Damage) Addf(line int, format string, args ...any) {
	if len(d.Flaws) == maxFlaws {
		d.More++
		return
	}
	d.Flaws = append(d.Flaws, Flaw{line, fmt.Sprintf(format, args...)})
}
