package lab

import (
	"context"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/topology/units"
)

var (
	noRival     = option{"", "none"}
	usualPreset = option{"", "edr, if it suits"}
)

func poseCollectives(f *form) work {
	// No control lists flows.
	operations := slices.DeleteFunc(f.catalog.Operations(), func(o *algos.Operation) bool { return o.Uses&algos.UsesFlows != 0 })
	var names []string
	for _, o := range operations {
		names = append(names, o.Name)
	}
	name := f.choose(control{Name: "operation", Label: "Operation", Usual: algos.Allreduce.Name, Resets: []string{"algorithm", "rival"}}, plainOptions(names...)...)
	operation := operations[slices.Index(names, name)]
	offered := f.algorithmsOf(operation)
	pair := classicPairs[name]
	first := f.choose(control{Name: "algorithm", Label: "Algorithm", Usual: pair[0]}, offered...)
	second := f.choose(control{Name: "rival", Label: "Rival", Usual: pair[1]}, append([]option{noRival}, offered...)...)
	ranks := strconv.Itoa(f.count(control{Name: "ranks", Label: "Ranks", Kind: number, Usual: "8", Least: 1, Most: explain.MaxRanks}))
	size, _ := quantity(f, control{Name: "size", Label: "Size, n", Usual: "1MiB", Options: plainOptions("8B", "1KiB", "32KiB", "1MiB", "64MiB")}, units.ParseBytes)
	segment, _ := quantity(f, control{Name: "segment", Label: "Segment", Hint: "none"}, units.ParseBytes)
	if operation.Uses&algos.UsesSize == 0 {
		size = ""
	}
	settings := []setting{{"job.ranks", ranks}, {"job.size", size}, {"job.segment", segment}, {"fabric.preset", f.preset("", usualPreset)}}
	return func(ctx context.Context, options scenarios.Options) (*answer, error) {
		d, err := documentOf(append([]setting{{"job.operation", strconv.Quote(name)}, {"job.algorithm", list(first, second)}}, settings...)...)
		if err != nil {
			return nil, err
		}
		if d, err = lesson.ForTeaching(d, options.Catalog); err != nil {
			return nil, err
		}
		lessons, err := scenarios.Explain(ctx, d, options)
		if err != nil {
			return nil, err
		}
		return illustrated(ctx, options, &answer{
			Page:     report.Page{Title: "A lesson on " + name, Report: report.Lessons(lessons), Notes: lessons.Notes},
			document: d, command: slices.Concat([]string{"explain", name}, distinct(first, second), flagsOf(settings...)),
		})
	}
}

// classicPairs are the rivals that each operation opens with, if the catalog has them.
var classicPairs = map[string][2]string{
	"barrier": {"linear", "bruck"}, "bcast": {"mpich_binomial", "scatter_allgather"}, "reduce": {"binomial", "rabenseifner"},
	"allreduce": {"ring", "rabenseifner"}, "reduce_scatter": {"ring", "recursive_halving"}, "gather": {"basic_linear", "binomial"},
	"scatter": {"basic_linear", "binomial"}, "allgather": {"ring", "bruck"}, "alltoall": {"pairwise", "modified_bruck"},
}

func (f *form) algorithmsOf(operation *algos.Operation) (options []option) {
	for _, a := range f.catalog.AlgorithmsOf(operation) {
		options = append(options, option{a.Name, a.Name})
	}
	return options
}
