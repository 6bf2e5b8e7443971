package spec

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Step is some compute or a call. All ranks take it.
type Step struct {
	Name string `key:"name"`
	// After names the earlier steps that it waits for. Nil means the one before it.
	After     []string       `key:"after"`
	Compute   *units.Time    `key:"compute"`
	Operation string         `key:"operation"`
	Algorithm string         `key:"algorithm"`
	Size      *units.Bytes   `key:"size"`
	Group     *Group         `key:"group"`
	Root      *schedule.Rank `key:"root" range:"0..last rank"`
	Offset    *int           `key:"offset"`
	Flows     []Flow         `key:"flows"`
	Grid      []int          `key:"grid" range:"1..ranks"`
}

// Within is the job that makes only the step's call.
func (s *Step) Within(job *Job) *Job {
	own := Job{
		Operation: []string{s.Operation}, Group: s.Group, Offset: s.Offset, Flows: s.Flows, Grid: s.Grid,
		RanksPerHost: job.RanksPerHost, Buffers: job.Buffers, Rules: job.Rules,
	}
	if s.Algorithm != "" {
		own.Algorithm = []string{s.Algorithm}
	}
	if s.Size != nil {
		own.Size = []SizeRange{{First: *s.Size, Last: *s.Size}}
	}
	if s.Root != nil {
		own.Root = *s.Root
	}
	return &own
}

// Unused names a key that the step has, but that an algorithm with these uses does not read.
func (s *Step) Unused(uses algos.Settings) string {
	switch {
	case s.Size != nil && uses&algos.UsesSize == 0:
		return "size"
	case s.Root != nil && uses&algos.UsesRoot == 0:
		return "root"
	case s.Offset != nil && uses&algos.UsesOffset == 0:
		return "offset"
	case s.Flows != nil && uses&algos.UsesFlows == 0:
		return "flows"
	case s.Grid != nil && uses&algos.UsesGrid == 0:
		return "grid"
	}
	return ""
}
