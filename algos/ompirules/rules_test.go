package ompirules_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/nccl"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/topology/units"
)

func find(all []algos.Algorithm, operation *algos.Operation, name string) algos.Algorithm {
	return all[slices.IndexFunc(all, func(a algos.Algorithm) bool { return a.Operation == operation && a.Name == name })]
}

func timing(name string, job algos.Job, time units.Time) ompirules.Timing {
	job.Element = 4
	return ompirules.Timing{Algorithm: find(append(collective.Algorithms(), nccl.Algorithms()...), job.Operation, name), Job: &job, Time: time}
}

func TestOmpiFollowsTheRules(t *testing.T) {
	rules, err := ompirules.Read("testdata/sample.rules")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		operation *algos.Operation
		ranks     int
		size      units.Bytes
		why       string
	}{
		{algos.Alltoall, 8, 1024, "the rules file picks modified_bruck"}, // 8 x 1,024 B is past 4,096 B.
		{algos.Alltoall, 8, 512, "the rules file picks modified_bruck"},
		{algos.Alltoall, 8, 508, "the rules file picks pairwise"},
		{algos.Alltoall, 3, 4, "the rules file picks pairwise"}, // The first table also serves fewer ranks.
		{algos.Bcast, 15, 1020, "the rules file picks chain"},
		{algos.Bcast, 15, 1024, "Open MPI picks knomial"},
		{algos.Bcast, 16, 1024, "the rules file picks knomial"},
		{algos.Reduce, 16, 4, "Open MPI picks binary"},
	} {
		s, err := find(rules.Algorithms(), c.operation, "ompi").Build(&algos.Job{Operation: c.operation, Ranks: c.ranks, Size: c.size, Element: 4})
		if err != nil || s.Why != c.why {
			t.Errorf("%s, %d ranks, %v: %q, %v", c.operation.Name, c.ranks, c.size, s.Why, err)
		}
	}
}

func TestBadFilesGetALineAndACause(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "line 1: the file ends before the number of collectives",
		"My rules\n1":                    `line 1: want the number of collectives, got "My"`,
		"# Mine\nrule-file-version-2\n0": "line 2: Open MPI drops the file unless rule-file-version-2 is the very first",
		"rule-file-version-two\n0":       "line 1: want a version",
		"1 3 1 8 1\n0 4 0 0 2":           "if the fifth number on line 2 limits requests, start the file with rule-file-version-2",
		"rule-file-version-2\n1 3 1 8 1\n0 4 0 0\n2": `line 4: "2" comes after the last rule`,
		"1\n22":                         "line 2: a collective's id must be from 0 to 21",
		"2 7 0\n7 0":                    "line 2: collective 7 comes twice",
		"1 7 1 8 1\n4 1 0 0":            "line 2: the first rule must be at 0 bytes",
		"1 7 1 8 2\n0 1 0 0\n8k 1 0 0":  `line 3: want a rule's size in bytes, got "8k"`,
		"1 7 1 8 2\n0 1 0 0\n0 2 0 0":   "line 3: sizes must ascend",
		"1 7 2 8 0\n4 0":                "line 2: rank counts must ascend",
		"1 7 1 8 1\n0 10 0 0":           "line 2: a rule's algorithm must be from 0 to 9",
		"1 7 1 8 1\n0 1 -1 0":           "line 2: a rule's fan-out must be from 0",
		"1 7 1 8 2000000000\n0 1 0 0\n": "line 2: the file ends before a rule's size",
		"1 7 1 8 1\n0 1 0 0\n64 2 0 0":  `line 3: "64" comes after the last rule`,
	} {
		if _, err := ompirules.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestNumbersReadAsInC(t *testing.T) {
	rules, err := ompirules.Parse("1 7 1 2 1 # comment\r0 2 010 0x400#no space\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := rules.Choose(algos.Bcast, 2, 4); got != (collective.Choice{Number: 2, Fanout: 8, Segment: 1024}) {
		t.Errorf("got %+v", got)
	}
}

func TestFastestRulesPickEveryWinner(t *testing.T) {
	numbered := slices.DeleteFunc(collective.Algorithms(), func(a algos.Algorithm) bool { return a.Number == 0 })
	rapid.Check(t, func(t *rapid.T) {
		var timings []ompirules.Timing
		for time := range units.Time(rapid.IntRange(0, 60).Draw(t, "timings")) {
			a := rapid.SampledFrom(numbered).Draw(t, "algorithm")
			job := &algos.Job{Operation: a.Operation, Ranks: rapid.IntRange(2, 5).Draw(t, "ranks"), Size: 4, Element: 4, OpenMPI: 5}
			if a.Name == "two_proc" {
				job.Ranks = 2
			}
			if a.Operation != algos.Barrier {
				job.Size <<= rapid.IntRange(0, 3).Draw(t, "size")
			}
			timings = append(timings, ompirules.Timing{Algorithm: a, Job: job, Time: -time})
		}
		rules, err := ompirules.Parse(ompirules.Fastest(timings).String())
		if err != nil {
			t.Fatal(err)
		}
		for i, timing := range timings {
			job := *timing.Job
			beaten := slices.ContainsFunc(timings[i+1:], func(later ompirules.Timing) bool { return reflect.DeepEqual(*later.Job, job) })
			if got := rules.Choose(job.Operation, job.Ranks, job.Size); !beaten && got.Number != timing.Algorithm.Number {
				t.Fatalf("%+v: got %+v from\n%v", job, got, rules)
			}
			job.Ranks++
			if _, err := find(rules.Algorithms(), job.Operation, "ompi").Build(&job); err != nil {
				t.Fatalf("with one more rank: %v", err)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	sample, _ := os.ReadFile("testdata/sample.rules")
	f.Add(string(sample))
	f.Add(version2)
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := ompirules.Parse(text)
		if err != nil {
			return
		}
		if again, err := ompirules.Parse(rules.String()); err != nil || !reflect.DeepEqual(again, rules) {
			t.Errorf("%v reads back as %v, %v", rules, again, err)
		}
	})
}

func ExampleFastest() {
	short := algos.Job{Operation: algos.Bcast, Ranks: 64, Size: 8}
	long := algos.Job{Operation: algos.Bcast, Ranks: 64, Size: units.MiB, Segment: 8192}
	fmt.Print(ompirules.Fastest([]ompirules.Timing{
		timing("binomial", short, 6), timing("chain", short, 16),
		timing("binomial", long, 900), timing("chain", long, 400),
		timing("nccl_ring", long, 100), // No rule can ask for it.
	}))
	// Output:
	// # mpirun --mca coll ^han,hcoll,ucc --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename THIS_FILE ...
	// 1 # collectives
	//
	// 7 # collective: bcast
	// 1 # rank counts
	//   64 # ranks, and more
	//   2 # rules: from bytes, algorithm, fan-out, segment
	//     0 6 0 0 # binomial
	//     1048576 2 4 8192 # chain
}
