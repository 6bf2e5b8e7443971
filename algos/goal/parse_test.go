package goal_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

func parse(t testing.TB, text string) *goal.File {
	t.Helper()
	f, err := goal.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func write(t testing.TB, job *algos.Job, s schedule.Schedule) string {
	t.Helper()
	var text strings.Builder
	if err := goal.Write(&text, job, s); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func verify(f *goal.File) error {
	s, err := f.Algorithm().Build(&f.Job)
	if err != nil {
		return err
	}
	return check.Verify(&f.Job, s)
}

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/allreduce.goal")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryPartOfTheGrammar(t *testing.T) {
	f := parse(t, `/* A title,
		on two lines */
		num_ranks 2 // ranks
		rank 1
		{ }
		rank 0 {
			late irequires first
			first: send 10 b to 1 tag 7 cpu 2 nic 1
			recv 20b from -1 tag -1
			late:calc 300 cpu 1
			late requires first }`)
	var got, want schedule.Step
	f.Schedule().Phases[0].Emit(&got, 0, 0)
	want.Send(1, schedule.Untracked.First(10)).Tagged(7).OnRail(1).CPU = 2
	want.Recv(schedule.AnyRank, schedule.Untracked.First(20)).Tagged(schedule.AnyTag)
	want.Compute(300 * units.Nanosecond).CPU = 1
	want.Needs = []schedule.Need{{Op: 2, After: 0, Started: true}, {Op: 2, After: 0}}
	if !reflect.DeepEqual(got, want) || !f.Schedule().Wildcards || f.Annotated() {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if total, busiest := f.Job.Operation.Volume(&f.Job); total != 10 || busiest != 10 {
		t.Errorf("the volumes are %v and %v", total, busiest)
	}
}

func TestFilesAsTheyAreTypedReadTheSame(t *testing.T) {
	clean := sample(t)
	meaning := func(text string) (algos.Job, []schedule.Step) {
		f := parse(t, text)
		steps := make([]schedule.Step, f.Job.Ranks)
		for rank := range steps {
			f.Schedule().Phases[0].Emit(&steps[rank], schedule.Rank(rank), 0)
		}
		return f.Job, steps
	}
	wantedJob, wantedSteps := meaning(clean)
	for name, text := range map[string]string{
		"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
		"no-break spaces":       strings.ReplaceAll(clean, " ", "\u00a0"),
		"capitals":              strings.ToUpper(clean),
		"empty lines":           strings.ReplaceAll(clean, "\n", " \n\t\n"),
		"annotations in line":   strings.ReplaceAll(clean, "\n//@", " //@"),
		"no newline at the end": strings.TrimSpace(clean),
	} {
		if job, steps := meaning(text); !reflect.DeepEqual(job, wantedJob) || !reflect.DeepEqual(steps, wantedSteps) {
			t.Errorf("%s reads differently", name)
		}
	}
}

func TestBadFilesGetALineAndACause(t *testing.T) {
	const start = "num_ranks 1\nrank 0 {\n"
	for text, want := range map[string]string{
		"":                                     `line 1: want "num_ranks", but the file ends`,
		"num_ranks 0":                          "line 1: the number of ranks must be from 1 to 16777216",
		"num_ranks 2\nrank 0 {\n}\n":           "line 3: the file ends with no block for rank 1",
		"/* a\nb */\n/* c":                     "line 3: this comment is never closed",
		start + "calc 1\n":                     "line 3: the file ends inside the block that starts on line 2",
		start + "}\nrank 0 {}":                 "line 4: rank 0 already has a block",
		start + "rank 1 {":                     `line 3: want "}" before the next rank`,
		start + "send 1b to 1":                 "line 3: a rank must be from 0 to 0, not 1",
		start + "send 1b to -1":                "line 3: a rank must be from 0 to 0, not -1",
		start + "send 1b to 0 tag 4294967296":  "line 3: a tag must be from 0 to 4294967295",
		start + "send 1kb to 0":                `line 3: want "b", got "kb"`,
		start + "recv 1b to 0":                 `line 3: want "from", got "to"`,
		start + "recv 1b from\n0":              "line 3: want a rank, but the line ends",
		start + "send 1b to 0 nic 0 tag 1":     "line 3: tag, cpu and nic come at most once each",
		start + "calc 1.5":                     `line 3: want the end of the line, got "."`,
		start + "calc 99999999999999999999":    "line 3: a time in nanoseconds must be from 0",
		start + "sned 1b to 0":                 `line 3: want ":", requires or irequires after "sned"`,
		start + "a: calc 1\na: calc 1":         `line 4: this rank already has a label "a"`,
		start + "a: calc 1\na requires b\n\n}": `line 4: this rank has no label "b"`,
		start + "a: calc 1\nb: calc 1\na requires b\nb irequires a\n}": `line 6: "b" waits for "a", which in turn`,
		start + "//@ data input[0:1]":                                  "line 3: an annotation must follow its operation",
		start + "send 4b to 0\n//@ data input[0:8]\n":                  "line 4: input[0:8] has 8 bytes, but the operation moves 4",
		start + "send 4b to 0\n//@ data inbox[0:4]":                    "line 4: want a buffer",
		start + "send 4b to 0\n//@ data input[8:4]":                    "line 4: the end of a range must be from 8",
		start + "calc 5\n//@ copy input[0:4] to output[0:4]":           "line 4: a copy or a reduction takes the time",
		"//@ operation scan\n" + start:                                 "line 1: want one of barrier, bcast",
		"//@ operation bcast size 4 root 1\n" + start:                  "line 1: there is no rank 1 among 1",
		"//@ operation reduce size 6 element 4\n" + start:              "line 1: 6 bytes is not a whole number",
	} {
		if _, err := goal.Parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTheCheckerFindsAStudentsMistakes(t *testing.T) {
	for _, c := range [][3]string{
		{"add requires take\n", "", "has not waited since receiving"},
		{"reduce input[0:8] into", "copy input[0:8] to", "lacks the data of rank 1"},
		{"add requires take", "add requires take\ngive requires take", "a wait cycle"},
	} {
		if err := verify(parse(t, strings.ReplaceAll(sample(t), c[0], c[1]))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q for %q: got %v", c[1], c[0], err)
		}
	}
}

func TestAFileDoesOnlyItsOwnJob(t *testing.T) {
	f := parse(t, "//@ operation bcast size 8 root 1\nnum_ranks 2 rank 0 {} rank 1 {}")
	for want, job := range map[string]algos.Job{
		"for 2 ranks, not 3":  {Ranks: 3, Size: 8, Root: 1},
		"for size 8B, not 4B": {Ranks: 2, Size: 4, Root: 1},
		"for root 1, not 0":   {Ranks: 2, Size: 8},
	} {
		if _, err := f.Algorithm().Build(&job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNeedsKeepTheirPlaceWithoutLocalWork(t *testing.T) {
	step := schedule.Step{WithoutLocalWork: true}
	parse(t, sample(t)).Schedule().Phases[0].Emit(&step, 0, 0)
	if len(step.Ops) != 3 || step.Ops[2].Kind != schedule.Wait || !slices.Equal(step.Needs, []schedule.Need{{Op: 2, After: 1}}) {
		t.Errorf("got %+v", step)
	}
}

func TestLogGOPSimsOwnFilesRunToTheEnd(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/data/goal/*.goal")
	if len(paths) == 0 {
		t.Skip("LogGOPSim's sample schedules are not beside the repository")
	}
	for _, path := range paths {
		f, err := goal.Read(path)
		if err == nil {
			err = verify(f)
		}
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		text, _ := os.ReadFile(path)
		for _, keyword := range []string{": send ", ": recv ", " requires "} {
			if got, want := strings.Count(write(t, nil, f.Schedule()), keyword), strings.Count(string(text), keyword); got != want {
				t.Errorf("%s: %d of %d times%s", path, got, want, keyword)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	f.Add(oneMessage(4010007100, 2147483647))
	f.Add("num_ranks 1 rank 0 { a: send 4b to 0 tag 1 cpu 1 nic 1 //@ data input[8:12] run 2 stride -4\nb: recv 4b from -1 tag -1\nb irequires a /**/ }")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := goal.Parse(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Errorf("no line in %q", err)
			}
			return
		}
		again := parse(t, write(t, &file.Job, file.Schedule()))
		if again.Job.Ranks != file.Job.Ranks || again.Job.Operation.Name != file.Job.Operation.Name {
			t.Errorf("%+v reads back as %+v", file.Job, again.Job)
		}
		_ = verify(file) // It may object, but not panic.
	})
}

func ExampleRead() {
	file, err := goal.Read("testdata/allreduce.goal")
	if err != nil {
		panic(err)
	}
	fmt.Println(file.Job.Operation.Name, "of", file.Job.Size, "on", file.Job.Ranks, "ranks")
	fmt.Println("checker:", check.Verify(&file.Job, file.Schedule()))
	// Output:
	// allreduce of 8B on 2 ranks
	// checker: <nil>
}
