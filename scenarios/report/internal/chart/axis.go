package chart

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Unit says how to write the values on an axis.
type Unit uint8

// The units.
const (
	Number Unit = iota
	// Count is a number that is usually a power of two, such as ranks.
	Count
	Share
	Seconds
	Bytes
	BytesPerSecond
	BitsPerSecond
)

// Format writes a value with its unit.
func (u Unit) Format(value float64) string { return u.format(value, 3) }

func (u Unit) format(value float64, digits int) string {
	switch {
	case value == 0:
		return "0"
	case u == Seconds:
		return units.Seconds(units.Round(value, digits)).String()
	case u == Bytes:
		return withPrefix(value, digits, 1024, "B", "KiB", "MiB", "GiB", "TiB")
	case u == BytesPerSecond:
		return withPrefix(value, digits, 1000, "B/s", "kB/s", "MB/s", "GB/s", "TB/s")
	case u == BitsPerSecond:
		return withPrefix(value, digits, 1000, "b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s")
	case u == Share:
		return withPrefix(100*value, digits, 0, "%")
	case u == Count:
		return strconv.FormatFloat(math.Round(value), 'f', 0, 64)
	}
	return withPrefix(value, digits, 1000, "", "k", "M", "G", "T")
}

func withPrefix(value float64, digits int, base float64, names ...string) string {
	for ; len(names) > 1 && math.Abs(value) >= base; names = names[1:] {
		value /= base
	}
	return units.Digits(value, digits) + names[0]
}

// Axis is one scale of a chart.
type Axis struct {
	Label string
	Unit  Unit
	// Log leaves out the values that are not positive. A linear axis includes zero.
	Log bool
	// Zoomed has a linear axis hold only its values, which must differ in their first four digits.
	Zoomed bool
	// Names, if not nil, label the positions 0, 1, 2 and so on.
	Names []string
	// room is about its length on the canvas.
	room vg.Length
}

func (a Axis) shows(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0) && (value > 0 || !a.Log)
}

// span sets an axis to hold the values from low to high, with some air.
func (a Axis) span(axis *plot.Axis, low, high float64, room vg.Length) {
	a.room = room
	axis.Label.Text = fitted(axis.Label.TextStyle, a.Label, room)
	axis.Tick.Marker = a
	switch {
	case a.Names != nil:
		axis.Min = -0.5
		axis.Max = float64(len(a.Names)) - 0.5
	case a.Log:
		air := max(math.Pow(high/low, 0.04), math.Sqrt(2*low/high))
		axis.Scale = plot.LogScale{}
		axis.Min = low / air
		axis.Max = high * air
	case a.Zoomed && high > low:
		axis.Min = low - 0.12*(high-low)
		axis.Max = high + 0.12*(high-low)
	case high <= 0 && low >= 0:
		axis.Min, axis.Max = 0, 1
	default:
		axis.Min = 1.05 * min(low, 0)
		axis.Max = 1.05 * max(high, 0)
	}
}

// Ticks implements [plot.Ticker].
func (a Axis) Ticks(low, high float64) (ticks []plot.Tick) {
	const leastPitch = 50
	most := max(5, min(12, int(a.room/leastPitch)))
	if a.Names != nil {
		style := lettering(textSize, ink, draw.XCenter, draw.YTop)
		stride := 1 + (len(a.Names)-1)/most
		for i := 0; i < len(a.Names); i += stride {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: fitted(style, a.Names[i], 0.9*a.room*vg.Length(stride)/vg.Length(len(a.Names)))})
		}
		return ticks
	}
	if length, name := longUnit(high); a.Unit == Seconds && length > 0 && (!a.Log || low > length/1000) {
		a.Unit = Number
		for _, tick := range a.Ticks(low/length, high/length) {
			ticks = append(ticks, plot.Tick{Value: tick.Value * length, Label: tick.Label + name})
		}
		return ticks
	}
	values := a.evenValues(low, high, min(8, float64(most)))
	if a.Log {
		values = a.logValues(low, high, float64(most))
	}
	digits := 3
	if a.Zoomed {
		digits = 5
	}
	for _, value := range values {
		if a.Unit != Count || value == math.Round(value) {
			ticks = append(ticks, plot.Tick{Value: value, Label: a.Unit.format(value, digits)})
		}
	}
	return ticks
}

