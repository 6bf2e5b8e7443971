package offload

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// bcastMulticast passes the vector along the planned multicasts, piece by piece.
func bcastMulticast(c *call) ([]schedule.Phase, error) {
	c.spreadLeaders()
	vector := output.First(c.Size)
	if err := c.plan(func(w *way) error { return w.planBroadcast(w.part(vector).Size) }); err != nil {
		return nil, err
	}
	return c.together(func(w *way) []schedule.Phase {
		own := w.part(vector)
		return slices.Concat(w.passOn(own), w.local.spread("within hosts", own))
	}), nil
}

func (w *way) passOn(data schedule.Span) []schedule.Phase {
	r := w.newRelay(w.transfers)
	plan := schedule.Plan{Steps: r.steps(), Segment: r.segment(w.job, data.Size)}
	if w.timing != nil {
		plan.Segment = max(w.timing.Segment, w.Element)
		plan.Estimate = w.timing.Time
		plan.ForTime = !w.timing.Unplanned
	}
	if plan.Steps > w.call.deepest.Steps {
		w.call.deepest = plan
		w.call.deepest.Segment = min(plan.Segment, data.Size)
	}
	if w.timing != nil {
		return r.stream("multicast", data, plan.Segment)
	}
	return r.phase("multicast", data.Size, plan.Segment, func(rank) schedule.Span { return data })
}

// barrierMulticast runs a broadcast backwards to learn that all have arrived, then forwards.
func barrierMulticast(c *call) ([]schedule.Phase, error) {
	w := c.ways[0]
	if err := w.planBroadcast(0); err != nil {
		return nil, err
	}
	var both []transfer
	for _, t := range w.transfers {
		steps := w.transfers[len(w.transfers)-1].step + 1
		both = append(both, transfer{Group: upwards(t.Group), step: steps - 1 - t.step}, transfer{Group: t.Group, step: steps + t.step})
		c.deepest.Steps = steps
	}
	return slices.Concat(
		w.local.collect("arrive within hosts", nothing),
		w.newRelay(both).phase("combine and release", 0, 1, nothing),
		w.local.spread("release within hosts", schedule.Span{}),
	), nil
}
