package report

import (
	"context"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/survey"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

var markupPattern = regexp.MustCompile(`<[^>]*>`)

// opening is the text that a scenario's page opens with.
func opening[R any](t *testing.T, ask scenarios.Question[R], present func(scenarios.Answer[R]) Report, text string) string {
	t.Helper()
	parts, err := Page{Report: present(answerOf(t, ask, text)), Scenario: text}.Parts()
	if err != nil {
		t.Fatal(err)
	}
	return html.UnescapeString(markupPattern.ReplaceAllString(string(parts.Opening), ""))
}

func surveyed(ctx context.Context, d *scenarios.Document, options scenarios.Options) (scenarios.Answer[description], error) {
	return survey.Take(ctx, d, options, survey.Request{})
}

// On 4 ranks at 2 us a message and 80 ps a byte, doubling takes 4 us + 160 ps n, and the ring 12 us + 120 ps n.
func TestAPageOpensWithItsAnswerAndItsAssumptions(t *testing.T) {
	const fabric = "fabric: {tree: {down: [4], up: [1]}, link: {latency: 1us}}\n"
	const rivals = fabric + "job: {operation: allreduce, algorithm: [recursive_doubling, ring], size: "
	const priced = `{fabric: {tree: {down: [4], up: [1]}}, job: {operation: shift, size: 125MB},
		prices: [{rate: 50Gb/s, switch: 400}, {switch: 500}], variants: [{name: slow, set: {fabric.link.rate: 50Gb/s}}]}`
	const guarded = fabric + `job: {operation: barrier, iterations: 10, compute: 1s}
failures: {mtbf: 1000y}
recovery: {mode: checkpoint, interval: 1s, checkpoint: 1s}`
	for got, wants := range map[string][]string{
		opening(t, scenarios.Run, Runs, rivals+"1MB}"):                                                                          {"The best: ring, with 132us, against 164us for recursive_doubling.", "simulated, not measured", "one switch with 4 hosts", "Nothing fails"},
		opening(t, scenarios.Run, Runs, rivals+"[1kB, 1MB]}"):                                                                   {"The best: recursive_doubling for 1kB; ring for 1MB."},
		opening(t, scenarios.Run, Runs, fabric+"job: {operation: allreduce, algorithm: ring, size: 1MB}"):                       {"takes 132us. The largest part is transfer, with 90.9%"},
		opening(t, scenarios.Run, Runs, fabric+"job: {operation: allreduce, algorithm: ring}\nfailures: [{hosts: 1, at: 1us}]"): {"fails: rank 1 on h1 died", "Parts fail"},
		opening(t, whatif.Compare, Comparison, fabric+"job: {operation: barrier}\nprices: [{switch: 1234567.5}]"):               {"costs 1,234,567.50", "Prices are"},
		opening(t, scenarios.Run, Runs, rivals+"[1kB, 1MB, 2MB, 4MB]}"):                                                         {"recursive_doubling for 1kB; ring in 3 of 4 cases (first 1MB, last 4MB)."},
		// Half the rate doubles the 10 ms of a shift, and takes 100 off a cost of 500.
		opening(t, whatif.Compare, Comparison, priced): {`Cheaper than the baseline: "slow" saves 20.0% of the cost, for +100.0% in time.`},
		// There are 9 s of compute between 10 calls, and a checkpoint of 1 s after each second.
		opening(t, scenarios.Run, Runs, guarded):        {"Its goodput is 50.0%", "is 1000y for hosts", "A checkpoint follows each 1s of work"},
		opening(t, whatif.Compare, Comparison, guarded): {"takes 18s at a goodput of 50.0%"},
		// Leaf 1 lacks two uplinks of 100 Gb/s, and leaf 0 one. Each of the three is a finding too.
		opening(t, surveyed, Fabrics, "fabric: {tree: {down: [4, 8], up: [1, 4]}}\nfailures: [{link: [s1.0, s2.0]}, {link: [s1.1, s2.0]}, {link: [s1.1, s2.1]}]"): {
			"It has 5 findings. The worst: uneven uplinks at s1.1, with 200Gb/s on 2 cables",
		},
		assumptions("sweep: [{key: fabric, values: [{preset: edr}, {preset: hdr}]}]", Simulation):                           {"Costs are those that the sweep gives"},
		replayAnswer([]replayed{{Fault: "rank 1 has a wrong byte"}, {Runs: 1}}):                                             {"The data is wrong in 1 of 2 cases. There is no time for 1 of 2 cases."},
		errorAnswer([]measurement{{measured: 1, simulated: 1.1}, {measured: 2, simulated: 1}, {measured: 1, simulated: 1}}): {"10.0% in the median, and by 50.0% at worst. It is up to 2 times too fast."},
	} {
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%q is not in %q", want, got)
			}
		}
	}
}

func TestAPageJoinsTheNotesOnKeysThatLackTheSameThing(t *testing.T) {
	answer := answerOf(t, scenarios.PlanMulticasts, "{fabric: {tree: {down: [4], up: [1]}}, job: {operation: bcast, algorithm: ring, size: 8}}")
	parts, err := Page{Report: Plans(answer), Notes: append(answer.Notes, "another")}.Parts()
	text := string(parts.Opening)
	if err != nil || strings.Count(text, "Note:") != 2 || !strings.Contains(text, "job.algorithm, job.operation and job.size have no effect without the run") {
		t.Error(text, err)
	}
}

func TestAWideTableSaysOnceWhatAllRowsShare(t *testing.T) {
	wide := strings.Repeat("x", 100)
	b := showBlock(Block{Table: Table{Header: []string{"same", "own"}, Rows: [][]string{{wide, "1"}, {wide, "2"}}}})
	if !slices.Equal(b.Header, []string{"own"}) || b.Remarks[0] != "in every row: same "+wide {
		t.Errorf("the block is %+v", b.Block)
	}
}

func TestThePlansDrawnAreThoseOfAnyPlannersWorstTrial(t *testing.T) {
	results := answerOf(t, scenarios.PlanMulticasts, `{fabric: {tree: {down: [4, 4, 4], up: [1, 4, 4]}}, failures: [{random_hosts: 4}], trials: 12,
		multicast: {rule: broadcast-tree, planner: [largest_first, greedy]}}`).Results
	bySteps := func(a, b planned) int { return a.Steps - b.Steps }
	drawn := hardestProblem(results)
	if len(drawn) != 2 || drawn[0].Number != drawn[1].Number || slices.MaxFunc(drawn, bySteps).Steps != slices.MaxFunc(results, bySteps).Steps {
		t.Errorf("the plans are %+v", drawn)
	}
}