// longUnit is the one in which an axis of so many seconds has round ticks, or zero if that is the second.
func longUnit(seconds float64) (length float64, name string) {
	const hour, day = 3600, 86400
	switch {
	case seconds >= 3*day:
		return day, " d"
	case seconds >= 2*hour:
		return hour, " h"
	}
	return 0, ""
}

// roundStep is the least of 1, 2 or 5 times a power of ten that is at least the given step.
func roundStep(least float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < least {
			step *= factor
		}
	}
	return step
}

func (a Axis) evenValues(low, high, most float64) (values []float64) {
	step := roundStep((high - low) / most)
	if a.Unit == Bytes {
		step = math.Exp2(math.Ceil(math.Log2((high - low) / most)))
	}
	for i := math.Ceil(low / step); i*step <= high; i++ {
		values = append(values, i*step)
	}
	return values
}

// logValues has powers of two or ten, and between those of ten what there is room for.
func (a Axis) logValues(low, high, most float64) (values []float64) {
	base := 10.0
	factors := []float64{1}
	if a.Unit == Bytes || a.Unit == Count {
		base = 2
	} else if 3*math.Log10(high/low) < min(9, most+1) {
		factors = []float64{1, 2, 5}
	}
	first := math.Log(low) / math.Log(base)
	last := math.Log(high) / math.Log(base)
	stride := math.Ceil((last - first) / most)
	for power := math.Floor(first/stride) * stride; power <= last; power += stride {
		for _, factor := range factors {
			if value := factor * math.Pow(base, power); low <= value && value <= high {
				values = append(values, value)
			}
		}
	}
	if len(values) < 3 && base == 10 {
		return a.evenValues(low, high, min(8, most))
	}
	return values
}

// Mark is a labelled vertical line or, if Until lies beyond X, a band.
type Mark struct {
	X, Until float64
	Label    string
}

// frame is a pair of axes in the house style.
func frame() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font = lettering(textSize+1, ink, 0, 0).Font
		axis.Label.Padding = 4
		axis.Tick.Label.Font = lettering(textSize, muted, 0, 0).Font
		axis.Tick.Label.Color = muted
		axis.LineStyle = solid(muted, 0.5)
		axis.Tick.LineStyle = solid(muted, 0.5)
		axis.Tick.Length = 4
		axis.Padding = 0
	}
	p.X.Tick.Label.YAlign -= 0.15
	return p
}

func grid(horizontal bool) *plotter.Grid {
	g := &plotter.Grid{Vertical: solid(tint(faint, 0.6), 0.5)}
	if horizontal {
		g.Horizontal = g.Vertical
	}
	return g
}

// layer draws inside a frame, with functions from data to canvas.
type layer func(c draw.Canvas, x, y func(float64) vg.Length)

// Plot implements [plot.Plotter].
func (l layer) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	l(c, x, y)
}

// markRoom is the space above a frame for the labels of marks.
const markRoom = 2 * (textSize + 2)

// marked draws marks in ascending order, with labels that end left of an edge. They take two lines, and one
// that fits neither is left out.
func marked(marks []Mark, colour draw.LineStyle, edge vg.Length) layer {
	return func(c draw.Canvas, x, _ func(float64) vg.Length) {
		style := lettering(textSize, colour.Color, draw.XCenter, draw.YBottom)
		var taken [2]vg.Length
		for _, m := range marks {
			from := x(m.X)
			until := x(max(m.X, m.Until))
			if until > from {
				fill(c, color.NRGBA{muted.R, muted.G, muted.B, 24}, rectangle(from, c.Min.Y, until, c.Max.Y))
				c.StrokeLine2(colour, until, c.Min.Y, until, c.Max.Y)
			}
			c.StrokeLine2(colour, from, c.Min.Y, from, c.Max.Y)
			half := style.Width(m.Label)/2 + 3
			at := min((from+until)/2, edge-half)
			for line := range taken {
				if at-half >= taken[line] {
					c.FillText(style, vg.Point{X: at, Y: c.Max.Y + 2 + vg.Length(line)*markRoom/2}, m.Label)
					taken[line] = at + half
					break
				}
			}
		}
	}
}
