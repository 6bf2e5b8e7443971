package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// fillSteps is the number of degrees in which a host fills up.
const fillSteps = 20

func broadcastPanel(b *broadcast) *played {
	w := b.Watched
	p := newPanel(w.Site, w.Hosts, func(box chart.Box, _ []schedule.Rank) string { return box.Short })
	p.Name = b.Planner
	p.HostsAre = "hosts"
	p.Summary = sentences(fmt.Sprintf("%s; %s.", capitalised(planOutcome(b)), runOutcome(b)),
		onlyIf(b.Ran != "", fmt.Sprintf("On the clock it runs as %s: %s.", b.Ran, b.Why)),
		onlyIf(b.Ran == "" && b.Steps > 0 && b.Steps != b.Plan.Steps, fmt.Sprintf("On the clock it follows a plan of %s, which proved faster.", counted(b.Steps, "step"))))
	for degree := range fillSteps + 1 {
		p.number(mark{Share: float64(degree) / fillSteps})
	}
	p.addSteps(b)
	for _, f := range w.Faults {
		p.addFault(f)
	}
	p.Key = sentences("A host fills with blue as it gets the data.", p.fabricKey(), onlyIf(w.Faults != nil, "Dotted red marks what is about to fail."))
	if w.Recording != nil && w.Start == 0 {
		p.Clock = p.broadcastClock(b)
	}
	return p
}

func (p *played) addSteps(b *broadcast) {
	plan := b.Plan
	fill := func(first, last topology.HostID) [][3]int {
		changes := [][3]int{}
		for rank, host := range b.Watched.Hosts {
			if first <= host && host <= last {
				changes = append(changes, [3]int{rank, 0, fillSteps})
			}
		}
		return changes
	}
	p.Ending = "Done in " + planOutcome(b)
	if plan.Status != scenarios.OK {
		p.Ending = "No plan: " + plan.Reason
	}
	p.Rounds = []round{{Title: "The whole plan" + onlyIf(len(plan.Routes) > 1, ", with a colour for each step"), Transfers: []transfer{}, Changes: fill(plan.Source, plan.Source)}}
	for i, routes := range plan.Routes {
		step := round{Title: fmt.Sprintf("Step %d of %d", i+1, len(plan.Routes)), Transfers: []transfer{}, Changes: [][3]int{}}
		for j, route := range routes {
			if plan.TableCost != nil {
				text := fmt.Sprintf("%d → all, on a tree rooted at %s", plan.Source, plan.Trees[j].Root)
				step.Transfers = append(step.Transfers, transfer{text, p.route(p.outwards(route, plan.Source)), j})
				step.Changes = fill(0, topology.MaxHosts)
				continue
			}
			m := plan.Plan[i][j]
			text := fmt.Sprintf("%d → %d%s, turning at %s", m.Source, m.First, onlyIf(m.Last > m.First, "-"+whole(m.Last)), m.Root)
			step.Transfers = append(step.Transfers, transfer{text, p.route(route), j})
			step.Changes = append(step.Changes, fill(m.First, m.Last)...)
		}
		for _, t := range step.Transfers {
			p.Rounds[0].Transfers = append(p.Rounds[0].Transfers, transfer{fmt.Sprintf("step %d: %s", i+1, t.Text), t.Route, i})
		}
		p.Rounds = append(p.Rounds, step)
	}
}

// outwards directs the links of a spanning tree away from a host.
func (p *played) outwards(tree []topology.Channel, source topology.HostID) (channels []topology.Channel) {
	left := map[topology.LinkID]bool{}
	for _, c := range tree {
		left[c.Link()] = true
	}
	for reached := []topology.NodeID{p.site.NIC(source, 0)}; len(reached) > 0; reached = reached[1:] {
		for _, c := range p.site.Ports(reached[0]) {
			if left[c.Link()] {
				delete(left, c.Link())
				channels = append(channels, c)
				reached = append(reached, p.site.Target(c))
			}
		}
	}
	return channels
}

// broadcastClock follows what each rank receives, take by take.
func (p *played) broadcastClock(b *broadcast) *clock {
	w := b.Watched
	c := &clock{Length: b.Time, Ending: "Done at " + b.Time.String(), LanesAre: "receipts", Flights: []flight{}, Changes: [][4]float64{}}
	if b.Status != scenarios.OK {
		c.Ending = fmt.Sprintf("The job fails at %v: %s", b.Time, b.Reason)
	}
	for _, e := range w.Events {
		c.Events = append(c.Events, event{units.SecondsOf(e.At), e.What})
	}
	calm := b.Time
	if b.Disturbance != nil {
		calm = b.Undisturbed
	}
	for i := range w.Takes {
		f := filming{played: p, clock: c, watched: w, take: &w.Takes[i], end: units.Forever, size: b.Size, calm: calm.Time()}
		if i+1 < len(w.Takes) {
			f.end = w.Takes[i+1].Start
		}
		for member, rank := range f.take.Members {
			if lane := slices.IndexFunc(w.Lanes, func(l sim.Lane) bool { return l.Rank == rank }); lane >= 0 {
				f.follow(schedule.Rank(member), &w.Lanes[lane])
			}
		}
	}
	return c
}

// filming puts what one rank receives in one take on a clock.
type filming struct {
	*played
	clock   *clock
	watched *scenarios.Watched
	take    *run.Take
	end     units.Time
	// The vector of this size takes the calm time if nothing fails.
	size units.Bytes
	calm units.Time

	rank schedule.Rank
	// held is the share of the vector that the rank has, and firstFlight the place of its first on the clock.
	held        float64
	firstFlight int
}

