package ranges

import "slices"

// draft is a plan in the making.
type draft struct {
	steps  [][]Multicast
	served [][]runID
}

func (d *draft) add(r *router) {
	d.steps = append(d.steps, r.finish())
	d.served = append(d.served, slices.Clone(r.served))
}

// overlapped serves the runs of a draft in the same steps, with no link used twice in the whole plan,
// so that a pipeline keeps the full rate. Failing that, it returns the draft's own steps.
func (r *router) overlapped(d draft) [][]Multicast {
	var steps [][]Multicast
	r.informed.reset()
	r.begin()
	for _, runs := range d.served {
		if len(r.sendAll(slices.Clone(runs))) > 0 {
			return d.steps
		}
		steps = append(steps, r.finishKeepingLinks())
	}
	return steps
}

// withoutReuse serves whole runs, largest first, with no link used twice. It gives nil if it gets stuck.
func (r *router) withoutReuse() (steps [][]Multicast) {
	r.informed.reset()
	r.begin()
	for pending := slices.Clone(r.bySize); len(pending) > 0; {
		pending = r.fill(pending)
		if len(r.step) == 0 {
			return nil
		}
		steps = append(steps, r.finishKeepingLinks())
	}
	return steps
}

// finishKeepingLinks is finish and begin, but the links and senders of the step stay taken.
func (r *router) finishKeepingLinks() []Multicast {
	for leaf := range r.informed.onLeaf {
		r.informed.onLeaf[leaf] = r.supply.counts[leaf].spare
	}
	step := r.finish()
	r.supply.recount(r.informed.onLeaf)
	r.step, r.served = r.step[:0], r.served[:0]
	return step
}
