package verbs

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// pattern is data that can be worked out anywhere. Each byte is weight times a noise that depends on
// its position, plus a salt. The sum of patterns is again one, so checking a reduction costs no more
// than checking one rank's data.
type pattern struct {
	weight uint8
	salt   uint64
}

// poison fills what a schedule must write before it reads.
var poison = pattern{salt: 0xa5a5a5a5a5a5a5a5}

// patternOf is the data that a rank is given, or for Everyone the sum of all.
func patternOf(rank schedule.Rank, ranks int) (p pattern) {
	if rank == algos.Everyone {
		for each := range schedule.Rank(ranks) {
			part := patternOf(each, ranks)
			p = pattern{p.weight + part.weight, addBytes(p.salt, part.salt)}
		}
		return p
	}
	if p = (pattern{1, scramble(^uint64(rank))}); rank == 0 && ranks%2 == 0 {
		p.weight++ // An even sum of weights would shift the noise out.
	}
	return p
}

func scramble(x uint64) uint64 {
	x = (x + 1<<32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}

func (p pattern) word(index units.Bytes) uint64 {
	const evenBytes = 0x00ff00ff00ff00ff
	noise, weight := scramble(uint64(index)), uint64(p.weight)
	return addBytes(noise&evenBytes*weight&evenBytes|noise>>8&evenBytes*weight&evenBytes<<8, p.salt)
}

// fill writes the pattern from a position on.
func (p pattern) fill(into []byte, position units.Bytes) {
	for len(into) > 0 {
		if position%8 == 0 && len(into) >= 8 {
			binary.LittleEndian.PutUint64(into, p.word(position/8))
			into, position = into[8:], position+8
		} else {
			into[0] = byte(p.word(position/8) >> (position % 8 * 8))
			into, position = into[1:], position+1
		}
	}
}

// firstWrong is the index of the first byte that is not the pattern's, or -1.
func (p pattern) firstWrong(data []byte, position units.Bytes) int {
	var room [4096]byte
	for done := 0; done < len(data); done += len(room) {
		want := room[:min(len(room), len(data)-done)]
		if p.fill(want, position+units.Bytes(done)); !bytes.HasPrefix(data[done:], want) {
			for i := range want {
				if data[done+i] != want[i] {
					return done + i
				}
			}
		}
	}
	return -1
}

// terms is a rank's part of the operation's contract.
type terms struct {
	given        schedule.Span
	wanted       []algos.Want
	synchronises bool
}

func termsOf(call *algos.Job, self schedule.Rank) (t terms) {
	contract := call.Operation.Contract(call)
	if t.synchronises = contract.Synchronises; contract.Given != nil {
		t.given = contract.Given(self)
	}
	if contract.Wanted != nil {
		t.wanted = contract.Wanted(self)
	}
	return t
}

func (r *rank) fillBuffers() {
	for _, buffer := range r.buffers {
		poison.fill(buffer.Of(r.memory), 0)
	}
	patternOf(r.self, r.ranks).fill(r.source(r.given).Of(r.memory), r.given.Offset)
}

func (r *rank) verify() error {
	for _, want := range r.wanted {
		if wrong := patternOf(want.From, r.ranks).firstWrong(r.source(want.Span).Of(r.memory), want.Offset); wrong >= 0 {
			return fmt.Errorf("byte %d of %v is not what the %s should leave there", want.Span.Offset+units.Bytes(wrong), want.Span.Buffer, r.Call.Operation.Name)
		}
	}
	if r.unheard > 0 {
		return fmt.Errorf("it finished without having heard from rank %d", (r.unheard-1)%r.ranks)
	}
	return nil
}
