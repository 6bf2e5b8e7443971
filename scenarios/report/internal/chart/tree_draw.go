package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// placedTree is a Tree on a canvas.
type placedTree struct {
	Tree
	c draw.Canvas
}

func (t Tree) draw(c draw.Canvas) {
	p := placedTree{t, t.legend().draw(c)}
	for level := range t.Levels {
		p.drawLinks(level)
	}
	if busiest, most := p.busiest(); most > 0 {
		stroke(c, halo(), p.wire(p.Ends(busiest), 0))
		stroke(c, solid(loadColours()[t.Loads.class(most, most)-1], 2), p.wire(p.Ends(busiest), 0))
	}
	p.drawRoutes()
	flagged := p.drawFlaggedLinks()
	for i := range t.Boxes {
		p.drawBox(int32(i))
	}
	p.drawBadges(flagged)
	for number, level := range t.Levels {
		label := fmt.Sprintf("level %d (%d)", number, level.Parts)
		if number == 0 {
			label = fmt.Sprintf("hosts (%d)", level.Parts)
		}
		c.FillText(lettering(textSize, muted, draw.XLeft, draw.YCenter), vg.Point{X: c.Min.X, Y: p.middle(number) + 1}, label)
	}
}

func (p placedTree) middle(level int) vg.Length {
	return p.c.Min.Y + p.labelRoom() + boxHeight + p.pitch()*vg.Length(level)
}

func (p placedTree) centre(box int32) vg.Point {
	b := &p.Boxes[box]
	return vg.Point{X: p.c.Min.X + labelWidth + vg.Length(b.X)*(p.c.Size().X-labelWidth), Y: p.middle(b.Level)}
}

// wire joins two boxes, shifted aside by so much. One within a level bends over it.
func (p placedTree) wire(ends [2]int32, aside vg.Length) vg.Path {
	from := p.centre(ends[0])
	to := p.centre(ends[1])
	edge := vg.Point{Y: boxHeight / 2}
	if from.Y > to.Y {
		from, to = to, from
	}
	if from.Y == to.Y {
		return polyline(from.Add(edge), from.Add(to).Scale(0.5).Add(edge.Scale(2.5)), to.Add(edge))
	}
	from = from.Add(edge)
	to = to.Sub(edge)
	along := to.Sub(from)
	shift := vg.Point{X: along.Y, Y: -along.X}.Scale(aside / vg.Length(math.Hypot(float64(along.X), float64(along.Y))))
	return polyline(from.Add(shift), to.Add(shift))
}

// drawLinks draws the links below one level, the thinner the more there are, and the busier on top.
func (p placedTree) drawLinks(level int) {
	colours := append([]color.NRGBA{faint}, loadColours()...)
	if p.Loads == nil && p.Routes == nil {
		colours[0] = tint(muted, 0.6)
	}
	paths := make([]vg.Path, len(colours))
	var failed vg.Path
	_, most := p.busiest()
	bundles := slices.DeleteFunc(slices.Clone(p.Bundles), func(b Bundle) bool { return max(p.Boxes[b.Upper].Level, p.Boxes[b.Lower].Level) != level })
	for _, b := range bundles {
		wire := p.wire([2]int32{b.Lower, b.Upper}, 0)
		load := 0.0
		working := 0
		for _, link := range b.Links {
			if most > 0 {
				load = max(load, p.Loads.ByChannel[link.Up()], p.Loads.ByChannel[link.Down()])
			}
			if p.Health.LinkUp(link) {
				working++
			}
		}
		if working > 0 {
			class := p.Loads.class(load, most)
			paths[class] = append(paths[class], wire...)
		}
		if working < len(b.Links) {
			failed = append(failed, p.wire([2]int32{b.Lower, b.Upper}, 3*vg.Length(min(working, 1)))...)
		}
	}
	thickness := max(0.6, min(2, 100/vg.Length(len(bundles)+1)))
	for class, path := range paths {
		stroke(p.c, solid(colours[class], thickness*(0.55+0.15*vg.Length(class))), path)
	}
	broken := dashed(vermilion, max(0.6, min(1.4, 40/vg.Length(len(failed)+1))))
	stroke(p.c, solid(paper, 2*broken.Width), failed)
	stroke(p.c, broken, failed)
}

// drawRoutes sets the colours side by side on a bundle that they share, and draws each only once there.
func (p placedTree) drawRoutes() {
	const colours = 6
	users := map[[2]int32][]int{}
	wires := 0
	for i, route := range p.Routes {
		for _, c := range route {
			if ends := p.Ends(c.Link().Up()); !slices.Contains(users[ends], i%colours) {
				users[ends] = append(users[ends], i%colours)
				wires++
			}
		}
	}
	var paths [colours]vg.Path
	for _, b := range p.Bundles {
		ends := [2]int32{b.Lower, b.Upper}
		for i, colour := range users[ends] {
			paths[colour] = append(paths[colour], p.wire(ends, 2.2*(vg.Length(i)-vg.Length(len(users[ends])-1)/2))...)
		}
	}
	for colour, path := range paths {
		stroke(p.c, solid(hue(colour), max(0.7, min(2, 120/vg.Length(wires+1)))), path)
	}
}

