package scenarios

import (
	"context"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Tuned is the best of Open MPI's algorithms for one call.
type Tuned struct {
	Operation string      `json:"operation"`
	Ranks     int         `json:"ranks"`
	Size      units.Bytes `json:"size_bytes"`
	Algorithm string      `json:"algorithm"`
	Segment   units.Bytes `json:"segment_bytes"`
	Time      Seconds     `json:"time_s"`
	// Default is the library's own choice.
	Default     string  `json:"default_algorithm"`
	DefaultTime Seconds `json:"default_time_s"`

	timings []ompirules.Timing
}

// RulesFile is the text of the Open MPI rules file that makes the choices.
func RulesFile(choices []Tuned) string {
	var timings []ompirules.Timing
	for _, choice := range choices {
		timings = append(timings, choice.timings...)
	}
	return ompirules.Fastest(timings).String()
}

// tuningSegments are tried with each algorithm that has segments, unless the job sets one.
var tuningSegments = []units.Bytes{8 * units.KiB, 128 * units.KiB}

// Tune answers which of Open MPI's algorithms is fastest for each operation, rank count and size of
// the job, by the mean over its trials. The job defaults to all collectives from 8 B to 4 MiB.
func Tune(ctx context.Context, d *Document, options Options) (Answer[Tuned], error) {
	d, err := d.forTuning()
	if err != nil {
		return Answer[Tuned]{}, err
	}
	timed, err := ask(ctx, d, options, func(s *study, p *point) (question[Result], error) {
		r, err := s.runsAt(p)
		if err != nil {
			return question[Result]{}, err
		}
		r.keepsCalls = true
		if r.cases = contenders(r.cases, p.tree.Has("job.segment")); len(r.cases) == 0 {
			return question[Result]{}, settings.Errorf("job", "it names no algorithm that Open MPI has")
		}
		return question[Result]{cases: len(r.cases), answer: r.answer}, nil
	})
	answer := Answer[Tuned]{Format: Format, Incomplete: timed.Incomplete}
	// Tuning covers many algorithms on purpose, so it is no news that some lack a setting.
	answer.Notes = slices.DeleteFunc(timed.Notes, func(note string) bool {
		return strings.HasPrefix(note, "job.size does not apply") || strings.HasPrefix(note, leftOutNote)
	})
	summaries := slices.DeleteFunc(SummariseRuns(timed.Results), func(s RunSummary) bool { return s.Typical.Status != OK })
	for _, rivals := range groupBy(summaries, func(s *RunSummary) string { return s.Typical.contest }) {
		if tuned := fastest(rivals); tuned.timings != nil {
			answer.Results = append(answer.Results, tuned)
		}
	}
	return answer, err
}

func (d *Document) forTuning() (*Document, error) {
	tuning := *d
	g, err := readGrid(d.tree)
	for _, axis := range g {
		if !slices.Contains([]string{"job.operation", "job.ranks", "job.size"}, axis.Key) {
			err = settings.Errorf("sweep", "a rules file is for one fabric and one placement, so tune cannot sweep %s", axis.Key)
		}
	}
	if d.tree.Has("job.group") {
		err = settings.Errorf("job.group", "a rules file cannot tell groups apart; remove the key, and list their sizes in job.ranks")
	}
	if d.tree.Has("job.rules") {
		err = settings.Errorf("job.rules", "tune writes rules, and compares them with the library's own choice; remove the key")
	}
	for _, fallback := range [][2]string{
		{"job.operation", "[barrier, bcast, reduce, allreduce, reduce_scatter, gather, scatter, allgather, alltoall]"},
		{"job.algorithm", "all"}, {"job.size", "8B..4MiB"},
	} {
		if err == nil && !d.tree.Has(fallback[0]) && !slices.ContainsFunc(g, func(a Axis) bool { return a.Key == fallback[0] }) {
			err = tuning.Set(fallback[0], fallback[1])
		}
	}
	return &tuning, d.blame(err)
}

// contenders keeps the cases that Open MPI can be told to run, and adds their segmented variants.
func contenders(cases []workload, segmentGiven bool) (kept []workload) {
	for _, w := range cases {
		if w.algorithm.Number == 0 && w.algorithm.Name != defaultAlgorithm {
			continue
		}
		kept = append(kept, w)
		for _, segment := range tuningSegments {
			if !segmentGiven && w.algorithm.Number > 0 && w.uses(algos.UsesSegment) && segment < w.size {
				job := *w.Job
				job.Segment, w.Job = segment, &job
				kept = append(kept, w)
			}
		}
	}
	return kept
}

func fastest(rivals []*RunSummary) Tuned {
	first := rivals[0].Typical
	t := Tuned{Operation: first.Operation, Ranks: first.Ranks, Size: first.Size}
	for _, rival := range rivals {
		r, time := rival.Typical, Seconds(rival.Time.Value)
		if r.Algorithm == defaultAlgorithm {
			t.Default, t.DefaultTime = r.Ran, time
		}
		choice, expressible := collective.ChoiceOf(r.algorithm, r.call)
		if expressible && choice.Number > 0 && (t.timings == nil || time < t.Time) {
			t.Algorithm, t.Segment, t.Time = r.Algorithm, choice.Segment, time
			t.timings = []ompirules.Timing{{Algorithm: r.algorithm, Job: r.call, Time: time.Time()}}
		}
	}
	return t
}
