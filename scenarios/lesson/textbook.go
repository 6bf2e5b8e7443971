package lesson

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Timing sets the textbook's time for a lesson beside the simulated one.
type Timing struct {
	// Alpha is the simulated time of an empty message from the first rank to the last. Beta is the time
	// of a byte on the first rank's link, and Gamma that of combining a byte in memory.
	Alpha units.Seconds `json:"alpha_s"`
	Beta  units.Seconds `json:"beta_s_per_byte"`
	Gamma units.Seconds `json:"gamma_s_per_byte"`

	Textbook  units.Seconds `json:"textbook_s"`
	Simulated units.Seconds `json:"simulated_s"`
	// Terms add up to both times.
	Terms []Term `json:"terms"`
}

// Term is one cause of the time, by both accounts.
type Term struct {
	Cause     string        `json:"cause"`
	Textbook  units.Seconds `json:"textbook_s"`
	Simulated units.Seconds `json:"simulated_s"`
	// Why lists what the run has and the textbook leaves out. It is empty if the two agree.
	Why string `json:"why,omitempty"`
}

// reason is something that may hold for a run, and would make it slower or faster than the textbook.
type reason struct {
	holds, slower bool
	text          string
}

func timeLesson(ctx context.Context, config sim.Config, e *Explained) (*Timing, error) {
	probe := config
	probe.Job = emptyMessage(config.Job)
	probe.Background = nil
	config.Record = true
	outcome, err := sim.Run(ctx, config)
	if err != nil {
		return nil, err
	}
	empty, err := sim.Run(ctx, probe)
	if err != nil {
		return nil, err
	}
	f, memory := config.Fabric, config.Hardware.Host.Memory
	if config.Job.OnGPU {
		memory = config.Hardware.GPU.Memory
	}
	t := &Timing{Alpha: units.SecondsOf(empty.Time), Gamma: perByte(hardware.Limit(memory.ReduceRate)), Simulated: units.SecondsOf(outcome.Time)}
	for _, c := range f.Ports(f.NIC(e.Hosts[0], 0)) {
		t.Beta = perByte(f.Spec(c.Link()).Rate)
	}
	rounds := units.Seconds(e.Cost.Alpha)
	each := empty.Parts
	all := outcome.Parts
	c := circumstances{config, outcome, e, memory}
	t.Terms = []Term{
		term("latency", rounds*units.SecondsOf(each.Latency), all.Latency, c.ofLatency()),
		term("bytes", rounds*units.SecondsOf(each.Transfer+each.Contention)+units.Seconds(e.Cost.Beta)*t.Beta, all.Transfer+all.Contention, c.ofBytes(t.Beta)),
		term("hosts", rounds*units.SecondsOf(each.Host)+units.Seconds(e.Cost.Gamma)*t.Gamma, all.Host+all.Compute, c.ofHosts()),
	}
	for _, term := range t.Terms {
		t.Textbook += term.Textbook
	}
	return t, nil
}

func perByte(rate units.Rate) units.Seconds { return units.Seconds(1 / rate.BytesPerSecond()) }

// term keeps the reasons that hold, and that point the way in which the two times differ.
func term(cause string, textbook units.Seconds, simulated units.Time, reasons []reason) Term {
	const agreement = 0.002
	t := Term{Cause: cause, Textbook: textbook, Simulated: units.SecondsOf(simulated)}
	if math.Abs(float64(t.Simulated-textbook)) <= agreement*float64(textbook) {
		return t
	}
	var texts []string
	for _, r := range reasons {
		if r.holds && r.slower == (t.Simulated > textbook) {
			texts = append(texts, r.text)
		}
	}
	t.Why = strings.Join(lists.OrElse(texts, "the chain of messages that ends last is not the one that the rounds count"), "; ")
	return t
}

// circumstances are the facts of a lesson's run that the textbook knows nothing of.
type circumstances struct {
	sim.Config
	outcome sim.Result
	lesson  *Explained
	memory  hardware.Memory
}

// anyMessage reports whether some unicast, given with the number of links that it crosses, is as asked.
func (c circumstances) anyMessage(is func(t explain.Transfer, links int) bool) bool {
	for i, round := range c.lesson.Rounds {
		for j, t := range round.Transfers {
			if t.Group == nil && is(t, len(c.lesson.Routes[i][j])) {
				return true
			}
		}
	}
	return false
}

