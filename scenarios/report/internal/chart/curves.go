package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Curves is a chart of points, joined or not.
type Curves struct {
	X, Y   Axis
	Series []Series
	Marks  []Mark
	// Hollow says in the legend what a hollow symbol means.
	Hollow string
}

// Series is points of one kind.
type Series struct {
	// Name is left out of the legend if it is empty.
	Name   string
	Points []Point
	Style  Style
	// Look numbers its colour and symbol. Series that belong together share one.
	Look int
}

// Style is how a series is drawn.
type Style uint8

// The styles.
const (
	Joined Style = iota
	// Dots has no line, and Dashed no symbols.
	Dots
	Dashed
	// Stairs keeps each value until the next.
	Stairs
	// Guide is a thin grey line to compare with.
	Guide
	// Overlaid is dashed and has small symbols, so that an equal series shows from under it.
	Overlaid
	// Ringed circles points of another series.
	Ringed
)

// Point is a value. One whose Y is not a number breaks the line.
type Point struct {
	X, Y float64
	// Low and High are the ends of its interval, if they differ.
	Low, High float64
	// Hollow marks one that is not what its series is named for.
	Hollow bool
	// Label stands beside it if there is room. Those of later series go first.
	Label string
}

func (s Series) line() draw.LineStyle {
	switch s.Style {
	case Dashed, Overlaid:
		return dashed(hue(s.Look), 1.5)
	case Guide:
		return dashed(muted, 0.8)
	case Dots, Ringed:
		return solid(color.Transparent, 0)
	default:
		return solid(hue(s.Look), 1.5)
	}
}

// symbols marks points with a polygon, so that series differ by more than colour.
func (s Series) symbols(c draw.Canvas, hollow bool, points ...vg.Point) {
	if s.Style == Ringed {
		for _, at := range points {
			stroke(c, solid(hue(s.Look), 1.8), circle(at, 6))
		}
		return
	}
	shapes := [...]struct{ corners, turn, radius float64 }{{10, 0, 3}, {4, 0.5, 3.8}, {3, 0, 4.2}, {4, 0, 4}, {3, 0.5, 4.2}}
	shape := shapes[s.Look%len(shapes)]
	if s.Style == Overlaid {
		shape.radius /= 2
	}
	var path vg.Path
	if s.Style == Dashed || s.Style == Guide {
		points = nil // They have no marks.
	}
	for i := range points {
		var corners []vg.Point
		for corner := 0.0; corner < shape.corners; corner++ {
			sin, cos := math.Sincos(2 * math.Pi * (corner + shape.turn) / shape.corners)
			corners = append(corners, points[i].Add(vg.Point{X: vg.Length(sin), Y: vg.Length(cos)}.Scale(vg.Length(shape.radius))))
		}
		path = append(path, polyline(corners...)...)
		path.Close()
	}
	if hollow {
		fill(c, paper, path)
		stroke(c, solid(hue(s.Look), 1.2), path)
	} else {
		fill(c, hue(s.Look), path)
	}
}

func (ch Curves) legend() (l legend) {
	for _, s := range ch.Series {
		if s.Name != "" {
			l = append(l, key{s.Name, func(c draw.Canvas) {
				lineKey("", s.line()).sample(c)
				s.symbols(c, false, c.Center())
			}})
		}
	}
	if ch.Hollow != "" {
		l = append(l, key{ch.Hollow, func(c draw.Canvas) { stroke(c, solid(ink, 1.2), circle(c.Center(), 3)) }})
	}
	if slices.ContainsFunc(ch.Series, func(s Series) bool { return s.Style != Guide && len(s.Points) > ch.mostPoints() }) {
		l = append(l, key{label: fmt.Sprintf("(a series is sampled down to %d points)", ch.mostPoints())})
	}
	return l
}

func (ch Curves) mostPoints() int { return 4000 / max(4, len(ch.Series)) }

func (ch Curves) height(width vg.Length) vg.Length { return 270 + ch.legend().height(width) }

// shown gives the points that have a place on the X axis, from left to right, and no more than the eye can use.
func (ch Curves) shown(s Series) []Point {
	points := slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !ch.X.shows(p.X) })
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
	return Spaced(points, ch.mostPoints())
}

// Spaced picks at most so many items, evenly, with the first and the last. It needs room for two.
func Spaced[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	picked := make([]T, most)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/(most-1)]
	}
	return picked
}

func (ch Curves) draw(c draw.Canvas) {
	c = ch.legend().draw(c)
	var xs, ys []float64
	for _, s := range ch.Series {
		for _, p := range ch.shown(s) {
			if !ch.Y.shows(p.Y) {
				continue
			}
			xs = append(xs, p.X)
			ys = append(ys, p.Y)
			if p.High > p.Low {
				ys = append(ys, p.High, p.Low)
			}
		}
	}
	if xs == nil {
		c.FillText(lettering(textSize, muted, draw.XCenter, draw.YCenter), c.Center(), "There is nothing to show on these axes.")
		return
	}
	ys = slices.DeleteFunc(ys, func(y float64) bool { return !ch.Y.shows(y) })
	p := frame()
	ch.X.span(&p.X, slices.Min(xs), slices.Max(xs), 0.85*c.Size().X)
	// Labels that stand above each other need less room than the same length gives those side by side.
	ch.Y.span(&p.Y, slices.Min(ys), slices.Max(ys), pageWidth)
	p.Y.Label.Text = fitted(p.Y.Label.TextStyle, ch.Y.Label, c.Size().Y)
	p.Add(grid(true), marked(ch.Marks, dashed(muted, 0.8), c.Max.X))
	for i := range ch.Series {
		p.Add(ch.layerOf(i, p.Y.Min))
	}
	p.Add(layer(ch.drawLabels))
	p.Draw(draw.Crop(c, 0, -margin, 0, -markRoom*vg.Length(min(len(ch.Marks), 2))/2))
}

// layerOf draws one series. Its intervals stop at the floor.
func (ch Curves) layerOf(i int, floor float64) layer {
	s := ch.Series[i]
	return func(c draw.Canvas, x, y func(float64) vg.Length) {
		var line []vg.Point
		var lines, intervals vg.Path
		symbols := map[bool][]vg.Point{}
		for _, point := range ch.shown(s) {
			if !ch.Y.shows(point.Y) {
				lines = append(lines, polyline(line...)...)
				line = nil
				continue
			}
			if ch.X.Names != nil { // Equal values would hide each other.
				point.X += 0.3 * ((float64(i)+0.5)/float64(len(ch.Series)) - 0.5)
			}
			at := vg.Point{X: x(point.X), Y: y(point.Y)}
			if s.Style == Stairs && line != nil {
				line = append(line, vg.Point{X: at.X, Y: line[len(line)-1].Y})
			}
			line = append(line, at)
			symbols[point.Hollow] = append(symbols[point.Hollow], at)
			if point.High > point.Low {
				intervals = append(intervals, whisker(vg.Point{X: at.X, Y: y(max(point.Low, floor))}, vg.Point{X: at.X, Y: y(point.High)}, vg.Point{X: 3})...)
			}
		}
		stroke(c, s.line(), append(lines, polyline(line...)...))
		stroke(c, solid(hue(s.Look), 1), intervals)
		s.symbols(c, false, symbols[false]...)
		s.symbols(c, true, symbols[true]...)
	}
}
