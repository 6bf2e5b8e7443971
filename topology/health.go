package topology

import "github.com/bits-and-blooms/bitset"

// Health records which parts of a fabric have failed. Reading it is safe from several goroutines.
type Health struct {
	fabric              *Fabric
	hosts, nodes, links bitset.BitSet
}

// NewHealth starts with every part of f working.
func NewHealth(f *Fabric) *Health { return &Health{fabric: f} }

// Clone is a copy that can fail further by itself.
func (h *Health) Clone() *Health {
	return &Health{fabric: h.fabric, hosts: *h.hosts.Clone(), nodes: *h.nodes.Clone(), links: *h.links.Clone()}
}

// Restore makes h the same as another Health of its fabric, in its own memory.
func (h *Health) Restore(other *Health) {
	other.hosts.CopyFull(&h.hosts)
	other.nodes.CopyFull(&h.nodes)
	other.links.CopyFull(&h.links)
}

// LinksDown yields the cables that do not work, in order.
func (h *Health) LinksDown(yield func(LinkID) bool) {
	for link := range h.links.EachSet() {
		if !yield(LinkID(link)) {
			return
		}
	}
}

// Fabric is the fabric that h describes.
func (h *Health) Fabric() *Fabric { return h.fabric }

// FailHost takes a host down. No route crosses a host, so its links are left as they are.
func (h *Health) FailHost(host HostID) { h.hosts.Set(uint(host)) }

// FailLink takes both directions of a cable down.
func (h *Health) FailLink(l LinkID) { h.links.Set(uint(l)) }

// FailNode takes a switch or a NIC down, with all its cables.
func (h *Health) FailNode(n NodeID) {
	h.nodes.Set(uint(n))
	for _, c := range h.fabric.Ports(n) {
		h.FailLink(c.Link())
	}
}

// HostUp reports whether a host runs. It may still be cut off: see [Health.Unreachable].
func (h *Health) HostUp(host HostID) bool { return !h.hosts.Test(uint(host)) }

// NodeUp reports whether a switch or NIC works.
func (h *Health) NodeUp(n NodeID) bool { return !h.nodes.Test(uint(n)) }

// LinkUp reports whether a cable and both its ends work.
func (h *Health) LinkUp(l LinkID) bool { return !h.links.Test(uint(l)) }

// AllLinksUp reports whether nothing but hosts has failed.
func (h *Health) AllLinksUp() bool { return h.links.Len() == 0 }

// PathUp reports whether every link of a path works.
func (h *Health) PathUp(path []Channel) bool {
	for _, c := range path {
		if !h.LinkUp(c.Link()) {
			return false
		}
	}
	return true
}
