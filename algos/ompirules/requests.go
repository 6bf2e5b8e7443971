package ompirules

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// limitingRequests makes an ompi algorithm heed the rules' limits on requests. In the library, only
// alltoall's linear_sync and the segmented reduces read them.
func (r *Rules) limitingRequests(ompi algos.Algorithm) algos.Algorithm {
	unlimited := ompi.Build
	ompi.Build = func(job *algos.Job) (schedule.Schedule, error) {
		s, err := unlimited(job)
		rule := r.find(ompi.Operation, job.Ranks, job.Size)
		if err != nil || rule.requests == 0 || rule.Number == 0 || s.Ran == "" {
			return s, err
		}
		picked := numbered(ompi.Operation, rule.Number)
		switch {
		case ompi.Operation == algos.Alltoall && picked.Uses&algos.UsesFanout != 0:
			limited := *job
			limited.Fanout = rule.requests
			windowed, err := picked.Build(&limited)
			windowed.Ran = s.Ran
			windowed.Why = fmt.Sprintf("%s with %d requests", s.Why, rule.requests)
			return windowed, err
		case ompi.Operation == algos.Reduce && picked.Uses&algos.UsesSegment != 0 && rule.limitsSegmentsOf(job):
			s.Why += fmt.Sprintf("; its leaves send one segment at a time, not %d as the rule asks", rule.requests)
		}
		return s, nil
	}
	return ompi
}

func (r rule) limitsSegmentsOf(job *algos.Job) bool {
	return r.Segment > 0 && int64(job.Size) > int64(r.Segment)*int64(r.requests)
}

func numbered(operation *algos.Operation, number int) algos.Algorithm {
	all := collective.Algorithms()
	return all[slices.IndexFunc(all, func(a algos.Algorithm) bool { return a.Operation == operation && a.Number == number })]
}
