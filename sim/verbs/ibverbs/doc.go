// Package ibverbs reaches RDMA devices through libibverbs and librdmacm, which it loads when they
// are first needed. Building it takes no C compiler.
//
// It works on Linux, on amd64 and arm64. The build tag noverbs leaves it out, for a static binary.
package ibverbs

import "time"

// The time after which a packet is sent again is retryUnit times a power of two.
const (
	retryUnit = 4096 * time.Nanosecond
	// DefaultRetryTimeout is NCCL's.
	DefaultRetryTimeout = retryUnit << 20
	MaxRetryTimeout     = retryUnit << 31
)

// Provider is the RDMA hardware of this host. It implements device.Provider.
type Provider struct {
	// GIDIndex, if not nil, addresses all ports by that entry of their GID tables. Otherwise InfiniBand
	// goes by LID, and Ethernet by a RoCE v2 GID, of IPv4 if there is one.
	GIDIndex *int
	// ServiceLevel is from 0 to 15. A TrafficClass other than 0 has InfiniBand go by GID, since only that header holds one.
	ServiceLevel, TrafficClass uint8
	// PKey names a partition, with or without the bit for full members. Zero means the first in each port's table.
	PKey uint16
	// RetryTimeout is rounded up to what a device can do. Zero means the default.
	RetryTimeout time.Duration
	// StrictOrdering and OwnQueues do without relaxed ordering and shared receive queues, where those could be had.
	StrictOrdering, OwnQueues bool
}
