package ranges_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

const linkRate = 100 * units.Gbps

// timedRequest is for a tree of 100 Gb/s links of 100 ns, with so many hosts failed at random.
func timedRequest(t testing.TB, shape fattree.Shape, broadcastTree bool, failed int, size units.Bytes, random *rand.Rand) ranges.Request {
	tree, err := fattree.New(shape, topology.LinkSpec{Rate: linkRate, Latency: 100 * units.Nanosecond})
	if err != nil {
		t.Fatal(err)
	}
	hosts := random.Perm(tree.Hosts())
	r := ranges.Request{Tree: tree, Health: topology.NewHealth(tree.Fabric), BroadcastTree: broadcastTree, Source: topology.HostID(hosts[failed])}
	r.Costs = &ranges.Costs{Size: size, Element: 1}
	for _, host := range hosts[:failed] {
		r.Health.FailHost(topology.HostID(host))
	}
	return r
}

func planForTime(t testing.TB, planner ranges.Planner, r ranges.Request) (*ranges.Problem, ranges.Plan) {
	p, err := ranges.NewProblem(r)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := planner.Plan(t.Context(), p)
	if err == nil {
		err = ranges.Check(p, plan)
	}
	if err != nil {
		t.Fatalf("%s: %v", planner.Name(), err)
	}
	if timing := p.Time(plan.Steps); timing.Time != plan.Timing.Time {
		t.Fatalf("%s says %v of a plan that takes %v", planner.Name(), plan.Timing.Time, timing.Time)
	}
	return p, plan
}

func TestAChainIsTimedAsDerived(t *testing.T) {
	tree, _ := fattree.New(fattree.Shape{Down: []int{5}, Up: []int{1}}, topology.LinkSpec{Rate: linkRate, Latency: 100 * units.Nanosecond})
	costs := &ranges.Costs{Size: 100_000, Element: 1, Segment: 12_500}
	p, _ := ranges.NewProblem(ranges.Request{Tree: tree, Members: []topology.HostID{2, 4}, Costs: costs})
	to := func(from, host topology.HostID) []ranges.Multicast {
		return []ranges.Multicast{{Source: from, Run: ranges.Run{First: host, Last: host}, Root: tree.Vertex(0, 1, 0, 0)}}
	}
	// A segment takes 1 us and 200 ns. A chain fills in two of those, and seven more follow on its heels.
	if got := p.Time([][]ranges.Multicast{to(0, 2), to(2, 4)}).Time; got/units.Nanosecond != 9400 {
		t.Errorf("the chain takes %v", got)
	}
	// A source that serves both pays for all 16 in full.
	if got := p.Time([][]ranges.Multicast{to(0, 2), to(0, 4)}).Time; got/units.Nanosecond != 19200 {
		t.Errorf("the star takes %v", got)
	}
}

func TestLongMessagesGoAtTheRateOfOneLink(t *testing.T) {
	for seed := range uint64(40) {
		r := timedRequest(t, quaternary(5), seed%2 == 0, int(seed*102/39), 125_000_000, rand.New(rand.NewPCG(seed, 0)))
		if _, plan := planForTime(t, ranges.Greedy{}, r); plan.Timing.Time > 10500*units.Microsecond || plan.Timing.LowerBound < 10*units.Millisecond {
			t.Errorf("seed %d: %+v in %d steps", seed, plan.Timing, len(plan.Steps))
		}
	}
}

// randomCosts are those of small trees that are tapered, doubly cabled or damaged.
func randomCosts(t testing.TB, random *rand.Rand, shape fattree.Shape, failed int) ranges.Request {
	r := timedRequest(t, shape, random.IntN(2) == 0, failed, 8<<random.IntN(22), random)
	if random.IntN(2) == 0 {
		r.Costs.Send, r.Costs.Receive, r.Costs.Duplex = 300*units.Nanosecond, 50*units.Nanosecond, 1.5*linkRate
	}
	for range random.IntN(3) {
		r.Health.FailLink(topology.LinkID(r.Tree.Hosts() + random.IntN(r.Tree.Links()-r.Tree.Hosts())))
	}
	return r
}

