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
)

// Point is a value. Spread, if not zero, is the half-width of its interval.
type Point struct{ X, Y, Spread float64 }

func (s Series) line() draw.LineStyle {
	switch s.Style {
	case Dashed:
		return dashed(hue(s.Look), 1.5)
	case Guide:
		return dashed(muted, 0.8)
	case Dots:
		return solid(color.Transparent, 0)
	default:
		return solid(hue(s.Look), 1.5)
	}
}

// symbols marks points with a polygon, so that series differ by more than colour.
func (s Series) symbols(c draw.Canvas, points ...vg.Point) {
	shapes := [...]struct{ corners, turn, radius float64 }{{10, 0, 3}, {4, 0.5, 3.8}, {3, 0, 4.2}, {4, 0, 4}, {3, 0.5, 4.2}}
	shape := shapes[s.Look%len(shapes)]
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
	fill(c, hue(s.Look), path)
}

func (ch Curves) legend() (l legend) {
	for _, s := range ch.Series {
		if s.Name != "" {
			l = append(l, key{s.Name, func(c draw.Canvas) {
				lineKey("", s.line()).sample(c)
				s.symbols(c, c.Center())
			}})
		}
	}
	if slices.ContainsFunc(ch.Series, func(s Series) bool { return s.Style != Guide && len(s.Points) > ch.mostPoints() }) {
		l = append(l, key{label: fmt.Sprintf("(a series is sampled down to %d points)", ch.mostPoints())})
	}
	return l
}

func (ch Curves) mostPoints() int { return 4000 / max(4, len(ch.Series)) }

func (ch Curves) height() vg.Length { return 270 + ch.legend().height() }

// shown gives the points that the axes can show, from left to right, and no more than the eye can use.
func (ch Curves) shown(s Series) []Point {
	points := slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !ch.X.shows(p.X) || !ch.Y.shows(p.Y) })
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
			xs = append(xs, p.X)
			ys = append(ys, p.Y, p.Y+p.Spread)
			if ch.Y.shows(p.Y - p.Spread) {
				ys = append(ys, p.Y-p.Spread)
			}
		}
	}
	if xs == nil {
		c.FillText(lettering(textSize, muted, draw.XCenter, draw.YCenter), c.Center(), "There is nothing to show on these axes.")
		return
	}
	p := frame()
	ch.X.span(&p.X, slices.Min(xs), slices.Max(xs))
	ch.Y.span(&p.Y, slices.Min(ys), slices.Max(ys))
	p.Add(grid(true), marked(ch.Marks, dashed(muted, 0.8)))
	for i := range ch.Series {
		p.Add(ch.layerOf(i, p.Y.Min))
	}
	p.Draw(draw.Crop(c, 0, -margin, 0, -markRoom*vg.Length(min(len(ch.Marks), 2))/2))
}

// layerOf draws one series. Its intervals stop at the floor.
func (ch Curves) layerOf(i int, floor float64) layer {
	s := ch.Series[i]
	return func(c draw.Canvas, x, y func(float64) vg.Length) {
		var points, line []vg.Point
		var intervals vg.Path
		for _, point := range ch.shown(s) {
			if ch.X.Names != nil { // Equal values would hide each other.
				point.X += 0.2 * ((float64(i)+0.5)/float64(len(ch.Series)) - 0.5)
			}
			if s.Style == Stairs && line != nil {
				line = append(line, vg.Point{X: x(point.X), Y: line[len(line)-1].Y})
			}
			line = append(line, vg.Point{X: x(point.X), Y: y(point.Y)})
			points = append(points, line[len(line)-1])
			if point.Spread > 0 {
				low := max(point.Y-point.Spread, floor)
				intervals = append(intervals, polyline(vg.Point{X: x(point.X), Y: y(low)}, vg.Point{X: x(point.X), Y: y(point.Y + point.Spread)})...)
			}
		}
		stroke(c, s.line(), polyline(line...))
		stroke(c, solid(hue(s.Look), 1), intervals)
		s.symbols(c, points...)
	}
}
