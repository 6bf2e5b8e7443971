//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

var errNoDevice = errors.New("this host has no RDMA device: replay needs an InfiniBand or RoCE adapter with its driver, " +
	"or Soft-RoCE ('rdma link add rxe0 type rxe netdev eth0'), and access to /dev/infiniband")

// Ports implements [device.Provider].
func (p Provider) Ports() (ports []device.Port, err error) {
	v, err := loadVerbs()
	if err != nil {
		return nil, err
	}
	var faults error
	for _, name := range v.deviceNames() {
		own, err := p.portsOf(v, name)
		ports = append(ports, own...)
		faults = cmp.Or(faults, err)
	}
	if len(ports) == 0 { // One faulty device does not bar the others.
		return nil, cmp.Or(faults, errNoDevice)
	}
	return ports, nil
}

// HostMemory implements [device.Provider].
func (Provider) HostMemory() units.Bytes {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info) // It fails only on a bad pointer.
	return units.Bytes(info.Totalram) * units.Bytes(info.Unit)
}

func (v *verbsLibrary) eachDevice(visit func(name string, d handle)) {
	var count int32
	if list := v.GetDeviceList(&count); list != nil {
		defer v.FreeDeviceList(list)
		for _, d := range unsafe.Slice(list, count) {
			visit(v.DeviceName(d), d)
		}
	}
}

func (v *verbsLibrary) deviceNames() (names []string) {
	v.eachDevice(func(name string, _ handle) { names = append(names, name) })
	slices.SortFunc(names, hostlist.Compare)
	return names
}

func (v *verbsLibrary) open(name string) (context *ibvContext, err error) {
	err = fmt.Errorf("the device %s is gone", name)
	v.eachDevice(func(found string, d handle) {
		if found == name {
			err = v.try("opening "+name, func() bool { context = v.OpenDevice(d); return context != nil })
		}
	})
	return context, err
}

func (p Provider) portsOf(v *verbsLibrary, name string) (ports []device.Port, err error) {
	context, err := v.open(name)
	if err != nil {
		return nil, err
	}
	defer v.CloseDevice(context)
	var limits ibvDeviceAttr
	if err := failure("querying "+name, v.QueryDevice(context, &limits)); err != nil {
		return nil, err
	}
	for number := 1; number <= int(limits.ports); number++ {
		var attr ibvPortAttr
		if err := failure("querying "+name, v.QueryPort(context, uint8(number), &attr)); err != nil {
			return nil, err
		}
		port := p.describe(v, context, device.Port{Device: name, Number: number}, &attr)
		port.SharedQueue = limits.maxSRQ > 0 && !p.OwnQueues
		port.State = cmp.Or(refusal(context.device.transport, limits.vendor), port.State)
		ports = append(ports, port)
	}
	return ports, nil
}

const amazonVendor = 0x1d0f

// refusal says why a device cannot replay, if it cannot.
func refusal(transport int32, vendor uint32) string {
	switch {
	case transport == transportIB:
		return ""
	case transport == transportIWARP:
		return "unfit: iWARP has no datagrams; switch it to RoCE"
	case vendor == amazonVendor:
		return "unfit: EFA has no reliable connections (RC)"
	}
	return "unfit: it has no reliable connections (RC)"
}

func (p Provider) describe(v *verbsLibrary, context *ibvContext, port device.Port, attr *ibvPortAttr) device.Port {
	port.State = strings.ToLower(strings.TrimPrefix(v.PortStateName(attr.state), "PORT_"))
	port.MTU = mtuUnit << attr.activeMTU
	port.MaxMessage = units.Bytes(attr.maxMessage)
	port.LID = attr.lid
	port.RelaxedOrdering = v.RegMRWithOptions != nil && !p.StrictOrdering
	port.NearCPUs = attribute("infiniband/%s/device/local_cpulist", port.Device)
	// The library's own call has too few bits for the speeds from XDR on.
	rate, _, _ := strings.Cut(attribute("infiniband/%s/ports/%d/rate", port.Device, port.Number), "(")
	port.Rate, _ = units.ParseRate(rate)
	p.pickGID(&port, v.gidTable(context, port, attr.gids))
	if attr.linkLayer == linkLayerEthernet {
		port.Link = device.Ethernet
		port.ByGID = true
	} else {
		port.Link = device.InfiniBand
		port.ByGID = p.GIDIndex != nil || p.TrafficClass != 0 || attr.flags&grhRequired != 0
		port.Subnet = fmt.Sprintf("%v, manager at LID %d", netip.PrefixFrom(port.GID, 64).Masked(), attr.managerLID)
	}
	keys := v.pkeyTable(context, port, attr.pkeys)
	index := 0
	if p.PKey != 0 {
		index = findPartition(keys, p.PKey)
	}
	switch {
	case port.State != device.Active:
	case !port.GID.IsValid() && port.ByGID:
		port.State = fmt.Sprintf("no GID at index %d", port.GIDIndex)
	case index < 0:
		port.State = fmt.Sprintf("not in partition %#04x", p.PKey)
	case index < len(keys):
		port.PKey = keys[index]
		port.PKeyIndex = uint16(index)
	}
	return port
}

// attribute reads a file of the kernel's. One that it lacks is empty.
func attribute(format string, details ...any) string {
	text, _ := os.ReadFile("/sys/class/" + fmt.Sprintf(format, details...))
	return strings.TrimSpace(string(text))
}

func (v *verbsLibrary) pkeyTable(context *ibvContext, port device.Port, size uint16) (table []uint16) {
	var raw [2]byte
	for index := int32(0); index < int32(size) && v.QueryPKey(context, uint8(port.Number), index, &raw) == 0; index++ {
		table = append(table, binary.BigEndian.Uint16(raw[:]))
	}
	return table
}

// fullMember is the bit of a partition key without which two ports cannot talk to each other.
const fullMember = 0x8000

func findPartition(table []uint16, key uint16) int {
	if index := slices.Index(table, key|fullMember); index >= 0 {
		return index
	}
	return slices.Index(table, key&^fullMember)
}

// mtuUnit, shifted left by the library's code for an MTU, is its size.
const mtuUnit units.Bytes = 128

// gid is an entry of a port's table.
type gid struct {
	index   int
	address netip.Addr
	// routed is set for RoCE v2, which runs over IP.
	routed bool
}

func (v *verbsLibrary) gidTable(context *ibvContext, port device.Port, size int32) (table []gid) {
	const addressable = 256
	for index := range min(size, addressable) {
		var raw [16]byte
		if v.QueryGID(context, uint8(port.Number), index, &raw) != 0 || [8]byte(raw[8:]) == [8]byte{} {
			continue
		}
		kind := attribute("infiniband/%s/ports/%d/gid_attrs/types/%d", port.Device, port.Number, index)
		table = append(table, gid{int(index), netip.AddrFrom16(raw), strings.HasPrefix(kind, "RoCE v2")})
	}
	return table
}

func (p Provider) pickGID(port *device.Port, table []gid) {
	preferences := []func(gid) bool{
		func(g gid) bool { return g.routed && g.address.Is4In6() },
		func(g gid) bool { return g.routed && !g.address.IsLinkLocalUnicast() },
		func(g gid) bool { return g.routed },
		func(gid) bool { return true },
	}
	if p.GIDIndex != nil {
		port.GIDIndex = *p.GIDIndex
		preferences = []func(gid) bool{func(g gid) bool { return g.index == *p.GIDIndex }}
	}
	for _, suits := range preferences {
		if i := slices.IndexFunc(table, suits); i >= 0 {
			port.GID = table[i].address
			port.GIDIndex = table[i].index
			return
		}
	}
}
