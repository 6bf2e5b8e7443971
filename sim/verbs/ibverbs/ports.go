//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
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
		ports, faults = append(ports, own...), cmp.Or(faults, err)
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
	slices.Sort(names)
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
		port := device.Port{
			Device: name, Number: number, State: strings.ToLower(strings.TrimPrefix(v.PortStateName(attr.state), "PORT_")), Link: device.InfiniBand,
			MTU: mtuUnit << attr.activeMTU, MaxMessage: units.Bytes(attr.maxMessage), LID: attr.lid, ByGID: p.GIDIndex != nil || attr.flags&grhRequired != 0,
		}
		if attr.linkLayer == linkLayerEthernet {
			port.Link, port.ByGID = device.Ethernet, true
		}
		p.pickGID(&port, v.gidTable(context, port, attr.gids))
		if !port.GID.IsValid() && port.ByGID && port.State == device.Active {
			port.State = fmt.Sprintf("no GID at index %d", port.GIDIndex)
		}
		ports = append(ports, port)
	}
	return ports, nil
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
		kind, _ := os.ReadFile(fmt.Sprintf("/sys/class/infiniband/%s/ports/%d/gid_attrs/types/%d", port.Device, port.Number, index))
		table = append(table, gid{int(index), netip.AddrFrom16(raw), strings.HasPrefix(string(kind), "RoCE v2")})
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
		port.GIDIndex, preferences = *p.GIDIndex, []func(gid) bool{func(g gid) bool { return g.index == *p.GIDIndex }}
	}
	for _, suits := range preferences {
		if i := slices.IndexFunc(table, suits); i >= 0 {
			port.GID, port.GIDIndex = table[i].address, table[i].index
			return
		}
	}
}
