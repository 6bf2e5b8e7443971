package whatif

import (
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

// Another seed changes only when hosts fail, so it is no better a fabric. Cheaper restarts are better in every trial.
func TestLuckyFailuresDoNotWin(t *testing.T) {
	d, _ := scenarios.Parse("luck", `
fabric: {tree: {down: [8], up: [1]}}
job: {operation: barrier, ranks: 6, compute: 1s, iterations: 3000}
failures: [{mtbf: 1h, repair: 10s}]
recovery: {mode: checkpoint, interval: 100s, checkpoint: 1s, restart: 100s}
trials: 10
variants:
  - {name: a, set: {seed: 2}}
  - {name: b, set: {seed: 3}}
  - {name: c, set: {seed: 4}}
  - {name: quick, set: {recovery.restart: 1s}}`)
	answer, err := Compare(t.Context(), d, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range answer.Results[1:] {
		if isReal := c.Variant == "quick"; c.WithinSpread == isReal || c.Winner != isReal {
			t.Errorf("%s: a change of %v with a spread of %v", c.Variant, *c.Change, *c.Spread)
		}
		// The iterations alone take 3,000 s. The mean of the shares is a little above the share of the mean.
		if least := 2999 / float64(c.Time); *c.Goodput < least || *c.Goodput > 1.03*least {
			t.Errorf("%s: a goodput of %v over %v", c.Variant, *c.Goodput, c.Time)
		}
	}
}