// way is the channels from a source to one rank.
type way struct {
	channels []topology.Channel
	source   topology.HostID
	// isLoose is set if it goes on whatever befalls the other sinks.
	isLoose bool
}

func (f *filming) follow(member schedule.Rank, lane *sim.Lane) {
	spans := slices.DeleteFunc(slices.Clone(lane.Received.Spans), func(s sim.Span) bool { return s.Start < f.take.Start || s.Start >= f.end })
	if len(spans) == 0 {
		return
	}
	slices.SortStableFunc(spans, func(a, b sim.Span) int { return cmp.Compare(a.End, b.End) })
	f.rank = lane.Rank
	f.held = 1 - float64(cmp.Or(f.take.Rescued, f.size))/float64(f.size)
	f.firstFlight = len(f.clock.Flights)
	f.note(int(fillSteps*f.held), f.take.Start)
	for _, s := range spans {
		f.receive(f.waysTo(member, s.Peer), s)
	}
	if r := f.take.Outcome.Receipts; r != nil && r.Ended[member] && !r.Died[member] {
		f.note(fillSteps, f.take.Start+r.At[member])
	}
}

// receive shows a transfer only while its way works. A recording has no more than the two ends of one that had
// to wait for a repair, so its bytes are taken to move at the calm rate before the failure, and up to its end.
func (f *filming) receive(ways []way, s sim.Span) {
	if len(ways) == 0 {
		return
	}
	share := min(float64(s.Size)/float64(f.size), 1-f.held)
	cut := f.cutAt(ways[0], s.Start)
	if !s.Stalled && cut >= s.End {
		f.fly(ways[0], s.Start, s.End, share)
		return
	}
	if until := min(cut, s.End); until > s.Start && ways[0].isLoose {
		early := min(share, float64(until-s.Start)/float64(f.calm))
		f.fly(ways[0], s.Start, until, early)
		share -= early
	}
	mended := slices.IndexFunc(ways, func(w way) bool { return f.cutAt(w, s.End) >= s.End })
	if !s.Stalled && mended >= 0 {
		f.fly(ways[mended], max(s.Start, s.End-units.Time(share*float64(f.calm))), s.End, share)
	}
}

func (f *filming) note(degree int, at units.Time) {
	f.clock.Changes = append(f.clock.Changes, [4]float64{float64(f.rank), 0, float64(degree), at.Seconds()})
}

// fly brings a share of the vector. Pieces that follow each other on one way without a visible pause make one flight.
func (f *filming) fly(w way, start, end units.Time, share float64) {
	const visible, lapsOfWhole = 0.01, 14
	// Only its receipt fills a rank to the brim.
	for degree := int(fillSteps*f.held) + 1; degree < fillSteps && float64(degree) <= fillSteps*(f.held+share); degree++ {
		f.note(degree, start+units.Time(float64(end-start)*(float64(degree)/fillSteps-f.held)/share))
	}
	f.held += share
	next := flight{Start: units.SecondsOf(start), End: units.SecondsOf(end), Route: f.route(w.channels), Rank: f.rank, Look: int(w.source)}
	flights := f.clock.Flights
	if last := len(flights) - 1; last >= f.firstFlight && flights[last].Route == next.Route && next.Start-flights[last].End < visible*f.clock.Length {
		next.Start = flights[last].Start
		f.clock.Flights = flights[:last]
	}
	next.Laps = 1 + int(lapsOfWhole*(next.End-next.Start)/f.clock.Length)
	f.clock.Flights = append(f.clock.Flights, next)
}

// waysTo lists how data may come to one of the take's ranks: as planned, and then by each mended tree.
func (f *filming) waysTo(member, peer schedule.Rank) (ways []way) {
	job := &f.take.Job
	to := f.site.NIC(job.Hosts[member], 0)
	if sender := slices.Index(f.take.Members, peer); sender >= 0 {
		return []way{{f.take.Router.Route(nil, f.site.NIC(job.Hosts[sender], 0), to), job.Hosts[sender], true}}
	}
	groups := slices.Clip(job.Schedule.Groups)
	for _, detour := range f.take.Detours {
		groups = append(groups, slices.Concat(detour.Stages...)...)
	}
	for i := range groups {
		if g := &groups[i]; slices.Contains(g.Sinks, member) {
			ways = append(ways, way{f.branch(g.Laid().Channels, to), job.Hosts[g.Sources[0]], g.SendsDatagrams()})
		}
	}
	return ways
}

// branch is the path through a tree to one node.
func (f *filming) branch(tree []topology.Channel, to topology.NodeID) (path []topology.Channel) {
	for _, c := range slices.Backward(tree) {
		if f.site.Target(c) == to {
			path = append(path, c)
			to = f.site.Source(c)
		}
	}
	slices.Reverse(path)
	return path
}

// cutAt is when a way breaks, by a failure that is not over at a time.
func (f *filming) cutAt(w way, at units.Time) units.Time {
	cut := units.Forever
	for _, fault := range f.watched.Faults {
		cables := fault.Cables(f.site.Fabric)
		if fault.Outage() && fault.Until > at && slices.ContainsFunc(w.channels, func(c topology.Channel) bool { return slices.Contains(cables, c.Link()) }) {
			cut = min(cut, fault.At)
		}
	}
	return cut
}
