package catalog

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Offers lists, for each of a job's operations, the algorithms to run. With several operations,
// each takes those of the named algorithms that it has. The default is Open MPI's choice or, on GPUs, NCCL's.
func (c *Catalog) Offers(key string, job *spec.Job, onGPUs bool) (offers [][]algos.Algorithm, all bool, err error) {
	if len(job.Operation) == 0 {
		return nil, false, settings.Errorf(key+".operation", "name a collective or a pattern, such as allreduce")
	}
	all = slices.ContainsFunc(job.Algorithm, func(name string) bool { return settings.Normal(name) == "all" })
	misses := make([][]error, len(job.Algorithm))
	for _, name := range job.Operation {
		operation, err := c.Operation(name)
		if err != nil {
			return nil, false, &settings.KeyError{Key: key + ".operation", Err: err}
		}
		offer := c.AlgorithmsOf(operation)
		switch {
		case all || len(offer) == 1 && offer[0].Sole:
		case len(job.Algorithm) == 0:
			index := slices.IndexFunc(offer, func(a algos.Algorithm) bool { return onGPUs && a.Chooses })
			if index < 0 {
				index = slices.IndexFunc(offer, func(a algos.Algorithm) bool { return a.Uses&algos.UsesRules != 0 })
			}
			offer = offer[max(0, index):][:1]
		default:
			offer = c.named(operation, job.Algorithm, misses)
		}
		if len(offer) == 0 {
			return nil, false, &settings.KeyError{Key: key + ".algorithm", Err: misses[0][len(misses[0])-1]}
		}
		offers = append(offers, offer)
	}
	for _, missed := range misses {
		if len(missed) == len(job.Operation) {
			return nil, false, &settings.KeyError{Key: key + ".algorithm", Err: missed[0]}
		}
	}
	return offers, all, nil
}

// named finds an operation's algorithms, and adds to misses, by name, why it cannot.
func (c *Catalog) named(operation *algos.Operation, names []string, misses [][]error) (found []algos.Algorithm) {
	for i, name := range names {
		if algorithm, err := c.Algorithm(operation, name); err == nil {
			found = append(found, algorithm)
		} else {
			misses[i] = append(misses[i], err)
		}
	}
	return found
}
