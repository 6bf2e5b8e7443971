package lesson

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
)

// Place is where a schedule goes wrong.
type Place struct {
	Rank schedule.Rank `json:"rank"`
	// Round is the last that took place, or zero.
	Round int `json:"round"`
	// Line is given for GOAL. It is that of the operation or, if the rank ends with the wrong data, of its block.
	Line int `json:"line,omitempty"`
}

func (p *Place) String() string {
	text := fmt.Sprintf("rank %d, after round %d", p.Rank, p.Round)
	if p.Round == 0 {
		text = fmt.Sprintf("rank %d, before round 1", p.Rank)
	}
	if p.Line > 0 {
		text += fmt.Sprintf(", on line %d", p.Line)
	}
	return text
}

func (e *Explained) findLine(file *goal.File) {
	if e.Where != nil && e.Algorithm == file.Algorithm().Name {
		e.Where.Line = file.Line(e.Culprit.Rank, e.Culprit.Op, e.Culprit.Earlier)
	}
}

func (e *Explained) findLineIn(s *study.Study, w *workload.Case) error {
	if !w.Uses(algos.UsesGoal) || w.Goal == "" {
		return nil
	}
	file, err := s.Goals.Get(w.Goal, func() (*goal.File, error) { return goal.Read(s.Open(w.Goal)) })
	if err == nil {
		e.findLine(file)
	}
	return err
}

// ExplainGoal is [Explain] for GOAL that lies in no file. It gives the job its defaults, and is the algorithm "goal".
func ExplainGoal(ctx context.Context, d *spec.Document, options study.Options, file *goal.File) (answer study.Answer[Explained], err error) {
	own := file.Algorithm()
	job := file.Job
	if job.Ranks > explain.MaxRanks {
		return answer, d.Blame(fmt.Errorf("%d ranks is over a lesson's limit of %d", job.Ranks, explain.MaxRanks))
	}
	if options.Catalog == nil {
		options.Catalog = catalog.Standard()
	}
	options.Catalog = new(*options.Catalog)
	options.Catalog.Algorithms = append(slices.Clip(options.Catalog.Algorithms), own)
	defaults := [][2]string{{"job.operation", job.Operation.Name}, {"job.algorithm", own.Name}, {"job.ranks", strconv.Itoa(job.Ranks)}}
	for _, key := range []struct {
		name  string
		use   algos.Settings
		value int64
	}{{"job.size", algos.UsesSize, int64(job.Size)}, {"job.element", algos.UsesElement, int64(job.Element)}, {"job.root", algos.UsesRoot, int64(job.Root)}} {
		if job.Operation.Uses&key.use != 0 {
			defaults = append(defaults, [2]string{key.name, strconv.FormatInt(key.value, 10)})
		}
	}
	if d, err = d.WithDefaults(defaults...); err != nil {
		return answer, err
	}
	answer, err = Explain(ctx, d, options)
	for i := range answer.Results {
		answer.Results[i].findLine(file)
	}
	return answer, err
}
