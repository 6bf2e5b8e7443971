package lesson

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// ForTeaching is a document as [Explain] reads it: if it has no fabric, with ranks and a tree that holds them.
func ForTeaching(d *spec.Document) (*spec.Document, error) {
	const defaultRanks = 8
	if d.HasLayout() {
		return d, nil
	}
	var job spec.Job
	if err := d.DecodeKey("job", &job); err != nil {
		return nil, err
	}
	defaults := [][2]string{{"fabric.preset", "edr"}}
	ranks := slices.Max(lists.OrElse(job.Ranks, defaultRanks))
	switch {
	case job.Goal != "":
		file, err := goal.Read(d.Path(job.Goal))
		if err != nil {
			return nil, &spec.InputError{Err: err}
		}
		ranks = file.Job.Ranks
	case job.Hosts == nil:
		defaults = append(defaults, [2]string{"job.ranks", fmt.Sprint(ranks)})
	}
	needsSpares := job.Hosts != nil || job.Placement == spec.Random || d.Get("failures") != nil
	return d.WithDefaults(append(defaults, [2]string{"fabric.tree", treeFor(ranks, job.RanksPerHost, needsSpares)})...)
}

func treeFor(ranks, ranksPerHost int, needsSpares bool) string {
	const hostsPerLeaf = 4
	ranksPerLeaf := hostsPerLeaf * max(ranksPerHost, 1)
	leaves := max(1, (ranks+ranksPerLeaf-1)/ranksPerLeaf)
	if needsSpares {
		leaves = max(2*leaves, hostsPerLeaf)
	}
	if leaves == 1 {
		return fmt.Sprintf("{down: [%d], up: [1]}", hostsPerLeaf)
	}
	return fmt.Sprintf("{down: [%d, %d], up: [1, %[1]d]}", hostsPerLeaf, leaves)
}
