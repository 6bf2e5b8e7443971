package chakra

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A trace does not say which nodes belong together. The k-th collective of a group on one rank is the k-th on
// the others, and the k-th send between two ranks with one tag is the k-th such receive.

// operations is by the format's number.
var operations = []*algos.Operation{
	algos.Allreduce, algos.Reduce, algos.Allgather, algos.Gather, algos.Scatter, algos.Bcast, algos.Alltoall,
	algos.ReduceScatter, algos.ReduceScatter, algos.Barrier,
}

// maxSize keeps a size times the ranks well inside 63 bits.
const maxSize = 1 << 38

type matcher struct {
	*Workload
	trace     *Trace
	given     Supplement
	processor algos.Processor
	groups    map[string]*group
	channels  map[channel]*[2]int
	messages  map[message]*meeting
	// meetings has all, in the order in which they were first met.
	meetings []*meeting
	// isCounted is set if any node has a count of operations.
	isCounted bool
}

// group is a process group, with the collectives that it makes.
type group struct {
	name  string
	ranks schedule.Communicator
	// made counts, by member, those that it has been seen to make.
	made     map[schedule.Rank]int
	meetings []*meeting
}

type channel struct {
	from, to schedule.Rank
	tag      int64
}

type message struct {
	channel
	number int
}

// meeting is a collective or a message, with the first node that was seen of it.
type meeting struct {
	first *node
	path  string
	size  units.Bytes
	// works has one for a collective, and for a message that of each end.
	works [2]schedule.Work
	// group is nil for a message. Missing counts the ranks that have yet to be seen.
	group   *group
	missing int
}

func newMatcher(t *Trace, ranks int, given Supplement, processor algos.Processor) *matcher {
	const halfPrecision = 2
	if t.IsSymbolic {
		given.Element = cmp.Or(given.Element, halfPrecision)
	}
	given.Element = cmp.Or(given.Element, 1)
	m := &matcher{
		Workload: &Workload{ranks: ranks}, trace: t, given: given, processor: processor,
		groups: map[string]*group{}, channels: map[channel]*[2]int{}, messages: map[message]*meeting{},
	}
	for _, p := range t.programs {
		m.Timed = m.Timed || slices.ContainsFunc(p.nodes, func(n node) bool { return n.kind == compute && n.microseconds > 0 })
		m.isCounted = m.isCounted || slices.ContainsFunc(p.nodes, func(n node) bool { return n.operations > 0 })
	}
	return m
}

// standsForAll reports whether one rank's file serves several.
func (m *matcher) standsForAll() bool { return m.ranks > m.trace.Ranks() }

func (m *matcher) addProgram(rank schedule.Rank, p *program) error {
	tasks := new(schedule.Program)
	taskOf := make([]schedule.TaskID, len(p.nodes))
	var after []schedule.TaskID
	for i := range p.nodes {
		work, err := m.workOf(rank, p.path, &p.nodes[i])
		if err != nil {
			return fmt.Errorf("%s: %v %w", p.path, &p.nodes[i], err)
		}
		after = after[:0]
		for _, earlier := range p.after[i] {
			after = append(after, taskOf[earlier])
		}
		// Traces take it that a send ends whether or not its receiver is ready, so each receive is posted at the start.
		if work.Call == receiveCall && len(after) > 0 {
			after = append(after, tasks.Add(work, int32(i)))
			work = &schedule.Work{Name: work.Name}
		}
		taskOf[i] = tasks.Add(work, int32(i), after...)
	}
	m.programs = append(m.programs, tasks)
	return nil
}

func (m *matcher) workOf(rank schedule.Rank, path string, n *node) (*schedule.Work, error) {
	switch {
	case n.kind > collective:
		return nil, fmt.Errorf("is of type %d, which the format does not have", n.kind)
	case !n.talks():
		duration, err := m.durationOf(n)
		return &schedule.Work{Name: n.name.Value(), Compute: duration, OnHost: n.onHost}, err
	case n.size > maxSize/int64(m.given.Element):
		return nil, fmt.Errorf("has a size over the limit of %v", units.Bytes(maxSize))
	case n.size == absent && (n.kind != collective || n.operation != int64(slices.Index(operations, algos.Barrier))):
		return nil, errors.New("has no comm_size")
	case n.kind == collective:
		return m.joinCollective(rank, path, n)
	}
	return m.joinMessage(rank, path, n)
}