func (p placedTree) drawBox(index int32) {
	b := p.Boxes[index]
	at := p.centre(index)
	slot := (p.c.Size().X - labelWidth) / vg.Length(p.Levels[b.Level].Boxes)
	style := lettering(textSize-1, ink, draw.XCenter, draw.YCenter)
	if b.Folded {
		b.Name = b.Short
	}
	room := min(slot-min(4, slot/5), max(44, style.Width(fitted(style, b.Name, 150))+8))
	left := at.X - room/2
	bottom := at.Y - boxHeight/2
	top := at.Y + boxHeight/2
	outline := rectangle(left, bottom, left+room, top)
	fill(p.c, paper, outline)
	if p.Reach != nil && b.Hosts != nil {
		var counts [Informed + 1]vg.Length
		for _, host := range b.Hosts {
			counts[p.Reach[host]]++
		}
		edge := left
		for reach := Informed; reach > Outside; reach-- {
			if share := room * counts[reach] / vg.Length(len(b.Hosts)); share > 0 {
				fill(p.c, reach.colour(), rectangle(edge, bottom, edge+share, top))
				edge += share
			}
		}
	}
	stroke(p.c, solid(muted, 0.7), outline)
	label := fitted(style, b.Name, room-2)
	switch {
	case b.Level == 0 && p.labelRoom() > 0:
		row := vg.Length(int(b.X*float64(p.Levels[0].Boxes)) % 2)
		label = fitted(style, b.Short, 2*slot)
		at.Y = bottom - 7 - 9*row
	case label != b.Name && b.Short != "":
		label = fitted(style, b.Short, room)
	}
	p.c.FillText(style, at.Add(vg.Point{Y: 1}), label)
	if b.Failures(p.Health) > 0 {
		cross(p.c, vg.Point{X: left + room - min(2, room/2), Y: top})
	}
}

// flag is the findings that fall on one box, or between two.
type flag struct {
	ends         [2]int32
	first, count int
}

func (p placedTree) drawFlaggedLinks() (flags []flag) {
	places := map[[2]int32]int{}
	var wires vg.Path
	for i, nodes := range p.Flags {
		ends := [2]int32{p.BoxOfNode(nodes[0]), p.BoxOfNode(nodes[1])}
		if _, known := places[ends]; !known {
			places[ends] = len(flags)
			flags = append(flags, flag{ends: ends, first: i + 1})
			if ends[0] != ends[1] {
				wires = append(wires, p.wire(ends, 0)...)
			}
		}
		flags[places[ends]].count++
	}
	stroke(p.c, solid(vermilion, max(0.7, min(2, 60/vg.Length(len(flags)+1)))), wires)
	return flags
}

// drawBadges puts each beside its box, or where its link has room. The first get theirs.
func (p placedTree) drawBadges(flags []flag) {
	var taken []vg.Point
	for _, f := range flags {
		from := p.centre(f.ends[0])
		to := p.centre(f.ends[1])
		if from.Y > to.Y {
			from, to = to, from
		}
		spots := []vg.Point{from.Add(vg.Point{X: -9, Y: -boxHeight + 2})}
		if from.Y != to.Y {
			spots = nil
			from.Y += boxHeight / 2
			to.Y -= boxHeight / 2
			for _, share := range []vg.Length{0.5, 0.34, 0.66, 0.2, 0.8} {
				spots = append(spots, from.Add(to.Sub(from).Scale(share)))
			}
		}
		free := slices.IndexFunc(spots, func(spot vg.Point) bool {
			return !slices.ContainsFunc(taken, func(other vg.Point) bool {
				return math.Abs(float64(spot.X-other.X)) < 24 && math.Abs(float64(spot.Y-other.Y)) < 12
			})
		})
		if free >= 0 {
			taken = append(taken, spots[free])
			badge(p.c, spots[free], strconv.Itoa(f.first)+strings.Repeat("+", min(f.count-1, 1)))
		}
	}
}

func badge(c draw.Canvas, at vg.Point, text string) {
	style := lettering(textSize-1, paper, draw.XCenter, draw.YCenter)
	half := style.Width(text)/2 + 2.5
	fill(c, rgb(0xa63c00), rectangle(at.X-half, at.Y-5.5, at.X+half, at.Y+5.5))
	c.FillText(style, at.Add(vg.Point{Y: 1}), text)
}
