package ranges

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// Request asks for a broadcast.
type Request struct {
	Tree *fattree.Tree
	// Health is nil if nothing has failed.
	Health *topology.Health
	// BroadcastTree allows only the leftmost switch above each subtree as a root.
	BroadcastTree bool
	Rail          int
	Source        topology.HostID
	// Members may come in any order, and need not list the source. Nil means all running hosts.
	Members []topology.HostID
	// Budget limits an exact planner's search nodes. Zero means a few seconds' worth.
	Budget int64
	// Batch, if not zero, is the number of problems that share the budget, and Greedy's look-ahead.
	Batch int
	// Costs is nil unless the objective is time.
	Costs *Costs
	// Keys has the section of a planner that is a [keys.Owner].
	Keys keys.Values
}

// Problem is a Request prepared for planning. It is safe for concurrent use, and must not be changed.
type Problem struct {
	Request
	subtrees
	runs        []Run
	targets     []target // by runID
	bySize      []runID
	unreachable []topology.HostID
	lowerBound  int
}

// runID is an index into Problem.Runs.
type runID int32

// target places a run in the tree.
type target struct {
	firstLeaf, lastLeaf subtreeID
	top                 subtreeID // the smallest that holds the run
	gain                int32     // the hosts that the run adds to the informed
}

// NewProblem finds the runs of a request, in time about linear in the tree.
func NewProblem(r Request) (*Problem, error) {
	if r.Tree == nil {
		return nil, errors.New("range multicast needs a generated fat tree")
	}
	if r.Health == nil {
		r.Health = topology.NewHealth(r.Tree.Fabric)
	}
	if err := r.validate(); err != nil {
		return nil, err
	}
	p := &Problem{Request: r}
	p.layOutSubtrees()
	members := p.memberSet()
	p.dropUnreachable(members)
	p.runs = slices.DeleteFunc(p.cutAtFailures(runsOf(members)), func(run Run) bool { return run == Run{r.Source, r.Source} })
	p.targets = make([]target, len(p.runs))
	for id, run := range p.runs {
		p.targets[id] = target{
			firstLeaf: p.subtreeAt(1, run.First),
			lastLeaf:  p.subtreeAt(1, run.Last),
			top:       p.subtreeAt(p.rootLevel(run.First, run), run.First),
			gain:      int32(run.Size()),
		}
		if run.Holds(r.Source) {
			p.targets[id].gain--
		}
	}
	p.bySize = p.descending(func(id runID) int32 { return p.targets[id].gain })
	p.lowerBound = p.stepsIgnoringLinks(1, p.bySize)
	return p, nil
}

func (r *Request) validate() error {
	absent := func(host topology.HostID) bool { return host < 0 || int(host) >= r.Tree.Hosts() }
	stray := slices.IndexFunc(r.Members, absent)
	switch {
	case r.Health.Fabric() != r.Tree.Fabric:
		return errors.New("the health is that of another fabric")
	case r.Rail < 0 || r.Rail >= r.Tree.Shape().Rails:
		return fmt.Errorf("there is no rail %d among %d", r.Rail, r.Tree.Shape().Rails)
	case r.Budget < 0 || r.Batch < 0:
		return fmt.Errorf("the budget of %d nodes or the batch of %d is negative", r.Budget, r.Batch)
	case stray >= 0:
		return fmt.Errorf("member %d is not among the %d hosts", r.Members[stray], r.Tree.Hosts())
	case absent(r.Source):
		return fmt.Errorf("source %d is not among the %d hosts", r.Source, r.Tree.Hosts())
	case !r.Health.HostUp(r.Source):
		return fmt.Errorf("the source, %s, has failed", r.Tree.HostName(r.Source))
	}
	return nil
}

// ownBudget is this problem's share of the search nodes of its batch.
func (r *Request) ownBudget() int64 {
	return cmp.Or(r.Budget, effort.DefaultBudget) / int64(max(r.Batch, 1))
}

func (r *Request) memberSet() *bitset.BitSet {
	members := bitset.New(uint(r.Tree.Hosts())).Set(uint(r.Source))
	for _, host := range r.Members {
		members.Set(uint(host))
	}
	if r.Members == nil {
		for host := range topology.HostID(r.Tree.Hosts()) {
			members.SetTo(uint(host), r.Health.HostUp(host))
		}
	}
	return members
}

func runsOf(members *bitset.BitSet) []Run {
	var runs []Run
	for first, found := members.NextSet(0); found; {
		end, inside := members.NextClear(first)
		if !inside {
			end = members.Len()
		}
		runs = append(runs, Run{topology.HostID(first), topology.HostID(end - 1)})
		first, found = members.NextSet(end)
	}
	return runs
}

// Runs lists, from left to right, the runs that a plan must serve: the maximal ranges of reachable
// members, cut where failures leave no way to serve one whole. The caller must not change the slice.
func (p *Problem) Runs() []Run { return p.runs }

// LowerBound is the number of steps needed if links never conflicted.
func (p *Problem) LowerBound() int { return p.lowerBound }

// stepsIgnoringLinks lets every informed host serve one run a step. The runs come largest first.
func (p *Problem) stepsIgnoringLinks(informed int, pending []runID) int {
	steps := 0
	for ; len(pending) > 0; steps++ {
		served := pending[:min(informed, len(pending))]
		for _, id := range served {
			informed += int(p.targets[id].gain)
		}
		pending = pending[len(served):]
	}
	return steps
}

// descending sorts all runs by a key that is not negative, and from left to right where it ties.
func (p *Problem) descending(key func(runID) int32) []runID {
	packed := make([]int64, len(p.runs))
	for id := range packed {
		packed[id] = -int64(key(runID(id)))<<32 + int64(id)
	}
	slices.Sort(packed)
	order := make([]runID, len(packed))
	for i, entry := range packed {
		order[i] = runID(entry)
	}
	return order
}

// rootLevel is the lowest level of switches above both a sender and a run. A higher root is never
// of use: the ways up to it and down from it both cross one switch of this level.
func (p *Problem) rootLevel(sender topology.HostID, run Run) int {
	return max(1, p.Tree.CommonLevel(min(sender, run.First), max(sender, run.Last)))
}
