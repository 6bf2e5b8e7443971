package scenarios_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

// Each GPU is alone in its host, and does only arithmetic, at 100 TFLOPS. The vocabulary is too small to count.
const plainGPUs = `
fabric: {tree: {down: [16], up: [1]}, gpu: {compute: {tflops: 100}}}
job: {training: {model: {layers: 16, hidden: 4096, heads: 32, vocabulary: 1}, sequence: 2048, global_batch: 16}}`

// For one sequence, a layer has 12 h^2 weights and so 24 s h^2 operations forward, and 2 s^2 h in attention.
// Backward has twice the first and 2.5 times the second.
const (
	layerWeights = 12 * 4096 * 4096.0
	activation   = 2 * 2048 * 4096.0
	forwardTime  = (2*2048*layerWeights + 2*2048*2048*4096) / 1e14
	backwardTime = (4*2048*layerWeights + 5*2048*2048*4096) / 1e14
	modelTime    = 16 * (forwardTime + backwardTime)
)

func train(t *testing.T, ranks int, layout string, more ...string) *scenarios.Result {
	t.Helper()
	settings := append([]string{fmt.Sprint("job.ranks=", ranks)}, more...)
	for setting := range strings.FieldsSeq(layout) {
		settings = append(settings, "job.training."+setting)
	}
	answer, err := scenarios.Run(t.Context(), parse(t, plainGPUs, settings...), scenarios.Options{Traffic: true})
	if err != nil {
		t.Fatal(err)
	}
	return &answer.Results[0]
}

func TestComputeAndBubbleOfTraining(t *testing.T) {
	for _, c := range []struct {
		ranks           int
		layout          string
		compute, bubble float64
	}{
		{1, "", 16 * modelTime, 0},
		{1, "recomputation=full", 16 * (modelTime + 16*forwardTime), 0},
		{8, "tp=2 cp=2", 2 * modelTime, 0},
		// A pipeline of p stages idles for p - 1 micro-batches, and interleaved for a v-th of that.
		{4, "pp=4", 4 * modelTime, 3 * modelTime / 4},
		{8, "pp=4 micro_batch=4", 2 * modelTime, 3 * modelTime},
		{4, "pp=4 virtual_stages=4", 4 * modelTime, 3 * modelTime / 16},
		{4, "pp=4 virtual_stages=2 global_batch=4", modelTime, 3 * modelTime / 8},
		{2, "pp=2 virtual_stages=2", 8 * modelTime, modelTime / 4},
	} {
		r := train(t, c.ranks, c.layout)
		near(t, c.layout+", compute", r.Compute, c.compute, 1e-4)
		near(t, c.layout+", perfect", r.Perfect, c.compute+c.bubble, 1e-4)
		near(t, c.layout+", tokens", r.Time*scenarios.Seconds(r.Tokens), 2048*map[bool]float64{false: 16, true: 4}[strings.Contains(c.layout, "global")], 1e-9)
	}
}

func TestBytesOfEachKindOfParallelism(t *testing.T) {
	// On four ranks an allgather or a reduce_scatter has each send three quarters of the vector, and an allreduce twice that.
	const share, weights, experts = 0.75, 16 * layerWeights, " model.experts=4 model.top_k=2"
	for _, c := range []struct {
		layout string
		sent   float64
	}{
		{"sharding=none", 2 * share * 2 * weights},
		{"sharding=optimizer gradients=fp32", share * (2 + 4) * weights},
		{"sharding=fsdp gradients=bf16", 4 * 3 * share * 2 * weights},
		// Each layer has four allreduces or as much in halves, and the two ends one each.
		{"tp=4", 16 * (4*16 + 2) * 2 * share * activation},
		{"tp=4 sequence_parallel=false", 16 * (4*16 + 2) * 2 * share * activation},
		{"pp=4", 16 * activation},
		{"pp=4 virtual_stages=2", 3 * 16 * activation},
		// Keys and values are gathered twice and their gradients summed once. The ranks share their weights too.
		{"cp=4", 16*16*3*share*2*activation + share*4*weights},
		// Two copies of each token go out and back, forward and backward. Only attention's weights are shared.
		{"ep=4" + experts, 4*16*4*share*2*activation + share*4*weights/3},
	} {
		for _, fold := range []string{"never", "always"} {
			var sent scenarios.Seconds
			for _, pair := range train(t, 4, c.layout, "job.fold="+fold).Traffic {
				if pair[0] == 0 {
					sent += scenarios.Seconds(pair[3])
				}
			}
			near(t, c.layout+", fold "+fold, sent, c.sent, 1e-3)
		}
	}
}

func TestWhatOverlapsInTraining(t *testing.T) {
	const rate = 12.5e9
	// A layer's gradients are summed in less than its backward pass at this size, so only the first layer's are exposed.
	r := train(t, 2, "sharding=none micro_batch=8")
	near(t, "data", r.ByKind.Data, 2*layerWeights/rate, 0.01)
	// Here they take longer, so the link is busy from the last layer's backward pass on.
	r = train(t, 2, "sharding=none")
	near(t, "data, with a short backward pass", r.Exposed, 16*2*layerWeights/rate-15*backwardTime, 0.01)
	// Nothing hides tensor parallelism.
	r = train(t, 2, "tp=2")
	near(t, "tensor", r.ByKind.Tensor, 16*(4*16+2)*activation/rate, 0.01)
	// One micro-batch crosses three links each way, with nothing else to do.
	r = train(t, 4, "pp=4 global_batch=1")
	near(t, "pipeline", r.ByKind.Pipeline, 6*activation/rate, 0.01)
	if r.Parts.Host > r.Time/1000 {
		t.Errorf("compute is among the host's costs: %+v", r.Parts)
	}
}

