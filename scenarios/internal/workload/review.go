package workload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
)

// Remembers reports whether the switches pick ways by what has gone before.
func (l *Lineup) Remembers() bool {
	multipath := l.Point.Routing.Multipath
	return l.engine.Can.Packets && (multipath == network.LeastLoaded || multipath == network.Sprayed)
}

// noteJobKeys names the keys of a job that do not apply to some of its cases.
func (l *Lineup) noteJobKeys(cases []Case) {
	p := l.Point
	job := cases[0].Job
	key := cases[0].Key
	for _, use := range spec.KeyUses() {
		if !l.Surveys || use.Setting&(algos.UsesSize|algos.UsesRules) == 0 {
			l.noteUnaffected(cases, use.Key, func(w *Case) bool { return w.Uses(use.Setting) })
		}
	}
	l.noteUnaffected(cases, "algorithm", func(w *Case) bool {
		return !w.Algorithm.Sole || w.Optional || slices.Contains(job.Algorithm, w.Algorithm.Name)
	})
	p.Require(slices.ContainsFunc(cases, func(w Case) bool { return w.Uses(algos.UsesGoal) }), "goal among the algorithms", key+".goal")
	p.Require(job.Barrier == nil, "measurements to compare with, under validate or calibrate", key+".barrier")
	p.Require(job.Chakra != "", key+".chakra", key+".trace")
	p.Require(job.Training != nil, key+".training", key+".fold")
	p.Require(job.Iterations > 1 || key != "job", "several iterations to go between", key+".compute")
	if job.Placement == spec.Cyclic {
		p.Require(job.RanksPerHost > 1, "several ranks_per_host to deal out", key+".placement")
	}
}

func (l *Lineup) noteUnaffected(cases []Case, name string, applies func(*Case) bool) {
	key := cases[0].Key + "." + name
	if !l.Point.Given.Has(key) {
		return
	}
	var labels []string
	for i := range cases {
		if w := &cases[i]; !applies(w) && !slices.Contains(labels, w.Label()) {
			labels = append(labels, w.Label())
		}
	}
	if labels != nil {
		l.Point.Note("%s does not apply to %s", key, strings.Join(labels, ", "))
	}
}

// Review refuses what the engine cannot do, and names the keys outside the jobs that a run does not read.
func (l *Lineup) Review() error {
	l.Point.IgnoresPlanning()
	l.noteHardwareKeys()
	l.noteSections()
	return l.checkEngine()
}

func (l *Lineup) noteHardwareKeys() {
	p := l.Point
	f := &p.Fabric
	onGPU := l.anyJob(func(w *Case) bool { return w.Buffers == spec.OnGPU })
	sharesHosts := l.anyJob(func(w *Case) bool { return w.RanksPerHost > 1 || w.IO.Shared || w.drawn != nil })
	rails := p.Rails > 1
	policy := cmp.Or(f.RailPolicy, hardware.Stripe)
	runsNCCL := l.anyJob(func(w *Case) bool { return w.Uses(algos.UsesProtocol) })
	computes := l.anyJob(func(w *Case) bool { return w.Training != nil || w.Chakra != "" })
	p.Require(computes, "training or chakra in a job", "fabric.gpu.compute")
	p.Require(onGPU || runsNCCL || computes, "buffers: gpu in a job", "fabric.gpu")
	p.Require(runsNCCL, "one of NCCL's algorithms", "fabric.gpu.nccl", "fabric.gpu.nvlink.multicast", "fabric.gpu.nvlink.multicast_rate", "fabric.gpu.nvlink.multicast_latency")
	p.Require(l.anyJob(func(w *Case) bool { return w.Uses(algos.UsesSharp) }), "an allreduce by nccl or nccl_nvls", "fabric.switch.sharp")
	p.Require(l.anyJob(func(w *Case) bool { return !w.Uses(algos.UsesProtocol) }), "an algorithm that is not NCCL's",
		"fabric.host.send_overhead", "fabric.host.recv_overhead", "fabric.host.eager_limit", "fabric.host.handshakes", "fabric.gpu.copy_rate", "fabric.gpu.reduce_rate",
		"fabric.nic.message_rate", "fabric.nic.concurrency")
	p.Require(sharesHosts, "several ranks_per_host", "fabric.host.shared_memory")
	l.noteMulticastKeys()
	p.Require(rails, "several rails", "fabric.rail_policy", "fabric.rail_layout")
	p.Require(rails && (policy == hardware.Stripe || policy == hardware.Hybrid || l.Multicasts()), "several rails and the policy stripe or hybrid", "fabric.rail_window")
	p.Require(rails && policy == hardware.Stripe, "several rails and the policy stripe", "fabric.window_overhead")
	p.Require(f.Host.Transport == hardware.IPoIB, "transport: ipoib", "fabric.host.ipoib")
	p.Require(f.Host.ConnectTime > 0, "a connect_time", "fabric.host.connections")
	p.Require(f.Host.EagerLimit > 0, "an eager_limit", "fabric.host.eager_rate", "fabric.host.unexpected_rate", "fabric.host.zero_copy_limit", "fabric.host.nonblocking_eager_limit")
	p.Require(f.Host.Scratch.FaultRate > 0, "a fault_rate", "fabric.host.scratch")
	p.Require(f.Host.Cache > 0, "a cache", "fabric.host.cache_rate")
	p.Require(f.LevelRates == nil, "removing fabric.level_rates, which replaces it", "fabric.link.rate")
	p.Require(f.LevelLatencies == nil, "removing fabric.level_latencies, which replaces it", "fabric.link.latency")
	p.Require(p.Routing.Multipath == network.Hashed, "fabric.routing: ecmp", "fabric.nic.queue_pairs")
}

