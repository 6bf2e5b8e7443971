// Package tune answers which Open MPI rules suit a fabric.
package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Tuned is the best of Open MPI's algorithms for one call.
type Tuned struct {
	Operation string        `json:"operation"`
	Ranks     int           `json:"ranks"`
	Size      units.Bytes   `json:"size_bytes"`
	Algorithm string        `json:"algorithm"`
	Segment   units.Bytes   `json:"segment_bytes"`
	Time      units.Seconds `json:"time_s"`
	// Default is the library's own choice.
	Default     string        `json:"default_algorithm"`
	DefaultTime units.Seconds `json:"default_time_s"`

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
func Tune(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Tuned], error) {
	d, err := forTuning(d)
	if err != nil {
		return study.Answer[Tuned]{}, err
	}
	calls := tunedCalls{}
	timed, err := study.Ask(ctx, d, options, calls.pose)
	answer := study.Answer[Tuned]{Format: spec.Format, Notes: timed.Notes, Incomplete: timed.Incomplete}
	for _, rivals := range run.Rivals(run.Summarise(timed.Results)) {
		_, contest := rivals[0].Typical.Apart()
		call := calls[*contest]
		if call.untimed.Load() > 0 {
			continue
		}
		if tuned := call.fastest(rivals); tuned.timings != nil {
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

// tunedCalls is by contest.
type tunedCalls map[string]*tunedCall

// tunedCall is one operation, rank count and size.
type tunedCall struct {
	// cases are those of its point.
	cases []workload.Case
	// untimed counts the runs of its rivals that are still to do.
	untimed atomic.Int64
	// byDefault leaves it to the library, where it would otherwise inherit the rule before.
	byDefault ompirules.Timing
	race      race
}

// ruleFor reports whether a rule can name a rival.
func ruleFor(w *workload.Case, r *run.Result) (*algos.Job, collective.Choice, bool) {
	call := &algos.Job{Operation: w.Algorithm.Operation, Ranks: r.Ranks, Size: r.Size, Element: 1, Segment: w.Segment, Fanout: w.Fanout}
	choice, expressible := collective.ChoiceOf(w.Algorithm, call)
	return call, choice, expressible && choice.Number > 0
}

func (calls tunedCalls) pose(p *study.Point) (study.Question[run.Result], error) {
	l := &workload.Lineup{Point: p, Surveys: true}
	if err := l.Fill(); err != nil {
		return study.Question[run.Result]{}, err
	}
	l.Cases = contenders(l.Cases, p.Given.Has("job.segment"))
	if len(l.Cases) == 0 {
		return study.Question[run.Result]{}, settings.Errorf("job", "it names no algorithm that Open MPI has")
	}
	site, err := p.FirstSite()
	if err != nil {
		return study.Question[run.Result]{}, err
	}
	latest := map[*algos.Operation]*race{}
	for i := range l.Cases {
		w := &l.Cases[i]
		key, operation := l.ContestOf(w), w.Algorithm.Operation
		if calls[key] == nil {
			library, _ := p.Study.Catalog.Algorithm(operation, "0") // Only Open MPI's operations have contenders.
			call := &algos.Job{Operation: operation, Ranks: cmp.Or(w.Ranks, site.Room(w.Job)), Size: w.Size, Element: 1}
			calls[key] = &tunedCall{cases: l.Cases, byDefault: ompirules.Timing{Algorithm: library, Job: call}}
			calls[key].race.before = latest[operation]
			latest[operation] = &calls[key].race
		}
		calls[key].race.rivals = append(calls[key].race.rivals, i)
		calls[key].untimed.Add(int64(p.TrialsRun()))
	}
	r := &run.Runner{Lineup: l}
	answer := func(ctx context.Context, site *sites.Site, index int) (run.Result, error) {
		call := calls[l.ContestOf(&l.Cases[index])]
		result, err := call.race.answer(ctx, r, site, index)
		if err == nil || errors.Is(err, study.ErrLeftOut) {
			call.untimed.Add(-1)
		}
		return result, err
	}
	return study.Question[run.Result]{Cases: len(l.Cases), Answer: answer}, nil
}

func (c *tunedCall) fastest(rivals []*run.Summary) Tuned {
	slices.SortStableFunc(rivals, (*run.Summary).Compare)
	first := rivals[0].Typical
	t := Tuned{Operation: first.Operation, Ranks: first.Ranks, Size: first.Size}
	for _, rival := range rivals {
		if rival.Finished == 0 {
			break
		}
		r := rival.Typical
		w := &c.cases[rival.Case]
		time := units.Seconds(rival.Time.Value)
		if w.Uses(algos.UsesRules) {
			t.Default = r.Ran
			t.DefaultTime = time
		}
		if call, choice, named := ruleFor(w, r); named && t.timings == nil {
			t.Algorithm = r.Algorithm
			t.Segment = choice.Segment
			t.Time = time
			t.timings = []ompirules.Timing{{Algorithm: w.Algorithm, Job: call, Time: time.Time()}}
		}
	}
	return t
}

func forTuning(d *spec.Document) (*spec.Document, error) {
	g, err := d.Axes()
	for _, axis := range g {
		if !slices.Contains([]string{"job.operation", "job.ranks", "job.size"}, axis.Key) {
			err = settings.Errorf("sweep", "a rules file is for one fabric and one placement, so tune cannot sweep %s", axis.Key)
		}
	}
	if d.Get("job.group") != nil {
		err = settings.Errorf("job.group", "a rules file cannot tell groups apart; remove the key, and list their sizes in job.ranks")
	}
	if d.Get("job.rules") != nil {
		err = settings.Errorf("job.rules", "tune writes rules, and compares them with the library's own choice; remove the key")
	}
	if err != nil {
		return nil, d.Blame(err)
	}
	return d.WithDefaults(
		[2]string{"job.operation", "[barrier, bcast, reduce, allreduce, reduce_scatter, gather, scatter, allgather, alltoall]"},
		[2]string{"job.algorithm", "all"},
		[2]string{"job.size", "8B..4MiB"})
}

// contenders keeps the cases that Open MPI can be told to run, and adds their segmented variants.
func contenders(cases []workload.Case, segmentGiven bool) (kept []workload.Case) {
	for _, w := range cases {
		if !catalog.HasNumber(w.Algorithm) || w.Algorithm.Since > w.OpenMPI {
			continue
		}
		kept = append(kept, w)
		for _, segment := range tuningSegments {
			if !segmentGiven && w.Algorithm.Number > 0 && w.Uses(algos.UsesSegment) && segment < w.Size {
				job := *w.Job
				job.Segment, w.Job = segment, &job
				kept = append(kept, w)
			}
		}
	}
	return kept
}
