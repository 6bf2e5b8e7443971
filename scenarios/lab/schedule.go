package lab

import (
	"context"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

// savedGoal is the name under which the text is saved.
const savedGoal = "schedule.goal"

// exercises are files in assets. None has an extension, so that no file of the folder can have its name.
var exercises = []option{{"early-send", "a chain that sends too early"}, {"deadlock", "a barrier that deadlocks"}, {"lost-sum", "a reduce that loses a rank"}}

func poseSchedule(f *form) work {
	starts := slices.Concat(exercises, plainOptions(f.folder.names(".goal")...))
	start := f.choose(control{Name: "start", Label: "Start from", Resets: []string{"text", "rival"}}, starts...)
	content, err := assets.ReadFile("assets/" + start + ".goal")
	usual := string(content)
	if err != nil {
		usual, err = f.folder.read(start)
	}
	source := f.add(control{Name: "text", Label: "GOAL", Kind: editor, Usual: usual})
	f.refuse(source, err)
	file, err := goal.Parse(source.Value)
	f.refuse(source, err)
	rivals := []option{noRival}
	if err == nil {
		rivals = append(rivals, f.algorithmsOf(file.Job.Operation)...)
	} else if rival := f.state.Get("rival"); rival != "" {
		rivals = append(rivals, option{rival, rival}) // It stays chosen while the text is being mended.
	}
	rival := f.choose(control{Name: "rival", Label: "Rival"}, rivals...)
	preset := setting{"fabric.preset", f.preset("edr")}
	return func(ctx context.Context, options scenarios.Options) (*answer, error) {
		d, err := documentOf(preset, setting{"job.algorithm", list("goal", rival)}, setting{"job.ranks", strconv.Itoa(file.Job.Ranks)})
		if err != nil {
			return nil, err
		}
		if d, err = lesson.ForTeaching(d, options.Catalog); err != nil {
			return nil, err
		}
		lessons, err := lesson.ExplainGoal(ctx, d, options, file)
		if err != nil {
			return nil, err
		}
		a := &answer{
			Page:     report.Page{Title: "A schedule of your own", Report: report.Lessons(lessons), Notes: lessons.Notes, Files: []report.File{{Name: savedGoal, Text: source.Value}}},
			document: d, command: slices.Concat([]string{"explain"}, distinct(savedGoal, rival), flagsOf(preset)),
		}
		if own := lessons.Results[0]; own.Where != nil {
			a.line = own.Where.Line
		} else if own.Fault == "" {
			a.Report.Answer = prefixed(proofOf(file), a.Report.Answer)
		}
		if a.document, err = d.Overlaid("job.goal", savedGoal); err != nil {
			return nil, err
		}
		return illustrated(ctx, options, a)
	}
}

func proofOf(file *goal.File) string {
	if file.Annotated() {
		return "The schedule is a correct " + file.Job.Operation.Name + "."
	}
	return "The schedule ends. It names no operation, so its data is not checked."
}

func prefixed(sentence string, rest func() string) func() string {
	return func() string { return sentence + " " + rest() }
}
