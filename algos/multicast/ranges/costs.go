package ranges

import (
	"cmp"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits on the segments that a planner chooses. More would gain under 0.1% a step.
const (
	maxSegments                 = 1024
	smallestSegment units.Bytes = 256
)

// Costs is what a planner needs to plan for time, beyond the rates and latencies of the links.
type Costs struct {
	// Size is that of the message, which is cut only between two of its elements.
	Size, Element units.Bytes
	// Segment, if not zero, is the only size of segment allowed.
	Segment units.Bytes
	// Wire gives a payload's size with its headers. Nil means that there are none.
	Wire func(payload units.Bytes) units.Bytes
	// Send and Receive are processor time for each segment.
	Send, Receive units.Time
	// NIC is the delay of one NIC, and Switch of one switch.
	NIC, Switch units.Time
	// Bus limits what a host sends or receives, and Duplex the sum of both. Zero means no limit.
	Bus, Duplex units.Rate
}

// segments lists the sizes to choose from: the whole message, its half, its quarter, and so on.
func (c *Costs) segments() []units.Bytes {
	element := max(c.Element, 1)
	if c.Segment > 0 {
		return []units.Bytes{min(c.Size, max(c.Segment/element, 1)*element)}
	}
	sizes := []units.Bytes{c.Size}
	for count := units.Bytes(2); count <= maxSegments; count *= 2 {
		size := (c.Size + count*element - 1) / (count * element) * element
		if size < smallestSegment {
			break
		}
		sizes = append(sizes, size)
	}
	return sizes
}

// busTime is the time that a segment takes at a rate, which may be zero for no limit.
func busTime(rate units.Rate, size units.Bytes) units.Time {
	return cmp.Or(rate, units.Unlimited).TimeFor(size)
}
