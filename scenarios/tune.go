package scenarios

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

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
// the job, by the mean over its trials. The job defaults to all collectives from 8 B to 4 MiB. An
// incomplete answer has only the calls whose rivals were all timed, and its rules leave the others to the library.
func Tune(ctx context.Context, d *Document, options Options) (Answer[Tuned], error) {
	d, err := d.forTuning()
	if err != nil {
		return Answer[Tuned]{}, err
	}
	calls := map[string]*tunedCall{}
	timed, err := ask(ctx, d, options, func(s *study, p *point) (question[Result], error) { return s.poseTuning(p, calls) })
	answer := Answer[Tuned]{Format: Format, Incomplete: timed.Incomplete}
	// Tuning covers many algorithms on purpose, so it is no news that some lack a setting.
	answer.Notes = slices.DeleteFunc(timed.Notes, func(note string) bool {
		return strings.HasPrefix(note, "job.size does not apply") || strings.HasPrefix(note, leftOutNote)
	})
	for _, rivals := range Rivals(SummariseRuns(timed.Results)) {
		if calls[rivals[0].Typical.contest].untimed.Load() > 0 {
			continue
		}
		if tuned := fastest(rivals); tuned.timings != nil {
			answer.Results = append(answer.Results, tuned)
		}
	}
	for _, call := range calls {
		if call.untimed.Load() > 0 && answer.Results != nil {
			answer.Results[0].timings = append(answer.Results[0].timings, call.byDefault)
		}
	}
	return answer, err
}

// tunedCall is one operation, rank count and size.
type tunedCall struct {
	// untimed counts the runs of its rivals that are still to do.
	untimed atomic.Int64
	// byDefault leaves it to the library, where it would otherwise inherit the rule before.
	byDefault ompirules.Timing
}

func (s *study) poseTuning(p *point, calls map[string]*tunedCall) (question[Result], error) {
	r, err := s.runsAt(p)
	if err != nil {
		return question[Result]{}, err
	}
	r.keepsCalls = true
	r.cases = contenders(r.cases, p.tree.Has("job.segment"))
	if len(r.cases) == 0 {
		return question[Result]{}, settings.Errorf("job", "it names no algorithm that Open MPI has")
	}
	site, err := s.site(p, s.trial(0))
	if err != nil {
		return question[Result]{}, err
	}
	for i := range r.cases {
		w := &r.cases[i]
		key, operation := p.contestOf(w), w.algorithm.Operation
		if calls[key] == nil {
			library, _ := s.Catalog.Algorithm(operation, defaultAlgorithm) // Only Open MPI's operations have contenders.
			call := &algos.Job{Operation: operation, Ranks: cmp.Or(w.ranks, site.room(w)), Size: w.size, Element: 1}
			calls[key] = &tunedCall{byDefault: ompirules.Timing{Algorithm: library, Job: call}}
		}
		calls[key].untimed.Add(int64(s.trials(p)))
	}
	return question[Result]{cases: len(r.cases), answer: func(ctx context.Context, site *Site, index int) (Result, error) {
		result, err := r.answer(ctx, site, index)
		if err == nil || errors.Is(err, errLeftOut) {
			calls[result.contest].untimed.Add(-1)
		}
		return result, err
	}}, nil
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
	slices.SortStableFunc(rivals, (*RunSummary).Compare)
	first := rivals[0].Typical
	t := Tuned{Operation: first.Operation, Ranks: first.Ranks, Size: first.Size}
	for _, rival := range rivals {
		r, time := rival.Typical, Seconds(rival.Time.Value)
		if rival.Finished == 0 {
			break
		}
		if r.Algorithm == defaultAlgorithm {
			t.Default, t.DefaultTime = r.Ran, time
		}
		choice, expressible := collective.ChoiceOf(r.algorithm, r.call)
		if expressible && choice.Number > 0 && t.timings == nil {
			t.Algorithm, t.Segment, t.Time = r.Algorithm, choice.Segment, time
			t.timings = []ompirules.Timing{{Algorithm: r.algorithm, Job: r.call, Time: time.Time()}}
		}
	}
	return t
}
