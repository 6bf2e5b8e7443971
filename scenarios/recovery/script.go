package recovery

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxFaults is the limit on the faults of one run.
const MaxFaults = 1_000_000

// ErrTooManyFaults is returned past MaxFaults.
var ErrTooManyFaults = fmt.Errorf("the run is over the limit of %d failures", MaxFaults)

// Never is the end of a fault that lasts, and Always the start of one that was there before the job.
var (
	Never  = units.Seconds(math.Inf(1))
	Always = units.Seconds(math.Inf(-1))
)

// Fault is a [sim.Fault] on the long clock.
type Fault struct {
	Parts     sim.Fault
	At, Until units.Seconds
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
	// current indexes, in order, the faults that were drawn and are not yet long over.
	current []int
	err     error
}

func newScript(sources []Source) *script {
	s := &script{sources: sources}
	for _, next := range sources {
		s.heads = append(s.heads, next())
	}
	return s
}

// nextStart is when the first fault that is not yet drawn begins, and from which source.
func (s *script) nextStart() (at units.Seconds, source int) {
	at = Never
	for i, head := range s.heads {
		if head.At < at {
			at, source = head.At, i
		}
	}
	return at, source
}

// between lists the faults that last past from, and begin by to. From must never go back.
func (s *script) between(from, to units.Seconds) []int {
	for at, source := s.nextStart(); at <= to && at < Never && s.err == nil; at, source = s.nextStart() {
		s.current, s.faults = append(s.current, len(s.faults)), append(s.faults, s.heads[source])
		if s.heads[source] = s.sources[source](); len(s.faults) > MaxFaults {
			s.err = ErrTooManyFaults
		}
	}
	begun := sort.Search(len(s.current), func(i int) bool { return s.faults[s.current[i]].At > to })
	lasting := slices.DeleteFunc(slices.Clone(s.current[:begun]), func(i int) bool { return s.faults[i].Until < from })
	s.current = s.current[begun-len(lasting):]
	copy(s.current, lasting)
	return lasting
}

// firstAfter is when the first fault after a time begins.
func (s *script) firstAfter(now units.Seconds) units.Seconds {
	if i := sort.Search(len(s.faults), func(i int) bool { return s.faults[i].At > now }); i < len(s.faults) {
		return s.faults[i].At
	}
	at, _ := s.nextStart()
	return at
}

// relative is a fault as a simulation that starts at origin sees it.
func (f *Fault) relative(origin units.Seconds) sim.Fault {
	fault := f.Parts
	fault.At, fault.Until = max((f.At-origin).Time(), sim.LongAgo), max((f.Until-origin).Time(), sim.LongAgo)
	if f.At >= origin && fault.Until == fault.At && fault.At < units.Forever {
		fault.Until++ // A host that is repaired at once still loses its ranks.
	}
	return fault
}
