package calibrate

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// cost is a figure of the hardware that a fit may change.
type cost struct {
	key string
	// value is in picoseconds, bytes, bits per second or events per second. Zero turns the cost off.
	value float64
	unit  unit
	// spread is the natural logarithm of the factor by which real machines differ from a preset.
	spread float64
	scope  scope
	// trials are values to try, for a cost on which times do not depend smoothly: a threshold, or a
	// ceiling that nothing reaches.
	trials []float64
	// most, if not zero, is a value that the hardware cannot exceed.
	most float64
}

const linkRate, nonblockingLimit = "fabric.link.rate", "host.nonblocking_eager_limit"

type unit uint8

const (
	picoseconds unit = iota
	bitsPerSecond
	perSecond
	bytes
	// threshold is bytes, and takes only the values of its trials.
	threshold
)

// scope is a set of conditions on a run, all of which it must meet to depend on a cost.
type scope uint16

const (
	betweenHosts scope = 1 << iota
	insideHost
	onHost
	onGPU
	overSockets
	byNCCL
	byMPI
	// uniformLinks does not hold for an imported fabric, whose links are as its dump says.
	uniformLinks
)

func (r *testbed) scopeOf(job *spec.Job) scope {
	s := onHost
	fabric := &r.Fabric
	if job.Buffers == spec.OnGPU {
		s = onGPU
	}
	isNCCL := func(a algos.Algorithm) bool { return a.Name == job.Algorithm[0] && a.Uses&algos.UsesProtocol != 0 }
	if slices.ContainsFunc(r.Study.Catalog.Algorithms, isNCCL) {
		s |= byNCCL
	} else {
		s |= byMPI
	}
	if hostsOf(job) > 1 {
		s |= betweenHosts
	}
	if fabric.File == "" && fabric.LevelRates == nil && fabric.LevelLatencies == nil {
		s |= uniformLinks
	}
	if fabric.Host.Transport == hardware.IPoIB {
		s |= overSockets
	}
	if job.RanksPerHost > 1 {
		s |= insideHost
	}
	return s
}

