package workload

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
)

// Staged is a workload placed on a site.
type Staged struct {
	*Case
	Call *algos.Job
	// MayUseSoftware lets unicasts stand in for multicasts that failures keep from some hosts.
	MayUseSoftware bool
}

// stage places the measured job and then the background jobs. One that lists no hosts takes those
// that the jobs before it leave free or, if they leave none, all.
func (l *Lineup) stage(site *sites.Site, measured *Case) ([]Staged, error) {
	workloads := append([]*Case{measured}, l.background...)
	reserved, err := site.Taken(&l.Point.Taken)
	if err != nil {
		return nil, err
	}
	servers := make([][]topology.HostID, len(workloads))
	for i, w := range workloads {
		if servers[i], err = w.ioHosts(site); err != nil {
			return nil, err
		}
		if !w.IO.Shared {
			reserved = append(reserved, servers[i]...)
		}
	}
	reserved = lists.Set(reserved)
	taken := reserved
	jobs := make([]Staged, len(workloads))
	for i, w := range workloads {
		avoided := reserved
		if w.Hosts == nil && site.HasHostsBesides(taken) {
			avoided = taken
		}
		if w.Placement == spec.Packed && w.Hosts == nil { // A scheduler gives no host to two jobs.
			avoided = lists.Set(slices.Concat(taken, listedBy(site, workloads)))
		}
		hosts, err := site.Place(w.Key, w.Job, w.Ranks, avoided)
		if err != nil {
			return nil, err
		}
		if i+1 < len(workloads) {
			taken = lists.Set(slices.Concat(taken, hosts))
		}
		if w.drawn != nil {
			if w, hosts, err = w.inDrawnGroups(site, hosts); err != nil {
				return nil, err
			}
		}
		jobs[i].Case = w
		if jobs[i].Call, err = w.call(site, append(hosts, servers[i]...)); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

// listedBy gives the hosts that some jobs name. Placing those jobs finds the faults in their lists.
func listedBy(site *sites.Site, jobs []*Case) (hosts []topology.HostID) {
	for _, w := range jobs {
		listed, _ := site.ResolveHosts(w.Hosts)
		hosts = append(hosts, listed...)
	}
	return hosts
}

// inDrawnGroups is the case with a rank for each member of each group.
func (w *Case) inDrawnGroups(site *sites.Site, hosts []topology.HostID) (*Case, []topology.HostID, error) {
	groups, err := site.DrawGroups(w.drawn, lists.Set(hosts))
	if err != nil {
		return nil, nil, err
	}
	grouped := *w
	grouped.Job = new(*w.Job)
	grouped.Group = &spec.Group{Size: len(groups[0])}
	return &grouped, slices.Concat(groups...), nil
}

// seat gives the ranks of all jobs their places within hosts. Jobs with GPU buffers and those with
// host buffers count apart, since they do not compete for GPUs.
func seat(site *sites.Site, jobs []Staged) {
	seatings := map[bool]algos.Seating{}
	for _, job := range jobs {
		onGPU := job.Buffers == spec.OnGPU
		if !onGPU && site.MostRails == 1 {
			continue
		}
		if seatings[onGPU] == nil {
			seatings[onGPU] = make(algos.Seating, site.Hosts())
		}
		job.Call.Seats = seatings[onGPU].Take(job.Call.Hosts)
	}
}

// ioHosts picks the hosts that an io pattern writes to.
func (w *Case) ioHosts(site *sites.Site) ([]topology.HostID, error) {
	if !w.Uses(algos.UsesServers) {
		return nil, nil
	}
	usable := slices.DeleteFunc(lists.Hosts(0, site.Hosts()), func(h topology.HostID) bool { return !site.IsUsable(h) })
	count := max(w.IO.Hosts, 1)
	if count > len(usable) {
		return nil, settings.Errorf(w.Key+".io.hosts", "%w: %d hosts are usable", sites.ErrNoRoom, len(usable))
	}
	if w.IO.Placement != spec.Spread {
		return usable[len(usable)-count:], nil
	}
	servers := make([]topology.HostID, count)
	for i := range servers {
		servers[i] = usable[(i+1)*len(usable)/count-1]
	}
	return servers, nil
}
