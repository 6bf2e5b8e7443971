//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"fmt"
	"net/netip"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
)

const headers = "#include <stddef.h>\n#include <infiniband/verbs.h>\n#include <rdma/rdma_cma.h>\n"

// whole holds the structs that we allocate, whose size must match too.
var whole = map[string]reflect.Type{
	"ibv_device_attr": reflect.TypeFor[ibvDeviceAttr](), "ibv_port_attr": reflect.TypeFor[ibvPortAttr](),
	"ibv_srq_init_attr": reflect.TypeFor[ibvSRQInitAttr](), "ibv_qp_init_attr": reflect.TypeFor[ibvQPInitAttr](),
	"ibv_ah_attr": reflect.TypeFor[ibvAHAttr](), "ibv_qp_attr": reflect.TypeFor[ibvQPAttr](), "ibv_sge": reflect.TypeFor[ibvSGE](),
	"ibv_send_wr": reflect.TypeFor[ibvSendWR](), "ibv_recv_wr": reflect.TypeFor[ibvRecvWR](), "ibv_wc": reflect.TypeFor[ibvWC](),
}

var partial = map[string]reflect.Type{
	"ibv_device": reflect.TypeFor[ibvDevice](), "ibv_context": reflect.TypeFor[ibvContext](), "ibv_mr": reflect.TypeFor[ibvMR](), "ibv_qp": reflect.TypeFor[ibvQP](),
	"ibv_comp_channel": reflect.TypeFor[ibvCompChannel](), "rdma_cm_event": reflect.TypeFor[rdmaCMEvent](),
}

var constants = map[string]int{
	"IBV_PORT_ACTIVE": portActive, "IBV_LINK_LAYER_ETHERNET": linkLayerEthernet, "IBV_QPF_GRH_REQUIRED": grhRequired,
	"IBV_ACCESS_LOCAL_WRITE": accessLocalWrite, "IBV_ACCESS_REMOTE_WRITE": accessRemoteWrite, "IBV_QPT_RC": reliable, "IBV_QPT_UD": unreliable,
	"IBV_ACCESS_RELAXED_ORDERING": accessRelaxed, "IBV_TRANSPORT_IB": transportIB, "IBV_TRANSPORT_IWARP": transportIWARP,
	"IBV_QPS_INIT": stateInit, "IBV_QPS_RTR": stateReadyToReceive, "IBV_QPS_RTS": stateReadyToSend,
	"IBV_QP_STATE": setState, "IBV_QP_ACCESS_FLAGS": setAccess, "IBV_QP_PKEY_INDEX": setPKeyIndex, "IBV_QP_PORT": setPort, "IBV_QP_QKEY": setQKey,
	"IBV_QP_AV": setPath, "IBV_QP_PATH_MTU": setPathMTU, "IBV_QP_TIMEOUT": setTimeout, "IBV_QP_RETRY_CNT": setRetries, "IBV_QP_RNR_RETRY": setRNRRetries,
	"IBV_QP_RQ_PSN": setReceivePSN, "IBV_QP_MAX_QP_RD_ATOMIC": setReadsOut, "IBV_QP_MIN_RNR_TIMER": setMinRNRTimer, "IBV_QP_SQ_PSN": setSendPSN,
	"IBV_QP_MAX_DEST_RD_ATOMIC": setReadsIn, "IBV_QP_DEST_QPN": setPeer,
	"IBV_WR_RDMA_WRITE_WITH_IMM": opWriteWithNotice, "IBV_WR_SEND": opSend, "IBV_SEND_INLINE": sendInline, "IBV_WC_RECV_RDMA_WITH_IMM": gotNotice,
	"RDMA_PS_UDP": portSpaceUDP, "RDMA_CM_EVENT_MULTICAST_JOIN": multicastJoined, "RDMA_UDP_QKEY": datagramKey,
	"4096 >> IBV_MTU_4096": int(mtuUnit), "sizeof(struct ibv_grh)": int(device.DatagramPrefix),
}

func compile(source string) ([]byte, error) {
	command := exec.Command("cc", "-fsyntax-only", "-x", "c", "-")
	command.Stdin = strings.NewReader(source)
	return command.CombinedOutput()
}

func TestMirrorsMatchTheHeaders(t *testing.T) {
	if _, err := compile(headers); err != nil {
		t.Skip("this needs a C compiler, and the headers of libibverbs-dev and librdmacm-dev")
	}
	var source strings.Builder
	claim := func(format string, details ...any) {
		fmt.Fprintf(&source, "_Static_assert(%s, \"\");\n", fmt.Sprintf(format, details...))
	}
	for _, mirrors := range []map[string]reflect.Type{whole, partial} {
		for name, mirror := range mirrors {
			for field := range mirror.Fields() {
				if field.Name != "_" && field.Tag == "" {
					t.Errorf("%v.%s does not say what it mirrors", mirror, field.Name)
				}
				for member := range strings.FieldsSeq(field.Tag.Get("c")) {
					claim("offsetof(struct %s, %s) == %d", name, member, field.Offset)
					claim("sizeof(((struct %s *)0)->%s) == %d", name, member, field.Type.Size())
				}
			}
		}
	}
	for name, mirror := range whole {
		relation := "=="
		if mirror == reflect.TypeFor[ibvPortAttr]() { // It grows from release to release.
			relation = "<="
		}
		claim("sizeof(struct %s) %s %d", name, relation, mirror.Size())
	}
	for name, value := range constants {
		claim("(%s) == %d", name, value)
	}
	if output, err := compile(headers + source.String()); err != nil {
		t.Errorf("%s", output)
	}
}

