package laws

import (
	"context"
	"errors"
	"flag"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
)

var (
	count = flag.Int("scenarios", 200, "how many scenarios to draw")
	first = flag.Uint64("first", 0, "the seed of the first")
	// A long search spends much of its time on shrinking.
	patience = flag.Duration("shrink", time.Minute, "how long to shrink a scenario that breaks a law")
)

// judge gives the breach of a law, or nil. A run that cannot be done breaks all.
func (l law) judge(s scenario, r *scenarios.Result) error {
	if err := l.check(s, r); !errors.Is(err, errNoAnswer) {
		return err
	}
	return nil
}

var runs = law{"a run ends, and conserves data", func(scenario, *scenarios.Result) error { return nil }}

// try runs a scenario and judges it.
func (l law) try(s scenario) error {
	r, err := s.run()
	switch {
	case errors.Is(err, errNoAnswer):
		return nil
	case l.name == runs.name:
		return err
	case err != nil:
		return nil
	}
	return l.judge(s, r)
}

func TestTheLawsHold(t *testing.T) {
	g := newGenerator(t)
	outcomes, _ := sweep.Map(t.Context(), *count, sweep.Options{}, func(_ context.Context, i int) (string, error) {
		seed := *first + uint64(i)
		start := time.Now()
		s := g.draw(seed)
		defer noteIfSlow(t, seed, s, start)
		r, err := s.run()
		if errors.Is(err, errNoAnswer) {
			return "refused", nil
		}
		if err != nil {
			report(t, seed, runs, s)
			return "broken", nil
		}
		for _, l := range laws {
			if l.judge(s, r) != nil {
				report(t, seed, l, s)
			}
		}
		return outcomeOf(r), nil
	})
	counts := map[string]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	t.Log(counts)
	if *count >= 120 && (counts["refused"] > *count/5 || min(counts["ok"], counts["slowed"], counts["failed"], counts["recovered"]) < *count/50) {
		t.Errorf("the scenarios are too tame: %v", counts)
	}
}

// noteIfSlow points to scenarios worth a profile: all are small.
func noteIfSlow(t *testing.T, seed uint64, s scenario, start time.Time) {
	if taken := time.Since(start); taken > 5*time.Second {
		t.Logf("seed %d took %v: %v", seed, taken.Round(time.Second), s)
	}
}

func outcomeOf(r *scenarios.Result) string {
	switch {
	case r.Status != scenarios.OK || r.Disturbance == nil:
		return string(r.Status)
	case r.Recoveries > 0:
		return "recovered"
	case r.TimeLost > 0:
		return "slowed"
	}
	return "ok"
}

func report(t *testing.T, seed uint64, l law, s scenario) {
	small := shrink(s, func(candidate scenario) bool { return l.try(candidate) != nil })
	t.Errorf("seed %d breaks %s: %v\n%v", seed, l.name, l.try(small), small)
}

// shrink drops keys and entries, and lowers numbers, for as long as the scenario stays broken.
func shrink(s scenario, isBroken func(scenario) bool) scenario {
	start := time.Now()
	for shrunk := true; shrunk; {
		shrunk = false
		for _, smaller := range simplifications(s.root) {
			if time.Since(start) > *patience {
				return s
			}
			if candidate := (scenario{smaller.(table)}); isBroken(candidate) {
				s, shrunk = candidate, true
				break
			}
		}
	}
	return s
}

// simplifications lists the values that are one step simpler, the boldest steps first.
func simplifications(value settings.Value) (simpler []settings.Value) {
	var within []settings.Value
	switch value := value.(type) {
	case int:
		if value > 1 {
			simpler = append(simpler, value/2)
		}
	case list:
		for i, entry := range value {
			if len(value) > 1 {
				simpler = append(simpler, slices.Delete(slices.Clone(value), i, i+1))
			}
			for _, smaller := range simplifications(entry) {
				within = append(within, slices.Replace(slices.Clone(value), i, i+1, smaller))
			}
		}
	case table:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			simpler = append(simpler, scenario{value}.with(key, nil).root)
			for _, smaller := range simplifications(value[key]) {
				within = append(within, scenario{value}.with(key, smaller).root)
			}
		}
	}
	return append(simpler, within...)
}

func TestShrinkingKeepsOnlyWhatMatters(t *testing.T) {
	s := scenario{table{"seed": 9, "job": table{"size": 4096, "hosts": list{"h1", "h2", "h3"}}}}
	small := shrink(s, func(s scenario) bool { return s.number("job.size") > 100 && slices.Contains(s.list("job.hosts"), "h2") })
	if want := `{"job":{"hosts":["h2"],"size":128}}`; small.String() != want {
		t.Errorf("got %v; want %s", small, want)
	}
}
