package collective

import (
	"cmp"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	ncclSettings = algos.UsesSegment | algos.UsesFanout
	maxChannels  = 64
	// ncclStep is one of the eight slots of NCCL's 4 MiB buffer between two ranks.
	ncclStep = 512 * units.KiB
)

// channel is one of the rings or trees that NCCL runs side by side, each on its own part of the data.
type channel struct {
	*job
	index int
	hosts hosts
	seats []algos.Seat
	// part is this channel's share of the output, or of its first block.
	part span
}

// channels runs a lane or more for each channel that has data. By default there are two for each rail in use.
func (j *job) channels(lanes func(c *channel) []schedule.Phase) schedule.Phase {
	hosts := j.hosts()
	seats := j.Seats
	if seats == nil {
		seats = hosts.seats(j.Ranks)
	}
	count := j.channelCount(hosts)
	parts := splitEvenly(output.First(j.Size), j.Element, count)
	var all [][]schedule.Phase
	for index := range min(count, int(j.Count())) {
		for _, lane := range lanes(&channel{j, index, hosts, seats, parts.block(rank(index))}) {
			all = append(all, []schedule.Phase{lane})
		}
	}
	return schedule.Together("channels", all...)
}

func (j *job) channelCount(h hosts) int { return min(cmp.Or(j.Fanout, 2*j.railsInUse(h)), maxChannels) }

// railsInUse is at most one for each rank of a host, since NCCL sends through the NIC beside each GPU.
func (j *job) railsInUse(h hosts) int { return max(min(j.Rails, len(h[0])), 1) }

// chunks cuts the channel's part into pieces of the job's segment size, or else of the given one.
func (c *channel) chunks(size units.Bytes) segments {
	return segments{c.part, c.wholeElements(cmp.Or(c.Segment, size))}
}

// over gives a phase the channel's own tag, and pins each send between hosts to the NIC beside its sender.
func (c *channel) over(phase schedule.Phase) schedule.Phase {
	return rewritten(phase, func(r rank) rank { return r }, func(r rank, op *schedule.Op) {
		op.Tagged(schedule.Tag(c.index))
		if c.Rails > 1 && op.Kind == schedule.Send && c.Host(r) != c.Host(op.Peer) {
			op.OnRail(int(c.seats[r]) % c.Rails)
		}
	})
}

// reduceChunks pipes chunks up a tree: a rank takes one from all its children at once, while it
// sends the one before on. The root leaves each sum in the output, and hands it to atRoot.
func reduceChunks(t *tree, chunks segments, atRoot func(s *step, root rank, sum span)) schedule.Phase {
	count := chunks.count()
	sumOf := func(r rank, k int) span {
		switch {
		case t.parent(r) == noParent:
			return chunks.at(k)
		case len(t.children(r)) == 0:
			return chunks.at(k).In(input)
		default:
			return chunks.at(k).In(scratch)
		}
	}
	inbox := func(child int, sum span) span {
		return (scratch + schedule.Buffer(child)).At(chunks.whole.Offset, sum.Size)
	}
	return schedule.Rounds("reduce", count+1, func(s *step, r rank, k int) {
		children := t.children(r)
		if k > 0 {
			sum := sumOf(r, k-1)
			for i := range children {
				if i == 0 { // The first child's chunk arrived in the sum.
					s.Reduce(sum, sum.In(input))
				} else {
					s.Reduce(sum, inbox(i, sum))
				}
			}
			if parent := t.parent(r); parent != noParent {
				s.Send(parent, sum)
			} else {
				atRoot(s, r, sum)
			}
		}
		for i := 0; i < len(children) && k < count; i++ {
			if into := sumOf(r, k); i == 0 {
				s.Recv(children[i], into)
			} else {
				s.Recv(children[i], inbox(i, into))
			}
		}
	})
}
