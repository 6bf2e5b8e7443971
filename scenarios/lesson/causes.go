package lesson

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Cause is something that the run has and the formula lacks, with what it adds to the time.
type Cause struct {
	// Term is the one that it acts on. It is empty for the sum of those too small to list.
	Term   string        `json:"term,omitempty"`
	What   string        `json:"what"`
	Amount units.Seconds `json:"amount_s"`
}

// Signed writes the amount with its sign.
func (c Cause) Signed() string {
	if c.Amount < 0 {
		return "-" + (-c.Amount).String()
	}
	return "+" + c.Amount.String()
}

// mechanism is a part of the simulation that the formula knows nothing of.
type mechanism struct {
	term, what string
	remove     func(c *sim.Config)
}

// mechanisms lists them in the order in which they are taken out.
func mechanisms(spec hardware.Spec, e *Explained) []mechanism {
	return []mechanism{
		{Bytes, "other jobs share the fabric", func(c *sim.Config) { c.Background = nil }},
		{Hosts, "ranks connect on first use", func(c *sim.Config) { c.Hardware.Host.ConnectTime = 0 }},
		{Hosts, "messages go through the kernel's TCP/IP", func(c *sim.Config) { c.Hardware.Host.IPoIB = hardware.Sockets{} }},
		{Hosts, "temporary buffers start with page faults", func(c *sim.Config) { c.Hardware.Host.Scratch = hardware.Scratch{} }},
		{Hosts, "buffers are registered with the NIC", func(c *sim.Config) { c.Hardware.Host.Registration = 0 }},
		{Hosts, "messages that come before their receive are copied aside", func(c *sim.Config) { c.Hardware.Host.UnexpectedRate = 0 }},
		{Hosts, "eager messages are copied through the library's buffers", func(c *sim.Config) {
			if c.Hardware.Host.EagerLimit > 0 {
				c.Hardware.Host.EagerRate = units.Unlimited
			}
		}},
		{Hosts, "the ranks of a host share its memory's rate", func(c *sim.Config) { c.Hardware.Host.MemoryRate = 0 }},
		{Hosts, "data in cache is combined faster than gamma says", func(c *sim.Config) {
			uncache(&c.Hardware.Host.Memory, c.Job.WorkingSet)
			uncache(&c.Hardware.GPU.Memory, c.Job.WorkingSet)
		}},
		{Hosts, "ranks copy data between their own buffers", func(c *sim.Config) { c.Hardware.Host.CopyRate, c.Hardware.GPU.CopyRate = 0, 0 }},
		{Hosts, "each rank launches a GPU kernel", func(c *sim.Config) { c.Hardware.GPU.Launch = 0 }},
		{Bytes, "GPU memory is read slowly, or staged through the host", func(c *sim.Config) { c.Hardware.GPU.Direct = hardware.Direct{} }},
		{Latency, "large messages wait for a handshake", func(c *sim.Config) { c.Hardware.Host.Handshakes = 0 }},
		{Latency, "senders wait for acknowledgements", func(c *sim.Config) { c.Hardware.Host.Acknowledged = false }},
		{Latency, "the NIC fetches each message from memory", func(c *sim.Config) { c.Hardware.Host.FetchLatency, c.Hardware.Host.FetchRate = 0, 0 }},
		{Bytes, "messages wait for the NIC to start them", func(c *sim.Config) { c.Hardware.NIC.MessageRate, c.Hardware.NIC.Concurrency = 0, 0 }},
		{Bytes, "the NIC's bus is slower than its link", func(c *sim.Config) { c.Hardware.NIC.PCIRate, c.Hardware.NIC.PCIDuplexRate = 0, 0 }},
		{Bytes, fmt.Sprintf("each packet has a header of %v", spec.Link.Header), func(c *sim.Config) { c.Hardware.Link.Header = 0 }},
		{Bytes, "links between switches are shared, or slower than a host's", func(c *sim.Config) { c.Fabric = unblocked(c.Fabric, e.Ranks) }},
	}
}

// uncache takes the cache from sums, and leaves copies as fast as they were.
func uncache(m *hardware.Memory, workingSet units.Bytes) {
	if m.Cache == 0 {
		return
	}
	cached := min(1, float64(m.Cache)/float64(workingSet))
	m.CopyRate = units.Rate(1 / (cached/float64(hardware.Limit(m.CacheRate)) + (1-cached)/float64(hardware.Limit(m.CopyRate))))
	m.Cache = 0
}

// unblocked has links between switches on which all ranks could send to all at once.
func unblocked(f *topology.Fabric, ranks int) *topology.Fabric {
	if f.TopLevel() < 2 {
		return f
	}
	ample := f.FastestRate() * units.Rate(ranks*f.UsualRails())
	return f.WithRates(func(link topology.LinkID) units.Rate {
		if f.IsSwitch(f.Link(link).Lower) {
			return ample
		}
		return f.Spec(link).Rate
	})
}

