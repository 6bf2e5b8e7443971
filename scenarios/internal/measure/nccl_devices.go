package measure

// ncclDevices is the list of ranks that nccl-tests prints. An excerpt of a log has only some of them.
type ncclDevices struct {
	roster
	// colours has the Group of each rank, which is the same for all unless they were split.
	colours map[int]int
	split   bool
	gpus    map[string]bool
	// trailsOff is set if dots follow the last rank that is listed.
	trailsOff bool
}

func newNCCLDevices() *ncclDevices {
	return &ncclDevices{colours: map[int]int{}, gpus: map[string]bool{}}
}

func (d *ncclDevices) list(rank, colour int, host, gpu string) {
	for _, other := range d.colours { // Until a split shows, any one stands for all.
		d.split = d.split || other != colour
		break
	}
	d.add(rank, host)
	d.trailsOff = false
	d.colours[rank] = colour
	d.gpus[gpu] = true
}

// namesHosts is false where containers give all hosts one name, which shows as ranks that share a GPU.
func (d *ncclDevices) namesHosts() bool { return len(d.hosts) > 1 || len(d.gpus) == len(d.hostOf) }

// layout takes the highest rank that is listed for the last.
func (d *ncclDevices) layout() (l Layout, err error) {
	l.Ranks = d.ranks
	if d.split {
		l.Split = IsSplit
	}
	if !d.isComplete() {
		return d.excerpt(l), nil
	}
	if d.split {
		colours := make([]int, d.ranks)
		for rank := range colours {
			colours[rank] = d.colours[rank]
		}
		if l.Group, err = groupOf(colours); err != nil {
			return l, err
		}
	}
	if !d.namesHosts() {
		return l, nil
	}
	return d.place(l)
}

func (d *ncclDevices) excerpt(l Layout) Layout {
	l.Split = max(l.Split, MaybeSplit)
	if len(d.hosts) < 2 {
		return l
	}
	l.PerHostChoices = d.perHostChoices()
	if len(l.PerHostChoices) == 1 {
		l.RanksPerHost = l.PerHostChoices[0]
	}
	return l
}
