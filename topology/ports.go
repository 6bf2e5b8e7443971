package topology

import "slices"

// portTable lists every node's outgoing channels in one array. Routing on a healthy tree never
// needs it, so it is built on first use.
type portTable struct {
	first    []int32
	channels []Channel
}

// Ports lists the channels that leave n, in order of port number if the wiring has such numbers,
// and otherwise of LinkID. The caller must not change the slice.
func (f *Fabric) Ports(n NodeID) []Channel {
	table := f.ports()
	return table.channels[table.first[n]:table.first[n+1]]
}

// LinksBetween lists the cables that join two nodes, in the order of a's ports.
func (f *Fabric) LinksBetween(a, b NodeID) []LinkID {
	var links []LinkID
	for _, c := range f.Ports(a) {
		if f.Target(c) == b {
			links = append(links, c.Link())
		}
	}
	return links
}

func (f *Fabric) buildPorts() portTable {
	first := make([]int32, f.Nodes()+2)
	for _, link := range f.wiring.Links {
		first[link.Lower+2]++
		first[link.Upper+2]++
	}
	for n := 2; n < len(first); n++ {
		first[n] += first[n-1]
	}
	// first[n+1] starts as n's first slot, and ends as n+1's.
	channels := make([]Channel, f.Channels())
	for c := range Channel(f.Channels()) {
		next := &first[f.Source(c)+1]
		channels[*next] = c
		*next++
	}
	if number := f.wiring.PortNumber; number != nil {
		for n := f.NICs(); n < f.Nodes(); n++ {
			slices.SortFunc(channels[first[n]:first[n+1]], func(a, b Channel) int { return number(a) - number(b) })
		}
	}
	return portTable{first: first, channels: channels}
}
