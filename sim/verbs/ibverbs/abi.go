//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

// These types mirror those of infiniband/verbs.h and rdma/rdma_cma.h. A field's tag is its name
// there, by which a test compares offsets and sizes. Structs that only the library allocates end
// after the last field that we read.

// handle points to something of the library's that we never look into.
type handle uintptr

type ibvDevice struct {
	_         [20]byte
	transport int32 `c:"transport_type"`
}

type ibvContext struct {
	device *ibvDevice `c:"device"`
	_      [11]uintptr
	// The functions that verbs.h calls inline, and the library therefore does not export.
	pollCQ      uintptr `c:"ops.poll_cq"`
	notifyCQ    uintptr `c:"ops.req_notify_cq"`
	_           [7]uintptr
	postSRQRecv uintptr `c:"ops.post_srq_recv"`
	_           [4]uintptr
	postSend    uintptr `c:"ops.post_send"`
	postRecv    uintptr `c:"ops.post_recv"`
}

type ibvDeviceAttr struct {
	_      [96]byte
	vendor uint32 `c:"vendor_id"`
	_      [112]byte
	maxSRQ int32 `c:"max_srq"`
	_      [11]byte
	ports  uint8 `c:"phys_port_cnt"`
	_      [4]byte
}

type ibvPortAttr struct {
	state      uint32 `c:"state"`
	_          uint32
	activeMTU  uint32 `c:"active_mtu"`
	gids       int32  `c:"gid_tbl_len"`
	_          uint32
	maxMessage uint32 `c:"max_msg_sz"`
	_          [8]byte
	pkeys      uint16 `c:"pkey_tbl_len"`
	lid        uint16 `c:"lid"`
	managerLID uint16 `c:"sm_lid"`
	_          [8]byte
	linkLayer  uint8    `c:"link_layer"`
	flags      uint8    `c:"flags"`
	_          [16]byte // Later releases add fields.
}

type ibvCompChannel struct {
	_  uintptr
	fd int32 `c:"fd"`
}

type ibvMR struct {
	_    [36]byte
	lkey uint32 `c:"lkey"`
	rkey uint32 `c:"rkey"`
}

type ibvQP struct {
	_      [52]byte
	number uint32 `c:"qp_num"`
}

type ibvSRQInitAttr struct {
	_      uintptr
	maxWR  uint32 `c:"attr.max_wr"`
	maxSGE uint32 `c:"attr.max_sge"`
	_      uint32
}

type ibvQPInitAttr struct {
	_          uintptr
	sendCQ     handle `c:"send_cq"`
	recvCQ     handle `c:"recv_cq"`
	srq        handle `c:"srq"`
	maxSendWR  uint32 `c:"cap.max_send_wr"`
	maxRecvWR  uint32 `c:"cap.max_recv_wr"`
	maxSendSGE uint32 `c:"cap.max_send_sge"`
	maxRecvSGE uint32 `c:"cap.max_recv_sge"`
	maxInline  uint32 `c:"cap.max_inline_data"`
	kind       uint32 `c:"qp_type"`
	signalAll  int32  `c:"sq_sig_all"`
}

// ibvAHAttr names the fields that only the library reads too, since a copy may leave blank ones out.
//
//nolint:unused
type ibvAHAttr struct {
	_        [0]uint64
	gid      [16]byte `c:"grh.dgid"`
	flow     uint32   `c:"grh.flow_label"`
	gidIndex uint8    `c:"grh.sgid_index"`
	hopLimit uint8    `c:"grh.hop_limit"`
	class    uint8    `c:"grh.traffic_class"`
	_        byte
	lid      uint16 `c:"dlid"`
	level    uint8  `c:"sl"`
	pathBits uint8  `c:"src_path_bits"`
	rate     uint8  `c:"static_rate"`
	global   uint8  `c:"is_global"`
	port     uint8  `c:"port_num"`
}

type ibvQPAttr struct {
	state       uint32 `c:"qp_state"`
	_           uint32
	pathMTU     uint32 `c:"path_mtu"`
	_           uint32
	qkey        uint32 `c:"qkey"`
	_           [2]uint32
	peer        uint32 `c:"dest_qp_num"`
	access      uint32 `c:"qp_access_flags"`
	_           [5]uint32
	path        ibvAHAttr `c:"ah_attr"`
	_           [32]byte
	pkeyIndex   uint16 `c:"pkey_index"`
	_           [6]byte
	minRNRTimer uint8 `c:"min_rnr_timer"`
	port        uint8 `c:"port_num"`
	timeout     uint8 `c:"timeout"`
	retries     uint8 `c:"retry_cnt"`
	rnrRetries  uint8 `c:"rnr_retry"`
	_           [7]byte
}

type ibvSGE struct {
	address uint64 `c:"addr"`
	length  uint32 `c:"length"`
	lkey    uint32 `c:"lkey"`
}

type ibvSendWR struct {
	id      uint64 `c:"wr_id"`
	_       uintptr
	data    *ibvSGE `c:"sg_list"`
	pieces  int32   `c:"num_sge"`
	opcode  uint32  `c:"opcode"`
	flags   uint32  `c:"send_flags"`
	notice  uint32  `c:"imm_data"`
	target  uint64  `c:"wr.rdma.remote_addr wr.ud.ah"`
	keyOrQP uint32  `c:"wr.rdma.rkey wr.ud.remote_qpn"`
	qkey    uint32  `c:"wr.ud.remote_qkey"`
	_       [72]byte
}

type ibvRecvWR struct {
	id     uint64 `c:"wr_id"`
	_      uintptr
	data   *ibvSGE `c:"sg_list"`
	pieces int32   `c:"num_sge"`
}

type ibvWC struct {
	id     uint64 `c:"wr_id"`
	status uint32 `c:"status"`
	opcode uint32 `c:"opcode"`
	_      uint32
	length uint32 `c:"byte_len"`
	notice uint32 `c:"imm_data"`
	_      [20]byte
}

type rdmaCMEvent struct {
	_      [2]uintptr
	kind   uint32 `c:"event"`
	status int32  `c:"status"`
	_      [2]uintptr
	path   ibvAHAttr `c:"param.ud.ah_attr"`
	qp     uint32    `c:"param.ud.qp_num"`
	qkey   uint32    `c:"param.ud.qkey"`
}

// Constants of the same headers.
const (
	portActive        = 4
	linkLayerEthernet = 2
	grhRequired       = 1

	accessLocalWrite  = 1
	accessRemoteWrite = 2
	accessRelaxed     = 1 << 20

	transportIB    = 0
	transportIWARP = 1

	reliable   = 2
	unreliable = 4

	stateInit           = 1
	stateReadyToReceive = 2
	stateReadyToSend    = 3

	setState       = 1 << 0
	setAccess      = 1 << 3
	setPKeyIndex   = 1 << 4
	setPort        = 1 << 5
	setQKey        = 1 << 6
	setPath        = 1 << 7
	setPathMTU     = 1 << 8
	setTimeout     = 1 << 9
	setRetries     = 1 << 10
	setRNRRetries  = 1 << 11
	setReceivePSN  = 1 << 12
	setReadsOut    = 1 << 13
	setMinRNRTimer = 1 << 15
	setSendPSN     = 1 << 16
	setReadsIn     = 1 << 17
	setPeer        = 1 << 20

	opWriteWithNotice = 1
	opSend            = 2
	sendInline        = 8
	gotNotice         = 129

	portSpaceUDP    = 0x111
	multicastJoined = 12
	// datagramKey is the one that librdmacm gives its multicast groups.
	datagramKey = 0x01234567
)