// findCauses takes one mechanism after another out of the simulation. What each run changes of the gap to the
// formula is that mechanism's amount, and what the last leaves comes from the order of the messages.
func (t *Timing) findCauses(ctx context.Context, config sim.Config, e *Explained, last *account) (err error) {
	var causes []Cause
	config.Record = false
	list := mechanisms(config.Hardware, e)
	movesPackets := last.outcome.Packets != nil
	if movesPackets {
		list = slices.Insert(list, 0, mechanism{Bytes, "packets queue and wait for credits", func(c *sim.Config) {
			c.Engine = flow.Engine(flow.Config{Spreading: e.Site.Spreading()})
		}})
	}
	for i, m := range list {
		without := config
		m.remove(&without)
		if changesEngine := movesPackets && i == 0; !changesEngine && isSameRun(&config, &without) {
			continue
		}
		next, err := t.account(ctx, without, e)
		if err != nil {
			return err
		}
		cause := Cause{m.term, m.what, last.gap() - next.gap()}
		if cause.Amount < 0 && next.empty.Time < last.empty.Time {
			cause.What += ", which alpha counts in every round and the run pays less often"
		}
		causes = append(causes, cause)
		config = without
		last = next
	}
	if last.outcome.Recording == nil {
		config.Record = true
		if last.outcome, err = sim.Run(ctx, config); err != nil {
			return err
		}
	}
	t.list(append(causes, t.causesInOrder(config, e, last)...))
	return nil
}

func isSameRun(a, b *sim.Config) bool {
	return a.Fabric == b.Fabric && len(a.Background) == len(b.Background) && reflect.DeepEqual(a.Hardware, b.Hardware)
}

// causesInOrder explains a bare run by its critical path: the chain of transfers that ended last.
func (t *Timing) causesInOrder(config sim.Config, e *Explained, bare *account) []Cause {
	parts := bare.outcome.Parts
	path := bare.outcome.Recording.Critical
	if config.Job.Schedule.Paces != nil {
		return []Cause{{Bytes, "NCCL's channels run side by side, at their protocol's own latency and rate", bare.gap()}}
	}
	var carried units.Bytes
	for _, hop := range path {
		carried += hop.Size
	}
	rounds := len(e.Rounds)
	overlap := units.Seconds(len(path)-rounds) * units.SecondsOf(bare.empty.Parts.Latency)
	// Speed is what the path's bytes take on an empty network, beyond beta.
	speed := units.SecondsOf(parts.Transfer) - units.Seconds(carried)*t.Beta
	compute := units.SecondsOf(parts.Compute)
	either := func(term string, amount units.Seconds, slower, faster string) Cause {
		if amount < 0 {
			return Cause{term, faster, amount}
		}
		return Cause{term, slower, amount}
	}
	chain := fmt.Sprintf("the chain that ends last has %d of the %d messages that the formula counts", len(path), rounds)
	return []Cause{
		either(Latency, overlap, fmt.Sprintf("the chain that ends last has %d messages, in %d rounds", len(path), rounds), "rounds overlap: "+chain),
		either(Latency, bare.latency.gap()-overlap, "messages take longer ways than alpha's", "messages take shorter ways than alpha's"),
		either(Bytes, speed, "bytes take ways that are slower than beta", "bytes go faster than beta, inside a host or over several NICs"),
		either(Bytes, bare.bytes.gap()-speed, "messages share or wait for a host's link", "ranks send without waiting for the end of a round"),
		{Hosts, "the schedule computes", compute},
		either(Hosts, bare.hosts.gap()-compute, "ranks pay for several messages in a row", "ranks work while messages are in flight"),
	}
}

// list keeps the causes that matter, and sums up the others.
func (t *Timing) list(causes []Cause) {
	const negligible = 0.002
	size := func(c Cause) float64 { return math.Abs(float64(c.Amount)) }
	least := negligible * float64(max(t.Simulated, t.Textbook))
	t.Causes = slices.DeleteFunc(causes, func(c Cause) bool { return size(c) <= least })
	slices.SortStableFunc(t.Causes, func(a, b Cause) int { return cmp.Compare(size(b), size(a)) })
	rest := Cause{What: "smaller causes", Amount: t.Simulated - t.Textbook}
	for _, c := range t.Causes {
		rest.Amount -= c.Amount
	}
	if size(rest) > least/100 {
		t.Causes = append(t.Causes, rest)
	}
	for i := range t.Terms {
		var own []string
		for _, c := range t.Causes {
			if c.Term == t.Terms[i].Cause {
				own = append(own, fmt.Sprintf("%s (%s)", c.What, c.Signed()))
			}
		}
		t.Terms[i].Why = strings.Join(own, "; ")
	}
}
