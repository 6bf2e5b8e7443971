// Package multicast describes a network's hardware multicast. Its two kinds are planned by the
// packages ranges and tables.
package multicast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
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
	// Rail is the rail that plans lie on.
	Rail int
	// Window is the piece in which a job deals its data out to several rails. Zero means that it keeps to one.
	Window units.Bytes
	// OwnRails keeps a job to the rails of its ranks' seats.
	OwnRails bool
	// Costs is nil to plan for the fewest steps, and otherwise for time.
	Costs *ranges.Costs
	// Slowed holds the links that are known to run below their rate.
	Slowed map[topology.LinkID]units.Rate
	// Reductions limits the trees in which switches combine data.
	Reductions Limits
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
	// pieces caches piecesOf.Pieces. It is found on first use, and again when Health is replaced.
	pieces   []topology.NodeID
	piecesOf *topology.Health
}

// Objective is what plans are made for.
type Objective string

// The objectives.
const (
	Time  Objective = "time"
	Steps Objective = "steps"
)

// Choices lists the objectives.
func (Objective) Choices() []Objective { return []Objective{Time, Steps} }

// ForMessage is a copy of the network whose Costs, if it has any, describe the given message. See [ranges.Costs].
func (n *Network) ForMessage(size, element, segment units.Bytes) *Network {
	own := *n
	if n.Costs != nil {
		own.Costs = new(*n.Costs)
		own.Costs.Size, own.Costs.Element, own.Costs.Segment = size, element, segment
	}
	return &own
}

// Alternatives lists the other ways to plan that a plan for time must not lose to: for the fewest steps and,
// for the exact planner, greedily.
func (n *Network) Alternatives() []*Network {
	planners := []ranges.Planner{n.RangePlanner}
	if _, isExact := n.RangePlanner.(ranges.Backtracking); isExact {
		planners = append(planners, ranges.Greedy{})
	}
	var others []*Network
	for _, planner := range planners {
		for _, costs := range []*ranges.Costs{n.Costs, nil} {
			other := *n
			other.RangePlanner, other.Costs = planner, costs
			others = append(others, &other)
		}
	}
	return others[1:] // The first is n itself.
}

// Joins reports whether working links join the hosts on a rail.
func (n *Network) Joins(rail int, hosts []topology.HostID) bool {
	first := n.pieceOf(hosts[0], rail)
	return !slices.ContainsFunc(hosts, func(host topology.HostID) bool { return n.pieceOf(host, rail) != first })
}

func (n *Network) pieceOf(host topology.HostID, rail int) topology.NodeID {
	if n.piecesOf != n.Health {
		n.pieces = n.Health.Pieces(topology.AllLevels)
		n.piecesOf = n.Health
	}
	return n.pieces[n.Fabric().NIC(host, rail)]
}

// Fabric is the fabric that Health describes.
func (n *Network) Fabric() *topology.Fabric { return n.Health.Fabric() }

// Sharing is a copy of the network in which the given number of range plans share the search effort of one.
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
		Source: source, Members: members, Budget: n.Budget, Batch: n.batch, Costs: n.Costs, Keys: n.Keys,
	})
	if err != nil {
		return nil, ranges.Plan{}, err
	}
	plan, err := planAndCheck(n.Context, cmp.Or[ranges.Planner](n.RangePlanner, ranges.Greedy{}), problem, ranges.Check)
	if err == nil && n.Costs != nil && plan.Timing == nil {
		plan = problem.NewTimedPlan(plan.Steps, plan.Nodes)
		plan.Timing.Unplanned = true
	}
	return problem, plan, err
}

// PlanTables plans a spanning tree for each group of hosts, whatever the rule, and checks the plan.
func (n *Network) PlanTables(groups ...[]topology.HostID) (tables.Plan, error) {
	wants := make([]Want, len(groups))
	for g, hosts := range groups {
		wants[g] = Want{Rail: n.Rail, Hosts: hosts}
		if n.Costs != nil {
			wants[g].Size = n.Costs.Size
		}
	}
	return n.planTrees(wants, nil)
}

func (n *Network) planTrees(wants []Want, installed []tables.Tree) (tables.Plan, error) {
	if n.Health == nil {
		return tables.Plan{}, errors.New("table multicast needs a fabric")
	}
	request := tables.Request{
		Health: n.Health, Groups: make([][]topology.NodeID, len(wants)), Installed: installed,
		TableSize: n.TableSize, Budget: n.Budget, Keys: n.Keys,
	}
	f := n.Fabric()
	for g, want := range wants {
		for _, host := range want.Hosts {
			if host < 0 || int(host) >= f.Hosts() || want.Rail < 0 || want.Rail >= f.Rails(host) {
				return tables.Plan{}, fmt.Errorf("the fabric has no host %d with a rail %d", host, want.Rail)
			}
			request.Groups[g] = append(request.Groups[g], f.NIC(host, want.Rail))
		}
	}
	if n.Costs != nil {
		request.Weight = n.weights(wants)
	}
	problem, err := tables.NewProblem(request)
	if err != nil {
		return tables.Plan{}, err
	}
	return planAndCheck(n.Context, n.tablePlanner(), problem, tables.Check)
}

// Heuristic is a planner that does not search, and so reads no budget.
type Heuristic interface {
	Heuristic()
}

func (n *Network) tablePlanner() tables.Planner {
	return cmp.Or[tables.Planner](n.TablePlanner, tables.Greedy{})
}

// Manager follows the groups of table multicast as members come and go.
func (n *Network) Manager() *tables.Manager {
	manager := tables.NewManager(n.Health, n.tablePlanner(), n.TableSize)
	manager.Budget = n.Budget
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
