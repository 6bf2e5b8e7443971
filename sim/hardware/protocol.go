package hardware

import (
	"cmp"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Protocol is the finer steps of an RDMA library such as UCX. They apply to buffers in host memory.
type Protocol struct {
	// A message above InlineLimit does not fit its work request, so the NIC takes FetchLatency to read it.
	InlineLimit  units.Bytes `key:"inline_limit" range:"0..1GiB"`
	FetchLatency units.Time  `key:"fetch_latency"`
	// FetchRate is how fast its first fragment is stored and forwarded on the way. The rest follow on its heels.
	FetchRate units.Rate `key:"fetch_rate"`
	// EagerRate is that of copies into and out of the library's buffers. Zero means as any other copy.
	EagerRate units.Rate `key:"eager_rate"`
	// UnexpectedRate is that of the further copy of an eager message that arrives before its receive is posted.
	UnexpectedRate units.Rate `key:"unexpected_rate"`
	// Fragment is the piece in which an eager message arrives. A receiver that is idle copies one out
	// while the next is on its way. Zero means the whole message.
	Fragment units.Bytes `key:"fragment" range:"0..1GiB"`
	// From ZeroCopyLimit on, an eager message is sent from where it lies, which holds its sender until it
	// has arrived. Zero means never.
	ZeroCopyLimit units.Bytes `key:"zero_copy_limit" range:"0..1TiB"`
	// NonblockingEagerLimit, if it is lower, stands in for the host's EagerLimit in sends that do not block. Zero means that none does.
	NonblockingEagerLimit units.Bytes `key:"nonblocking_eager_limit" range:"0..1TiB"`
	// Registration is the processor time to make a buffer known to the NIC, at each end that does not copy.
	Registration units.Time `key:"registration"`
	// Acknowledged holds a sender that did not copy for one more trip, until word of the arrival is back.
	Acknowledged bool `key:"acknowledged"`
}

// Copies reports whether the sender of an eager message copies it.
func (p *Protocol) Copies(size units.Bytes) bool {
	return size < p.ZeroCopyLimit || p.ZeroCopyLimit == 0
}

// Fetch is the time that the NIC takes to get at a message.
func (p *Protocol) Fetch(size units.Bytes) units.Time {
	if size <= p.InlineLimit {
		return 0
	}
	if p.FetchRate == 0 {
		return p.FetchLatency
	}
	return p.FetchLatency.Plus(p.FetchRate.TimeFor(min(size, cmp.Or(p.Fragment, size))))
}

// Scratch is the cost of the temporary buffers that a collective allocates in each call. Pages that the
// allocator gave back to the kernel after the call before are fresh: they must be faulted in and registered.
type Scratch struct {
	// FaultRate is how fast a rank takes fresh pages into use. Zero means that none are fresh.
	FaultRate units.Rate `key:"fault_rate"`
	// The first HugePage bytes of a buffer lie in small pages, which go at SmallPageRate instead.
	HugePage      units.Bytes `key:"huge_page" range:"0..1TiB"`
	SmallPageRate units.Rate  `key:"small_page_rate"`
	// MapLimit is the size from which a buffer is always fresh.
	MapLimit units.Bytes `key:"map_limit" range:"0..1TiB"`
	// TrimLimit is the size from which buffers are fresh if they add up to twice the largest, as in glibc.
	TrimLimit units.Bytes `key:"trim_limit" range:"0..1TiB"`
}

// Fresh reports whether one of a rank's buffers is fresh, given the largest and the sum of all.
func (s *Scratch) Fresh(size, largest, sum units.Bytes) bool {
	return size >= s.MapLimit || s.TrimLimit > 0 && size >= s.TrimLimit && sum >= 2*largest
}

// FaultTime is the time to take a buffer into use, up to the given size.
func (s *Scratch) FaultTime(size units.Bytes) units.Time {
	small := min(size, s.HugePage)
	return cmp.Or(s.SmallPageRate, s.FaultRate).TimeFor(small).Plus(s.FaultRate.TimeFor(size - small))
}

// Least is the size below which no buffer is fresh.
func (s *Scratch) Least() units.Bytes {
	if s.TrimLimit == 0 {
		return s.MapLimit
	}
	return min(s.MapLimit, s.TrimLimit)
}
