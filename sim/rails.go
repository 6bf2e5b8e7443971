package sim

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/rails"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
)

// multirail carries messages between hosts that have several NICs.
type multirail struct {
	*simulation
	// busy counts the messages that each NIC is sending or receiving.
	busy []int32
	// turn and waiting are by host.
	turn    []int32
	waiting []queue
	stripes map[network.ID]*striping
	// joining is the list that usableRails gives.
	joining []int
}

func newMultirail(s *simulation) *multirail {
	f := s.fabric
	return &multirail{
		simulation: s,
		busy:       make([]int32, f.NICs()), turn: make([]int32, f.Hosts()), waiting: make([]queue, f.Hosts()),
		stripes: map[network.ID]*striping{},
	}
}

// usableRails lists the rails on which one host reaches another. It is valid until the next call.
func (r *multirail) usableRails(from, to topology.HostID) []int {
	r.joining = r.joining[:0]
	for rail := range r.commonRails(from, to) {
		if r.usable(r.fabric.NIC(from, rail), r.fabric.NIC(to, rail)) {
			r.joining = append(r.joining, rail)
		}
	}
	return r.joining
}

func (r *multirail) launch(id network.ID, m *message) {
	j := r.jobs[m.sender.job]
	from, to := j.endsOf(m)
	if m.pace != 0 {
		m.from, m.to = j.channelNICs(from, to, m.rail)
		r.take(id, m)
		return
	}
	usable := r.usableRails(from, to)
	if len(usable) == 0 {
		r.launchOnDeadRail(id, m, from, to)
		return
	}
	way, pick := rails.Choose(&r.Spec, rails.Message{From: from, To: to, Seat: j.Seats[m.sender.rank], Asked: m.rail, Size: m.unsent()})
	switch {
	case way == rails.InTurn:
		pick = int(r.turn[from])
		r.turn[from] = int32((pick + 1) % r.fabric.Rails(from))
	case way == rails.LeastBusy:
		pick = r.leastBusy(from, usable)
	case way == rails.Reserved:
		r.reserve(id)
		return
	case way == rails.Striped && (len(usable) > 1 || r.railMayReturn(from, to)):
		r.beginStriping(id, usable, pick)
		return
	}
	rail := rails.Among(usable, pick, r.commonRails(from, to))
	m.from = r.fabric.NIC(from, rail)
	m.to = r.fabric.NIC(to, rail)
	if r.RailPolicy == hardware.PerRank && m.rail == 0 {
		if own := j.ownNIC(m.receiver.rank); r.usable(m.from, own) {
			m.to = own
		}
	}
	r.take(id, m)
}

// railMayReturn reports whether several rails would join two hosts, but for the faults of the run.
func (r *multirail) railMayReturn(from, to topology.HostID) bool {
	if r.faults == nil {
		return false
	}
	joining := 0
	for rail := range r.commonRails(from, to) {
		if len(r.faults.Intact.Route(r.transfer.Channels[:0], r.fabric.NIC(from, rail), r.fabric.NIC(to, rail))) > 0 {
			joining++
		}
	}
	return joining > 1
}

// launchOnDeadRail has a message that no rail can carry cross between rails, stall, or fail the run.
func (r *multirail) launchOnDeadRail(id network.ID, m *message, from, to topology.HostID) {
	m.from, m.to, _ = r.acrossRails(from, to)
	r.take(id, m)
}

func (j *job) ownNIC(rank schedule.Rank) topology.NodeID {
	f, host := j.sim.fabric, j.Hosts[rank]
	return f.NIC(host, int(j.Seats[rank])%f.Rails(host))
}

func (r *multirail) leastBusy(host topology.HostID, usable []int) int {
	load := r.busy[r.fabric.NIC(host, 0):]
	return slices.MinFunc(usable, func(a, b int) int { return cmp.Compare(load[a], load[b]) })
}

// reserve sends a message on a rail that is idle at both ends. Failing that, the message waits
// at an end that is busy, which will look at it again.
func (r *multirail) reserve(id network.ID) {
	j, m := r.message(id)
	from, to := j.endsOf(m)
	busyEnd, usable := from, r.usableRails(from, to)
	if len(usable) == 0 {
		r.launchOnDeadRail(id, m, from, to)
		return
	}
	for _, rail := range usable {
		m.from = r.fabric.NIC(from, rail)
		m.to = r.fabric.NIC(to, rail)
		if r.busy[m.from] > 0 {
			continue
		}
		if r.busy[m.to] == 0 {
			m.when.at = r.kernel.Now()
			m.when.travel(j.controlLatency(m).Times(2))
			r.take(id, m)
			return
		}
		busyEnd = to
	}
	r.waiting[busyEnd].push(r.messages.Items, id)
}

func (r *multirail) take(id network.ID, m *message) {
	r.busy[m.from]++
	r.busy[m.to]++
	r.nics.queue(id, m)
}

// leave frees the rail of a message that was delivered.
func (r *multirail) leave(id network.ID) {
	j, m := r.message(id)
	from, to := m.from, m.to
	if m.kind == stripe {
		r.stripeDelivered(id)
	} else {
		j.arrive(id, m)
	}
	r.free(from, to)
}

func (r *multirail) free(from, to topology.NodeID) {
	r.busy[from]--
	r.busy[to]--
	if rails.Reserves(r.RailPolicy) {
		r.offer(r.fabric.HostOf(from), from)
		r.offer(r.fabric.HostOf(to), to)
	}
}

// offer lets the messages that wait at a host try again, until the NIC is taken.
func (r *multirail) offer(host topology.HostID, nic topology.NodeID) {
	// The line is taken aside, since those who try may join it again.
	line := r.waiting[host]
	r.waiting[host] = queue{}
	for line.first != 0 && r.busy[nic] == 0 {
		r.reserve(line.pop(r.messages.Items))
	}
	if again := r.waiting[host]; line.first != 0 {
		if again.first != 0 {
			r.messages.Items[line.last].behind, line.last = again.first, again.last
		}
		r.waiting[host] = line
	}
}

// channelNICs gives those of one of NCCL's connections. Asked is as in [schedule.Op]. It takes another rail
// only if its own was dead when the job connected, or the job may fail over.
func (j *job) channelNICs(from, to topology.HostID, asked uint8) (a, b topology.NodeID) {
	s, f := j.sim, j.sim.fabric
	if s.rails == nil {
		return topology.NodeID(from), topology.NodeID(to)
	}
	common, pick := s.commonRails(from, to), int(max(asked, 1)-1)
	serves := func(rail int) bool { return j.serves(f.NIC(from, rail), f.NIC(to, rail)) }
	rail := pick % common
	if !serves(rail) {
		var usable []int
		for other := range common {
			if serves(other) {
				usable = append(usable, other)
			}
		}
		if usable == nil {
			a, b, _ = s.acrossRails(from, to)
			return a, b
		}
		rail = rails.Among(usable, pick, common)
	}
	return f.NIC(from, rail), f.NIC(to, rail)
}

func (j *job) serves(from, to topology.NodeID) bool {
	s := j.sim
	if j.atConnection == nil {
		return s.usable(from, to)
	}
	path := s.faults.Intact.Route(s.transfer.Channels[:0], from, to)
	return len(path) > 0 && j.atConnection.LinkUp(path[0].Link()) && j.atConnection.LinkUp(path[len(path)-1].Link())
}
