package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/fabricsim/fabricsim/topology"
)

// Tree is a picture of a fabric, with what has failed and either loads or routes.
type Tree struct {
	*Layout
	Health *topology.Health
	Loads  *Loads
	// Routes are drawn each in its own colour.
	Routes [][]topology.Channel
	// Reach, if not nil, says how far the data has come at each host.
	Reach []Reach
	// Flags mark findings, in their order: each the two ends of a link, or one switch twice.
	Flags [][2]topology.NodeID
	// Compact makes it lower, and Bare leaves out the legend.
	Compact, Bare bool
}

// Loads colour the links. A bundle takes the colour of its busiest channel.
type Loads struct {
	Label     string
	Unit      Unit
	ByChannel []float64
	// Scale is the least load that the colours reach up to, so that rival pictures can share them.
	Scale float64
	// Busiest describes the channel with the most.
	Busiest func(c topology.Channel) string
}

// classWidth is a round load such that the colours reach up to the most.
func (l *Loads) classWidth(most float64) float64 {
	step := roundStep(max(most, l.Scale) / float64(len(loadColours())))
	if l.Unit == Number {
		return max(step, 1)
	}
	return step
}

// class is zero for no load, and otherwise one more than the index of its colour.
func (l *Loads) class(load, most float64) int {
	if load <= 0 {
		return 0
	}
	return min(int(math.Ceil(load/l.classWidth(most))), len(loadColours()))
}

// Reach is a host's part in one step of a multicast.
type Reach uint8

// The reaches.
const (
	Outside Reach = iota
	Waiting
	Reached
	Informed
)

func (r Reach) String() string {
	return [...]string{"not a member", "still waiting", "gets the data now", "has the data"}[r]
}

func (r Reach) colour() color.NRGBA {
	return [...]color.NRGBA{paper, tint(faint, 0.8), tint(orange, 0.75), tint(sky, 0.8)}[r]
}

// loadColours run from light to dark, so that they survive any colour blindness and a grey printer.
func loadColours() []color.NRGBA {
	return []color.NRGBA{rgb(0xf2d43d), rgb(0x52bf60), rgb(0x218a8d), rgb(0x3b528b), rgb(0x440154)}
}

const (
	boxHeight  vg.Length = 15
	labelWidth vg.Length = 78
)

func (t Tree) pitch() vg.Length {
	if t.Compact {
		return max(46, min(64, 190/vg.Length(len(t.Levels))))
	}
	return max(56, min(110, 260/vg.Length(len(t.Levels))))
}

// labelRoom is for two rows of labels under hosts whose boxes are too narrow to hold them.
func (t Tree) labelRoom() vg.Length {
	const mostInside = 40
	if t.Levels[0].Boxes > mostInside {
		return 14
	}
	return 0
}

func (t Tree) height(width vg.Length) vg.Length {
	return t.pitch()*vg.Length(len(t.Levels)-1) + 2*boxHeight + 8 + t.labelRoom() + t.legend().height(width)
}

// busiest is the first channel with the greatest load, which is zero if there are no loads.
func (t Tree) busiest() (c topology.Channel, load float64) {
	if t.Loads == nil || len(t.Loads.ByChannel) == 0 {
		return 0, 0
	}
	load = slices.Max(t.Loads.ByChannel)
	return topology.Channel(slices.Index(t.Loads.ByChannel, load)), load
}

func halo() draw.LineStyle { return solid(purple, 7) }

func (t Tree) legend() (l legend) {
	if t.Bare {
		return nil
	}
	if c, most := t.busiest(); most > 0 {
		l = legend{{label: t.Loads.Label + ":"}, lineKey("none", solid(faint, 1))}
		for i, colour := range loadColours()[:t.Loads.class(most, most)] {
			l = append(l, lineKey("to "+t.Loads.Unit.Format(t.Loads.classWidth(most)*float64(i+1)), solid(colour, 3)))
		}
		l = append(l, lineKey(t.Loads.Busiest(c), halo()))
	}
	if t.Reach != nil {
		for reach := Waiting; reach <= Informed; reach++ {
			l = append(l, swatch(reach.String(), reach.colour()))
		}
	}
	if slices.ContainsFunc(t.Boxes, func(b Box) bool { return b.Failures(t.Health) > 0 }) {
		l = append(l, key{"failed host or switch", func(c draw.Canvas) { cross(c, c.Center()) }})
	}
	if t.Flags != nil {
		l = append(l, key{"a finding, by its number; + stands for later ones in the same place", func(c draw.Canvas) { badge(c, c.Center(), "1") }})
	}
	if !t.Health.AllLinksUp() {
		l = append(l, lineKey("failed link", dashed(vermilion, 1.4)))
	}
	return l
}

func cross(c draw.Canvas, at vg.Point) {
	rising, falling := vg.Point{X: 3.5, Y: 3.5}, vg.Point{X: 3.5, Y: -3.5}
	path := append(polyline(at.Sub(rising), at.Add(rising)), polyline(at.Sub(falling), at.Add(falling))...)
	stroke(c, solid(paper, 4), path)
	stroke(c, solid(vermilion, 2), path)
}