func TestBacktrackingIsNeverSlowerThanGreedy(t *testing.T) {
	shapes := []fattree.Shape{quaternary(3), {Down: []int{3, 5, 4}, Up: []int{1, 2, 2}, Cables: []int{1, 2, 1}, Hosts: 53}, {Down: []int{16, 6}, Up: []int{1, 3}}}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := randomCosts(t, random, shapes[seed%3], random.IntN(45))
		r.Budget = 20_000
		_, greedy := planForTime(t, ranges.Greedy{}, r)
		if _, exact := planForTime(t, ranges.Backtracking{}, r); exact.Timing.Time > greedy.Timing.Time {
			t.Errorf("seed %d: %+v against greedy's %+v", seed, exact.Timing, greedy.Timing)
		}
	}
}

// fastestByBruteForce times every sequence of multicasts, each in a step of its own.
func fastestByBruteForce(p *ranges.Problem, steps [][]ranges.Multicast, informed []topology.HostID) units.Time {
	best, isDone := units.Forever, true
	for _, run := range p.Runs() {
		for first := run.First; first <= run.Last; first++ {
			var served []topology.HostID
			for last := first; last <= run.Last && (last == p.Source || !slices.Contains(informed, last)); last++ {
				if last != p.Source {
					served = append(served, last)
				}
				if served == nil {
					continue
				}
				isDone = false
				piece := ranges.Run{First: first, Last: last}
				for _, sender := range informed {
					for root := range p.NewOccupancy().Roots(sender, piece) {
						more := append(slices.Clip(steps), []ranges.Multicast{{Source: sender, Run: piece, Root: root}})
						best = min(best, fastestByBruteForce(p, more, slices.Concat(informed, served)))
					}
				}
			}
		}
	}
	if isDone {
		return p.Time(steps).Time
	}
	return best
}

func TestBacktrackingFindsTheLeastTime(t *testing.T) {
	shapes := []fattree.Shape{{Down: []int{2, 2, 2}, Up: []int{1, 2, 1}}, {Down: []int{3, 3}, Up: []int{1, 2}}, {Down: []int{2, 4}, Up: []int{1, 1}, Cables: []int{1, 2}}}
	improved := 0
	for seed := range uint64(120) {
		r := randomCosts(t, rand.New(rand.NewPCG(seed, 2)), shapes[seed%3], 3+int(seed%3%2))
		p, plan := planForTime(t, ranges.Backtracking{}, r)
		least := fastestByBruteForce(p, nil, []topology.HostID{p.Source})
		if !plan.Optimal || plan.Timing.Time != least {
			t.Errorf("seed %d: %+v; brute force finds %v", seed, plan.Timing, least)
		}
		_, greedy := planForTime(t, ranges.Greedy{}, r)
		if greedy.Timing.LowerBound > least {
			t.Errorf("seed %d: a bound of %v, but a plan of %v", seed, greedy.Timing.LowerBound, least)
		}
		if greedy.Timing.Time > least {
			improved++
		}
	}
	if improved == 0 {
		t.Error("no case needed the search")
	}
}

func BenchmarkGreedyForTime(b *testing.B) {
	for _, broadcastTree := range []bool{false, true} {
		for _, size := range []units.Bytes{8, units.MiB, units.GiB} {
			r := timedRequest(b, quaternary(6), broadcastTree, 410, size, rand.New(rand.NewPCG(1, 1)))
			b.Run(fmt.Sprint("broadcast-tree=", broadcastTree, "/", size), func(b *testing.B) {
				var plan ranges.Plan
				for b.Loop() {
					p, _ := ranges.NewProblem(r)
					plan, _ = ranges.Greedy{}.Plan(b.Context(), p)
				}
				b.ReportMetric(float64(len(plan.Steps)), "steps")
				b.ReportMetric(float64(plan.Timing.Time)/float64(plan.Timing.LowerBound), "x-bound")
			})
		}
	}
}
