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
	// Low and High are the ends of its interval, if they differ.
	Low, High float64
}

// AddPart adds a value to the named part of a bar. The chart gains that part if it is new.
func (b *Bars) AddPart(bar *Bar, name string, value float64) {
	if !slices.Contains(b.Parts, name) {
		b.Parts = append(b.Parts, name)
	}
	bar.Parts = append(bar.Parts, make([]float64, len(b.Parts)-len(bar.Parts))...)
	bar.Parts[slices.Index(b.Parts, name)] += value
}

// barPitch leaves a narrow chart room to put each label above its bar.
func barPitch(width vg.Length) vg.Length {
	if width < phoneWidth {
		return 34
	}
	return 20
}

func (b Bars) legend() (l legend) {
	for i, name := range b.Parts {
		if slices.ContainsFunc(b.Bars, func(bar Bar) bool { return i < len(bar.Parts) && bar.Parts[i] > 0 }) {
			l = append(l, swatch(name, hue(i)))
		}
	}
	return l
}

func (b Bars) markRoom() vg.Length { return markRoom / 2 * vg.Length(min(len(b.Marks), 1)) }

func (b Bars) height(width vg.Length) vg.Length {
	return barPitch(width)*vg.Length(len(b.Bars)) + 44 + b.markRoom() + b.legend().height(width)
}

// end is where its note starts.
func (b Bar) end() (sum float64) {
	for _, part := range b.Parts {
		sum += max(part, 0)
	}
	return max(sum, b.High)
}

func (b Bars) draw(c draw.Canvas) {
	width := c.Size().X
	narrow := width < phoneWidth
	style := lettering(textSize, ink, draw.XLeft, draw.YCenter)
	var labels plot.ConstantTicks
	var longest float64
	var noteRoom vg.Length
	notes := make([]string, len(b.Bars))
	for i, bar := range b.Bars {
		if !narrow {
			labels = append(labels, plot.Tick{Value: -float64(i), Label: fitted(style, bar.Label, 0.45*width) + " "})
		}
		longest = max(longest, bar.end())
		notes[i] = fitted(style, bar.Note, max(width/3, 170))
		noteRoom = max(noteRoom, style.Width(notes[i]))
	}
	for _, m := range b.Marks {
		longest = max(longest, m.X)
	}
	p := frame()
	b.X.span(&p.X, 0, longest, 0.6*(width-noteRoom))
	p.X.Label.Text = fitted(style, b.X.Label, width-noteRoom)
	p.Y.Min = 0.4 - float64(len(b.Bars))
	p.Y.Max = 0.7
	p.Y.Tick.Marker = labels
	p.Y.Tick.Length = 0
	p.Y.Tick.Label.Color = ink
	p.Add(grid(false), marked(b.Marks, dashed(muted, 0.8), c.Max.X), layer(func(c draw.Canvas, x, y func(float64) vg.Length) {
		write := func(text string, left, middle vg.Length) {
			fill(c, paper, rectangle(left, middle-halfBar, left+style.Width(text), middle+halfBar))
			c.FillText(style, vg.Point{X: left, Y: middle + 1}, text)
		}
		for i, bar := range b.Bars {
			middle := y(-float64(i))
			if narrow {
				middle -= halfBar
				write(fitted(style, bar.Label, width-x(0)), x(0)+3, middle+2*halfBar+1)
			}
			bar.draw(c, x, middle)
			write(notes[i], x(bar.end())+4, middle)
		}
	}))
	p.Draw(draw.Crop(b.legend().draw(c), 0, -noteRoom, 0, -b.markRoom()))
}

const halfBar vg.Length = 6.5

func (b Bar) draw(c draw.Canvas, x func(float64) vg.Length, middle vg.Length) {
	reached := 0.0
	for i, part := range b.Parts {
		if part > 0 {
			path := rectangle(x(reached), middle-halfBar, x(reached+part), middle+halfBar)
			fill(c, hue(i), path)
			stroke(c, solid(paper, 0.4), path)
			reached += part
		}
	}
	if b.High > b.Low {
		stroke(c, solid(ink, 1), whisker(vg.Point{X: x(max(b.Low, 0)), Y: middle}, vg.Point{X: x(b.High), Y: middle}, vg.Point{Y: 3}))
	}
}

// whisker is a line with a cap across each end.
func whisker(from, to, halfCap vg.Point) vg.Path {
	return slices.Concat(polyline(from, to), polyline(from.Sub(halfCap), from.Add(halfCap)), polyline(to.Sub(halfCap), to.Add(halfCap)))
}
