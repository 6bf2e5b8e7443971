package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Directory names the parts of a fabric, and says where its picture has them.
type Directory struct {
	// Places has the centre of each box, in percent of the figure from its left and its top.
	Places [][2]float64 `json:"places"`
	Nodes  []Entry      `json:"nodes"`
	// Links are a node and its port, and then the other end likewise.
	Links [][4]int `json:"links"`
	// Example is a search that finds something, and Findings one for each finding.
	Example  string   `json:"example"`
	Findings []string `json:"findings"`
}

// Entry is a switch or a NIC. Also is what else it is known by.
type Entry struct {
	Name string `json:"name"`
	Also string `json:"also,omitempty"`
	Box  int32  `json:"box"`
}

// Places gives those of a Directory, for the figure that has the tree.
func (t Tree) Places(f Figure) (places [][2]float64) {
	_, height, area := f.layOut(pageWidth)
	area.Min.Y += t.legend().height(area.Size().X)
	p := placedTree{t, draw.Canvas{Rectangle: area}}
	percent := func(share vg.Length) float64 { return math.Round(1e4*float64(share)) / 100 }
	for box := range int32(len(t.Boxes)) {
		at := p.centre(box)
		places = append(places, [2]float64{percent(at.X / pageWidth), percent(1 - at.Y/height)})
	}
	return places
}
