package chart

import (
	"image/color"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// The hues are Okabe and Ito's, which the colour-blind can tell apart.
var (
	ink, muted, faint, paper = rgb(0x1b1f24), rgb(0x59636e), rgb(0xd5dae0), rgb(0xffffff)

	blue, orange, green, vermilion, sky, purple = rgb(0x0072b2), rgb(0xe69f00), rgb(0x009e73), rgb(0xd55e00), rgb(0x56b4e9), rgb(0xcc79a7)
)

// hue is the colour of the index-th of several things.
func hue(index int) color.NRGBA {
	hues := [...]color.NRGBA{blue, orange, green, vermilion, sky, purple, ink}
	return hues[index%len(hues)]
}

// tint mixes a share of a colour with white.
func tint(c color.NRGBA, share float64) color.NRGBA {
	mix := func(part uint8) uint8 { return uint8(255 - share*float64(255-part)) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 255}
}

const textSize = 10

func lettering(size vg.Length, c color.Color, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, XAlign: x, YAlign: y, Handler: plot.DefaultTextHandler}
}

// fitted makes any text printable on one line, and cuts out its middle until it fits.
func fitted(style text.Style, s string, room vg.Length) string {
	const longest = 200
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, s))
	s = string(letters)
	for keep := min(len(letters), longest); len(s) > 4*longest || style.Width(s) > room; keep-- {
		if keep < 3 {
			return ""
		}
		s = string(letters[:keep/3]) + "…" + string(letters[len(letters)-(keep-keep/3):])
	}
	return s
}

// wrapped breaks a text at its spaces into at most so many lines, each of which fits.
func wrapped(style text.Style, s string, room vg.Length, most int) (lines []string) {
	for words := strings.Fields(s); len(words) > 0; {
		count := 1
		for count < len(words) && style.Width(strings.Join(words[:count+1], " ")) <= room {
			count++
		}
		if len(lines) == most-1 {
			count = len(words)
		}
		lines = append(lines, fitted(style, strings.Join(words[:count], " "), room))
		words = words[count:]
	}
	return lines
}

func fill(c draw.Canvas, colour color.Color, path vg.Path) {
	if len(path) > 0 {
		c.SetColor(colour)
		c.Fill(path)
	}
}

func stroke(c draw.Canvas, style draw.LineStyle, path vg.Path) {
	if len(path) > 0 {
		c.SetLineStyle(style)
		c.Stroke(path)
	}
}

func solid(c color.Color, thickness vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: thickness}
}

func dashed(c color.Color, thickness vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: thickness, Dashes: []vg.Length{4, 3}}
}

func rectangle(left, bottom, right, top vg.Length) vg.Path {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}.Path()
}

func circle(centre vg.Point, radius vg.Length) (path vg.Path) {
	path.Move(centre.Add(vg.Point{X: radius}))
	path.Arc(centre, radius, 0, 2*math.Pi)
	path.Close()
	return path
}

func polyline(points ...vg.Point) (path vg.Path) {
	for i, p := range points {
		if i == 0 {
			path.Move(p)
		} else {
			path.Line(p)
		}
	}
	return path
}

// key is one entry of a legend.
type key struct {
	label string
	// sample draws on a small canvas. It is nil for a heading.
	sample func(c draw.Canvas)
}

const (
	keyHeight   vg.Length = 16
	sampleWidth vg.Length = 20
)

func swatch(label string, colour color.Color) key {
	return key{label, func(c draw.Canvas) { fill(c, colour, rectangle(c.Min.X+4, c.Center().Y-4, c.Max.X, c.Center().Y+4)) }}
}

func lineKey(label string, style draw.LineStyle) key {
	return key{label, func(c draw.Canvas) { c.StrokeLine2(style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y) }}
}

// legend is keys set like words, in as many lines as they need.
type legend []key

// place calls back with each key, its line and its left edge, and returns the number of lines. A long
// label goes on in the next line.
func (l legend) place(room vg.Length, visit func(k key, line int, left vg.Length)) (lines int) {
	const gap, mostLines = 14, 3
	style := lettering(textSize, ink, draw.XLeft, draw.YCenter)
	left := room
	for _, k := range l {
		parts := wrapped(style, k.label, room-sampleWidth-4, mostLines)
		for i, part := range parts {
			k.label = part
			if i > 0 && k.sample != nil {
				k.sample = func(draw.Canvas) {}
			}
			needs := style.Width(part)
			if k.sample != nil {
				needs += sampleWidth + 4
			}
			if left+needs > room || len(parts) > 1 {
				lines++
				left = 0
			}
			visit(k, lines-1, left)
			left += needs + gap
		}
	}
	return lines
}

func (l legend) height(width vg.Length) vg.Length {
	return keyHeight*vg.Length(l.place(width, func(key, int, vg.Length) {})) + 4
}

// draw puts the legend at the foot of a canvas, and returns the rest.
func (l legend) draw(c draw.Canvas) draw.Canvas {
	height := l.height(c.Size().X)
	l.place(c.Size().X, func(k key, line int, left vg.Length) {
		at := vg.Point{X: c.Min.X + left, Y: c.Min.Y + height - 4 - keyHeight*(vg.Length(line)+0.5)}
		if k.sample != nil {
			k.sample(draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: vg.Point{X: at.X, Y: at.Y - 6}, Max: vg.Point{X: at.X + sampleWidth, Y: at.Y + 6}}})
			at.X += sampleWidth + 4
		}
		c.FillText(lettering(textSize, ink, draw.XLeft, draw.YCenter), at.Add(vg.Point{Y: 1}), k.label)
	})
	return draw.Crop(c, 0, 0, height, 0)
}
