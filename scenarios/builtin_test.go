package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

// times looks a built-in's mean times up by words: its operation, algorithm, ranks, size or swept values.
func times(t *testing.T, name string, settings ...string) func(words ...string) float64 {
	summaries := scenarios.SummariseRuns(results(t, builtIn(t, name, settings...)))
	return func(words ...string) float64 {
		t.Helper()
		var found []float64
		for _, s := range summaries {
			labels := []string{s.Typical.Operation, s.Typical.Algorithm, s.Typical.Size.String(), fmt.Sprint(s.Typical.Ranks, "-ranks")}
			for _, setting := range s.Sweep {
				labels = append(labels, setting.Text())
			}
			if !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(labels, word) }) {
				found = append(found, s.Time.Value)
			}
		}
		if len(found) != 1 {
			t.Fatalf("%s has %d cases for %v", name, len(found), words)
		}
		return found[0]
	}
}

func TestBuiltInsShowTheirEffects(t *testing.T) {
	// Each line says that one case takes between least and most times as long as another.
	for name, claims := range map[string][]struct {
		slow, fast  string
		least, most float64
	}{
		"allreduce":         {{"1KiB ring", "1KiB recursive_doubling", 10, 40}, {"64MiB recursive_doubling", "64MiB ring", 3, 8}},
		"oversubscription":  {{"alltoall 3", "alltoall 1", 2, 3.5}, {"allreduce 3", "allreduce 1", 0.95, 1.05}},
		"placement":         {{"random dmodk", "block dmodk", 4, 8}},
		"link-generations":  {{"QDR 8B", "NDR 8B", 1, 1.05}, {"SDR 512KiB", "DDR 512KiB", 1.95, 2}},
		"ipoib":             {{"ipoib 8B", "rdma 8B", 5, 20}, {"ipoib 16MiB", "rdma 16MiB", 2, 5}},
		"gpudirect":         {{"true 8B", "false 8B", 5, 20}, {"true 16MiB", "false 16MiB", 1.05, 1.5}},
		"tsubame3-alltoall": {{"host 2", "host 4", 1.5, 2}, {"gpu 2", "gpu 4", 1.5, 2}},
		"tsubame3-nvlink":   {{"1", "2", 1.95, 2}, {"1", "3", 1, 1}},
		"rail-policies":     {{"round_robin 1MiB", "dynamic 1MiB", 1.1, 2}, {"local_dynamic 1MiB", "dynamic 1MiB", 1.05, 2}, {"dynamic 4KiB", "hybrid 4KiB", 1.01, 2}},
		"io-placement":      {{"spread 16MiB", "spread 0B", 1.2, 3}, {"clustered 16MiB", "clustered 0B", 1, 1.1}},
		"tsubame3-striping": {{"1MiB 4MiB", "1MiB 128KiB", 2.5, 4}, {"64MiB 32KiB", "64MiB 4MiB", 1.3, 2}},
		"qsnet-broadcast":   {{"bcast qsnet_stock 0-19,21-32", "bcast multicast 0-19,21-32", 2, 8}, {"barrier qsnet_stock 0-19,21-32", "barrier multicast 0-19,21-32", 1.2, 3}},
		"mpi-libraries": {
			{"mpich pingpong 4B 2-ranks", "ft_mpi pingpong 4B 2-ranks", 1.1, 2}, {"ft_mpi gather 4B 32-ranks", "lam gather 4B 32-ranks", 1.1, 2},
			{"mpich pingpong 4MiB 2-ranks", "lam pingpong 4MiB 2-ranks", 1, 1.01},
		},
	} {
		time := times(t, name)
		for _, c := range claims {
			if ratio := time(strings.Fields(c.slow)...) / time(strings.Fields(c.fast)...); ratio < c.least || ratio > c.most {
				t.Errorf("%s: %s over %s is %.3f; want %v to %v", name, c.slow, c.fast, ratio, c.least, c.most)
			}
		}
	}
}

func plans(t *testing.T, document *scenarios.Document) []scenarios.PlanSummary {
	answer, err := scenarios.PlanMulticasts(t.Context(), document, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return scenarios.SummarisePlans(answer.Results)
}

func TestThePublishedStudy(t *testing.T) {
	for _, s := range plans(t, builtIn(t, "multicast-study", "fabric.tree.hosts=4096", "trials=200")) {
		share, most := s.Sweep[0].Text(), 2
		if share == "5%" || share == "10%" {
			most = 3
		}
		if len(s.Steps)-1 > most || s.Optimal.Value < 0.99 {
			t.Errorf("%s failed: steps %v, optimal %v", share, s.Steps, s.Optimal)
		}
	}
}

func TestTheOtherMulticastBuiltIns(t *testing.T) {
	var steps []int
	for _, s := range plans(t, builtIn(t, "multicast-example")) {
		steps = append(steps, s.First.Steps)
	}
	if !slices.Equal(steps, []int{3, 2, 2}) {
		t.Errorf("largest first, greedy and backtracking take %v steps", steps)
	}
	if s := plans(t, builtIn(t, "multicast-groups", "trials=1")); s[0].MeanCost[0] < 2*s[1].MeanCost[0] {
		t.Errorf("opensm loads a link with %v groups, and greedy with %v", s[0].MeanCost[0], s[1].MeanCost[0])
	}
	s := plans(t, builtIn(t, "multicast-broadcast-tree", "trials=5", "fabric.tree.hosts=1024", "failures.0.random_hosts=0.8%", "multicast.planner=backtracking"))
	if anyRoot, oneTree := s[0].Steps, s[1].Steps; len(anyRoot) != 3 || oneTree[2] > 0 {
		t.Errorf("trials by steps: %v under any-root, %v under broadcast-tree", anyRoot, oneTree)
	}
}

func TestATableOfFourGroups(t *testing.T) {
	var churn, five []string
	for i := range 550 {
		churn = append(churn, fmt.Sprintf("{group: %d, join: 0-3}, {group: %[1]d, leave: 0-3}", i))
	}
	for i := range 5 {
		five = append(five, fmt.Sprintf("{group: %d, join: 0-3}", i))
	}
	after := func(changes []string) *scenarios.Planned {
		return plans(t, parse(t, oneSwitch(4, ""), "fabric.switch.multicast_groups=4", "multicast={rule: table, changes: ["+strings.Join(changes, ",")+"]}"))[0].First
	}
	if r := after(churn); r.Groups != 0 || r.Refused != nil {
		t.Errorf("after 1,100 joins and leaves: %+v", r.TableCost)
	}
	if r := after(append(churn, five...)); r.Groups != 4 || len(r.Refused) != 1 || !strings.Contains(r.Refused[0], "all 4 entries of switch s1.0 are in use") {
		t.Errorf("with a fifth group: %+v", r.TableCost)
	}
}
