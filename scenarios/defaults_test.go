package scenarios_test

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/survey"
	"github.com/fabricsim/fabricsim/scenarios/tune"
)

func expectNote(t *testing.T, notes []string, want string) {
	t.Helper()
	if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, want) }) {
		t.Errorf("no note has %q: %q", want, notes)
	}
}

func TestADumpGetsThePresetOfItsLinks(t *testing.T) {
	const job = "job: {operation: barrier}"
	file := "fabric.file=" + openSMSamples + "ft2-108/ibnetdiscover.txt.gz"
	near(t, "by its own links", run(t, job, file).Time, float64(run(t, job, file, "fabric.preset=edr").Time), exactly)
	faster := "fabric.link.rate=NDR"
	near(t, "at another rate", run(t, job, file, faster).Time, float64(run(t, job, file, faster, "fabric.preset=ndr").Time), exactly)
}

func TestEachNICKeepsItsRate(t *testing.T) {
	// A gigabyte is striped over 100 and 32 Gb/s.
	r := run(t, "{fabric: {tree: {down: [1, 2], up: [1, 1]}, nics: testdata/ibstat-mixed.txt}, job: {operation: shift, size: 1GB}}")
	near(t, "the time", r.Time, 8.0/132, 1e-3)
}

// mixedCluster has two hosts with one NIC on a leaf of their own, and then four with four.
func mixedCluster(t *testing.T) string {
	edits := "[{remove_cables: 1, from: 'h[0-1].[1-3]', to: s1.0}]"
	document := parse(t, "fabric: {tree: {down: [2, 3], up: [1, 1]}, rails: 4, rail_layout: one_tree, edits: "+edits+"}")
	dump, err := survey.Export(t.Context(), document, scenarios.Options{}, "ibnetdiscover")
	if err != nil {
		t.Fatal(err)
	}
	return "fabric: {preset: ideal, file: " + saved(t, string(dump.Results[0])) + "}\njob: {operation: shift, size: 500MB}"
}

func TestJobsAndNewHostsAreComputeHosts(t *testing.T) {
	text := mixedCluster(t)
	// Four NICs take 10 ms, and one 40 ms.
	near(t, "two ranks", run(t, text, "job.ranks=2").Time, 0.01, 1e-3)
	near(t, "all hosts", run(t, text, "job.ranks=6").Time, 0.04, 1e-3)
	if r := run(t, text); r.Ranks != 4 {
		t.Errorf("as many as fit are %d", r.Ranks)
	}
	if r := run(t, text, "fabric.edits={add_hosts: 3, more_ports: true}"); r.Ranks != 7 {
		t.Errorf("with three more hosts, as many as fit are %d", r.Ranks)
	}
}

func TestEveryQuestionNotesWhatItIgnores(t *testing.T) {
	document := parse(t, `
fabric: {tree: {down: [2, 4], up: [1, 2]}, host: {send_overhead: 1us}}
job: {operation: bcast, size: 1KiB}
failures: [{random_subtrees: 5%}]
recovery: {mode: shrink}
prices: {switch: 1}`)
	plans, errPlans := scenarios.PlanMulticasts(t.Context(), document, scenarios.Options{})
	fabrics, errFabrics := survey.Take(t.Context(), document, scenarios.Options{}, survey.Request{})
	log := measure.Log{Points: []measure.Point{{Operations: []string{"bcast"}, Layout: measure.Layout{Ranks: 2}, Size: 8, Seconds: 1e-6}}}
	validation, errValidation := calibrate.Validate(t.Context(), document, log, scenarios.Options{})
	if err := errors.Join(errPlans, errFabrics, errValidation); err != nil {
		t.Fatal(err)
	}
	for _, notes := range [][]string{plans.Notes, fabrics.Notes, validation.Notes} {
		expectNote(t, notes, "prices has no effect")
		expectNote(t, notes, "recovery has no effect")
		expectNote(t, notes, "random_subtrees: 5% rounds to none")
	}
	expectNote(t, plans.Notes, "fabric.host has no effect")
	expectNote(t, plans.Notes, "job.size has no effect")
}

func TestCoverageCountsHostsThatAreCutOff(t *testing.T) {
	answer, err := scenarios.PlanMulticasts(t.Context(), parse(t, "{fabric: {tree: {down: [4, 4], up: [1, 1]}}, failures: {switch: s1.3}}"), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if r, s := answer.Results[0], scenarios.SummarisePlans(answer.Results)[0]; r.Coverage != 0.75 || r.Optimal || s.Complete != 0 || len(s.Steps) > 0 {
		t.Errorf("got %+v and %+v", r, s)
	}
}

func TestAnInterruptedTuningRulesOnlyWhatItTimed(t *testing.T) {
	document := parse(t, "{fabric: {preset: edr, tree: {down: [16], up: [1]}}, job: {operation: allreduce, size: [64, 64KiB, 4MiB]}}")
	whole, err := tune.Tune(t.Context(), document, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	lengths := map[int]bool{}
	for stop := 1; stop < 20; stop++ {
		ctx, cancel := context.WithCancel(t.Context())
		done := 0
		part, _ := tune.Tune(ctx, document, scenarios.Options{Workers: 1, Progress: func(more, _ int) {
			done += more
			if done == stop {
				cancel()
			}
		}})
		cancel()
		lengths[len(part.Results)] = true
		for i, tuned := range part.Results {
			if tuned.Algorithm != whole.Results[i].Algorithm {
				t.Errorf("after %d runs it picks %s at %v, and in the end %s", stop, tuned.Algorithm, tuned.Size, whole.Results[i].Algorithm)
			}
		}
		// The last rule hands the sizes that were not timed back to the library, as algorithm 0.
		if rules := tune.RulesFile(part.Results); len(part.Results) == 1 && !regexp.MustCompile(`(?m)^ *65536 0 `).MatchString(rules) {
			t.Errorf("after %d runs the rules are\n%s", stop, rules)
		}
	}
	if !lengths[0] || !lengths[1] {
		t.Errorf("the interruptions left %v sizes", lengths)
	}
}
