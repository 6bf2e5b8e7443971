package verbs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// pattern is data that can be worked out anywhere. Each word is the masked bits of a noise that depends on
// its position, flipped by a salt. The reduction of patterns is again one, so checking a reduction costs no more
// than checking one rank's data.
type pattern struct{ mask, salt uint64 }

// poison fills what a schedule must write before it reads.
var poison = pattern{salt: 0xa5a5a5a5a5a5a5a5}

// patternOf is the data that a rank of a team is given, or for Everyone the sum of all.
func patternOf(rank schedule.Rank, team schedule.Communicator) (p pattern) {
	if rank == algos.Everyone {
		for _, each := range team {
			part := patternOf(each, team)
			p = pattern{p.mask ^ part.mask, p.salt ^ part.salt}
		}
		return p
	}
	p = pattern{math.MaxUint64, scramble(^uint64(rank))}
	if rank == team[0] && len(team)%2 == 0 {
		p.mask = 0x5555555555555555 // An even number of equal masks would cancel the noise.
	}
	return p
}

func scramble(x uint64) uint64 {
	x = (x + 1<<32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}

func (p pattern) word(index units.Bytes) uint64 {
	return scramble(uint64(index))&p.mask ^ p.salt
}

// fill writes the pattern from a position on.
func (p pattern) fill(into []byte, position units.Bytes) {
	for len(into) > 0 {
		if position%8 == 0 && len(into) >= 8 {
			binary.LittleEndian.PutUint64(into, p.word(position/8))
			into = into[8:]
			position += 8
		} else {
			into[0] = byte(p.word(position/8) >> (position % 8 * 8))
			into = into[1:]
			position++
		}
	}
}

// firstWrong is the index of the first byte that is not the pattern's, or -1.
func (p pattern) firstWrong(data []byte, position units.Bytes) int {
	var room [4096]byte
	for done := 0; done < len(data); done += len(room) {
		want := room[:min(len(room), len(data)-done)]
		p.fill(want, position+units.Bytes(done))
		if !bytes.HasPrefix(data[done:], want) {
			for i := range want {
				if data[done+i] != want[i] {
					return done + i
				}
			}
		}
	}
	return -1
}

func (r *rank) fillBuffers() {
	for _, buffer := range r.buffers {
		poison.fill(buffer.Of(r.memory), 0)
	}
	patternOf(r.self, r.terms.Team).fill(r.source(r.terms.Given).Of(r.memory), r.terms.Given.Offset)
}

func (r *rank) verify() error {
	for _, want := range r.terms.Wanted {
		if wrong := patternOf(want.From, r.terms.Team).firstWrong(r.source(want.Span).Of(r.memory), want.Offset); wrong >= 0 {
			return fmt.Errorf("byte %d of %v is not what the %s should leave there", want.Span.Offset+units.Bytes(wrong), want.Span.Buffer, r.Call.Operation.Name)
		}
	}
	if r.unheard > 0 {
		return fmt.Errorf("it finished without having heard from rank %d", r.informant(r.unheard-1))
	}
	return nil
}

// informant is the rank whose word must reach its whole team in a run of a barrier.
func (r *rank) informant(run int) schedule.Rank { return r.terms.Team[run%len(r.terms.Team)] }
