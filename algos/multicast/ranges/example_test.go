package ranges_test

import (
	"context"
	"fmt"

	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

func sixteenHosts() *ranges.Problem {
	tree, _ := fattree.New(fattree.Shape{Down: []int{4, 4}, Up: []int{1, 4}}, topology.LinkSpec{})
	members := []topology.HostID{2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14, 15}
	problem, _ := ranges.NewProblem(ranges.Request{Tree: tree, BroadcastTree: true, Source: 0, Members: members})
	return problem
}

func Example() {
	for _, planner := range ranges.Planners() {
		plan, _ := planner.Plan(context.Background(), sixteenHosts())
		fmt.Print(planner.Name())
		for i, step := range plan.Steps {
			fmt.Printf("; step %d:", i+1)
			for _, m := range step {
				fmt.Printf(" %d->[%d,%d]", m.Source, m.First, m.Last)
			}
		}
		fmt.Println()
	}
	// Output:
	// largest_first; step 1: 0->[11,15]; step 2: 0->[6,9]; step 3: 0->[2,4]
	// greedy; step 1: 0->[6,9]; step 2: 0->[2,4] 7->[11,15]
	// backtracking; step 1: 0->[6,9]; step 2: 0->[11,15] 7->[2,4]
}

// leftToRight serves the runs in order, each from the first informed host that has a way to it.
type leftToRight struct{}

func (leftToRight) Name() string { return "left_to_right" }

func (leftToRight) Plan(ctx context.Context, p *ranges.Problem) (ranges.Plan, error) {
	var steps [][]ranges.Multicast
	informed := []topology.HostID{p.Source}
	for pending := p.Runs(); len(pending) > 0 && ctx.Err() == nil; {
		var step []ranges.Multicast
		var later []ranges.Run
		links, senders := p.NewOccupancy(), informed
	runs:
		for _, run := range pending {
			for _, sender := range senders {
				for root := range links.Roots(sender, run) {
					step = append(step, ranges.Multicast{Source: sender, Run: run, Root: root})
					links.Take(step[len(step)-1])
					for host := run.First; host <= run.Last; host++ {
						informed = append(informed, host)
					}
					continue runs
				}
			}
			later = append(later, run)
		}
		steps, pending = append(steps, step), later
	}
	return p.NewPlan(steps, 0), ctx.Err()
}

func ExamplePlanner() {
	problem := sixteenHosts()
	plan, _ := leftToRight{}.Plan(context.Background(), problem)
	fmt.Println(len(plan.Steps), "steps; lower bound", plan.LowerBound, "; check:", ranges.Check(problem, plan))
	// Output: 3 steps; lower bound 2 ; check: <nil>
}
