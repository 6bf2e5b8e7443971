package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Timeline is a chart of what ranks did, with the critical path.
type Timeline struct {
	*sim.Recording
	Ranks  int
	Length units.Time
	Events []sim.Event
	// Start is when it begins on the job's clock.
	Start units.Seconds
	// Dead has, by rank, the stretches for which it was.
	Dead map[schedule.Rank][]sim.Span
}

// Limits on a Timeline.
const (
	maxRows, maxEvents, maxHops = 32, 10, 1000
	// columns is the number of stretches of time that a row tells apart, and shades the degrees of being busy.
	columns, shades = 640, 3
)

// Rows gives the lanes that are drawn, which are evenly spaced.
func (t Timeline) Rows() (rows []*sim.Lane) {
	stride := 1 + (len(t.Lanes)-1)/maxRows
	for i := 0; i < len(t.Lanes); i += stride {
		rows = append(rows, &t.Lanes[i])
	}
	return rows
}

// Exact reports whether every hop of the critical path is drawn.
func (t Timeline) Exact() bool { return !t.Thinned && len(t.Critical) <= maxHops }

func (t Timeline) events() (marks []Mark, l legend) {
	var moments []sim.Event
	for _, e := range t.Events {
		if last := len(moments) - 1; last >= 0 && moments[last].At == e.At {
			moments[last].What += "; " + e.What
		} else {
			moments = append(moments, e)
		}
	}
	for i, e := range Spaced(moments, maxEvents) {
		marks = append(marks, Mark{X: e.At.Seconds(), Label: fmt.Sprintf("(%d)", i+1)})
		l = append(l, lineKey(fmt.Sprintf("(%d) %v: %s", i+1, units.SecondsOf(e.At), e.What), eventLine()))
	}
	return marks, l
}

var deadColour = tint(muted, 0.45)

func eventLine() draw.LineStyle { return dashed(vermilion, 1.2) }

func (t Timeline) legend() legend {
	_, events := t.events()
	var l legend
	for _, a := range t.activities() {
		l = append(l, swatch(a.name, a.colour))
	}
	l = slices.CompactFunc(l, func(a, b key) bool { return a.label == b.label })
	if len(t.Dead) > 0 {
		l = append(l, swatch("dead", deadColour))
	}
	return append(append(l, lineKey("critical path", solid(ink, 1.5))), events...)
}

// activity is a track of each lane, drawn in one of a row's three bands over those before it.
type activity struct {
	name   string
	colour color.NRGBA
	band   vg.Length
	track  func(*sim.Lane) sim.Track
}

// activities shows the calls of a job of tasks, and the transfers of any other.
func (t Timeline) activities() []activity {
	task := func(cause schedule.Cause, name string, colour color.NRGBA, band vg.Length) activity {
		return activity{name, colour, band, func(l *sim.Lane) sim.Track { return l.Tasks[cause] }}
	}
	isAbsent := func(a activity) bool {
		return !slices.ContainsFunc(t.Rows(), func(l *sim.Lane) bool { return a.track(l).Spans != nil })
	}
	calls := slices.DeleteFunc([]activity{
		task(schedule.Pipelining, "pipeline sends and waits", muted, 1), task(schedule.Communicating, "in a call", blue, 1),
		task(schedule.Tensor, "tensor", blue, 1), task(schedule.Context, "context", sky, 1), task(schedule.Expert, "expert", purple, 1),
		task(schedule.Data, "data", orange, 2),
	}, isAbsent)
	if len(calls) > 0 {
		return append(calls, task(schedule.Computing, "compute", green, 0))
	}
	const stalled = "a transfer that is cut short"
	return append([]activity{
		{"sending", blue, 0, func(l *sim.Lane) sim.Track { return those(l.Sent, false) }},
		{"receiving", sky, 1, func(l *sim.Lane) sim.Track { return those(l.Received, false) }},
		{"processor", orange, 2, func(l *sim.Lane) sim.Track { return l.Work }},
	}, slices.DeleteFunc([]activity{
		task(schedule.Computing, "compute", green, 2),
		{stalled, purple, 0, func(l *sim.Lane) sim.Track { return those(l.Sent, true) }},
		{stalled, purple, 1, func(l *sim.Lane) sim.Track { return those(l.Received, true) }},
	}, isAbsent)...)
}

// those picks the transfers that stalled, or the others.
func those(track sim.Track, stalled bool) (picked sim.Track) {
	for _, s := range track.Spans {
		if s.Stalled == stalled {
			picked.Spans = append(picked.Spans, s)
		}
	}
	return picked
}

func (t Timeline) height(width vg.Length) vg.Length {
	return min(28*vg.Length(len(t.Rows())), 400) + 44 + markRoom + t.legend().height(width)
}

