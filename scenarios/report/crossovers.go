package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// crossovers finds where the lowest of some rivals changes, and says so in sentences.
func crossovers(curves []curve, unit chart.Unit) (marks []chart.Mark, said []string) {
	contests := lists.GroupBy(curves, func(c *curve) string { return c.conditions })
	for _, rivals := range contests {
		r := newRace(rivals)
		leader := 0
		for at := range r.xs {
			before := leader
			leader = r.leaderAt(at, before)
			if !r.beats(leader, before, at) || r.lastWin(before, leader, at) < 0 {
				continue
			}
			from := r.xs[r.lastWin(before, leader, at)]
			until := r.xs[at]
			overtakes := rivals[leader].Name + " overtakes"
			marks = append(marks, chart.Mark{X: from, Until: until, Label: overtakes + onlyIf(len(contests) > 1, " "+rivals[before].Name)})
			said = append(said, fmt.Sprintf("%s %s between %s and %s.", overtakes, rivals[before].Name, unit.Format(from), unit.Format(until)))
		}
	}
	slices.SortStableFunc(marks, func(a, b chart.Mark) int { return cmp.Compare(a.X, b.X) })
	return marks, said
}

// race is the points of some rivals, by rival and then by place on the axis.
type race struct {
	xs     []float64
	points []map[float64]chart.Point
}

func newRace(rivals []*curve) (r race) {
	for _, c := range rivals {
		own := map[float64]chart.Point{}
		for _, p := range c.Points {
			if isDrawn(p) {
				own[p.X] = p
				r.xs = append(r.xs, p.X)
			}
		}
		r.points = append(r.points, own)
	}
	slices.Sort(r.xs)
	r.xs = slices.Compact(r.xs)
	return r
}

// leaderAt keeps the leader until another clearly beats it, or it has no point.
func (r race) leaderAt(at, old int) (leader int) {
	leader = old
	_, runs := r.points[old][r.xs[at]]
	for i := range r.points {
		own, has := r.points[i][r.xs[at]]
		best, leads := r.points[leader][r.xs[at]]
		if has && (!leads || own.Y < best.Y) && (!runs || r.beats(i, old, at)) {
			leader = i
		}
	}
	return leader
}

// beats reports whether one rival's whole interval lies below another's.
func (r race) beats(one, other, at int) bool {
	own, has := r.points[one][r.xs[at]]
	theirs, have := r.points[other][r.xs[at]]
	return has && have && own.High < theirs.Low
}

// lastWin is the last point before a given one at which one rival clearly beat another, or -1.
func (r race) lastWin(one, other, before int) int {
	at := before - 1
	for at >= 0 && !r.beats(one, other, at) {
		at--
	}
	return at
}
