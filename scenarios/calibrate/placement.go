package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// placer gives a job the ranks, groups and hosts that a point ran on. What neither its file nor the
// scenario states is an error, since a wrong placement gives a plausible time.
type placer struct {
	measure.Layout
	library  measure.Library
	hosts    string
	replayed bool
	bed      *testbed
	job      *spec.Job
	notes    []string
}

func place(bed *testbed, job *spec.Job, point *measure.Point) (notes []string, err error) {
	p := placer{Layout: point.Layout, library: point.Library, hosts: point.Hosts, replayed: point.EagerLimit > 0, bed: bed, job: job}
	if p.Split == measure.NotSplit {
		job.Group = nil
	}
	for _, step := range []func() error{p.setRanks, p.setGroup, p.setHosts, p.nameHosts} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p.notes, nil
}

func (p *placer) note(format string, details ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, details...))
}

func (p *placer) setRanks() (err error) {
	switch {
	case p.Ranks > schedule.MaxRanks:
		return fmt.Errorf("the ranks are over the limit of %d", schedule.MaxRanks)
	case p.Ranks > 0:
	case len(p.job.Ranks) == 1:
		p.Ranks = p.job.Ranks[0]
	case len(p.job.Ranks) == 0 && p.job.Hosts != nil:
		p.Ranks, err = p.bed.Room(p.job)
	default:
		return errors.New("the file does not say how many ranks ran; set job.ranks to that one number and job.ranks_per_host " +
			"to those on each host, as in --set job.ranks=64 --set job.ranks_per_host=32")
	}
	p.job.Ranks = []int{p.Ranks}
	return err
}

func (p *placer) setGroup() error {
	switch {
	case p.Group != measure.Group{}:
		p.job.Group = &spec.Group{Size: p.Group.Size, Stride: p.Group.Stride}
	case p.Split == measure.IsSplit && p.job.Group == nil:
		return errors.New("the ranks were split into groups, but the file does not list them all; " +
			"set job.group, as in --set job.group.stride=8 for one GPU of each host")
	case p.Paired && p.Ranks%2 != 0:
		return fmt.Errorf("the test runs pairs, so job.ranks must be even, not %d", p.Ranks)
	case p.Paired && p.Ranks > 2 && p.job.Operation[0] == "pingpong":
		p.job.Group = &spec.Group{Size: 2, Stride: p.Ranks / 2}
	}
	size := groupOf(p.job).Size
	if implied := p.Communicator; implied.Most > 0 && !implied.Holds(size) {
		p.note("its bus bandwidths fit a call on %s ranks, not %d; check job.ranks and job.group", describe(implied), size)
	}
	return nil
}

func describe(r measure.Range) string {
	switch r.Most {
	case r.Least:
		return fmt.Sprint(r.Least)
	case schedule.MaxRanks:
		return fmt.Sprintf("%d or more", r.Least)
	}
	return fmt.Sprintf("%d to %d", r.Least, r.Most)
}

func (p *placer) setHosts() error {
	if p.RanksPerHost > 0 {
		p.adopt(p.Layout)
		return nil
	}
	isUnplaced := p.library == measure.MPI && p.Launch == nil && p.job.RanksPerHost == 0
	if p.Ranks == 2 && (p.Paired || isUnplaced) {
		p.placeLonePair()
		return nil
	}
	if err := p.checkRanksPerHost(); err != nil {
		return err
	}
	switch {
	case p.Launch != nil:
		within, err := p.Within(max(p.job.RanksPerHost, 1), p.job.Placement == spec.Cyclic)
		p.adopt(within)
		return err
	case p.Paired && p.job.RanksPerHost > p.Ranks/2 && !p.scenarioIsOfThisRun():
		p.job.RanksPerHost = p.Ranks / 2
		p.note("job.ranks_per_host would put partners on one host, so senders and receivers get a host each; " +
			"if they did share one, set job.ranks too")
	}
	return nil
}

// nameHosts puts the ranks on the hosts that the file names, unless the scenario lists others.
func (p *placer) nameHosts() error {
	site := p.bed.Site
	if p.hosts == "" || p.job.Hosts != nil || p.replayed && site.Tree != nil { // A generated fabric has no real names.
		return nil
	}
	var list spec.HostList
	err := list.UnmarshalText([]byte(p.hosts))
	if err == nil {
		_, err = site.ResolveHosts(list)
	}
	switch {
	case err != nil && p.replayed:
		p.note("its ranks are put on the fabric's first hosts, since %v", err)
	case err != nil:
		return fmt.Errorf("host_list: %w", err)
	default:
		p.job.Hosts = list
		if p.job.Placement != spec.Cyclic {
			p.job.Placement = spec.Block
		}
	}
	return nil
}

func (p *placer) adopt(l measure.Layout) {
	p.job.RanksPerHost = l.RanksPerHost
	switch {
	case l.Cyclic:
		p.job.Placement = spec.Cyclic
	case p.job.Placement == spec.Cyclic && p.library != measure.Unstated: // A table gives only the count.
		p.job.Placement = spec.Block
	}
}

// scenarioIsOfThisRun is false for a scenario that may serve runs of several sizes.
func (p *placer) scenarioIsOfThisRun() bool { return slices.Equal(p.bed.Job.Ranks, []int{p.Ranks}) }

// placeLonePair follows the custom of tests between two ranks, which is to time the network.
func (p *placer) placeLonePair() {
	if p.library == measure.MPI && p.job.RanksPerHost > 0 && p.scenarioIsOfThisRun() {
		return
	}
	if p.library == measure.MPI && p.job.RanksPerHost != 1 {
		p.note("its two ranks are put on two hosts; if they shared one, set job.ranks=2 and job.ranks_per_host=2")
	}
	p.job.RanksPerHost = 1
}

// checkRanksPerHost sees that the scenario says what the file does not.
func (p *placer) checkRanksPerHost() error {
	perHost := p.job.RanksPerHost
	// A job that the scenario describes has one rank a host by default, as under `run`.
	described := p.library == measure.MPI && !p.Paired && (len(p.bed.Job.Ranks) == 1 || p.job.Hosts != nil)
	switch {
	case perHost > 0:
		if p.PerHostChoices != nil && p.job.Placement != spec.Cyclic && !slices.Contains(p.PerHostChoices, perHost) {
			return fmt.Errorf("job.ranks_per_host is %d, which does not give the ranks that the file lists their hosts", perHost)
		}
	case p.Ranks == 1:
	case described || p.library == measure.Unstated:
		p.note("each rank has a host of its own; if they shared hosts, set job.ranks_per_host")
	default:
		return fmt.Errorf("the file does not say how its %d ranks were placed; set job.ranks_per_host to those on each host, "+
			"as in --set job.ranks_per_host=8", p.Ranks)
	}
	return nil
}

// groupOf is the shape of a placed job's groups. One that has none is a single group.
func groupOf(job *spec.Job) spec.Group {
	var asked spec.Group
	if job.Group != nil {
		asked = *job.Group
	}
	stride := max(asked.Stride, 1)
	return spec.Group{Size: cmp.Or(asked.Size, max(job.Ranks[0]/stride, 1)), Stride: stride}
}

func hostsOf(job *spec.Job) int {
	perHost := max(job.RanksPerHost, 1)
	return (job.Ranks[0] + perHost - 1) / perHost
}
