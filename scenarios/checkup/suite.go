package checkup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/replay"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// The suite. No algorithm is in both parts, and the second has all hosts, but for an alltoall.
const (
	mostFittedRanks, mostAlltoallRanks = 16, 128

	fittedMix = `[
		{operation: pingpong, ranks: 2, size: [8, 128, 1KiB, 8KiB, 64KiB, 512KiB, 2MiB]},
		{operation: stream, ranks: 2, size: [8, 4KiB, 32KiB]},
		{operation: allreduce, algorithm: recursive_doubling, ranks: %[1]d, size: [8, 16KiB, 1MiB]},
		{operation: allgather, algorithm: ring, ranks: %[1]d, size: [64, 64KiB]}]`
	predictedMix = `[
		{operation: barrier, algorithm: bruck, ranks: %[1]d},
		{operation: bcast, algorithm: binomial, ranks: %[1]d, size: [64, 32KiB, 1MiB]},
		{operation: reduce, algorithm: binomial, ranks: %[1]d, size: [64, 256KiB]},
		{operation: allreduce, algorithm: rabenseifner, ranks: %[1]d, size: [32KiB, 2MiB]},
		{operation: gather, algorithm: binomial, ranks: %[1]d, size: 1KiB},
		{operation: alltoall, algorithm: pairwise, ranks: %[2]d, size: [256, 32KiB]}]`
)

// check refuses a document that has more than a fabric, before any process waits for another.
func check(d *scenarios.Document) error {
	for _, key := range []string{"sweep", "background", "failures", "trials", "taken"} {
		if d.Get(key) != nil {
			return d.Blame(settings.Errorf(key, "a checkup measures the cluster as it is; remove the key"))
		}
	}
	return nil
}

// describe completes the scenario, in every process, by what the leader knows of the hosts.
func (e *examination) describe() (err error) {
	var additions [][2]string
	if e.leads() {
		if additions, err = e.additions(); err != nil {
			return err
		}
	}
	if additions, err = team.Broadcast(e.process.Team, additions); err != nil {
		return err
	}
	e.scenario, err = with(e.scenario, additions...)
	return err
}

// with is a copy of a document with other settings.
func with(d *scenarios.Document, settings ...[2]string) (*scenarios.Document, error) {
	changed := *d
	for _, setting := range settings {
		if err := changed.Set(setting[0], setting[1]); err != nil {
			return nil, err
		}
	}
	return &changed, nil
}

func (e *examination) additions() (additions [][2]string, err error) {
	d := e.scenario
	if d.Get("job") != nil {
		e.note("the scenario's job is left aside: the checkup has its own")
		additions = append(additions, [2]string{"job", ""})
	}
	if d.Get("fabric.file") != nil {
		hosts, err := e.findHosts()
		return append(additions, [2]string{"job.hosts", fmt.Sprintf("%q", hosts)}), err
	}
	if rate := dataRate(e.usualPort()); d.Get("fabric.preset") == nil && rate > 0 {
		additions = append(additions, [2]string{"fabric.preset", spec.Generation(rate)})
		if d.Get("fabric.link.rate") == nil {
			additions = append(additions, [2]string{"fabric.link.rate", fmt.Sprintf("%gGb/s", rate/units.Gbps)})
		}
	}
	if d.HasLayout() {
		e.note("the ranks are simulated on the scenario's first hosts, in order; with a dump they are simulated where they ran")
		return additions, nil
	}
	e.note("all hosts are simulated on one switch; with a dump they are simulated where they are")
	return append(additions, [2]string{"fabric.tree", fmt.Sprintf("{down: [%d], up: [1]}", len(e.Stations))}), nil
}

// usualPort is the first rail's of median rate.
func (e *examination) usualPort() device.Port {
	byRate := slices.SortedFunc(slices.Values(e.Stations), func(a, b verbs.Station) int { return int(a.Ports[0].Rate - b.Ports[0].Rate) })
	return byRate[len(byRate)/2].Ports[0]
}

// dataRate takes the line coding off the rate that Linux gives for InfiniBand before EDR.
func dataRate(p device.Port) units.Rate {
	if name, isOld := map[units.Rate]string{10: "SDR", 20: "DDR", 40: "QDR", 56: "FDR"}[p.Rate/units.Gbps]; isOld && p.Link == device.InfiniBand {
		p.Rate, _ = units.ParseRate(name)
	}
	return p.Rate
}

// findHosts lists the stations' hosts as the dump names them.
func (e *examination) findHosts() (string, error) {
	bare, err := with(e.scenario, [2]string{"job", ""})
	if err != nil {
		return "", err
	}
	if e.site, err = study.SiteAt(bare, e.options, nil, 0); err != nil {
		return "", err
	}
	var missing []verbs.Station
	var names []string
	for _, s := range e.Stations {
		host, found := hostOf(e.site, s)
		if !found {
			missing = append(missing, s)
			continue
		}
		if slices.Contains(e.hosts, host) {
			return "", &scenarios.InputError{Err: errors.New("a dump is of use only with ranks on several hosts")}
		}
		e.hosts = append(e.hosts, host)
		names = append(names, e.site.ListHosts([]topology.HostID{host}))
	}
	if missing != nil {
		return "", e.scenario.Blame(settings.Errorf("fabric.file", "the dump lacks %s, by name and by the GUIDs of the ports", replay.HostsOf(missing)))
	}
	return strings.Join(names, ","), nil
}

// hostOf trusts a port's GUID before a name, which a dump has only if the host has told the fabric.
func hostOf(site *sites.Site, s verbs.Station) (_ topology.HostID, found bool) {
	short, _, _ := strings.Cut(s.Host, ".")
	for _, name := range []string{guidOf(s.Ports[0]), s.Host, short} {
		if host, err := site.Inventory().Host(name); err == nil {
			return host, true
		}
	}
	return 0, false
}

func guidOf(p device.Port) string {
	gid := p.GID.As16()
	return fmt.Sprintf("0x%x", gid[8:])
}

func (e *examination) replaySuite(ctx context.Context) error {
	hosts := e.process.Team.Size
	for _, mix := range []string{fmt.Sprintf(fittedMix, min(hosts, mostFittedRanks)), fmt.Sprintf(predictedMix, hosts, min(hosts, mostAlltoallRanks))} {
		plan, err := e.plan(ctx, strings.Join(strings.Fields(mix), " "))
		if err != nil {
			return err
		}
		answer, err := e.Run(e.process, e.Stations, plan)
		if err != nil {
			return err
		}
		e.fitted = len(e.Results)
		e.Results = append(e.Results, answer.Results...)
	}
	return nil
}

const railPolicy = "fabric.rail_policy"

// plan keeps the suite to the first rail, in the replay and in the simulations, until restoreRails.
func (e *examination) plan(ctx context.Context, mix string) (*replay.Plan, error) {
	d, err := with(e.scenario, [2]string{"job.mix", mix})
	if err != nil {
		return nil, err
	}
	plan, err := replay.Prepare(ctx, d, e.options)
	if err != nil || plan.Rails() == 1 {
		return plan, err
	}
	if e.givenPolicy == nil {
		given, _ := e.scenario.Get(railPolicy).(string)
		e.givenPolicy = &given
		if e.scenario, err = with(e.scenario, [2]string{railPolicy, "per_rank"}); err != nil {
			return nil, err
		}
		return e.plan(ctx, mix)
	}
	plan.KeepToFirstRail()
	return plan, nil
}

func (e *examination) restoreRails() error {
	if e.givenPolicy == nil {
		return nil
	}
	return e.Calibration.Fitted.Set(railPolicy, *e.givenPolicy)
}