func TestPaths(t *testing.T) {
	var plain Provider
	gid := netip.MustParseAddr("::ffff:10.0.0.2")
	byLID, byGID := device.Port{Number: 2, Link: device.InfiniBand, LID: 7, GID: gid}, device.Port{Number: 1, Link: device.Ethernet, GID: gid, GIDIndex: 3, ByGID: true}
	if path, err := plain.pathTo(byLID, byLID); err != nil || path != (ibvAHAttr{port: 2, lid: 7}) {
		t.Errorf("the path by LID is %+v, %v", path, err)
	}
	if path, err := plain.pathTo(byGID, byGID); err != nil || path != (ibvAHAttr{port: 1, global: 1, gid: gid.As16(), gidIndex: 3, hopLimit: hopLimit}) {
		t.Errorf("the path by GID is %+v, %v", path, err)
	}
	if _, err := plain.pathTo(byLID, byGID); err == nil {
		t.Error("InfiniBand reaches Ethernet")
	}
	if path, _ := (Provider{ServiceLevel: 3, TrafficClass: 106}).pathTo(byGID, byGID); path.level != 3 || path.class != 106 {
		t.Errorf("the path with a service level and a traffic class is %+v", path)
	}
}

func TestGIDChoice(t *testing.T) {
	local, ipv4 := netip.MustParseAddr("fe80::1"), netip.MustParseAddr("::ffff:10.0.0.1")
	// A ConnectX lists each address for RoCE v1, and then for v2.
	table := []gid{{0, local, false}, {1, local, true}, {2, ipv4, false}, {3, ipv4, true}}
	for _, test := range []struct {
		provider Provider
		entries  int
		want     int
	}{{Provider{}, 4, 3}, {Provider{}, 2, 1}, {Provider{}, 1, 0}, {Provider{GIDIndex: new(2)}, 4, 2}} {
		var port device.Port
		test.provider.pickGID(&port, table[:test.entries])
		if port.GIDIndex != test.want || port.GID != table[test.want].address {
			t.Errorf("of %d entries it picks %d, %v; want %d", test.entries, port.GIDIndex, port.GID, test.want)
		}
	}
}

func TestMissingLibraryIsNamed(t *testing.T) {
	if _, err := load[verbsLibrary]("libabsent.so.1"); err == nil || !strings.Contains(err.Error(), "replay needs libabsent.so.1, which comes with rdma-core") {
		t.Errorf("the error is %v", err)
	}
}

func TestRetryTimeoutIsRoundedUp(t *testing.T) {
	// The code n stands for 4.096 us x 2^n. NCCL has 20, and perftest 14.
	for timeout, want := range map[time.Duration]uint8{0: 20, 1: 1, 4096 << 14: 14, 4096<<14 + 1: 15, 50 * time.Millisecond: 14, MaxRetryTimeout: 31} {
		if got := (Provider{RetryTimeout: timeout}).retryCode(); got != want {
			t.Errorf("%v has the code %d; want %d", timeout, got, want)
		}
	}
}

func TestPartitionIsFoundByItsKey(t *testing.T) {
	table := []uint16{0x7fff, 0x0001, 0x8001, 0x0002, 0}
	for key, want := range map[uint16]int{0x0001: 2, 0x8001: 2, 0x8002: 3, 0xffff: 0, 0x8003: -1} {
		if got := findPartition(table, key); got != want {
			t.Errorf("the key %#x is at %d; want %d", key, got, want)
		}
	}
}

func TestDevicesWithoutConnectionsAreNamed(t *testing.T) {
	const unspecified = 4
	for want, got := range map[string]string{"EFA": refusal(unspecified, amazonVendor), "iWARP": refusal(transportIWARP, 0x8086), "no reliable connections": refusal(unspecified, 0)} {
		if !strings.Contains(got, want) {
			t.Errorf("the refusal %q lacks %q", got, want)
		}
	}
	if got := refusal(transportIB, 0x2c9); got != "" {
		t.Errorf("a ConnectX is refused: %s", got)
	}
}

// BenchmarkCall is what it costs to call the library, which a message does at least three times.
func BenchmarkCall(b *testing.B) {
	library, err := purego.Dlopen("libc.so.6", purego.RTLD_NOW)
	if err != nil {
		b.Fatal(err)
	}
	trivial, err := purego.Dlsym(library, "labs")
	if err != nil {
		b.Fatal(err)
	}
	q := new(requests)
	for b.Loop() {
		q.call(trivial, 1, 0, 0)
	}
}
