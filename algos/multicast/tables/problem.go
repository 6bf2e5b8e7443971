package tables

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/topology"
)

// ErrTableFull is wrapped by every refusal for lack of table entries.
var ErrTableFull = errors.New("no room in the multicast tables")

// ErrNoMember is wrapped by the refusal of a group that nothing reaches.
var ErrNoMember = errors.New("no member has a working link to a switch")

// Request asks for the trees of several groups at once.
type Request struct {
	Health *topology.Health
	// Groups lists the NICs of each group, in any order.
	Groups [][]topology.NodeID
	// Installed are the trees of other groups. They stay as they are, but load links and fill tables.
	Installed []Tree
	// TableSize is the number of groups that a switch can hold. Zero means no limit.
	TableSize int
	// Budget limits an exact planner's search nodes. Zero means a few seconds' worth.
	Budget int64
	// Weight, if not nil, says how many times a group counts in the load of a link, which is more on a slow one.
	Weight func(topology.LinkID) int
	// Keys has the section of a planner that is a [keys.Owner].
	Keys keys.Values
}

// Problem is a Request prepared for planning. It is safe for concurrent use, and must not be changed.
type Problem struct {
	Request
	graph
	groups []group
	// installed also holds the entries that the groups need in their terminals, whatever their trees.
	installed  usage
	lowerBound func() Cost
}

type group struct {
	members, unreachable []topology.NodeID
	// drops leads to each member from its switch.
	drops []topology.Channel
	// terminals are those switches, in order.
	terminals []switchID
}

// ends reports whether a switch is one of the group's terminals.
func (g *group) ends(s switchID) bool {
	_, found := slices.BinarySearch(g.terminals, s)
	return found
}

// NewProblem prepares a request, in time linear in the fabric. It refuses groups that the tables of
// their members' own switches cannot hold.
func NewProblem(r Request) (*Problem, error) {
	if r.Health == nil {
		return nil, errors.New("table multicast needs a fabric")
	}
	if r.TableSize < 0 || r.Budget < 0 {
		return nil, fmt.Errorf("the table size of %d or the budget of %d nodes is negative", r.TableSize, r.Budget)
	}
	p := &Problem{Request: r, graph: newGraph(r.Health.Mesh())}
	p.installed = usage{load: make([]int32, p.Fabric.Links()), entries: make([]int32, p.Switches())}
	p.installed.weigh(p.Fabric, r.Weight)
	for _, tree := range r.Installed {
		p.installed.addLinks(p.Fabric, tree)
		for s := range p.switchesOf(tree) {
			p.installed.entries[s]++
		}
	}
	pieces := p.Health.Pieces(topology.AllLevels)
	for i, nics := range r.Groups {
		g, err := p.newGroup(nics, pieces)
		if err != nil {
			return nil, p.inGroup(i, err)
		}
		p.groups = append(p.groups, g)
	}
	p.lowerBound = sync.OnceValue(p.findLowerBound)
	return p, nil
}

// newGroup keeps the members in the piece of the fabric that holds most of them, and books their switches' entries.
func (p *Problem) newGroup(nics []topology.NodeID, pieces []topology.NodeID) (group, error) {
	nics = slices.Compact(slices.Sorted(slices.Values(nics)))
	drops := make([]topology.Channel, len(nics))
	sizes := map[topology.NodeID]int{}
	pieceOf := func(i int) topology.NodeID { return pieces[p.Fabric.Source(drops[i])] }
	main := topology.NodeID(-1)
	for i, nic := range nics {
		if nic < 0 || p.Fabric.IsSwitch(nic) {
			return group{}, fmt.Errorf("node %d is not a NIC", nic)
		}
		drops[i] = p.dropTo(nic)
		if drops[i] != noChannel {
			sizes[pieceOf(i)]++
			if sizes[pieceOf(i)] > sizes[main] {
				main = pieceOf(i)
			}
		}
	}
	if main == topology.NodeID(-1) {
		return group{}, ErrNoMember
	}
	var g group
	for i, nic := range nics {
		if drops[i] == noChannel || pieceOf(i) != main {
			g.unreachable = append(g.unreachable, nic)
			continue
		}
		g.members = append(g.members, nic)
		g.drops = append(g.drops, drops[i])
		g.terminals = append(g.terminals, p.switchAt(drops[i]))
	}
	slices.Sort(g.terminals)
	g.terminals = slices.Compact(g.terminals)
	for _, s := range g.terminals {
		if p.full(&p.installed, s) {
			return group{}, p.refusal(s)
		}
		p.installed.entries[s]++
	}
	return g, nil
}

// dropTo is the working channel from a switch to the NIC of a running host, if there is one.
func (p *Problem) dropTo(nic topology.NodeID) topology.Channel {
	for _, c := range p.Fabric.Ports(nic) {
		if p.Health.LinkUp(c.Link()) && p.Fabric.IsSwitch(p.Fabric.Target(c)) && p.Health.HostUp(p.Fabric.HostOf(nic)) {
			return c.Reverse()
		}
	}
	return noChannel
}

// Members lists, in order, the NICs that a group's tree must reach. The caller must not change the slice.
func (p *Problem) Members(group int) []topology.NodeID { return p.groups[group].members }

// LowerBound is a cost that no plan compares better than.
func (p *Problem) LowerBound() Cost { return p.lowerBound() }

func (p *Problem) full(used *usage, s switchID) bool {
	return p.TableSize > 0 && int(used.entries[s]) >= p.TableSize
}

func (p *Problem) refusal(s switchID) error {
	return fmt.Errorf("%w: all %d entries of switch %s are in use", ErrTableFull, p.TableSize, p.Fabric.NodeName(p.NodeOf(s)))
}

// inGroup says which group an error concerns, if there are several.
func (p *Problem) inGroup(group int, err error) error {
	if len(p.Groups) == 1 {
		return err
	}
	return fmt.Errorf("group %d: %w", group, err)
}
