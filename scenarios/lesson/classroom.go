package lesson

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// ForTeaching is a document as [Explain] reads it: if it has no fabric, with ranks and a tree that holds them.
// A nil catalog is the standard one.
func ForTeaching(d *spec.Document, c *catalog.Catalog) (*spec.Document, error) {
	if d.HasLayout() {
		return d, nil
	}
	if c == nil {
		c = catalog.Standard()
	}
	jobs, err := sweptJobs(d)
	if err != nil {
		return nil, err
	}
	var algorithms []string
	var ranks, hosts int
	needsSpares := d.Get("failures") != nil || d.Get("taken") != nil
	for _, job := range jobs {
		own, err := ranksOf(d, &job)
		if err != nil {
			return nil, err
		}
		perHost := max(job.RanksPerHost, 1)
		ranks = max(ranks, own)
		hosts = max(hosts, (own+perHost-1)/perHost+serversOf(c, &job))
		needsSpares = needsSpares || job.Hosts != nil || job.Placement == spec.Random
		algorithms = append(algorithms, job.Algorithm...)
	}
	defaults := hardwareFor(algorithms, ranks)
	if jobs[0].Goal == "" && jobs[0].Hosts == nil {
		defaults = append(defaults, [2]string{"job.ranks", fmt.Sprint(ranks)})
	}
	return d.WithDefaults(append(defaults, [2]string{"fabric.tree", treeFor(hosts, needsSpares)})...)
}

// sweptJobs gives the job at each point of the sweep, as far as lessons go.
func sweptJobs(d *spec.Document) ([]spec.Job, error) {
	axes, err := d.Axes()
	if err != nil {
		return nil, err
	}
	jobs := make([]spec.Job, min(axes.Points(), maxLessons))
	for point := range jobs {
		at, err := d.At(axes.At(point))
		if err != nil {
			return nil, err
		}
		if err := at.DecodeKey("job", &jobs[point]); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

func ranksOf(d *spec.Document, job *spec.Job) (int, error) {
	const defaultRanks = 8
	if job.Goal == "" {
		return slices.Max(lists.OrElse(job.Ranks, defaultRanks)), nil
	}
	file, err := goal.Read(d.Path(job.Goal))
	if err != nil {
		return 0, &spec.InputError{Err: err}
	}
	return file.Job.Ranks, nil
}

// serversOf counts the I/O hosts that a job needs besides those of its ranks.
func serversOf(c *catalog.Catalog, job *spec.Job) int {
	for _, name := range job.Operation {
		operation, err := c.Operation(name)
		if err == nil && operation.Uses&algos.UsesServers != 0 && !job.IO.Shared {
			return max(job.IO.Hosts, 1)
		}
	}
	return 0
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

func treeFor(hosts int, needsSpares bool) string {
	const hostsPerLeaf = 4
	leaves := max(1, (hosts+hostsPerLeaf-1)/hostsPerLeaf)
	if needsSpares {
		leaves = max(2*leaves, hostsPerLeaf)
	}
	if leaves == 1 {
		return fmt.Sprintf("{down: [%d], up: [1]}", hostsPerLeaf)
	}
	return fmt.Sprintf("{down: [%d, %d], up: [1, %[1]d]}", hostsPerLeaf, leaves)
}
