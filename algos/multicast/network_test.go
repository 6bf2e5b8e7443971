package multicast_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

func sixteenHosts(rule multicast.Rule) *multicast.Network {
	tree, _ := fattree.New(fattree.Shape{Down: []int{4, 4}, Up: []int{1, 4}}, topology.LinkSpec{})
	return &multicast.Network{Tree: tree, Health: topology.NewHealth(tree.Fabric), Rule: rule}
}

// idle claims that nothing needs doing.
type idle struct{}

func (idle) Name() string { return "idle" }

func (idle) Plan(context.Context, *ranges.Problem) (ranges.Plan, error) { return ranges.Plan{}, nil }

func TestAFaultyPlannerIsCaughtAndNamed(t *testing.T) {
	n := sixteenHosts(multicast.AnyRoot)
	n.RangePlanner = idle{}
	if _, _, err := n.PlanRanges(0, nil); err == nil || !strings.HasPrefix(err.Error(), "planner idle: host 1 never gets the data") {
		t.Error(err)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	if _, _, err := sixteenHosts("anyroot").PlanRanges(0, nil); err == nil {
		t.Error("an unknown rule is accepted")
	}
	for _, hosts := range [][]topology.HostID{{16}, {-1}, {}} {
		if _, err := sixteenHosts(multicast.Table).PlanTables(hosts); err == nil {
			t.Errorf("the group %v is accepted", hosts)
		}
	}
}

func Example() {
	network, members := sixteenHosts(multicast.AnyRoot), []topology.HostID{0, 2, 3, 4, 9}
	_, plan, _ := network.PlanRanges(0, members)
	trees, _ := network.PlanTables(members)
	fmt.Println(len(plan.Steps), "steps of range multicasts, or one tree of", trees.Links, "links")
	// Output: 2 steps of range multicasts, or one tree of 8 links
}

func TestAManagerPlansGreedilyByDefault(t *testing.T) {
	manager := sixteenHosts(multicast.Table).Manager()
	for nic := range topology.NodeID(2) {
		if err := manager.Join(t.Context(), 1, nic); err != nil {
			t.Fatal(err)
		}
	}
	if groups := manager.Groups(); len(groups) != 1 {
		t.Errorf("the groups are %v", groups)
	}
}