func (t Timeline) draw(c draw.Canvas) {
	p := frame()
	rows := t.Rows()
	stride := 1.0
	if len(rows) > 1 {
		stride = float64(rows[len(rows)-1].Rank-rows[0].Rank) / float64(len(rows)-1)
	}
	place := func(rank schedule.Rank) float64 { return -float64(rank) / stride }
	var labels plot.ConstantTicks
	for _, row := range rows {
		labels = append(labels, plot.Tick{Value: place(row.Rank), Label: strconv.Itoa(int(row.Rank))})
	}
	length := max(t.Length, units.Nanosecond).Seconds()
	label := "time"
	if t.Start > 0 {
		label = fmt.Sprintf("time, from %v into the job", t.Start)
	}
	Axis{Label: label, Unit: Seconds}.span(&p.X, 0, length, c.Size().X)
	p.X.Max = 1.01 * length
	p.Y.Label.Text = "rank"
	p.Y.Tick.Marker = labels
	p.Y.Min = min(place(schedule.Rank(t.Ranks-1))-0.1, place(rows[len(rows)-1].Rank)-0.6)
	p.Y.Max = 0.6
	marks, _ := t.events()
	activities := t.activities()
	p.Add(grid(false), layer(func(c draw.Canvas, x, y func(float64) vg.Length) {
		band := (y(1) - y(0)) / 4
		for _, row := range rows {
			top := y(place(row.Rank)) + 1.5*band
			for _, dead := range t.Dead[row.Rank] {
				fill(c, deadColour, rectangle(x(dead.Start.Seconds()), top-3*band, x(dead.End.Seconds()), top))
			}
			for _, a := range activities {
				strip := vg.Rectangle{Min: vg.Point{X: x(0), Y: top - (a.band+1)*band}, Max: vg.Point{X: x(length), Y: top - a.band*band}}
				shade(c, strip, a.colour, busyShares(a.track(row).Spans, length))
			}
		}
		var path []vg.Point
		for _, hop := range Spaced(t.Critical, maxHops) {
			path = append(path, vg.Point{X: x(hop.Start.Seconds()), Y: y(place(hop.From))}, vg.Point{X: x(hop.End.Seconds()), Y: y(place(hop.To))})
		}
		if path != nil {
			whole := slices.Concat([]vg.Point{{X: x(0), Y: path[0].Y}}, path, []vg.Point{{X: x(length), Y: path[len(path)-1].Y}})
			thickness := max(0.4, min(1.5, 150/vg.Length(len(path))))
			strokeInPieces(c, solid(paper, 2*thickness), whole)
			strokeInPieces(c, solid(ink, thickness), whole)
		}
	}), marked(marks, eventLine(), c.Max.X))
	p.Draw(draw.Crop(t.legend().draw(c), 0, -margin, 0, -markRoom*vg.Length(min(len(marks), 1))))
}

// strokeInPieces is for a long zigzag, which as one path would take a PNG's rasteriser minutes.
func strokeInPieces(c draw.Canvas, style draw.LineStyle, points []vg.Point) {
	const legs = 8
	for first := 0; first < len(points)-1; first += legs {
		stroke(c, style, polyline(points[first:min(first+legs+1, len(points))]...))
	}
}

// busyShares spreads spans over the columns of a row of the given length in seconds.
func busyShares(spans []sim.Span, length float64) (shares [columns]float64) {
	for _, s := range spans {
		from := columns * s.Start.Seconds() / length
		to := min(columns*s.End.Seconds()/length, columns)
		if from >= to {
			continue
		}
		for column := math.Floor(from); column < to; column++ {
			shares[int(column)] += (min(to, column+1) - max(from, column)) * float64(s.Busy) / float64(s.End-s.Start)
		}
	}
	return shares
}

// shade fills a strip more deeply where it is busier.
func shade(c draw.Canvas, strip vg.Rectangle, colour color.NRGBA, shares [columns]float64) {
	depth := func(column int) int { return int(math.Ceil(shades * min(shares[column], 1))) }
	edge := func(column int) vg.Length { return strip.Min.X + strip.Size().X*vg.Length(column)/columns }
	var paths [shades + 1]vg.Path
	for from, to := 0, 1; to <= columns; to++ {
		if to == columns || depth(to) != depth(from) {
			paths[depth(from)] = append(paths[depth(from)], rectangle(edge(from), strip.Min.Y, edge(to), strip.Max.Y)...)
			from = to
		}
	}
	for d := 1; d <= shades; d++ {
		fill(c, tint(colour, float64(d)/shades), paths[d])
	}
}
