package workload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

// mixed expands each ingredient of a job as if it were a job of its own.
func mixed(p *study.Point, key string, job *spec.Job) (list []Case, err error) {
	if len(job.Mix) == 0 {
		return nil, settings.Errorf(key+".mix", "the list is empty")
	}
	for i, in := range job.Mix {
		ownKey := fmt.Sprintf("%s.mix[%d]", key, i)
		own := *job
		own.Mix = nil
		own.Operation = ownOr(in.Operation, job.Operation)
		own.Algorithm = ownOr(in.Algorithm, job.Algorithm)
		own.Size = ownOr(in.Size, job.Size)
		own.Ranks = ownOr(in.Ranks, job.Ranks)
		weight := *cmp.Or(in.Weight, new(1.0))
		switch {
		case weight <= 0 || weight > 1e15:
			return nil, settings.Errorf(ownKey+".weight", "%v is outside the range from above 0 to 1e15", weight)
		case slices.ContainsFunc(in.Ranks, func(ranks int) bool { return ranks < 1 }):
			return nil, settings.Errorf(ownKey+".ranks", "a call needs a rank or more")
		}
		cases, err := workloads(p, ownKey, &own)
		if err != nil {
			return nil, err
		}
		for _, w := range cases {
			w.Key = key
			w.ingredient = i
			w.Weight = weight
			list = append(list, w)
		}
		if len(list) > spec.MaxCases {
			return nil, settings.Errorf(key, "the lists are over the limit of %d cases", spec.MaxCases)
		}
		p.Require(cases[0].Uses(algos.UsesSize), "an operation that has a size", ownKey+".size")
		for name, inherits := range map[string]bool{"operation": in.Operation == nil, "algorithm": in.Algorithm == nil, "size": in.Size == nil, "ranks": in.Ranks == nil} {
			p.Require(inherits, "an entry of the mix that leaves it out", key+"."+name)
		}
	}
	return list, nil
}

func ownOr[T any](own, inherited []T) []T {
	if own == nil {
		return inherited
	}
	return own
}
