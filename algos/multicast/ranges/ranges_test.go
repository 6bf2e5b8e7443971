package ranges_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// sixteen has the runs [2,4], [6,9] and [11,15] beside its source, host 0.
var sixteen = instance{Down: []int{4, 4}, Up: []int{1, 4}, Rule: "broadcast-tree", Failed: []topology.HostID{1, 5, 10}}

func TestKnownOptima(t *testing.T) {
	greedyHits := 0
	for _, in := range optima(t) {
		p := newProblem(t, in.request(t))
		if plan := checked(t, ranges.Backtracking{}, p); len(plan.Steps) != in.Steps || !plan.Optimal {
			t.Errorf("%+v: %d steps, optimal %t", in, len(plan.Steps), plan.Optimal)
		}
		if len(in.Failed) <= 12 && len(ranges.SearchAlone(p).Steps) != in.Steps {
			t.Errorf("%+v: the search alone disagrees", in)
		}
		if len(checked(t, ranges.Greedy{}, p).Steps) == in.Steps {
			greedyHits++
		}
	}
	if greedyHits < 137 { // 97% of 141
		t.Errorf("greedy is optimal on %d", greedyHits)
	}
}

func TestGreedyIsNearlyAlwaysOptimalOnFreshInstances(t *testing.T) {
	misses := 0
	for seed, in := range slices.Repeat(optima(t), 2) {
		r := in.redrawn(t, seed)
		if !r.BroadcastTree {
			failLinks(r, 0.05*float64(seed%2), seed)
		}
		p := newProblem(t, r)
		misses += len(checked(t, ranges.Greedy{}, p).Steps) - checked(t, ranges.Backtracking{}, p).LowerBound
	}
	if misses > 8 { // 3% of 282
		t.Errorf("%d misses", misses)
	}
}

func TestFourThousandHosts(t *testing.T) {
	tree := newTree(t, quaternary(6))
	for seed := range 20 {
		for failed, most := range map[int]int{4: 2, 82: 2, 410: 3} {
			if plan := checked(t, ranges.Greedy{}, newProblem(t, withFailures(tree, false, failed, seed))); len(plan.Steps) > most || !plan.Optimal {
				t.Errorf("any-root, seed %d, %d failed: %d steps, optimal %t", seed, failed, len(plan.Steps), plan.Optimal)
			}
		}
		if !checked(t, ranges.Backtracking{}, newProblem(t, withFailures(tree, true, 33, seed))).Optimal {
			t.Errorf("broadcast-tree, seed %d: not proved", seed)
		}
	}
}

func TestBudgetLeavesATrueBoundAndTheSamePlanEveryTime(t *testing.T) {
	r := withFailures(newTree(t, quaternary(5)), true, 30, 1)
	optimum := len(checked(t, ranges.Backtracking{}, newProblem(t, r)).Steps)
	for r.Budget = 1; r.Budget < 10_000; r.Budget *= 5 {
		plan := checked(t, ranges.Backtracking{}, newProblem(t, r))
		if plan.Optimal || plan.LowerBound > optimum || plan.Nodes != r.Budget {
			t.Errorf("budget %d: bound %d against an optimum of %d, after %d nodes", r.Budget, plan.LowerBound, optimum, plan.Nodes)
		}
		if !reflect.DeepEqual(plan, checked(t, ranges.Backtracking{}, newProblem(t, r))) {
			t.Errorf("budget %d: the plan does not repeat", r.Budget)
		}
	}
}

func TestPlannersStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, planner := range ranges.Planners() {
		if _, err := planner.Plan(ctx, newProblem(t, sixteen.request(t))); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", planner.Name(), err)
		}
	}
}

func run(first, last topology.HostID) ranges.Run { return ranges.Run{First: first, Last: last} }

