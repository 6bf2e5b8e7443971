package device

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology/hostlist"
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
	Device string `json:"device"`
	Number int    `json:"port"`
	// State is Active, or says why the port cannot be used.
	State      string      `json:"state"`
	Link       Link        `json:"link"`
	MTU        units.Bytes `json:"mtu_bytes"`
	MaxMessage units.Bytes `json:"max_message_bytes"`
	LID        uint16      `json:"lid"`
	GID        netip.Addr  `json:"gid"`
	GIDIndex   int         `json:"gid_index"`
	// ByGID is set if packets are addressed by GID, and not by LID alone.
	ByGID bool `json:"by_gid"`
	// Rate is zero if it is not known.
	Rate units.Rate `json:"rate_bits_per_s"`
	// Subnet tells InfiniBand fabrics apart, by their prefix and their manager's LID.
	Subnet string `json:"subnet,omitempty"`
	// PKey is the key of the partition in use, and PKeyIndex its place in the port's table.
	PKey      uint16 `json:"pkey"`
	PKeyIndex uint16 `json:"pkey_index"`
	// SharedQueue is set if its connections take their receive buffers from one queue.
	SharedQueue     bool `json:"shared_receive_queue"`
	RelaxedOrdering bool `json:"relaxed_ordering"`
	// NearCPUs lists the processors on its side of the host, as Linux does: 0-15,32-47.
	NearCPUs string `json:"near_cpus,omitempty"`
}

func (p Port) String() string { return fmt.Sprintf("%s:%d", p.Device, p.Number) }

// Choose picks a port for each rail. A name is DEVICE or DEVICE:PORT. Without names it takes the
// best active ports of one link layer: see preferred.
func Choose(ports []Port, names []string, rails int) ([]Port, error) {
	free := active(ports)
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
		chosen = preferred(free)
	}
	if len(chosen) < rails {
		return nil, fmt.Errorf("each rail needs an active port, and there are %d for %d; this host has %s", len(chosen), rails, describe(ports))
	}
	return chosen[:rails], nil
}

// Best lists the active ports that are like the one that Choose would pick first.
func Best(ports []Port) []Port {
	ports = preferred(active(ports))
	if len(ports) == 0 {
		return nil
	}
	best := fabricOf(ports[0])
	return slices.DeleteFunc(ports, func(p Port) bool { return fabricOf(p) != best })
}

func active(ports []Port) []Port {
	return slices.DeleteFunc(slices.Clone(ports), func(p Port) bool { return p.State != Active })
}

// fabric is what ports that lead to the same one have in common.
type fabric struct {
	rate   units.Rate
	link   Link
	subnet string
}

func fabricOf(p Port) fabric { return fabric{p.Rate, p.Link, p.Subnet} }

// preferred orders ports: the fastest first, then InfiniBand, then by subnet, the one with most ports first,
// since a host has more for computing than for storage. It keeps those of the first one's link layer.
func preferred(ports []Port) []Port {
	slices.SortFunc(ports, Port.Compare)
	count := map[fabric]int{}
	first := map[fabric]int{}
	for i, p := range slices.Backward(ports) {
		count[fabricOf(p)]++
		first[fabricOf(p)] = i
	}
	slices.SortStableFunc(ports, func(a, b Port) int {
		return cmp.Or(cmp.Compare(b.Rate, a.Rate), cmp.Compare(b.Link, a.Link), count[fabricOf(b)]-count[fabricOf(a)], first[fabricOf(a)]-first[fabricOf(b)])
	})
	if len(ports) == 0 {
		return nil
	}
	link := ports[0].Link
	return slices.DeleteFunc(ports, func(p Port) bool { return p.Link != link })
}

// Compare orders ports by name, with mlx5_3 before mlx5_10.
func (p Port) Compare(other Port) int {
	return cmp.Or(hostlist.Compare(p.Device, other.Device), p.Number-other.Number)
}

func describe(ports []Port) string {
	var list []string
	for _, p := range ports {
		list = append(list, fmt.Sprintf("%v (%s, %s)", p, p.Link, p.State))
	}
	return strings.Join(list, ", ")
}
