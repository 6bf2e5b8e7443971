package scenarios_test

import (
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
)

// The root of a user's own broadcast sends to its three peers at once, through one link of 1 ns a byte.
// The textbook pays the 2 us of latency three times, and the simulation once.
func TestAUsersOwnAlgorithmIsExplained(t *testing.T) {
	catalog := scenarios.StandardCatalog()
	catalog.Algorithms = append(catalog.Algorithms, algos.Algorithm{Operation: algos.Bcast, Name: "star", Build: algos.Always(func(j *algos.Job) schedule.Schedule {
		return schedule.New(j.Ranks, schedule.Once("star", func(s *schedule.Step, rank schedule.Rank) {
			for peer := schedule.Rank(1); rank == 0 && int(peer) < j.Ranks; peer++ {
				s.Send(peer, schedule.Output.First(j.Size))
			}
			if rank > 0 {
				s.Recv(0, schedule.Output.First(j.Size))
			}
		}))
	})})
	document := parse(t, "{fabric: {tree: {down: [4], up: [1]}, link: {rate: 8Gb/s, latency: 1us}}, job: {operation: bcast, algorithm: star, size: 10kB}}")
	answer, err := scenarios.Explain(t.Context(), document, scenarios.Options{Catalog: catalog})
	if err != nil {
		t.Fatal(err)
	}
	e := answer.Results[0]
	near(t, "the textbook's time", e.Textbook, 36e-6, exactly)
	near(t, "the simulated time", e.Simulated, 32e-6, exactly)
	if latency, bytes := e.Terms[0], e.Terms[1]; !strings.Contains(latency.Why, "in flight together") || bytes.Why != "" {
		t.Errorf("the terms are %+v", e.Terms)
	}
}

func TestTheTermsOfEveryLessonAddUp(t *testing.T) {
	for _, a := range scenarios.StandardCatalog().AlgorithmsOf(algos.Allreduce) {
		answer, err := scenarios.Explain(t.Context(), parse(t, "job: {operation: allreduce, ranks: 12, ranks_per_host: 3}", "job.algorithm="+a.Name), scenarios.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var sum scenarios.Seconds
		for _, term := range answer.Results[0].Terms {
			sum += term.Simulated
		}
		near(t, a.Name, sum, float64(answer.Results[0].Simulated), exactly)
	}
}