// Three leaves of two hosts lie under two spines. Leaf 0 has lost spine 1, and leaf 2 spine 0.
func TestFailuresCutRunsOrLoseMembers(t *testing.T) {
	for _, c := range []struct {
		members       []topology.HostID
		broadcastTree bool
		runs          []ranges.Run
		lost          []topology.HostID
	}{
		{nil, false, []ranges.Run{run(0, 3), run(4, 5)}, nil},                     // no spine reaches all
		{[]topology.HostID{3, 4}, false, []ranges.Run{run(3, 3), run(4, 4)}, nil}, // spine 1 does, but the source cannot use it
		{[]topology.HostID{4, 5}, false, nil, []topology.HostID{4, 5}},            // nobody on leaf 1 can pass the data on
		{nil, true, []ranges.Run{run(0, 3)}, []topology.HostID{4, 5}},             // only spine 0 may be used
	} {
		r := withFailures(newTree(t, fattree.Shape{Down: []int{2, 3}, Up: []int{1, 2}}), c.broadcastTree, 0, 0)
		r.Source, r.Members = 0, c.members
		r.Health.FailLink(r.Tree.Uplink(0, 1, 0, 1, 0))
		r.Health.FailLink(r.Tree.Uplink(0, 1, 4, 0, 0))
		p := newProblem(t, r)
		if plan := checked(t, ranges.Greedy{}, p); !slices.Equal(p.Runs(), c.runs) || !slices.Equal(plan.Unreachable, c.lost) {
			t.Errorf("%+v: runs %v, unreachable %v", c, p.Runs(), plan.Unreachable)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(r *ranges.Request){
		"generated fat tree": func(r *ranges.Request) { r.Tree = nil },
		"another fabric":     func(r *ranges.Request) { r.Health = sixteen.request(t).Health },
		"no rail 1":          func(r *ranges.Request) { r.Rail = 1 },
		"negative":           func(r *ranges.Request) { r.Budget = -1 },
		"member 16":          func(r *ranges.Request) { r.Members = []topology.HostID{16} },
		"source -1":          func(r *ranges.Request) { r.Source = -1 },
		"has failed":         func(r *ranges.Request) { r.Source = 1 },
	} {
		r := sixteen.request(t)
		spoil(&r)
		if _, err := ranges.NewProblem(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCheckRefusesFaultyPlans(t *testing.T) {
	for want, spoil := range map[string]func(p *ranges.Problem, plan *ranges.Plan){
		"taken by another":  func(_ *ranges.Problem, plan *ranges.Plan) { plan.Steps[1][1].Source = 7 },
		"not have the data": func(_ *ranges.Problem, plan *ranges.Plan) { plan.Steps[1][1].Source = 2 },
		"one whole run":     func(_ *ranges.Problem, plan *ranges.Plan) { plan.Steps[1][1].Last-- },
		"served twice":      func(_ *ranges.Problem, plan *ranges.Plan) { plan.Steps[1][1].Run = plan.Steps[0][0].Run },
		"broadcast tree":    func(_ *ranges.Problem, plan *ranges.Plan) { plan.Steps[0][0].Root++ },
		"not a switch":      func(_ *ranges.Problem, plan *ranges.Plan) { plan.Steps[0][0].Root = 99 },
		"not above all":     func(p *ranges.Problem, plan *ranges.Plan) { plan.Steps[0][0].Root = p.Tree.Vertex(0, 1, 0, 0) },
		"has failed":        func(p *ranges.Problem, _ *ranges.Plan) { p.Health.FailLink(p.Tree.Uplink(0, 1, 15, 0, 0)) },
		"empty":             func(_ *ranges.Problem, plan *ranges.Plan) { plan.Steps = append(plan.Steps, nil) },
		"lower bound of 3":  func(_ *ranges.Problem, plan *ranges.Plan) { plan.LowerBound = 3 },
		"as unreachable":    func(_ *ranges.Problem, plan *ranges.Plan) { plan.Unreachable = []topology.HostID{3} },
		"can be reached": func(_ *ranges.Problem, plan *ranges.Plan) {
			plan.Steps[1], plan.Unreachable = plan.Steps[1][1:], []topology.HostID{2, 3, 4}
		},
	} {
		p := newProblem(t, sixteen.request(t))
		send := func(source, first, last topology.HostID) ranges.Multicast {
			return ranges.Multicast{Source: source, Run: run(first, last), Root: p.Tree.Vertex(0, 2, 0, 0)}
		}
		plan := p.NewPlan([][]ranges.Multicast{{send(0, 6, 9)}, {send(6, 2, 4), send(8, 11, 15)}}, 0)
		if err := ranges.Check(p, plan); err != nil {
			t.Fatal(err)
		}
		spoil(p, &plan)
		if err := ranges.Check(p, plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
