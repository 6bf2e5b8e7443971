package chakra

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/algos/steps"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Supplement is what a trace may lack.
type Supplement struct {
	// Groups names the file of its process groups.
	Groups string `key:"groups" names:"file"`
	// Element is the bytes in a unit of its sizes.
	Element units.Bytes `key:"element" range:"1..1024"`
	// Offset is how far on in its group a send with no peer goes.
	Offset int `key:"offset"`
	// Duration is that of each compute node, in a trace that has none.
	Duration *units.Time `key:"duration"`
}

// Workload is a trace on so many ranks. It is an [algos.Workload].
type Workload struct {
	// Library needs the Operations.
	Library    steps.Library
	Operations []*algos.Operation
	// Timed is set if any compute node has a duration, and Estimated if some come from counts of operations.
	Timed, Estimated bool
	// Guessed is set if some peers come from the offset.
	Guessed bool

	ranks    int
	programs []*schedule.Program
	calls    []*call
}

// call is the collectives of one operation and size, in groups that share no rank.
type call struct {
	operation *algos.Operation
	size      units.Bytes
	teams     []algos.Team
	members   []bool // by rank
}

// The first calls of the graph, which all others follow.
const (
	sendCall schedule.CallID = iota + 1
	receiveCall
)

// Lay checks a trace, and matches its messages. A trace of one rank may stand for all.
func (t *Trace) Lay(ranks int, given Supplement, processor algos.Processor) (*Workload, error) {
	if ranks != t.Ranks() && t.Ranks() > 1 {
		return nil, fmt.Errorf("it has files for %d ranks, and job.ranks is %d; only a trace of one rank can stand for more", t.Ranks(), ranks)
	}
	m := newMatcher(t, ranks, given, processor)
	for rank, p := range t.programs {
		if err := m.addProgram(schedule.Rank(rank), p); err != nil {
			return nil, err
		}
	}
	return m.Workload, m.finish()
}

// Talks reports whether any node sends or receives.
func (t *Trace) Talks() bool {
	return slices.ContainsFunc(t.programs, func(p *program) bool { return slices.ContainsFunc(p.nodes, func(n node) bool { return n.talks() }) })
}

// talks is false for the host's calls that only start a collective.
func (n *node) talks() bool {
	return n.kind >= send && n.kind <= collective && (!n.onHost || n.size != absent)
}

// Graph implements [algos.Workload].
func (w *Workload) Graph(job *algos.Job) (*schedule.Graph, error) {
	b := steps.NewBuilder(job, w.ranks/len(w.programs))
	b.Programs = w.programs
	b.AddTransfers(w.Library.IsNCCL(), w.ranks)
	for _, c := range w.calls {
		if _, err := b.AddCollective(w.Library, c.operation, c.size, c.teams); err != nil {
			return nil, fmt.Errorf("%s of %v by %w", c.operation.Name, c.size, err)
		}
	}
	return b.Graph, nil
}

// Among implements [algos.Workload].
func (w *Workload) Among(survivors []schedule.Rank, _ []topology.HostID) (algos.Workload, error) {
	if len(survivors) < w.ranks {
		return nil, errors.New("a trace cannot go on without some of its ranks")
	}
	return w, nil
}
