package scenarios

import (
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// staged is a workload placed on a site.
type staged struct {
	*workload
	call *algos.Job
}

// stage places the measured job and then the background jobs. One that lists no hosts takes those
// that the jobs before it leave free or, if they leave none, all.
func stage(site *Site, workloads []*workload) ([]staged, error) {
	var reserved []topology.HostID
	servers := make([][]topology.HostID, len(workloads))
	for i, w := range workloads {
		var err error
		if servers[i], err = w.ioHosts(site); err != nil {
			return nil, err
		}
		if !w.IO.Shared {
			reserved = append(reserved, servers[i]...)
		}
	}
	reserved = sortedSet(reserved)
	taken := reserved
	jobs := make([]staged, len(workloads))
	for i, w := range workloads {
		avoided := reserved
		if w.Hosts == nil && site.hasHostsBesides(taken) {
			avoided = taken
		}
		hosts, err := site.place(w.key, w.Job, w.ranks, avoided)
		if err != nil {
			return nil, err
		}
		if i+1 < len(workloads) {
			taken = sortedSet(slices.Concat(taken, hosts))
		}
		jobs[i].workload = w
		if jobs[i].call, err = w.call(site, append(hosts, servers[i]...)); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

// seat gives the ranks of all jobs their places within hosts. Jobs with GPU buffers and those with
// host buffers count apart, since they do not compete for GPUs.
func seat(site *Site, jobs []staged) {
	seatings := map[bool]algos.Seating{}
	for _, job := range jobs {
		onGPU := job.Buffers == OnGPU
		if !onGPU && site.rails == 1 {
			continue
		}
		if seatings[onGPU] == nil {
			seatings[onGPU] = make(algos.Seating, site.Hosts())
		}
		job.call.Seats = seatings[onGPU].Take(job.call.Hosts)
	}
}

// workingSet is a collective's whole vector. A pattern copies and reduces nothing.
func (job staged) workingSet() units.Bytes {
	if !job.uses(algos.UsesElement) {
		return 0
	}
	vector, _ := job.call.Operation.Volume(job.call.OfTeam(0))
	return units.Bytes(vector)
}

// ioHosts picks the hosts that an io pattern writes to.
func (w *workload) ioHosts(site *Site) ([]topology.HostID, error) {
	if !w.uses(algos.UsesServers) {
		return nil, nil
	}
	usable, count := slices.DeleteFunc(hostRange(0, site.Hosts()), func(h topology.HostID) bool { return !site.usable[h] }), max(w.IO.Hosts, 1)
	if count > len(usable) {
		return nil, settings.Errorf(w.key+".io.hosts", "%w: %d hosts are usable", errNoRoom, len(usable))
	}
	if w.IO.Placement != Spread {
		return usable[len(usable)-count:], nil
	}
	servers := make([]topology.HostID, count)
	for i := range servers {
		servers[i] = usable[(i+1)*len(usable)/count-1]
	}
	return servers, nil
}

const leftOutNote = "all leaves out what cannot do the job: "

func (s *study) build(ctx context.Context, p *point, site *Site, job staged) (sim.Job, error) {
	var err error
	if job.planner != "" {
		if job.call.Multicast, err = s.multicastNetwork(ctx, p, site, job.planner); err != nil {
			return sim.Job{}, err
		}
	}
	built, err := job.algorithm.Schedule(job.call)
	if ctx.Err() != nil {
		return sim.Job{}, ctx.Err()
	}
	if err != nil && job.optional {
		s.notes.add(leftOutNote + job.label())
		return sim.Job{}, errLeftOut
	}
	if err != nil && job.planner != "" && !site.Health.AllLinksUp() {
		return sim.Job{}, settings.Errorf(job.key+".algorithm", "%w: %w", errNoRoom, err)
	}
	if err != nil {
		return sim.Job{}, settings.Errorf(job.key+".algorithm", "%s cannot do this job: %w", job.algorithm.Name, err)
	}
	return sim.Job{Schedule: built, Hosts: job.call.Hosts, Seats: job.call.Seats, WorkingSet: job.workingSet(), Iterations: job.Iterations, Compute: job.Compute, OnGPU: job.Buffers == OnGPU, Lane: uint8(job.Lane)}, nil
}
