package sim_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/offload"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// witness stands between the ranks and an engine. It holds each transfer against the script of
// faults, and counts the bytes that reach each host.
type witness struct {
	network.Network
	network.Setting
	faults     []sim.Fault
	underWay   map[network.ID]sighting
	received   map[topology.HostID]units.Bytes
	trespasses []string
}

type sighting struct {
	network.Transfer
	since units.Time
}

func (w *witness) watching(engine network.Engine) network.Engine {
	return func(setting network.Setting) network.Network {
		w.Setting, w.underWay, w.received = setting, map[network.ID]sighting{}, map[topology.HostID]units.Bytes{}
		setting.Delivered = func(id network.ID) {
			w.ended(id, 0)
			w.Delivered(id)
		}
		w.Network = engine(setting)
		return w
	}
}

func (w *witness) Start(id network.ID, at units.Time, t *network.Transfer) {
	seen := sighting{*t, at}
	seen.Channels = slices.DeleteFunc(slices.Clone(t.Channels), func(c topology.Channel) bool { return int(c) >= w.Fabric.Channels() })
	w.underWay[id] = seen
	w.Network.Start(id, at, t)
}

func (w *witness) Stop(id network.ID) units.Bytes {
	left := w.Network.Stop(id)
	w.ended(id, left)
	return left
}