// durationOf falls back on a roofline: the longer of a node's arithmetic and of its bytes.
func (m *matcher) durationOf(n *node) (units.Time, error) {
	switch {
	case n.kind <= metadata:
		return 0, nil
	case n.microseconds > 0:
		return units.Microsecond.Times(int(min(n.microseconds, 1<<62))), nil
	case m.given.Duration != nil && !m.Timed && n.kind == compute:
		return *m.given.Duration, nil
	case n.kind == compute && !m.Timed && !m.isCounted:
		return 0, errors.New("has no duration, nor has any other; job.trace.duration gives each one")
	case n.operations == 0 && n.tensor == 0:
		return 0, nil
	case m.processor.TFLOPS == 0:
		return 0, errors.New("has no duration; fabric.gpu.compute.tflops or a GPU preset estimates one from its operations, and job.trace.duration gives each one")
	}
	m.Estimated = true
	arithmetic := algos.Kernels{Matmul: n.operations}
	if m.trace.IsSymbolic && n.multiplies {
		arithmetic.Matmul *= 2
	}
	return max(m.processor.TimeFor(arithmetic), m.processor.TimeFor(algos.Kernels{Memory: n.tensor * float64(m.given.Element)})), nil
}

// groupOf gives all ranks for a node that names none, and for group 0.
func (m *matcher) groupOf(rank schedule.Rank, n *node) (*group, error) {
	name := cmp.Or(n.group.Value(), "0")
	g := m.groups[name]
	if g == nil {
		ranks, isListed := m.trace.groups[name]
		if !isListed && name != "0" {
			return nil, fmt.Errorf("is in process group %q, whose ranks the trace does not list; job.trace.groups names a file that does", name)
		}
		if len(ranks) == 0 {
			ranks = algos.StridedTeams(m.ranks, m.ranks, 1, 0)[0].Ranks
		}
		g = &group{name: name, ranks: ranks, made: map[schedule.Rank]int{}}
		for _, member := range ranks {
			if uint(member) >= uint(m.ranks) {
				return nil, fmt.Errorf("is in process group %q with rank %d, which has no file; see job.ranks", name, member)
			}
			g.made[member] = 0
		}
		switch {
		case len(g.made) < len(ranks):
			return nil, fmt.Errorf("is in process group %q, which lists a rank twice", name)
		case m.standsForAll() && len(ranks) > 1 && len(ranks) < m.ranks:
			return nil, fmt.Errorf("is in process group %q, which has only some ranks, so one file cannot stand for all; each rank needs its own", name)
		}
		m.groups[name] = g
	}
	if _, isMember := g.made[rank]; !isMember {
		return nil, fmt.Errorf("is in process group %q, which does not list rank %d", name, rank)
	}
	return g, nil
}

func (m *matcher) newMeeting(path string, n *node, missing int) *meeting {
	// Each has tags of its own, which come round again only after millions.
	const tagsOfEach, beforeRepeating = 1 << 10, 1<<22 - 1<<11
	work := schedule.Work{Name: n.name.Value(), Cause: schedule.Communicating, Tag: schedule.Tag(len(m.meetings) % beforeRepeating * tagsOfEach)}
	m.meetings = append(m.meetings, &meeting{first: n, path: path, works: [2]schedule.Work{work, work}, missing: missing})
	return m.meetings[len(m.meetings)-1]
}

func (m *matcher) attend(met *meeting, n *node) {
	met.size = max(met.size, units.Bytes(n.size)*m.given.Element)
	met.missing--
}

func (m *matcher) joinCollective(rank schedule.Rank, path string, n *node) (*schedule.Work, error) {
	if uint64(n.operation) >= uint64(len(operations)) {
		return nil, errors.New("has no comm_type that the format knows")
	}
	g, err := m.groupOf(rank, n)
	if err != nil {
		return nil, err
	}
	number := g.made[rank]
	g.made[rank]++
	if number == len(g.meetings) {
		g.meetings = append(g.meetings, m.newMeeting(path, n, min(len(g.ranks), m.trace.Ranks())))
		g.meetings[number].group = g
	}
	met := g.meetings[number]
	if own, theirs := operations[n.operation], operations[met.first.operation]; own != theirs {
		return nil, fmt.Errorf("is collective %d of process group %q, and is %s, where %s has %s", number+1, g.name, own.Name, met.path, theirs.Name)
	}
	m.attend(met, n)
	return &met.works[0], nil
}
