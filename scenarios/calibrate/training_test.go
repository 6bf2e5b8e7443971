package calibrate_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
)

func cluster(t *testing.T, preset string, hosts int, settings ...string) *scenarios.Document {
	return scenario(t, fmt.Sprintf("fabric: {preset: %s, fat_tree: {radix: 64, hosts: %d}}", preset, hosts), settings...)
}

func fitted(t *testing.T, d *scenarios.Document, log measure.Log) *scenarios.Document {
	return must(calibrate.Calibrate(t.Context(), d, log, scenarios.Options{}))(t).Fitted
}

func TestOneStepIsEnoughToFit(t *testing.T) {
	d := cluster(t, "h100", 2, "job.training={model: llama3-8b, tp: 2, global_batch: 16}")
	for _, text := range []string{"step_time_s\n1.5\n", "My run\r\nGPUs;Global batch;Step time (s)\r\n\r\n16;16;1,5\r\n"} {
		answer := must(scenarios.Run(t.Context(), fitted(t, d, must(measure.Parse("steps.csv", text))(t)), scenarios.Options{}))(t)
		if time := answer.Results[0].Time; math.Abs(float64(time)/1.5-1) > 0.005 {
			t.Errorf("fitted to %q, the step takes %v", text, time)
		}
	}
}

func TestOnlyStepsOnThePresetsGPUCount(t *testing.T) {
	log := must(measure.Parse("steps.csv", "gpu,step_time_s\nGB200,1\nNVIDIA B200-180GB,2\nH100,3\nGH200,4\nh200,5"))(t)
	for preset, want := range map[string]scenarios.Seconds{"gb200": 1, "b200": 2, "h200": 5} {
		d := cluster(t, preset, 1, "job.training={model: {name: llama3-8b, layers: 1}, global_batch: 8}")
		if v := validate(t, d, log); len(v.Results) != 1 || v.Results[0].Measured != want {
			t.Errorf("for %s the steps are %+v", preset, v.Results)
		}
	}
}

// publishedSteps has the rows of the table of training that begin so, in order.
func publishedSteps(t *testing.T, start string) []measure.Step {
	text, err := os.ReadFile(filepath.Join(published, "training/all.csv"))
	if err != nil {
		t.Skip("the published measurements are not beside the repository")
	}
	lines := strings.Split(string(text), "\n")
	return slices.DeleteFunc(must(measure.Parse("all.csv", string(text)))(t).Steps, func(s measure.Step) bool { return !strings.HasPrefix(lines[s.Line-1], start) })
}

func holdTo(t *testing.T, what string, got, most float64) {
	t.Logf("%s: %.1f%%", what, 100*got)
	if got > most {
		t.Errorf("%s is %.1f%%; want at most %.1f%%", what, 100*got, 100*most)
	}
}

// The preset a100 is the fit to Korthikanti's runs.
func TestTrainingOnA100s(t *testing.T) {
	d := cluster(t, "a100", 384)
	var mean float64
	for _, c := range validate(t, d, measure.Log{Steps: publishedSteps(t, "korthikanti,")}).Results {
		mean += math.Abs(c.Error) / 8
	}
	holdTo(t, "the mean error on korthikanti, fitted", mean, 0.036)
	holdTo(t, "the median error on megatron-sc21, predicted", validate(t, d, measure.Log{Steps: publishedSteps(t, "megatron-sc21,")}).Median, 0.06)
}

func TestTrainingOnH100sFromEachSmallestRun(t *testing.T) {
	var predicted []calibrate.Comparison
	for _, model := range []string{"Llama3-8B", "Llama3-70B", "Llama3.1-405B", "GPT3-175B"} {
		steps := publishedSteps(t, "dgxc-h100,"+model+" bf16")
		d := fitted(t, cluster(t, "h100", 288), measure.Log{Steps: steps[:1]})
		predicted = append(predicted, validate(t, d, measure.Log{Steps: steps[1:]}).Results...)
	}
	holdTo(t, fmt.Sprint("the median error on ", len(predicted), " runs"), medianError(predicted), 0.03)
}

func TestTrainingOnB200sGrows(t *testing.T) {
	log := logOf(ncclRuns(t, func(r *ncclRun) bool {
		return r.cluster == "together-b200-a" && r.algorithm == "ring" && r.operation != "allreduce" && r.point.Size >= 256<<20
	}))
	steps := publishedSteps(t, "together-b200,")
	log.Steps = steps[:1]
	results := validate(t, fitted(t, cluster(t, "b200", 74), log), measure.Log{Steps: steps}).Results
	first, last := results[0], results[len(results)-1]
	t.Logf("the step grows %.1f%%", 100*(last.Simulated/first.Simulated-1))
	holdTo(t, "the error in its growth", math.Abs(float64(last.Simulated/first.Simulated-last.Measured/first.Measured)), 0.07)
}