func (w *witness) ended(id network.ID, left units.Bytes) {
	seen := w.underWay[id]
	for _, c := range seen.Channels {
		if to := w.Fabric.Target(c); !w.Fabric.IsSwitch(to) {
			w.received[w.Fabric.HostOf(to)] += seen.Size - left
		}
		for _, f := range w.faults {
			if f.Outage() && max(f.At, seen.since) < min(f.Until, w.Kernel.Now()) && slices.Contains(f.Cables(w.Fabric), c.Link()) {
				w.trespasses = append(w.trespasses, fmt.Sprintf("%s from %d to %d", w.Fabric.ChannelName(c), seen.since, w.Kernel.Now()))
			}
		}
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomFaults(random *rand.Rand, tree *fattree.Tree, span units.Time) (faults []sim.Fault) {
	// Few distinct times make faults coincide, with each other and with deliveries.
	moment := func() units.Time {
		return oneOf(random, span*units.Time(random.IntN(8))/8, units.Time(random.Int64N(int64(span)+1)))
	}
	for range 1 + random.IntN(4) {
		f := sim.Fault{At: moment()}
		f.Until = oneOf(random, units.Forever, f.At+1+moment())
		host, link := []topology.HostID{topology.HostID(random.IntN(tree.Hosts()))}, []topology.LinkID{topology.LinkID(random.IntN(tree.Links()))}
		switch random.IntN(8) {
		case 0:
			f.Hosts = host
		case 1:
			f.Hosts, f.Slowdown, f.Until = host, oneOf(random, 3, sim.Frozen), f.At+1+moment()
		case 2:
			f.Links, f.Rate = link, 2*units.Gbps
		case 3, 4:
			f.Nodes = []topology.NodeID{topology.NodeID(random.IntN(tree.Nodes()))}
		default:
			f.Links = link
		}
		faults = append(faults, f)
	}
	slices.SortStableFunc(faults, func(a, b sim.Fault) int { return cmp.Compare(a.At, b.At) })
	return faults
}

func randomHardware(random *rand.Rand) hardware.Spec {
	return hardware.Spec{
		Link: hardware.Link{MTU: 512}, RailPolicy: oneOf(random, hardware.Stripe, oneOf(random, hardware.Stripe.Choices()...)), RailWindow: 700,
		NIC:  hardware.NIC{Concurrency: random.IntN(3), Latency: oneOf(random, 0, 20*units.Nanosecond)},
		Host: oneOf(random, hardware.Host{}, hardware.Host{SendOverhead: 50 * units.Nanosecond, RecvOverhead: 30 * units.Nanosecond, EagerLimit: 600, Handshakes: 2}),
	}
}

// randomRun is a small job on a small tree. It returns false if the algorithm cannot do it.
func randomRun(t *testing.T, random *rand.Rand) (sim.Config, *algos.Job, *fattree.Tree, bool) {
	shape := fattree.Shape{Down: []int{2, 2, 2}, Up: []int{1, 2, 2}, Rails: 1 + random.IntN(2), Layout: oneOf(random, fattree.Planes.Choices()...)}
	tree, err := fattree.New(shape, topology.LinkSpec{Rate: 8 * units.Gbps, Latency: oneOf(random, 0, 100*units.Nanosecond)})
	if err != nil {
		t.Fatal(err)
	}
	health := topology.NewHealth(tree.Fabric)
	algorithm := oneOf(random, oneOf(random, collective.Algorithms(), collective.Algorithms(), offload.Algorithms())...)
	job := &algos.Job{
		Operation: algorithm.Operation, Ranks: 2 + random.IntN(9), Size: oneOf[units.Bytes](random, 64, 4000), Element: 4, Segment: oneOf[units.Bytes](random, 0, 1000),
		Multicast: &multicast.Network{Tree: tree, Health: health, Rule: oneOf(random, multicast.Rules()...)},
	}
	for range job.Ranks {
		job.Hosts = append(job.Hosts, topology.HostID(random.IntN(tree.Hosts())))
	}
	built, err := algorithm.Build(job)
	c := sim.Config{
		Fabric: tree.Fabric, Health: health, Router: routing.DModK(tree, health), Hardware: randomHardware(random), Traffic: true,
		Engine: oneOf(random, flow.New, packet.Engine(packet.Config{})), Job: sim.Job{Schedule: built, Hosts: job.Hosts, Iterations: 1 + random.IntN(2)},
	}
	return c, job, tree, err == nil
}

func randomResponse(random *rand.Rand, job *algos.Job, tree *fattree.Tree, span units.Time) *sim.Faults {
	delay := func() units.Time { return oneOf(random, 0, span/5) }
	f := &sim.Faults{
		List: randomFaults(random, tree, span), Persevere: random.IntN(2) == 0,
		Response: sim.Response{Detection: delay(), Recompute: delay(), Failover: delay(), Timeout: delay(), Retries: random.IntN(8)},
		Reroute:  func(health *topology.Health) (routing.Router, error) { return routing.DModK(tree, health), nil },
	}
	if random.IntN(3) > 0 {
		f.Repair = func(_ int, broken *schedule.Group, health *topology.Health) (schedule.Detour, error) {
			return offload.Repair(job, broken, health)
		}
	}
	return f
}

// owed is the bytes that the network must bring to each host whose ranks all finished.
func owed(c sim.Config, job *algos.Job, undisturbed, disturbed sim.Result) map[topology.HostID]units.Bytes {
	bytes := map[topology.HostID]units.Bytes{}
	for _, sent := range undisturbed.Traffic {
		if to := job.Hosts[sent.To]; to != job.Hosts[sent.From] && len(c.Job.Schedule.Groups) == 0 {
			bytes[to] += sent.Bytes
		} else if to != job.Hosts[0] && job.Operation == algos.Bcast && len(c.Job.Schedule.Groups) > 0 {
			bytes[to] = job.Size
		}
	}
	for rank := 0; disturbed.Loss != nil && rank < job.Ranks; rank++ {
		if disturbed.Loss.Fates[rank] != sim.Finished {
			delete(bytes, job.Hosts[rank])
		}
	}
	return bytes
}

func TestRandomFaults(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 0))
		c, job, tree, possible := randomRun(t, random)
		undisturbed, err := sim.Run(t.Context(), c)
		if !possible {
			continue
		}
		c.Faults = randomResponse(random, job, tree, undisturbed.Time)
		w := &witness{faults: c.Faults.List}
		c.Engine = w.watching(c.Engine)
		first, errFirst := sim.Run(t.Context(), c)
		again, errAgain := sim.Run(t.Context(), c)
		if err = cmp.Or(err, errFirst, errAgain); err != nil || !reflect.DeepEqual(first, again) || w.trespasses != nil {
			t.Fatalf("seed %d: %v; dead links crossed: %v\n%+v\n%+v", seed, err, w.trespasses, first, again)
		}
		for host, bytes := range owed(c, job, undisturbed, first) {
			// Each stop may round by a byte.
			if w.received[host] < bytes-16 {
				t.Fatalf("seed %d: host %d finished on %d of its %d bytes", seed, host, w.received[host], bytes)
			}
		}
		outcomes[fmt.Sprint("lost ", first.Loss != nil, ", slower ", first.Time > undisturbed.Time)]++
	}
	for _, outcome := range []string{"lost true, slower true", "lost true, slower false", "lost false, slower true"} {
		if outcomes[outcome] < 100 {
			t.Errorf("the scripts are too tame: %v", outcomes)
		}
	}
}
