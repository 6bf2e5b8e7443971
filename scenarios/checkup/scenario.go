package checkup

import (
	"cmp"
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
	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/units"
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
	if rate := e.usualRate(); d.Get("fabric.preset") == nil && rate > 0 {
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

// usualRate is the median data rate of the first rail's ports.
func (e *examination) usualRate() units.Rate {
	byRate := slices.SortedFunc(slices.Values(e.Stations), func(a, b verbs.Station) int { return cmp.Compare(a.Ports[0].Rate, b.Ports[0].Rate) })
	median := byRate[len(byRate)/2].Ports[0]
	if median.Link == device.InfiniBand {
		return ibdiag.DataRate(median.Rate)
	}
	return median.Rate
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
