package crowd

import "math"

// ResourceID is positive.
type ResourceID int32

// Use is what a flow takes of a resource: its rate times the weight.
type Use struct {
	Resource ResourceID
	Weight   float32
}

type resource struct {
	// level is the most that it lets one flow have.
	level float64
	// sums is indexed, and not branched on, since which one a flow adds to cannot be foreseen.
	sums [2]float64
	// fastest has the bits of the highest rate on it. Positive floats compare as their bits do, which is quicker.
	fastest uint64
	// room is the capacity, less what makes up for the debt in this batch.
	capacity, room float64
	weight         float64
	// excess is the share of its capacity that it carries beyond its room, and debt what remains of earlier batches'.
	excess, debt float32
	users        int32
	isSource     bool
}

// The sums of a resource.
const (
	// load is the weighted rates of the flows that something else holds back.
	load = iota
	// held is the weights of those that run at its level.
	held
)

// AddResource makes a resource, which lasts until its last flow is removed.
func (c *Crowd) AddResource(capacity float64) ResourceID {
	id := c.resources.Take()
	c.resources.Items[id] = resource{capacity: capacity, room: capacity, level: math.MaxFloat32}
	return id
}

// Users counts the flows on a resource.
func (c *Crowd) Users(id ResourceID) int { return int(c.resources.Items[id].users) }

// place gives a flow the lowest of its limit and its resources' levels, and adds it to their sums.
func place(resources []resource, uses []Use, limit float64) (rate float64) {
	least := math.Float64bits(limit)
	for _, u := range uses {
		least = min(least, math.Float64bits(resources[u.Resource].level))
	}
	rate = math.Float64frombits(least)
	parts := [2]float64{load: rate, held: 1}
	for _, u := range uses {
		r := &resources[u.Resource]
		kind := load
		if math.Float64bits(r.level) == least {
			kind = held
		}
		r.sums[kind] += parts[kind] * float64(u.Weight)
		r.fastest = max(r.fastest, least)
	}
	return rate
}

func (r *resource) drop(rate, weight float64) {
	if r.level == rate {
		r.sums[held] -= weight
	} else {
		r.sums[load] -= weight * rate
	}
	r.weight -= weight
	r.users--
}

// repay makes up for half of what it has carried too much or too little, so that stopping the sweeps early has no bias.
func (r *resource) repay() {
	const most = 0.2
	r.debt = max(-most, min(r.debt+r.excess, most)) / 2
	r.room = r.capacity * float64(1-r.debt)
}

// nextLevel is that at which it would be full, if the flows that it does not hold kept their rates.
func (r *resource) nextLevel() float64 {
	left := r.room - r.sums[load]
	var level float64
	if r.sums[held] > 0 {
		level = left / r.sums[held]
	} else { // The fastest flow could have all that is left.
		level = math.Float64frombits(r.fastest) + left*float64(r.users)/r.weight
	}
	if even := r.room / r.weight; level < even {
		return even
	}
	return level
}

// halfwayTo damps a change of level, as far as a flow would feel it.
func (r *resource) halfwayTo(level float64) float64 {
	fastest := math.Float64frombits(r.fastest)
	if r.sums[held] == 0 && level >= fastest {
		return level
	}
	return (min(r.level, fastest) + level) / 2
}
