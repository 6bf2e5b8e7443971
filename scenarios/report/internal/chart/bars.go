package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a chart of horizontal bars, each a sum of parts.
type Bars struct {
	X Axis
	// Parts names the parts. It is nil if each bar has one.
	Parts []string
	Bars  []Bar
	Marks []Mark
}

// Bar is one row of Bars. Note stands at its end.
type Bar struct {
	Label, Note string
	Parts       []float64
}

const barPitch vg.Length = 20

func (b Bars) legend() (l legend) {
	for i, name := range b.Parts {
		if slices.ContainsFunc(b.Bars, func(bar Bar) bool { return i < len(bar.Parts) && bar.Parts[i] > 0 }) {
			l = append(l, swatch(name, hue(i)))
		}
	}
	return l
}

func (b Bars) markRoom() vg.Length { return markRoom / 2 * vg.Length(min(len(b.Marks), 1)) }

func (b Bars) height() vg.Length {
	return barPitch*vg.Length(len(b.Bars)) + 40 + b.markRoom() + b.legend().height()
}

func (b Bars) draw(c draw.Canvas) {
	p, note := frame(), lettering(textSize, ink, draw.XLeft, draw.YCenter)
	var labels plot.ConstantTicks
	var longest float64
	var noteRoom vg.Length
	sums := make([]float64, len(b.Bars))
	for i, bar := range b.Bars {
		for _, part := range bar.Parts {
			sums[i] += max(part, 0)
		}
		labels = append(labels, plot.Tick{Value: -float64(i), Label: fitted(note, bar.Label, 0.45*width) + " "})
		longest = max(longest, sums[i])
		noteRoom = max(noteRoom, note.Width(fitted(note, bar.Note, width/4)))
	}
	for _, m := range b.Marks {
		longest = max(longest, m.X)
	}
	b.X.span(&p.X, 0, longest)
	p.Y.Min = 0.4 - float64(len(b.Bars))
	p.Y.Max = 0.6
	p.Y.Tick.Marker = labels
	p.Y.Tick.Length = 0
	p.Y.Tick.Label.Color = ink
	p.Add(grid(false), marked(b.Marks, dashed(muted, 0.8)), layer(func(c draw.Canvas, x, y func(float64) vg.Length) {
		for i, bar := range b.Bars {
			middle, reached := y(-float64(i)), 0.0
			for j, part := range bar.Parts {
				if part > 0 {
					path := rectangle(x(reached), middle-6.5, x(reached+part), middle+6.5)
					fill(c, hue(j), path)
					stroke(c, solid(paper, 0.4), path)
					reached += part
				}
			}
			text, left := fitted(note, bar.Note, width/4), x(sums[i])+4
			fill(c, paper, rectangle(left, middle-6.5, left+note.Width(text), middle+6.5))
			c.FillText(note, vg.Point{X: left, Y: middle + 1}, text)
		}
	}))
	p.Draw(draw.Crop(b.legend().draw(c), 0, -noteRoom, 0, -b.markRoom()))
}