func (l *Lineup) noteMulticastKeys() {
	const multicasts = "an algorithm that multicasts"
	p := l.Point
	if p.Multicast.DrawsGroups() {
		p.Require(l.Multicasts(), multicasts, "multicast.rule", "multicast.planner", "multicast.objective", "multicast.budget")
		p.Require(false, "a job that is not in multicast.groups, which have one rank on each host", "job.ranks_per_host")
	} else {
		p.Require(l.Multicasts(), multicasts, "multicast")
	}
	p.Require(l.Multicasts(), multicasts, "fabric.switch.multicast_groups")
	p.Require(false, "the multicast command", "multicast.changes")
	reduces := l.anyJob(func(w *Case) bool { return w.Uses(algos.UsesReduction) })
	p.Require(reduces, "an algorithm that reduces in the switches", "fabric.switch.reduction_trees", "fabric.switch.streams", "fabric.switch.streams_per_port")
}

func (l *Lineup) noteSections() {
	read := []keys.Declared{l.engine.Keys}
	if l.Multicasts() {
		read = append(read, l.Point.PlannerKeys()...)
	}
	for _, w := range l.Cases {
		read = append(read, w.Algorithm.Keys)
	}
	for _, w := range l.background {
		read = append(read, w.Algorithm.Keys)
	}
	l.Point.ReadsSections(read...)
}

func (l *Lineup) checkEngine() error {
	p := l.Point
	known := l.Point.Study.Catalog
	can := l.engine.Can
	for key := range p.Jobs {
		p.Require(can.Lanes, known.EngineThat(func(can network.Abilities) bool { return can.Lanes }), key+".lane")
		p.Require(can.Streams, known.EngineThat(func(can network.Abilities) bool { return can.Streams }), key+".streams")
	}
	if p.Routing.Multipath != network.OnePath && !can.Multipath {
		return settings.Errorf("fabric.routing", "%s routing takes several paths, so it needs %s",
			p.Routing.Name, known.EngineThat(func(can network.Abilities) bool { return can.Multipath }))
	}
	if p.Study.Links && !can.Packets {
		p.Note("the list of all links needs %s", known.EngineThat(func(can network.Abilities) bool { return can.Packets }))
	}
	site, err := p.FirstSite()
	if err != nil || l.engine.Check == nil {
		return err
	}
	return l.engine.Check(catalog.Review{Scenario: p.Scenario, Site: site, Multicasts: l.Multicasts(), Rule: p.Rule, Require: p.Require})
}

// checkRecovery refuses a policy that lacks a setting, and notes the settings that it does not read.
func (l *Lineup) checkRecovery() error {
	p := l.Point
	mode := p.Recovery.Mode
	if mode == recovery.Checkpoint && p.Recovery.Interval == 0 {
		return settings.Errorf("recovery.interval", "give the time between checkpoints, such as 1h")
	}
	if mode == recovery.Blank && p.Job.Training != nil {
		return settings.Errorf("recovery.mode", "training cannot do without a share of its batch; shrink shares it out among the replicas that are left")
	}
	timed := slices.ContainsFunc(p.Failures, func(f spec.Failure) bool { return f.IsTimed() })
	p.Require(timed || mode.Checkpoints(), "a failure that has a time, an mtbf or each", "recovery")
	p.Require(mode.Checkpoints(), "the mode checkpoint or logging", "recovery.interval", "recovery.restart")
	p.Require(mode.Checkpoints() && p.Recovery.Interval > 0, "checkpoints at an interval", "recovery.checkpoint")
	p.Require(mode == recovery.Logging, "the mode logging", "recovery.log_rate")
	p.Require(mode == recovery.Respawn, "the mode respawn", "recovery.respawn")
	p.Require(mode.Recovers() && !mode.Checkpoints(), "the mode blank, shrink or respawn", "recovery.notify")
	p.Require(p.Recovery.Timeout > 0, "a timeout", "recovery.retries")
	p.Require(l.Multicasts(), "an algorithm that multicasts", "recovery.multicast")
	p.Require(slices.ContainsFunc(l.Cases, func(w Case) bool { return w.Algorithm.Operation == algos.Bcast && !w.multicasts() }),
		"a bcast in software", "recovery.adopt_orphans")
	return nil
}
