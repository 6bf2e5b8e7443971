package algos

import "github.com/fabricsim/fabricsim/topology"

// Seat is a rank's place within its host. Seat n has the n-th GPU and the n-th NIC, counting round.
type Seat int32

// Seating holds, by host, the next seat that is free. Jobs that share one get seats of their own.
type Seating []Seat

// Take seats ranks on the given hosts, in order.
func (s Seating) Take(hosts []topology.HostID) []Seat {
	seats := make([]Seat, len(hosts))
	for rank, host := range hosts {
		seats[rank] = s[host]
		s[host]++
	}
	return seats
}
