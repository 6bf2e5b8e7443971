package recovery

import (
	"fmt"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxFaults is the limit on the faults of one run.
const MaxFaults = 2_000_000

// ErrTooManyFaults is returned past MaxFaults.
var ErrTooManyFaults = fmt.Errorf("the run is over the limit of %d failures", MaxFaults)

// Never is the end of a fault that lasts, and Always the start of one that was there before the job.
var (
	Never  = units.Seconds(math.Inf(1))
	Always = units.Seconds(math.Inf(-1))
)

// Fault is a [sim.Fault] on the long clock.
type Fault struct {
	*Damage
	At, Until units.Seconds
}

// Damage is what a fault does. Faults that repeat share one.
type Damage struct {
	Parts sim.Fault
	// Name names the parts, and Effect says what they do: "h5" and "failed".
	Name, Effect string
}

// Source yields faults in order of At, and then ones whose At is Never.
type Source func() Fault

// script is the faults of a run, drawn from their sources as the clock reaches them.
type script struct {
	sources []Source
	heads   []Fault
	faults  []Fault
	// current indexes, in order, those of the first begun faults that are not yet long over.
	current []int
	begun   int
	err     error
}

func newScript(sources []Source) *script {
	s := &script{sources: sources}
	for _, next := range sources {
		s.heads = append(s.heads, next())
	}
	return s
}

// rewind lets the clock start again.
func (s *script) rewind() { s.current, s.begun = nil, 0 }

var noFault = Fault{At: Never}

// at gives the fault with an index, or one whose At is Never.
func (s *script) at(index int) Fault {
	for index >= len(s.faults) {
		source := 0
		for i := range s.heads {
			if s.heads[i].At < s.heads[source].At {
				source = i
			}
		}
		if len(s.heads) == 0 || s.heads[source].At == Never {
			return noFault
		}
		if len(s.faults) == MaxFaults {
			s.err = ErrTooManyFaults
			return noFault
		}
		s.faults = append(s.faults, s.heads[source])
		s.heads[source] = s.sources[source]()
	}
	return s.faults[index]
}

// between lists the faults that last until from, and have begun by now. Neither time may ever go back.
// The list is valid until the next call.
func (s *script) between(from, now units.Seconds) []int {
	s.current = slices.DeleteFunc(s.current, func(i int) bool { return s.faults[i].Until < from })
	for ; s.at(s.begun).At <= now; s.begun++ {
		if s.faults[s.begun].Until >= from {
			s.current = append(s.current, s.begun)
		}
	}
	return s.current
}

// next finds the first fault that is as wanted, among those that begin after now and by the given time.
func (s *script) next(now, by units.Seconds, wanted func(*Damage) bool) Fault {
	for index := s.begun; ; index++ {
		f := s.at(index)
		if f.At > by || f.At == Never {
			return noFault
		}
		if f.At > now && wanted(f.Damage) {
			return f
		}
	}
}

// relative is a fault as a simulation that starts at origin sees it.
func (f Fault) relative(origin units.Seconds) sim.Fault {
	fault := f.Parts
	fault.At = max((f.At - origin).Time(), sim.LongAgo)
	fault.Until = max((f.Until - origin).Time(), sim.LongAgo)
	if f.At >= origin && fault.Until == fault.At && fault.At < units.Forever {
		fault.Until++ // A host that is repaired at once still loses its ranks.
	}
	return fault
}
