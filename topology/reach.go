package topology

// Distances gives, for every node, the fewest working links to origin, or -1 if there is no way.
// It takes time linear in the fabric; gonum's search costs several map operations per link.
func (h *Health) Distances(origin NodeID) []int32 {
	distances := make([]int32, h.fabric.Nodes())
	for n := range distances {
		distances[n] = -1
	}
	h.flood(origin, distances)
	return distances
}

// flood labels the unlabelled nodes that origin reaches with their distance, and returns them.
func (h *Health) flood(origin NodeID, distances []int32) []NodeID {
	distances[origin] = 0
	reached := []NodeID{origin}
	for next := 0; next < len(reached); next++ {
		n := reached[next]
		for _, c := range h.fabric.Ports(n) {
			if peer := h.fabric.Target(c); distances[peer] < 0 && h.LinkUp(c.Link()) {
				distances[peer] = distances[n] + 1
				reached = append(reached, peer)
			}
		}
	}
	return reached
}

// Unreachable lists the running hosts that failed links and switches have cut off. The main part
// of a rail is the connected piece with the most running hosts, the leftmost if several tie. A host
// is cut off if it is in no rail's main part.
func (h *Health) Unreachable() []HostID {
	f := h.fabric
	if h.AllLinksUp() || f.Hosts() == 1 {
		return nil
	}
	pieces := h.pieces()
	running := make([]int32, f.Nodes()) // by piece
	var main []NodeID                   // by rail
	h.eachRunningNIC(func(_ HostID, _ int, nic NodeID) { running[pieces[nic]]++ })
	h.eachRunningNIC(func(_ HostID, rail int, nic NodeID) {
		if rail == len(main) {
			main = append(main, pieces[nic])
		} else if running[pieces[nic]] > running[main[rail]] {
			main[rail] = pieces[nic]
		}
	})
	mostRunning := int32(0)
	for _, piece := range main {
		mostRunning = max(mostRunning, running[piece])
	}
	connected := make([]bool, f.Hosts())
	h.eachRunningNIC(func(host HostID, rail int, nic NodeID) {
		// A rail that is down altogether has a lone NIC for its main part, which connects nothing.
		if pieces[nic] == main[rail] && running[main[rail]] >= min(2, mostRunning) {
			connected[host] = true
		}
	})
	var cutOff []HostID
	for host := range HostID(f.Hosts()) {
		if h.HostUp(host) && !connected[host] {
			cutOff = append(cutOff, host)
		}
	}
	return cutOff
}

// pieces labels every node with the first NIC of its connected piece.
func (h *Health) pieces() []NodeID {
	pieces := make([]NodeID, h.fabric.Nodes())
	distances := h.Distances(0)
	for nic := range NodeID(h.fabric.NICs()) {
		if distances[nic] < 0 {
			for _, n := range h.flood(nic, distances) {
				pieces[n] = nic
			}
		}
	}
	return pieces
}

func (h *Health) eachRunningNIC(visit func(host HostID, rail int, nic NodeID)) {
	for host := range HostID(h.fabric.Hosts()) {
		if h.HostUp(host) {
			for rail := range h.fabric.Rails(host) {
				visit(host, rail, h.fabric.NIC(host, rail))
			}
		}
	}
}
