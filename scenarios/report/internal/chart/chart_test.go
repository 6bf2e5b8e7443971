package chart

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

func TestAnyTextAndNumbersGiveAWellFormedChart(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(1e-12, 1e12), rapid.SampledFrom([]float64{0, 1, math.Inf(1), math.NaN()}))
	point := rapid.Custom(func(t *rapid.T) Point { return Point{X: value.Draw(t, "x"), Y: value.Draw(t, "y")} })
	axis := rapid.Custom(func(t *rapid.T) Axis {
		return Axis{Label: rapid.String().Draw(t, "label"), Unit: Unit(rapid.IntRange(0, int(BytesPerSecond)).Draw(t, "unit")), Log: rapid.Bool().Draw(t, "log")}
	})
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.String().Draw(t, "name") + "</text><script>\xff\x00"
		figure := Figure{Title: name, Picture: Curves{X: axis.Draw(t, "x"), Y: axis.Draw(t, "y"), Series: []Series{{Name: name, Points: rapid.SliceOfN(point, 0, 4).Draw(t, "points")}}}}
		var svg strings.Builder
		err := figure.Write(&svg, SVG)
		for decoder := xml.NewDecoder(strings.NewReader(svg.String())); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) || !strings.Contains(svg.String(), "sans-serif") || strings.Contains(svg.String(), "<script") || strings.Contains(svg.String(), "NaN") {
			t.Fatalf("%v in %s", err, &svg)
		}
	})
}

func TestALayoutHoldsEveryPartOnceInFewBoxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := fattree.Shape{Down: rapid.SliceOfN(rapid.IntRange(1, 12), 1, 3).Draw(t, "down"), Up: []int{1}, Rails: rapid.IntRange(1, 2).Draw(t, "rails")}
		for range shape.Down[1:] {
			shape.Up = append(shape.Up, rapid.IntRange(1, 8).Draw(t, "up"))
		}
		tree, err := fattree.New(shape, topology.LinkSpec{})
		if err != nil {
			t.Skip(err)
		}
		l, hosts, switches, links := NewLayout(tree.Fabric), 0, 0, 0
		for _, b := range l.Boxes {
			hosts, switches = hosts+len(b.Hosts), switches+len(b.Switches)
		}
		for _, b := range l.Bundles {
			links += len(b.Links)
		}
		if hosts != tree.Hosts() || switches != tree.Switches() || links != tree.Links() || slices.ContainsFunc(l.Levels, func(l Level) bool { return l.Boxes > maxSingleHosts }) {
			t.Fatalf("%d hosts, %d switches and %d links lie in %v", hosts, switches, links, l.Levels)
		}
	})
}

// With a second to a column, the span covers half of column 1 and all of column 2, and is busy a third of the time.
func TestAFoldedSpanShadesByItsShare(t *testing.T) {
	shares := busyShares([]sim.Span{{Start: 1500 * units.Millisecond, End: 3 * units.Second, Busy: 500 * units.Millisecond}}, columns)
	for column, want := range []float64{0, 1.0 / 6, 1.0 / 3, 0} {
		if math.Abs(shares[column]-want) > 1e-9 {
			t.Errorf("column %d is %v busy; want %v", column, shares[column], want)
		}
	}
}
