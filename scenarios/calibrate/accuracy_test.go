package calibrate_test

import (
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
)

var redraw = flag.Bool("redraw", false, "write the plot of docs/validation.md")

const mareNostrum = "fabric: {preset: ndr, link: {rate: NDR200}, tree: {down: [64], up: [1]}}"

// TestPredictions fits to some measurements of each cluster, and predicts others that the fit never saw.
func TestPredictions(t *testing.T) {
	if testing.Short() {
		t.Skip("the fits take some seconds")
	}
	var drawn []series
	for _, c := range []struct {
		name, scenario    string
		fitted, predicted []string
		leftOut           []string
		points            int
		median, p90       float64
	}{
		{"MareNostrum 5", mareNostrum, []string{"marenostrum5/fit.csv"}, []string{"marenostrum5/predict.csv"}, nil, 289, 0.1, 0.45},
		{"H100 cluster", "fabric: {preset: h100, tree: {down: [10], up: [1]}}",
			[]string{"h100-cluster01/*N[12]_*"}, []string{"h100-cluster01/*N10_*"}, nil, 200, 0.1, 0.25},
		{"AlaSKA", "fabric: {preset: edr, tree: {down: [2], up: [1]}}",
			[]string{"alaska/osu_latency.txt"}, []string{"alaska/osu_bw.txt", "alaska/osu_bibw.txt"}, nil, 46, 0.15, 0.5},
	} {
		t.Run(c.name, func(t *testing.T) {
			unseen := publishedLog(t, c.predicted...)
			unseen.Points = slices.DeleteFunc(unseen.Points, func(p measure.Point) bool { return slices.Contains(c.leftOut, p.Operations[0]) })
			calibration := fit(t, scenario(t, c.scenario), publishedLog(t, c.fitted...))
			v := validate(t, calibration.Fitted, unseen)
			t.Logf("fitted %+v; predicted %+v", calibration.Errors, v.Errors)
			if v.Points != c.points || v.Median > c.median || v.P90 > c.p90 {
				t.Errorf("got %+v; want %d points, a median within %v and a 90th percentile within %v", v.Errors, c.points, c.median, c.p90)
			}
			drawn = append(drawn, series{c.name, v.Results})
		})
	}
	if *redraw {
		drawPredictions(t, drawn)
	}
}

// TestEveryFormatIsSimulated gives the scenario what some samples do not state.
func TestEveryFormatIsSimulated(t *testing.T) {
	log := publishedLog(t, "formats/[io]*.txt", "formats/perftest*", "formats/nccl_[ho]*", "formats/nccl_new*")
	log.Points = slices.DeleteFunc(log.Points, func(p measure.Point) bool { return p.Ranks > 8 && p.Size > 8 }) // For speed.
	v := validate(t, scenario(t, "fabric: {preset: h100, tree: {down: [16], up: [1]}}\njob: {ranks: 16, ranks_per_host: 8}"), log)
	for _, c := range v.Results {
		if !(c.Simulated > 0) {
			t.Errorf("%s:%d takes no time", c.File, c.Line)
		}
	}
}

type series struct {
	name    string
	results []calibrate.Comparison
}

func (s series) Len() int { return len(s.results) }

func (s series) XY(i int) (x, y float64) {
	return 1e6 * float64(s.results[i].Measured), 1 + s.results[i].Error
}

func drawPredictions(t *testing.T, all []series) {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = "measured time", "predicted / measured"
	p.X.Scale, p.Y.Scale = plot.LogScale{}, plot.LogScale{}
	p.X.Tick.Marker = plot.ConstantTicks{
		{Value: 10, Label: "10 us"}, {Value: 100, Label: "100 us"}, {Value: 1e3, Label: "1 ms"},
		{Value: 1e4, Label: "10 ms"}, {Value: 1e5, Label: "100 ms"}, {Value: 1e6, Label: "1 s"},
	}
	p.Y.Tick.Marker = plot.ConstantTicks{{Value: 0.25, Label: "1/4"}, {Value: 0.5, Label: "1/2"}, {Value: 1, Label: "1"}, {Value: 2, Label: "2"}, {Value: 4, Label: "4"}}
	p.Add(plotter.NewGrid())
	styles := []draw.GlyphStyle{
		{Color: color.RGBA{0, 114, 178, 255}, Radius: 2, Shape: draw.RingGlyph{}},
		{Color: color.RGBA{213, 94, 0, 255}, Radius: 2.5, Shape: draw.TriangleGlyph{}},
		{Color: color.RGBA{0, 158, 115, 255}, Radius: 2, Shape: draw.BoxGlyph{}},
	}
	for i, s := range all {
		points := must(plotter.NewScatter(s))(t)
		points.GlyphStyle = styles[i]
		p.Add(points)
		p.Legend.Add(s.name, points)
	}
	p.Legend.Top, p.Y.Min, p.Y.Max = true, 0.2, 6
	if err := p.Save(20*vg.Centimeter, 10*vg.Centimeter, "../../docs/validation.png"); err != nil {
		t.Fatal(err)
	}
}

// BenchmarkPredictionsOnTheRealHosts is TestPredictions on MareNostrum 5, with each rank where it ran. That the
// racks and islands in the hosts' names are the levels of the tree, and that routing is adaptive, is assumed.
func BenchmarkPredictionsOnTheRealHosts(b *testing.B) {
	const islands = "fabric: {preset: ndr, link: {rate: NDR200}, tree: {down: [32, 5, 7], up: [1, 32, 5]}, routing: adaptive}"
	fitted, unseen := placed(b, "marenostrum5/fit.csv"), placed(b, "marenostrum5/predict.csv")
	for b.Loop() {
		v := validate(b, fit(b, scenario(b, islands), fitted).Fitted, unseen)
		b.ReportMetric(100*v.Median, "median-%")
		b.ReportMetric(100*v.P90, "p90-%")
	}
}

func placed(t testing.TB, file string) measure.Log {
	log := publishedLog(t, file)
	rows := func(name string) [][]string {
		text := must(os.ReadFile(filepath.Join(published, "marenostrum5", name)))(t)
		return must(csv.NewReader(bytes.NewReader(text)).ReadAll())(t)[1:]
	}
	const operation, hosts, ranksPerHost, run = 0, 3, 4, 14
	runs := rows("mpi_collectives.csv")
	for i := range log.Points {
		p := &log.Points[i]
		own := runs[slices.IndexFunc(runs, func(row []string) bool {
			return row[operation] == p.Operations[0] && row[hosts] == strconv.Itoa(p.Ranks) && row[ranksPerHost] == "1"
		})]
		for _, row := range rows(fmt.Sprintf("placement/%s_%dranks.csv", own[run], p.Ranks)) {
			var island, rack, blade int
			must(fmt.Sscanf(row[1], "as%dr%db%d", &island, &rack, &blade))(t)
			p.Hosts += fmt.Sprint(((island-1)*5+rack-1)*32+blade-1, " ")
		}
	}
	return log
}
