//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
)

// manager is a connection to the kernel's connection manager, which joins groups for us: through
// the subnet manager on InfiniBand, and by IGMP on Ethernet.
type manager struct {
	*managerLibrary
	channel, id handle
}

func (e *endpoint) Join(group netip.Addr, listen bool) (device.Route, error) {
	if e.manager == nil {
		if err := e.openManager(); err != nil {
			return 0, fmt.Errorf("multicast on %v: %w", e.datagrams.port, err)
		}
	}
	m := e.manager
	qp := e.datagrams.qp
	what := fmt.Sprint("joining the multicast group ", group)
	var event *rdmaCMEvent
	if err := e.try(what, func() bool { return m.Join(m.id, socketAddress(group), 0) == 0 && m.GetEvent(m.channel, &event) == 0 }); err != nil {
		return 0, err
	}
	joined := *event
	m.AckEvent(event)
	if joined.kind != multicastJoined {
		return 0, fmt.Errorf("%s: event %d, status %d", what, joined.kind, joined.status)
	}
	if listen {
		gid := joined.path.gid
		if err := failure(what, e.AttachMcast(qp, &gid, joined.path.lid)); err != nil {
			return 0, err
		}
		e.undo = append(e.undo, func() { e.DetachMcast(qp, &gid, joined.path.lid) })
	}
	if e.datagrams.port.Link == device.Ethernet { // On InfiniBand they are the group's.
		joined.path.level = e.provider.ServiceLevel
		joined.path.class = e.provider.TrafficClass
	}
	return e.datagramsTo(joined.path, joined.qp, joined.qkey)
}

func (e *endpoint) openManager() error {
	library, err := loadManager()
	if err != nil {
		return err
	}
	own, err := ipv4Of(e.datagrams.port)
	if err != nil {
		return err
	}
	m := &manager{managerLibrary: library}
	if err := e.try("reaching the connection manager (rdma_ucm)", func() bool { m.channel = m.CreateChannel(); return m.channel != 0 }); err != nil {
		return err
	}
	e.undo = append(e.undo, func() { m.DestroyChannel(m.channel) })
	if err := e.try("making an identifier", func() bool { return m.CreateID(m.channel, &m.id, 0, portSpaceUDP) == 0 }); err != nil {
		return err
	}
	e.manager = m
	e.undo = append(e.undo, func() { m.DestroyID(m.id) }) // That leaves the groups too.
	return e.try(fmt.Sprint("binding to ", own), func() bool { return m.Bind(m.id, socketAddress(own)) == 0 })
}

func socketAddress(address netip.Addr) *syscall.RawSockaddrInet4 {
	return &syscall.RawSockaddrInet4{Family: syscall.AF_INET, Addr: address.As4()}
}

// ipv4Of finds the address by which the connection manager knows a port. On Ethernet the GID holds
// it. On InfiniBand it is that of the IPoIB interface, whose hardware address ends in the port's GUID.
// A port has one such interface for each partition.
func ipv4Of(port device.Port) (netip.Addr, error) {
	if port.GID.Is4In6() {
		return port.GID.Unmap(), nil
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return netip.Addr{}, err
	}
	gid := port.GID.As16()
	for _, candidate := range interfaces {
		if !bytes.HasSuffix(candidate.HardwareAddr, gid[8:]) || attribute("net/%s/pkey", candidate.Name) != fmt.Sprintf("%#04x", port.PKey|fullMember) {
			continue
		}
		addresses, _ := candidate.Addrs() // An interface that cannot be read has no address for us.
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().Is4() {
				return prefix.Addr(), nil
			}
		}
	}
	return netip.Addr{}, fmt.Errorf("the port needs an IPv4 address, through IPoIB in its partition or in its GID (%v)", port.GID)
}
