package lesson

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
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
	ranks := slices.Max(lists.OrElse(job.Ranks, defaultRanks))
	defaults := hardwareFor(job.Algorithm, ranks)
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

// hardwareFor is the plainest that the algorithms can run on.
func hardwareFor(algorithms []string, ranks int) [][2]string {
	names := func(name string) bool {
		return slices.ContainsFunc(algorithms, func(a string) bool { return settings.Normal(a) == name })
	}
	gpus := func(perHost int) [][2]string {
		return [][2]string{{"fabric.preset", "h100"}, {"job.buffers", "gpu"}, {"job.ranks_per_host", fmt.Sprint(min(perHost, 8))}}
	}
	switch {
	case names("nccl_nvls_tree"):
		return gpus((ranks + 1) / 2)
	case names("nccl_nvls"):
		return append(gpus(ranks), [2]string{"fabric.switch.sharp", "true"})
	}
	return [][2]string{{"fabric.preset", "edr"}}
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
