package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var scatters = family{algos.Scatter, []recipe{
	{1, "basic_linear", scatterLinear, 0, "The root sends to one rank after another"},
	{2, "binomial", scatterBinomial, 0, "Runs of blocks halve on their way down a binomial tree"},
	{3, "linear_nb", scatterNonblocking, 0, "The root sends to all at once"},
}}

func scatterLinear(j *job) schedule.Schedule { return j.schedule(j.deal(input, 0)) }

func scatterNonblocking(j *job) schedule.Schedule { return j.schedule(j.deal(input, schedule.Pooled)) }

// deal has the root send each rank its block of a buffer, in order of rank.
func (j *job) deal(from schedule.Buffer, patience schedule.Patience) schedule.Phase {
	own := output.First(j.Size)
	return j.rootLoop("scatter", func(s *step, peer rank) {
		if peer == j.Root {
			s.Copy(own, from.Block(peer, j.Size))
			return
		}
		send := s.Send(peer, from.Block(peer, j.Size)).Later(patience)
		if patience > 0 {
			send.Nonblocking()
		}
	}, func(s *step, _ rank) { s.Recv(j.Root, own) })
}

// scatterBinomial is gatherBinomial run backwards.
func scatterBinomial(j *job) schedule.Schedule {
	store := func(r rank) schedule.Buffer { return j.subtreeStore(r, input, output) }
	keepOwn := func(s *step, r rank) {
		if store(r) != output {
			s.Copy(output.First(j.Size), store(r).First(j.Size))
		}
	}
	start := schedule.Once("rotate", func(s *step, r rank) {
		if r != 0 {
			j.rotate(s, scratch, input, rank(j.Ranks)-r)
		}
		keepOwn(s, r)
	})
	scatter := j.tree(lowBitBinomial).down("scatter", func(s *step, r, parent rank) {
		s.Recv(parent, j.subtreeBlocks(store(r), r, r))
		s.Wait()
		keepOwn(s, r)
	}, func(s *step, r, child rank) { s.Send(child, j.subtreeBlocks(store(r), r, child)) })
	return j.schedule(only(func(r rank) bool { return r == j.Root }, start), scatter)
}
