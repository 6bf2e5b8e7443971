package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// drawLabels writes each point's label at a corner where it hides no point and no other label, or leaves it out.
func (ch Curves) drawLabels(c draw.Canvas, x, y func(float64) vg.Length) {
	const symbol = 4
	type labelled struct {
		at   vg.Point
		text string
	}
	var labels []labelled
	var taken []vg.Rectangle
	for _, s := range slices.Backward(ch.Series) {
		for _, p := range ch.shown(s) {
			if p.Label == "" || !ch.Y.shows(p.Y) {
				continue
			}
			at := vg.Point{X: x(p.X), Y: y(p.Y)}
			half := vg.Point{X: symbol, Y: symbol}
			labels = append(labels, labelled{at, p.Label})
			taken = append(taken, vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)})
		}
	}
	style := lettering(textSize, ink, draw.XLeft, draw.YBottom)
	for _, label := range labels {
		text := fitted(style, label.text, c.Size().X/2)
		for _, box := range corners(label.at, vg.Point{X: style.Width(text), Y: textSize + 1}) {
			isHidden := slices.ContainsFunc(taken, func(other vg.Rectangle) bool { return overlap(box, other) })
			if c.Contains(box.Min) && c.Contains(box.Max) && !isHidden {
				c.FillText(style, box.Min, text)
				stroke(c, solid(muted, 0.5), polyline(label.at, nearest(box, label.at)))
				taken = append(taken, box)
				break
			}
		}
	}
}

// corners gives the places for a box beside a point. A falling line leaves the first two free.
func corners(at, size vg.Point) (boxes []vg.Rectangle) {
	const across, up = 7, 8
	right, left := at.X+across, at.X-across-size.X
	above, below := at.Y+up, at.Y-up-size.Y
	for _, corner := range []vg.Point{{X: right, Y: above}, {X: left, Y: below}, {X: right, Y: below}, {X: left, Y: above}} {
		boxes = append(boxes, vg.Rectangle{Min: corner, Max: corner.Add(size)})
	}
	return boxes
}

func nearest(box vg.Rectangle, to vg.Point) vg.Point {
	return vg.Point{X: min(max(to.X, box.Min.X), box.Max.X), Y: min(max(to.Y, box.Min.Y), box.Max.Y)}
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}
