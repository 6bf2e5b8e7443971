package report

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

func answerOf[R any](t *testing.T, ask scenarios.Question[R], text string) scenarios.Answer[R] {
	t.Helper()
	d, err := scenarios.Parse("test.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := ask(t.Context(), d, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// curvesOf gives the charts of a name, as merged shards would have them.
func curvesOf[R any](t *testing.T, ask scenarios.Question[R], present func(scenarios.Answer[R]) Report, text string, plot Plot, name string) (named []chart.Figure) {
	t.Helper()
	figures, err := present(answerOf(t, ask, text)).Figures(Source{Context: t.Context(), Plot: plot})
	if err != nil {
		t.Fatal(err)
	}
	named = slices.DeleteFunc(figures, func(f chart.Figure) bool { return f.Name != name })
	if len(named) == 0 {
		t.Fatalf("there is no chart of %s", name)
	}
	return named
}

func places(s chart.Series) (xs []float64) {
	for _, p := range s.Points {
		xs = append(xs, p.X)
	}
	return xs
}

func TestRivalsShareAChartAgainstTheSweptFailures(t *testing.T) {
	const text = `{fabric: {preset: qsnet1, tree: {down: [4, 4, 4], up: [1, 4, 4]}}, job: {operation: bcast, algorithm: multicast, size: 1KiB},
		multicast: {rule: broadcast-tree, planner: [largest_first, greedy]}, failures: [{random_hosts: 2%}], trials: 8,
		sweep: [{key: failures.0.random_hosts, values: [2%, 5%, 20%]}]}`
	for _, figures := range [][]chart.Figure{
		curvesOf(t, scenarios.Run, Runs, text, Plot{}, "time"),
		curvesOf(t, scenarios.Run, Runs, text, Plot{Fields: []string{"link_bytes"}, Against: "random_hosts"}, "link_bytes"),
		curvesOf(t, scenarios.PlanMulticasts, Plans, text, Plot{}, "steps"),
	} {
		c := figures[0].Picture.(chart.Curves)
		if len(figures) != 1 || len(c.Series) != 2 || c.X.Label != "failed hosts" || c.X.Names != nil || c.X.Unit != chart.Share {
			t.Fatalf("%d charts, the first of %d curves against %+v", len(figures), len(c.Series), c.X)
		}
		s := c.Series[0]
		if !slices.Equal(places(s), []float64{0.02, 0.05, 0.2}) || !slices.ContainsFunc(s.Points, func(p chart.Point) bool { return p.Low < p.Y && p.Y < p.High }) {
			t.Errorf("%s: the points are %+v", figures[0].Title, s.Points)
		}
	}
}

// With 2 links to cross, an empty message takes twice their latency, and a barrier of 2 ranks one message.
func TestAnyFieldGoesAgainstAnyKey(t *testing.T) {
	const text = `{fabric: {tree: {down: [2], up: [1]}}, job: {operation: barrier, algorithm: two_proc},
		sweep: [{key: fabric.link.latency, values: [1us, 3us, 4us]}, {key: fabric.link.rate, values: [10Gb/s, 20Gb/s]}]}`
	c := curvesOf(t, scenarios.Run, Runs, text, Plot{Fields: []string{"latency_s"}, Against: "link.latency"}, "latency")[0].Picture.(chart.Curves)
	if c.X.Label != "link latency" || c.Y.Unit != chart.Seconds || len(c.Series) != 2 || c.Series[1].Name != "link rate 20Gb/s" {
		t.Fatalf("the chart is %+v", c)
	}
	for _, p := range c.Series[0].Points {
		if math.Abs(p.Y-2*p.X) > 1e-15 {
			t.Errorf("at %v the latency is %v", p.X, p.Y)
		}
	}
}

func TestOnlyAFallBackIsHollow(t *testing.T) {
	const text = "{fabric: {tree: {down: [8], up: [1]}, link: {latency: 1us}}, job: {operation: allreduce, algorithm: [ring, ompi], size: [8, 1MiB]}}"
	f := curvesOf(t, scenarios.Run, Runs, text, Plot{}, "time")[0]
	for i, s := range f.Picture.(chart.Curves).Series {
		for j, p := range s.Points {
			if p.Hollow != (i == 0 && j == 0) {
				t.Errorf("%s has %+v", s.Name, p)
			}
		}
	}
	if !strings.Contains(f.Caption, "ring ran as recursive_doubling") {
		t.Errorf("the caption is %q", f.Caption)
	}
}

// Of 4 hosts that a job needs, one that fails leaves it no room.
func TestACaseThatFinishesLessOftenBreaksItsCurve(t *testing.T) {
	const text = `{fabric: {tree: {down: [4], up: [1]}, link: {latency: 1us}}, job: {operation: barrier, ranks: 4}, failures: [{random_hosts: 0}],
		trials: 3, sweep: [{key: failures.0.random_hosts, values: [0, 1]}]}`
	times := curvesOf(t, scenarios.Run, Runs, text, Plot{}, "time")[0].Picture.(chart.Curves).Series[0].Points
	finishing := curvesOf(t, scenarios.Run, Runs, text, Plot{}, "finishing")[0].Picture.(chart.Curves).Series[0].Points
	if !isDrawn(times[0]) || isDrawn(times[1]) || finishing[0].Y != 1 || finishing[1].Y != 0 || finishing[1].High == 0 {
		t.Errorf("the times are %+v, and the shares that finish %+v", times, finishing)
	}
}

func TestACrossoverLiesBetweenPointsThatEachRivalClearlyWins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		curves := []curve{{Series: chart.Series{Name: "a"}}, {Series: chart.Series{Name: "b"}}}
		var clearWinners []string
		for x := range rapid.IntRange(1, 8).Draw(t, "points") {
			for i := range curves {
				y, spread := float64(rapid.IntRange(5, 12).Draw(t, "y")), float64(rapid.IntRange(0, 1).Draw(t, "spread"))
				curves[i].Points = append(curves[i].Points, chart.Point{X: float64(x), Y: y, Low: y - spread, High: y + spread})
			}
			a, b := curves[0].Points[x], curves[1].Points[x]
			clearWinners = append(clearWinners, onlyIf(a.High < b.Low, "a")+onlyIf(b.High < a.Low, "b"))
		}
		marks, _ := crossovers(curves, chart.Number)
		for _, m := range marks {
			if from, until := clearWinners[int(m.X)], clearWinners[int(m.Until)]; from == "" || from == until || m.Label != until+" overtakes" {
				t.Fatalf("%+v, where the clear winners are %q", m, clearWinners)
			}
		}
		if changes := len(slices.Compact(strings.Split(strings.Join(clearWinners, ""), ""))) - 1; len(marks) != max(changes, 0) {
			t.Fatalf("the marks are %+v, where the clear winners are %q", marks, clearWinners)
		}
	})
}
