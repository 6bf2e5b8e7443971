// Package dump reads the files that describe a real cluster, gzipped or not, and tells their format
// from their content.
package dump

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Links supplies what a file does not say about its cables.
type Links struct {
	Latency units.Time
	// Rate, if not zero, replaces the rate of every cable, and with it the width and speed.
	Rate units.Rate
	// DefaultRate is for cables whose rate the file does not give. If it is zero, they are refused.
	DefaultRate units.Rate
}

// Read reads a fabric. What is doubtful in the file is in the inventory's Damage, which a caller
// should show.
func Read(path string, links Links) (*inventory.Inventory, error) {
	text, err := textfile.Read(path, MaxSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, links)
}

// Parse reads a fabric from text, as if from a file at path.
func Parse(path, text string, links Links) (*inventory.Inventory, error) {
	listing, err := List(path, text)
	if err != nil {
		return nil, err
	}
	return listing.Build(links)
}

// Listing is a fabric as its file lists it.
type Listing struct {
	parts inventory.Parts
	// origin names the file and its format.
	origin string
}

// List reads the parts of a fabric from text, as if from a file at path.
func List(path, text string) (*Listing, error) {
	text = plain(text)
	format, err := expect(path, text, Cabling)
	if err != nil {
		return nil, err
	}
	l := &Listing{origin: fmt.Sprintf("%s (%s)", path, format.Name)}
	if l.parts, err = format.parse(text); err != nil {
		return nil, fmt.Errorf("%s: %w", l.origin, err)
	}
	return l, nil
}

// UsualHostCable has the signal and the rate that most cables of HCAs have. They are zero if the file gives none.
func (l *Listing) UsualHostCable() (usual inventory.Cable) {
	counts := map[inventory.Cable]int{}
	for _, cable := range l.parts.Cables {
		atHost := func(end inventory.End) bool { return l.parts.Devices[end.Device].Kind == inventory.HCA }
		if cable.Rate == 0 || !slices.ContainsFunc(cable.Ends[:], atHost) {
			continue
		}
		kind := inventory.Cable{Signal: cable.Signal, Rate: cable.Rate}
		counts[kind]++
		if counts[kind] > counts[usual] {
			usual = kind
		}
	}
	return usual
}

// Build makes the fabric. It may be called again.
func (l *Listing) Build(links Links) (*inventory.Inventory, error) {
	parts := l.parts
	parts.Devices = slices.Clone(parts.Devices)
	parts.Cables = slices.Clone(parts.Cables)
	parts.Damage.Flaws = slices.Clone(parts.Damage.Flaws)
	inv, err := build(parts, links)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.origin, err)
	}
	return inv, nil
}

func build(parts inventory.Parts, links Links) (*inventory.Inventory, error) {
	givesRates := slices.ContainsFunc(parts.Cables, func(c inventory.Cable) bool { return c.Rate != 0 })
	for i := range parts.Cables {
		cable := &parts.Cables[i]
		if links.Rate != 0 && links.Rate != cable.Rate {
			cable.Signal = inventory.Signal{}
		}
		cable.Rate = cmp.Or(links.Rate, cable.Rate, links.DefaultRate)
		cable.Latency = links.Latency
	}
	inv, err := inventory.Build(parts)
	if err != nil {
		return nil, err
	}
	inv.Unrated = !givesRates && links.Rate == 0 && len(parts.Cables) > 0
	if cutOff := topology.NewHealth(inv.Fabric).Unreachable(); cutOff != nil {
		inv.Damage.Addf(0, "no cables join these hosts to the rest: %.200s", inv.HostList(cutOff))
	}
	return inv, nil
}

// ReadNICs lists the NICs that a host's jobs use: its active InfiniBand ports or, if it has none,
// its active Ethernet ports.
func ReadNICs(path string) ([]ibdiag.HostPort, error) {
	text, format, err := open(path, HostNICs, MaxSize)
	if err != nil {
		return nil, err
	}
	ports, err := ibdiag.ParseHostPorts(text)
	if err != nil {
		return nil, fmt.Errorf("%s (%s): %w", path, format.Name, err)
	}
	hasInfiniBand := slices.ContainsFunc(ports, func(p ibdiag.HostPort) bool { return p.Active && !p.Ethernet })
	ports = slices.DeleteFunc(ports, func(p ibdiag.HostPort) bool { return !p.Active || p.Ethernet && hasInfiniBand })
	if len(ports) == 0 {
		return nil, fmt.Errorf("%s (%s): no port is active", path, format.Name)
	}
	return ports, nil
}