// costsOf lists what can be fitted. Where the data cannot tell two costs apart, the earlier is fitted
// and the later stays at its prior.
func costsOf(s *hardware.Spec) []cost {
	time := func(key string, t units.Time, spread float64, in scope) cost {
		return cost{"fabric." + key, float64(t), picoseconds, spread, in, nil, 0}
	}
	rate := func(key string, r units.Rate, spread float64, in scope, trials ...float64) cost {
		if r == units.Unlimited {
			r = 0
		}
		return cost{"fabric." + key, float64(r), bitsPerSecond, spread, in, trials, 0}
	}
	limit := func(key string, size units.Bytes, in scope, least, most units.Bytes) cost {
		return cost{"fabric." + key, float64(size), threshold, 1.5, in, doublings(float64(least), float64(most)), 0}
	}
	h := &s.Host
	g := &s.GPU
	n := &s.GPU.NCCL
	link := float64(s.Link.Rate)
	linkSpread := 0.5
	if s.NIC.Latency == 0 { // Then the links stand for all latency.
		linkSpread = 2
	}
	const mpi = betweenHosts | onHost
	return []cost{
		rate("link.rate", s.Link.Rate, 0.3, betweenHosts|uniformLinks|byMPI),
		time("nic.latency", s.NIC.Latency, 0.7, betweenHosts|byMPI),
		time("link.latency", s.Link.Latency, linkSpread, betweenHosts|uniformLinks|byMPI),
		time("switch.latency", s.Switch.Latency, 0.4, mpi),
		time("host.send_overhead", h.SendOverhead, 0.6, onHost),
		time("host.recv_overhead", h.RecvOverhead, 0.6, onHost),
		limit("host.eager_limit", h.EagerLimit, onHost, 256, units.MiB),
		limit("host.zero_copy_limit", h.ZeroCopyLimit, onHost, units.KiB, units.MiB),
		limit(nonblockingLimit, cmp.Or(h.NonblockingEagerLimit, h.EagerLimit), mpi, units.KiB, 256*units.KiB),
		limit("host.inline_limit", h.InlineLimit, mpi, 32, units.KiB),
		limit("host.fragment", h.Fragment, onHost, 2*units.KiB, 256*units.KiB),
		rate("host.fetch_rate", h.FetchRate, 0.6, mpi),
		rate("host.eager_rate", h.EagerRate, 0.6, onHost),
		rate("host.unexpected_rate", h.UnexpectedRate, 0.7, onHost),
		time("host.fetch_latency", h.FetchLatency, 0.7, mpi),
		time("host.registration", h.Registration, 1, onHost),
		rate("host.reduce_rate", h.ReduceRate, 0.6, onHost),
		rate("host.copy_rate", h.CopyRate, 0.6, onHost),
		rate("host.cache_rate", h.CacheRate, 0.6, onHost),
		{"fabric.host.cache", float64(h.Cache), bytes, 1.2, onHost, nil, 0},
		rate("host.scratch.fault_rate", h.Scratch.FaultRate, 0.7, onHost),
		rate("host.scratch.small_page_rate", h.Scratch.SmallPageRate, 0.5, onHost),
		limit("host.scratch.map_limit", h.Scratch.MapLimit, onHost, 4*units.MiB, 256*units.MiB),
		time("host.shared_memory.latency", h.SharedMemory.Latency, 0.7, insideHost|onHost),
		rate("host.shared_memory.rate", h.SharedMemory.Rate, 0.7, insideHost|onHost),
		rate("host.shared_memory.total_rate", h.SharedMemory.TotalRate, 0.8, insideHost|onHost, doublings(float64(16*units.GBps), float64(128*units.GBps))...),
		rate("host.memory_rate", h.MemoryRate, 0.8, insideHost|onHost, doublings(float64(16*units.GBps), float64(256*units.GBps))...),
		time("host.ipoib.overhead", h.IPoIB.Overhead, 0.7, overSockets),
		rate("host.ipoib.rate", h.IPoIB.Rate, 0.7, overSockets),
		{"fabric.nic.message_rate", s.NIC.MessageRate, perSecond, 0.8, mpi, doublings(4e6, 128e6), 0},
		rate("nic.pci_rate", s.NIC.PCIRate, 0.4, betweenHosts|byMPI, 0.5*link, 0.9*link, 2*link),
		rate("nic.pci_duplex_rate", s.NIC.PCIDuplexRate, 0.4, mpi, 1.2*link, 1.5*link, 1.8*link),
		rate("gpu.nvlink.rate", g.NVLink.Rate, 0.5, insideHost|onGPU),
		time("gpu.launch", g.Launch, 0.7, onGPU),
		time("gpu.nvlink.latency", g.NVLink.Latency, 0.8, insideHost|onGPU|byMPI),
		rate("gpu.direct.read_rate", g.Direct.ReadRate, 0.5, betweenHosts|onGPU, 0.25*link, 0.5*link, 0.85*link, 2*link),
		time("gpu.nccl.post", n.Post, 0.8, betweenHosts|byNCCL),
		time("gpu.nccl.proxy", n.Proxy, 0.8, betweenHosts|byNCCL),
		time("gpu.nccl.flush", n.Flush, 0.8, betweenHosts|byNCCL),
		time("gpu.nccl.ll.latency", n.LL.Latency, 0.8, byNCCL),
		rate("gpu.nccl.ll.rate", n.LL.Rate, 0.6, byNCCL),
		time("gpu.nccl.ll128.latency", n.LL128.Latency, 0.8, byNCCL),
		rate("gpu.nccl.ll128.rate", n.LL128.Rate, 0.5, byNCCL),
		time("gpu.nccl.simple.latency", n.Simple.Latency, 0.8, byNCCL),
		rate("gpu.nccl.simple.rate", n.Simple.Rate, 0.4, byNCCL),
		time("gpu.nccl.simple.pause", n.Simple.Pause, 0.8, byNCCL),
		time("gpu.nccl.ll128.pause", n.LL128.Pause, 0.8, byNCCL),
		rate("gpu.nvlink.multicast_rate", g.NVLink.MulticastRate, 0.3, insideHost|byNCCL),
		time("gpu.nvlink.multicast_latency", g.NVLink.MulticastLatency, 0.8, insideHost|byNCCL),
		rate("gpu.nccl.sharp_rate", n.SharpRate, 0.4, betweenHosts|byNCCL),
		time("gpu.nccl.sharp_latency", n.SharpLatency, 0.8, betweenHosts|byNCCL),
		rate("gpu.reduce_rate", g.ReduceRate, 0.5, onGPU|byMPI),
		rate("gpu.copy_rate", g.CopyRate, 0.5, onGPU|byMPI),
		time("gpu.staging.latency", g.Staging.Latency, 0.7, onGPU),
		rate("gpu.staging.rate", g.Staging.Rate, 0.5, onGPU),
	}
}

func doublings(least, most float64) (values []float64) {
	for value := least; value <= most; value *= 2 {
		values = append(values, value)
	}
	return values
}

// bounded keeps a value where a scenario can hold it.
func (c *cost) bounded(value float64) float64 {
	switch c.unit {
	case picoseconds:
		return min(max(value, float64(units.Nanosecond)), float64(units.Second))
	case bitsPerSecond:
		return min(max(value, 1e6), cmp.Or(c.most, 1e15))
	default:
		return min(max(value, 1e3), 1e12)
	}
}

// text writes a value as a scenario has it, to four digits.
func (c *cost) text(value float64) string {
	digits := func(value float64) string {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 3, 64), 64)
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	switch {
	case c.unit == bitsPerSecond && value == 0:
		return units.Unlimited.String()
	case c.unit == bitsPerSecond && c.key == linkRate:
		return digits(value/float64(units.Gbps)) + "Gb/s"
	case c.unit == bitsPerSecond:
		return digits(value/float64(units.GBps)) + "GB/s"
	case c.unit == picoseconds && value >= float64(units.Microsecond):
		return digits(value/float64(units.Microsecond)) + "us"
	case c.unit == picoseconds:
		return digits(value/float64(units.Nanosecond)) + "ns"
	case c.unit == perSecond:
		return digits(value)
	case c.unit == bytes && value > float64(100*units.KiB):
		return (units.Bytes(math.Round(value/float64(units.KiB))) * units.KiB).String()
	}
	return units.Bytes(value).String()
}
