package device

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Link is a port's link layer.
type Link string

// The link layers.
const (
	InfiniBand Link = "InfiniBand"
	Ethernet   Link = "Ethernet"
)

// Active is the state of a port that works.
const Active = "active"

// Port is one port of an RDMA device.
type Port struct {
	Device     string      `json:"device"`
	Number     int         `json:"port"`
	State      string      `json:"state"`
	Link       Link        `json:"link"`
	MTU        units.Bytes `json:"mtu_bytes"`
	MaxMessage units.Bytes `json:"max_message_bytes"`
	LID        uint16      `json:"lid"`
	GID        netip.Addr  `json:"gid"`
	GIDIndex   int         `json:"gid_index"`
	// ByGID is set if packets are addressed by GID, and not by LID alone.
	ByGID bool `json:"by_gid"`
}

func (p Port) String() string { return fmt.Sprintf("%s:%d", p.Device, p.Number) }

// MaxDatagram is the size of the largest multicast. An InfiniBand group takes its MTU from IPoIB's
// broadcast group, where 2 KiB is usual whatever the port's.
func (p Port) MaxDatagram() units.Bytes {
	if p.Link == InfiniBand {
		return min(p.MTU, 2*units.KiB)
	}
	return p.MTU
}

// Choose picks a port for each rail. A name is DEVICE or DEVICE:PORT. Without names it takes the
// first active ports of one link layer, InfiniBand if there is any.
func Choose(ports []Port, names []string, rails int) ([]Port, error) {
	free := slices.DeleteFunc(slices.Clone(ports), func(p Port) bool { return p.State != Active })
	var chosen []Port
	for _, name := range names {
		i := slices.IndexFunc(free, func(p Port) bool { return name == p.Device || name == p.String() })
		if i < 0 {
			return nil, fmt.Errorf("%q names no active port that is not taken; this host has %s", name, describe(ports))
		}
		chosen = append(chosen, free[i])
		free = slices.Delete(free, i, i+1)
	}
	if len(names) == 0 {
		native := slices.ContainsFunc(free, func(p Port) bool { return p.Link == InfiniBand })
		chosen = slices.DeleteFunc(free, func(p Port) bool { return native && p.Link != InfiniBand })
	}
	if len(chosen) < rails {
		return nil, fmt.Errorf("each rail needs an active port, and there are %d for %d; this host has %s", len(chosen), rails, describe(ports))
	}
	return chosen[:rails], nil
}

func describe(ports []Port) string {
	var list []string
	for _, p := range ports {
		list = append(list, fmt.Sprintf("%v (%s, %s)", p, p.Link, p.State))
	}
	return strings.Join(list, ", ")
}
