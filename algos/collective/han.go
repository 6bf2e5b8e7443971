package collective

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// From Open MPI 5 on, the component han takes most collectives of a job that has several hosts and several ranks
// on one. It makes them of calls inside each host, and of calls between one rank of each: the host's leader.
const (
	hanSince   = 5
	hanSegment = 64 * kib
	// maxHanSegments limits the phases of a schedule. A longer vector has longer segments.
	maxHanSegments = 1 << 14
)

// Buffers of han's own, clear of those of the calls that it makes.
const (
	// hostData has a host's blocks or its sum, and inHostOrder all blocks, host by host.
	hostData = scratch + 8 + iota
	inHostOrder
	// scratchBetween is the first for the calls between hosts, which overlap with those inside.
	scratchBetween
)

// levels is a job as han divides it.
type levels struct {
	*job
	hosts hosts
	// leaders has that of each host, in the same order. Each has the place in its host that the root has in its own.
	leaders            schedule.Communicator
	rootHost, rootSeat rank
}

// han builds a job, unless the component would leave it to tuned.
func han(j *job) (s schedule.Schedule, taken bool) {
	h := j.hosts()
	if len(h) == 1 || len(h) == j.Ranks {
		return s, false
	}
	uneven := slices.ContainsFunc(h, func(local []rank) bool { return len(local) != len(h[0]) })
	if uneven && j.Operation != algos.Allreduce && j.Operation != algos.Barrier {
		return s, false
	}
	l := j.divide(h)
	why := "Open MPI picks han"
	var phases []schedule.Phase
	switch j.Operation {
	case algos.Barrier:
		inside := l.inside(algos.Barrier, 0)
		phases = slices.Concat(inside, l.between(algos.Barrier, 0, ompiChoice), inside)
	case algos.Gather:
		phases = l.gather()
	case algos.Scatter:
		phases = l.scatter()
	case algos.Allgather:
		phases = l.allgather()
	case algos.Bcast, algos.Reduce, algos.Allreduce:
		p := l.newPipeline()
		phases = p.phases()
		if j.Size > maxHanSegments*hanSegment {
			why += fmt.Sprintf(", here with segments of %v and not %v", p.size, hanSegment)
		}
	default:
		return s, false
	}
	return fallBack("han", why, j.schedule(phases...)), true
}

func (j *job) divide(h hosts) *levels {
	l := &levels{job: j, hosts: h}
	root := j.Root
	if j.Operation.Uses&algos.UsesRoot == 0 {
		root = 0
	}
	isHome := func(local []rank) bool { return j.Host(local[0]) == j.Host(root) }
	l.rootSeat = rank(slices.Index(h[slices.IndexFunc(h, isHome)], root))
	slices.SortFunc(h, func(a, b []rank) int { return int(a[l.rootSeat] - b[l.rootSeat]) })
	l.rootHost = rank(slices.IndexFunc(h, isHome))
	for _, local := range h {
		l.leaders = append(l.leaders, local[l.rootSeat])
	}
	return l
}

// within is a call on so many of the ranks.
func (j job) within(ranks int, root rank, operation *algos.Operation, size units.Bytes) *job {
	j.Ranks = ranks
	j.Hosts = nil
	j.Operation = operation
	j.Size = size
	j.Root = root
	j.Segment = 0
	j.Fanout = 0
	return &j
}

// inside is a call in every host at once, rooted at its leader.
func (l *levels) inside(operation *algos.Operation, size units.Bytes) []schedule.Phase {
	byRanks := map[int]schedule.Schedule{}
	var parts []schedule.Part
	for _, local := range l.hosts {
		if _, built := byRanks[len(local)]; !built {
			byRanks[len(local)] = l.within(len(local), l.rootSeat, operation, size).follow(ompiChoice)
		}
		parts = append(parts, schedule.Part{Communicator: local, Schedule: byRanks[len(local)]})
	}
	return schedule.SideBySide(l.Ranks, parts...).Phases
}

// between is a call among the leaders.
func (l *levels) between(operation *algos.Operation, size units.Bytes, build func(*job) schedule.Schedule) []schedule.Phase {
	call := l.within(len(l.leaders), l.rootHost, operation, size).follow(build)
	return schedule.SideBySide(l.Ranks, schedule.Part{Communicator: l.leaders, Schedule: call}).Phases
}

// places says where a call finds its input, its output and the first of its temporary buffers, and how it tags its messages.
type places struct {
	input, output span
	scratch       schedule.Buffer
	tag           schedule.Tag
}

// buffers are places at the starts of two buffers.
func buffers(from, into schedule.Buffer) places {
	return places{input: from.First(0), output: into.First(0), scratch: scratch}
}

func (p places) of(data span) span {
	switch {
	case data.Buffer == input:
		return p.input.Buffer.At(p.input.Offset+data.Offset, data.Size)
	case data.Buffer == output:
		return p.output.Buffer.At(p.output.Offset+data.Offset, data.Size)
	case data.Buffer >= scratch:
		return data.In(data.Buffer - scratch + p.scratch)
	}
	return data
}

// apply has phases use the places.
func (p places) apply(phases ...schedule.Phase) []schedule.Phase {
	moved := slices.Clone(phases)
	for i := range moved {
		emit := moved[i].Emit
		moved[i].Emit = func(s *step, r rank, k int) {
			first := len(s.Ops)
			emit(s, r, k)
			for i := first; i < len(s.Ops); i++ {
				s.Ops[i].Tagged(p.tag).Move(p.of)
			}
		}
	}
	return moved
}

func (l *levels) hostBlocks() units.Bytes { return units.Bytes(len(l.hosts[0])) * l.Size }

// collect gathers each host's blocks at its leader, and then makes a call on those. The ranks that
// have the result sort it, unless the order of hosts is that of ranks.
func (l *levels) collect(operation *algos.Operation, hasResult func(rank) bool) []schedule.Phase {
	gather := buffers(input, hostData).apply(l.inside(algos.Gather, l.Size)...)
	call := l.between(operation, l.hostBlocks(), ompiChoice)
	order := slices.Concat(l.hosts...)
	if slices.IsSorted(order) {
		return slices.Concat(gather, buffers(hostData, output).apply(call...))
	}
	sort := only(hasResult, l.sortBlocks(output, inHostOrder, order))
	return slices.Concat(gather, buffers(hostData, inHostOrder).apply(call...), []schedule.Phase{sort})
}

func (l *levels) isRoot(r rank) bool { return r == l.Root }

func (l *levels) gather() []schedule.Phase { return l.collect(algos.Gather, l.isRoot) }

func (l *levels) allgather() []schedule.Phase {
	leads := func(r rank) bool {
		_, found := slices.BinarySearch(l.leaders, r)
		return found
	}
	return slices.Concat(l.collect(algos.Allgather, leads), l.inside(algos.Bcast, l.total()))
}

func (l *levels) scatter() (phases []schedule.Phase) {
	from := input
	if order := slices.Concat(l.hosts...); !slices.IsSorted(order) {
		from = inHostOrder
		phases = append(phases, only(l.isRoot, l.sortBlocks(inHostOrder, input, positions(l.Ranks, order))))
	}
	return slices.Concat(phases,
		buffers(from, hostData).apply(l.between(algos.Scatter, l.hostBlocks(), ompiChoice)...),
		buffers(hostData, output).apply(l.inside(algos.Scatter, l.Size)...))
}
