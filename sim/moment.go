package sim

import "github.com/fabricsim/fabricsim/topology/units"

// moment is a time, with the chain of dependencies that led to it summed up by kind. What the sums
// leave unexplained was spent sharing or waiting for the network.
type moment struct {
	at                      units.Time
	latency, transfer, host units.Time
}

// work adds processor time.
func (m *moment) work(duration units.Time) {
	m.at = m.at.Plus(duration)
	m.host += duration
}

// travel adds latency.
func (m *moment) travel(duration units.Time) {
	m.at = m.at.Plus(duration)
	m.latency += duration
}

// catchUp makes m depend on other.
func (m *moment) catchUp(other *moment) {
	if other.at >= m.at {
		*m = *other
	}
}

func (m *moment) explained() units.Time { return m.latency + m.transfer + m.host }
