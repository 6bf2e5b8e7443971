package sim

import "github.com/fabricsim/fabricsim/topology/units"

// moment is a time, with the chain of dependencies that led to it summed up by kind. What the sums
// leave unexplained was spent sharing or waiting for the network.
type moment struct {
	at                               units.Time
	latency, transfer, host, compute units.Time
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

// since is what lies between an earlier moment and m.
func (m *moment) since(earlier *moment) moment {
	return moment{m.at - earlier.at, m.latency - earlier.latency, m.transfer - earlier.transfer, m.host - earlier.host, m.compute - earlier.compute}
}

// extend adds a stretch so many times.
func (m *moment) extend(stretch *moment, times int) {
	m.at = m.at.Plus(stretch.at.Times(times))
	m.latency += units.Time(times) * stretch.latency
	m.transfer += units.Time(times) * stretch.transfer
	m.host += units.Time(times) * stretch.host
	m.compute += units.Time(times) * stretch.compute
}

// parts divides the time by cause. Transfers that follow on each other's heels overlap, so their sums may be too long.
func (m *moment) parts() (p Parts) {
	p.Compute = min(m.compute, m.at)
	rest := m.at - p.Compute
	p.Host = min(m.host, rest)
	p.Latency = min(m.latency, rest-p.Host)
	p.Transfer = max(0, min(m.transfer, rest-p.Host-p.Latency))
	p.Contention = rest - p.Host - p.Latency - p.Transfer
	return p
}