// overlaps reports whether the chain that ended last has fewer transfers than there are rounds.
func (c circumstances) overlaps() bool {
	return len(c.outcome.Recording.Critical) < len(c.lesson.Rounds)
}

func (c circumstances) ofLatency() []reason {
	host, last := c.Hardware.Host, schedule.Rank(c.lesson.Ranks-1)
	far := len(routeOf(c.Config, explain.Transfer{From: []schedule.Rank{0}, To: []schedule.Rank{last}}))
	return []reason{
		{host.Handshakes > 0 && c.anyMessage(func(t explain.Transfer, _ int) bool { return t.Size >= host.EagerLimit }), true,
			fmt.Sprintf("a message of %v or more waits for a handshake first", host.EagerLimit)},
		{host.FetchLatency > 0 && c.lesson.Cost.Beta > host.InlineLimit, true, "the NIC must fetch data from memory"},
		{c.anyMessage(func(_ explain.Transfer, links int) bool { return links > far }), true, "some messages cross more switches than alpha's"},
		{c.overlaps(), false, "messages of different rounds are in flight together"},
		{c.anyMessage(func(_ explain.Transfer, links int) bool { return links < far }), false, "near ranks are fewer switches apart than alpha's"},
	}
}

func (c circumstances) ofBytes(beta units.Seconds) []reason {
	link := c.Hardware.Link
	nic := c.Hardware.NIC
	parts := c.outcome.Parts
	// Sharing a rank's own link is no news, since the rounds take turns on it.
	shared := parts.Contention > 0 && (units.SecondsOf(parts.Transfer+parts.Contention) > units.Seconds(link.WireSize(c.lesson.Cost.Beta))*beta*1.01)
	return []reason{
		{link.Header > 0, true, fmt.Sprintf("each packet has a header of %v", link.Header)},
		{perByte(hardware.Limit(nic.PCIRate)) > beta || perByte(hardware.Limit(nic.PCIDuplexRate)/2) > beta, true, "the NIC's bus is slower than its link"},
		{shared, true, fmt.Sprintf("messages lose %v to sharing links", parts.Contention)},
		{shared && c.sendsSeveralAtOnce(), true, "a rank sends several at once, so that none of them arrives early"},
		{c.Fabric.NICs() > c.Fabric.Hosts(), false, "a host has several NICs"},
		{c.anyMessage(func(_ explain.Transfer, links int) bool { return links == 0 }), false, "ranks on one host do not use the network"},
		{c.overlaps() || c.unevenRounds(), false, "a rank goes on without waiting for the end of the round"},
	}
}

func (c circumstances) sendsSeveralAtOnce() bool {
	for _, lane := range c.outcome.Recording.Lanes {
		for i, sent := 1, lane.Sent.Spans; i < len(sent); i++ {
			if sent[i].Start < sent[i-1].End && sent[i].Peer != sent[i-1].Peer {
				return true
			}
		}
	}
	return false
}

func (c circumstances) unevenRounds() bool {
	return slices.ContainsFunc(c.lesson.Rounds, func(r explain.Round) bool {
		return slices.ContainsFunc(r.Transfers, func(t explain.Transfer) bool { return t.Size < r.Cost.Beta })
	})
}

// leavesReceiverBehind reports whether the critical path ever goes on with another rank than a message's receiver.
func (c circumstances) leavesReceiverBehind() bool {
	for i, path := 1, c.outcome.Recording.Critical; i < len(path); i++ {
		if path[i].From != path[i-1].To {
			return true
		}
	}
	return false
}

func (c circumstances) ofHosts() []reason {
	host := c.Hardware.Host
	return []reason{
		{!c.memory.Free() && c.lesson.Copied > 0, true, "ranks copy data between their buffers"},
		{c.anyMessage(func(t explain.Transfer, _ int) bool { return t.Size > 0 && t.Size < host.EagerLimit }), true, "small messages are copied through the library's buffers"},
		{host.Registration > 0, true, "buffers are registered with the NIC"},
		{host.Scratch.FaultRate > 0 && c.lesson.Size >= host.Scratch.Least(), true, "large temporary buffers start with page faults"},
		{c.lesson.fromFile, true, "any calc in the file takes its time"},
		{c.memory.Cache > 0 && c.lesson.Cost.Gamma > 0, false, "data in cache is combined faster than gamma says"},
		{c.overlaps(), false, "a rank works while its messages are in flight"},
		{host.RecvOverhead > 0 && c.leavesReceiverBehind(), false, "a sender goes on while its receiver pays for the message"},
	}
}