func TestFoldedCallsAgree(t *testing.T) {
	const cluster = "fabric: {preset: h100, fat_tree: {radix: 16, hosts: 16, oversubscription: 3}}"
	for _, layout := range []string{
		"llama3-70b, tp: 8, pp: 4, virtual_stages: 2, cp: 2, global_batch: 8", "llama3-8b, tp: 2, sharding: fsdp, global_batch: 64",
		"mixtral-8x7b, sequence: 4096, tp: 4, ep: 8, pp: 2, global_batch: 32",
	} {
		job := "job.training={model: " + layout + "}"
		plain, folded := run(t, cluster, job, "job.fold=never"), run(t, cluster, job, "job.fold=always")
		t.Logf("%s: %+.2f%%", layout, 100*(folded.Time/plain.Time-1))
		near(t, layout, folded.Time, float64(plain.Time), 0.03)
		near(t, layout+", bytes", scenarios.Seconds(*folded.LinkBytes), float64(*plain.LinkBytes), 1e-3)
	}
}

func TestPricedFailuresAgree(t *testing.T) {
	const job = `
fabric: {preset: h100, fat_tree: {radix: 16, hosts: 12}}
job: {ranks: 64, iterations: 20000, training: {model: llama3-8b, tp: 8, pp: 2, global_batch: 32}}
recovery: {mode: checkpoint, interval: 5min, checkpoint: 5s, restart: 30s, detection: 2s, timeout: 1s, retries: 7}`
	for _, failure := range []string{
		"{hosts: 3, at: 1000s}", "{link: [h2.0, s1.0], at: 500s, until: 505s, every: 900s}", "{link: [h2.0, s1.0], at: 500s, until: 502s, every: 300s}",
		"{hosts: 1, slowdown: 2, at: 700s, until: 3000s}", "{hosts: 1, freeze: true, at: 700s, until: 900s}", "{nic: h2.0, at: 1000s}",
	} {
		simulated := run(t, job, "failures=["+failure+"]")
		priced := run(t, job, "failures=["+failure+"]", "job.fold=always")
		if simulated.Priced || !priced.Priced || priced.Recoveries != simulated.Recoveries {
			t.Errorf("%s: %+v against %+v", failure, priced.Disturbance, simulated.Disturbance)
		}
		t.Logf("%s: %.4f against %.4f", failure, priced.Slowdown, simulated.Slowdown)
		near(t, failure, scenarios.Seconds(priced.Slowdown), simulated.Slowdown, 0.005)
	}
}

func TestTrainingShrinksByWholeReplicas(t *testing.T) {
	// Of four pipelines three are left, and the busiest has six micro-batches where it had four.
	r := train(t, 8, "pp=2", "fabric.link.rate=100Tb/s", "job.iterations=100", "failures=[{hosts: 3, at: 1ns}]", "recovery.mode=shrink")
	near(t, "time", r.Time, 100*(6+1)*modelTime/2, 0.01)
}

func TestNoise(t *testing.T) {
	const steps = "job.steps=[{compute: 10ms}, {operation: barrier}]"
	near(t, "a straggler", run(t, fourOnASwitch, steps, "job.stragglers={count: 1, slowdown: 1.5}").Time, 0.015, 1e-6)
	near(t, "in training", train(t, 4, "tp=2", "job.fold=always", "job.stragglers={ranks: 3, slowdown: 2}").Perfect, 8*modelTime, 1e-4)
	// The greatest of four normal numbers is 1.029 standard deviations above their mean.
	r := run(t, fourOnASwitch, steps, "job.jitter=2%", "job.iterations=1000000")
	near(t, "jitter", r.StepTime, 0.010*(1+0.02*1.029), 1e-3)
	if math.Abs(float64(r.Exposed/r.Time)) > 1e-3 {
		t.Errorf("waiting for the slowest is put down to the network: %+v", r.Workload)
	}
}

func TestBadLayoutsAreNamed(t *testing.T) {
	for layout, want := range map[string]string{
		"model: llama9":                                      `job.training.model: no model is named "llama9"`,
		"model: llama3-70b, tp: 3":                           "job.training.tp: 3 does not divide the model's 64 heads",
		"model: llama3-70b, tp: 8, pp: 3":                    "job.training.pp: 3 does not divide the model's 80 layers",
		"model: llama3-70b, tp: 8, pp: 5":                    "job.training.tp: 64 ranks are not a multiple",
		"model: llama3-70b, tp: 8, pp: 4, virtual_stages: 3": "job.training.virtual_stages",
		"model: llama3-8b, micro_batch: 3":                   "job.training.global_batch",
		"model: llama3-8b, ep: 2":                            "job.training.ep",
		"model: llama3-8b, dp: 2, tp: 8":                     "job.training.dp",
		"model: llama3-405b, tp: 8":                          "does not fit in memory",
	} {
		d := parse(t, "fabric: {preset: h100, tree: {down: [8], up: [1]}}", "job={ranks: 64, training: {global_batch: 64, "+layout+"}}")
		if _, err := scenarios.Run(t.Context(), d, scenarios.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %s", layout, err, want)
		}
	}
}
