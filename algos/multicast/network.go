// Package multicast describes a network's hardware multicast. Its two kinds are planned by the
// packages ranges and tables.
package multicast

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// DefaultBudget is the number of search nodes that an exact planner gets by default: a few seconds' worth.
const DefaultBudget = effort.DefaultBudget

// Rule says what the switches can do.
type Rule string

// The rules.
const (
	// AnyRoot copies to a range of consecutive hosts, through any switch above them.
	AnyRoot Rule = "any-root"
	// BroadcastTree copies to a range of consecutive hosts, through the leftmost switch above them.
	BroadcastTree Rule = "broadcast-tree"
	// Table copies to any set of hosts, over one spanning tree per group.
	Table Rule = "table"
)

// Rules lists every rule.
func Rules() []Rule { return []Rule{AnyRoot, BroadcastTree, Table} }

// Network is a fabric's multicast hardware, and how to plan for it.
type Network struct {
	// Tree is nil if the fabric is not a generated tree. Only the rule Table works without it.
	Tree *fattree.Tree
	// Health must not be nil.
	Health *topology.Health
	Rule   Rule
	// Rail is the rail that carries all multicasts.
	Rail int
	// RangePlanner and TablePlanner are greedy if nil.
	RangePlanner ranges.Planner
	TablePlanner tables.Planner
	// TableSize is the number of groups that a switch can hold. Zero means no limit.
	TableSize int
	// Budget limits an exact planner's search nodes. Zero means DefaultBudget.
	Budget int64
	Keys   keys.Values
	// Context, if not nil, can cancel planning.
	Context context.Context

	batch int
}

// Fabric is the fabric that Health describes.
func (n *Network) Fabric() *topology.Fabric { return n.Health.Fabric() }

// Sharing is the same network, with the effort of one range plan shared among so many.
func (n *Network) Sharing(plans int) *Network {
	shared := *n
	shared.batch = plans
	return &shared
}

// PlanRanges plans a broadcast by range multicasts, and checks the plan. Nil members means all running hosts.
func (n *Network) PlanRanges(source topology.HostID, members []topology.HostID) (*ranges.Problem, ranges.Plan, error) {
	if n.Rule != AnyRoot && n.Rule != BroadcastTree {
		return nil, ranges.Plan{}, fmt.Errorf("range multicast needs the rule %s or %s, not %q", AnyRoot, BroadcastTree, n.Rule)
	}
	problem, err := ranges.NewProblem(ranges.Request{
		Tree: n.Tree, Health: n.Health, BroadcastTree: n.Rule == BroadcastTree, Rail: n.Rail,
		Source: source, Members: members, Budget: n.Budget, Batch: n.batch, Keys: n.Keys,
	})
	if err != nil {
		return nil, ranges.Plan{}, err
	}
	plan, err := planAndCheck(n.Context, cmp.Or[ranges.Planner](n.RangePlanner, ranges.Greedy{}), problem, ranges.Check)
	return problem, plan, err
}

// PlanTables plans a spanning tree for each group of hosts, whatever the rule, and checks the plan.
func (n *Network) PlanTables(groups ...[]topology.HostID) (tables.Plan, error) {
	if n.Health == nil {
		return tables.Plan{}, errors.New("table multicast needs a fabric")
	}
	request := tables.Request{Health: n.Health, Groups: make([][]topology.NodeID, len(groups)), TableSize: n.TableSize, Budget: n.Budget, Keys: n.Keys}
	f := n.Fabric()
	for g, hosts := range groups {
		for _, host := range hosts {
			if host < 0 || int(host) >= f.Hosts() || n.Rail < 0 || n.Rail >= f.Rails(host) {
				return tables.Plan{}, fmt.Errorf("the fabric has no host %d with a rail %d", host, n.Rail)
			}
			request.Groups[g] = append(request.Groups[g], f.NIC(host, n.Rail))
		}
	}
	problem, err := tables.NewProblem(request)
	if err != nil {
		return tables.Plan{}, err
	}
	return planAndCheck(n.Context, cmp.Or[tables.Planner](n.TablePlanner, tables.Greedy{}), problem, tables.Check)
}

// Heuristic is a planner that does not search, and so reads no budget.
type Heuristic interface {
	Heuristic()
}

// Manager follows the groups of table multicast as members come and go.
func (n *Network) Manager() *tables.Manager {
	manager := tables.NewManager(n.Health, n.TablePlanner, n.TableSize)
	manager.Keys = n.Keys
	return manager
}

type planner[Problem, Plan any] interface {
	Name() string
	Plan(ctx context.Context, problem Problem) (Plan, error)
}

func planAndCheck[Problem, Plan any](ctx context.Context, by planner[Problem, Plan], problem Problem, check func(Problem, Plan) error) (Plan, error) {
	plan, err := by.Plan(cmp.Or(ctx, context.Background()), problem)
	if err == nil {
		err = check(problem, plan)
	}
	if err != nil {
		err = fmt.Errorf("planner %s: %w", by.Name(), err)
	}
	return plan, err
}
