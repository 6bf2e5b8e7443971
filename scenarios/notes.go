package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/sim/hardware"
)

// notes collects remarks on settings that have no effect, since none may be ignored in silence.
type notes struct {
	mutex sync.Mutex
	texts map[string]bool
	// warnings are those of the texts that say what is wrong with a fabric, in the order found.
	warnings []string
	// unsent are those that the ledger has not been given.
	unsent []string
	// matters says, of each key that was given and needs something, whether any point has it.
	matters map[need]bool
}

// need is a key, and what it needs to have an effect.
type need struct{ key, what string }

func (n *notes) add(text string) { n.record(text, false) }

func (n *notes) warn(text string) { n.record(text, true) }

func (n *notes) record(text string, warning bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.texts == nil {
		n.texts = map[string]bool{}
	}
	if n.texts[text] {
		return
	}
	if n.texts[text], n.unsent = true, append(n.unsent, text); warning {
		n.warnings = append(n.warnings, text)
	}
}

// fresh gives the texts that are new since its last call.
func (n *notes) fresh() (texts []string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	texts, n.unsent = n.unsent, nil
	return texts
}

// require records whether a key, if the user gave it, has what it needs at a point.
func (n *notes) require(p *point, met bool, what string, keys ...string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.matters == nil {
		n.matters = map[need]bool{}
	}
	for _, key := range keys {
		if p.tree.Has(key) {
			n.matters[need{key, what}] = n.matters[need{key, what}] || met
		}
	}
}

func (n *notes) list() []string {
	for need, met := range n.matters {
		if !met {
			n.add(fmt.Sprintf("%s has no effect without %s", need.key, need.what))
		}
	}
	return slices.Sorted(maps.Keys(n.texts))
}

var jobKeys = []struct {
	key     string
	setting algos.Settings
}{
	{"size", algos.UsesSize}, {"element", algos.UsesElement}, {"root", algos.UsesRoot}, {"segment", algos.UsesSegment},
	{"fanout", algos.UsesFanout}, {"offset", algos.UsesOffset}, {"flows", algos.UsesFlows}, {"io", algos.UsesServers},
}

// aboutJob names the job keys that do not apply to some of a job's cases.
func (n *notes) aboutJob(p *point, cases []workload) {
	job, key := cases[0].Job, cases[0].key
	unaffected := func(name string, applies func(*workload) bool) {
		var names []string
		for i := 0; i < len(cases) && p.tree.Has(key+"."+name); i++ {
			if label := cases[i].label(); !applies(&cases[i]) && !slices.Contains(names, label) {
				names = append(names, label)
			}
		}
		if names != nil {
			n.add(fmt.Sprintf("%s.%s does not apply to %s", key, name, strings.Join(names, ", ")))
		}
	}
	for _, k := range jobKeys {
		unaffected(k.key, func(w *workload) bool { return w.uses(k.setting) })
	}
	unaffected("rules", func(w *workload) bool { return w.algorithm.Name == defaultAlgorithm })
	n.require(p, slices.ContainsFunc(cases, func(w workload) bool { return w.algorithm.Name == goalAlgorithm }), "goal among the algorithms", key+".goal")
	unaffected("algorithm", func(w *workload) bool {
		return w.algorithm.Name != soleAlgorithm || w.optional || slices.Contains(job.Algorithm, soleAlgorithm)
	})
	n.require(p, job.Iterations > 1 || key != "job", "several iterations to go between", key+".compute")
	if job.Placement == Cyclic {
		n.require(p, job.RanksPerHost > 1, "several ranks_per_host to deal out", key+".placement")
	}
}

func (w *workload) label() string {
	return strings.TrimSuffix(w.algorithm.Operation.Name+" "+w.algorithm.Name, " "+soleAlgorithm)
}

// aboutRun names the keys outside the job that a run does not read.
func (n *notes) aboutRun(r *runs) {
	p, f := r.point, &r.point.Fabric
	var onGPU, sharesHosts bool
	for _, w := range append(slices.Clip(r.background), &r.cases[0]) {
		onGPU, sharesHosts = onGPU || w.Buffers == OnGPU, sharesHosts || w.RanksPerHost > 1 || w.IO.Shared
	}
	rails, policy := p.rails > 1, cmp.Or(f.RailPolicy, hardware.Stripe)
	n.aboutPlanningKeys(p)
	n.require(p, onGPU, "buffers: gpu in a job", "fabric.gpu")
	n.require(p, sharesHosts, "several ranks_per_host", "fabric.host.shared_memory")
	n.require(p, r.multicasts(), "an algorithm that multicasts", "multicast", "fabric.switch.multicast_groups")
	n.require(p, false, "the multicast command", "multicast.groups", "multicast.group_size", "multicast.changes")
	n.require(p, rails, "several rails", "fabric.rail_policy", "fabric.rail_layout")
	n.require(p, rails && (policy == hardware.Stripe || policy == hardware.Hybrid), "several rails and the policy stripe or hybrid", "fabric.rail_window")
	n.require(p, rails && policy == hardware.Stripe, "several rails and the policy stripe", "fabric.window_overhead")
	n.require(p, f.Host.Transport == hardware.IPoIB, "transport: ipoib", "fabric.host.ipoib")
	n.require(p, f.Host.ConnectTime > 0, "a connect_time", "fabric.host.connections")
	n.require(p, f.Host.EagerLimit > 0, "an eager_limit", "fabric.host.eager_rate", "fabric.host.unexpected_rate", "fabric.host.zero_copy_limit")
	n.require(p, f.Host.Scratch.FaultRate > 0, "a fault_rate", "fabric.host.scratch")
	n.require(p, f.Host.Cache > 0, "a cache", "fabric.host.cache_rate")
	n.require(p, f.LevelRates == nil, "removing fabric.level_rates, which replaces it", "fabric.link.rate")
}

func (r *runs) multicasts() bool {
	return slices.ContainsFunc(r.cases, func(w workload) bool { return w.planner != "" }) ||
		slices.ContainsFunc(r.background, func(w *workload) bool { return w.planner != "" })
}

// aboutStill names the failures that only a run follows.
func (n *notes) aboutStill(p *point) {
	for i := range p.Failures {
		n.require(p, !p.Failures[i].isTimed(), "the run command, since it is timed", fmt.Sprintf("failures[%d]", i))
	}
}

func (n *notes) aboutPlanningKeys(p *point) {
	n.require(p, false, "the compare or capacity command", planningKeys...)
}

// siteKeys are those that say what is cabled to what, and which parts are down. Every question reads them.
var siteKeys = []string{
	"format", "description", "seed", "trials", "failures", "fabric.preset", "fabric.tree", "fabric.fat_tree", "fabric.file", "fabric.nics",
	"fabric.edits", "fabric.rails", "fabric.rail_layout",
}

// aboutOthersThan names every key that a question does not read, given those that it reads besides the site's.
func (n *notes) aboutOthersThan(p *point, read ...string) {
	n.aboutStill(p)
	n.aboutPlanningKeys(p)
	n.require(p, p.rails > 1, "several rails", "fabric.rail_layout")
	n.require(p, false, "the run command", p.tree.KeysOutside(slices.Concat(siteKeys, planningKeys, read))...)
}

// aboutRoutings warns of a sweep whose points are not routed alike, though it does not say so.
func (n *notes) aboutRoutings(points []*point) {
	for _, p := range points {
		if first := points[0]; p.routing.Name != first.routing.Name && !p.tree.Has("fabric.routing") && !first.tree.Has("fabric.routing") {
			n.add(fmt.Sprintf("some points are routed by %s and others by %s; fabric.routing: %s routes all alike", first.routing.Name, p.routing.Name, graphRouting))
			return
		}
	}
}

// aboutPlanning names the keys that planning multicasts does not read.
func (n *notes) aboutPlanning(p *point) {
	n.aboutOthersThan(p, "multicast", "fabric.switch.multicast_groups", "job.ranks", "job.ranks_per_host", "job.hosts", "job.placement", "job.root")
	n.require(p, p.rule == multicast.Table, "multicast.rule: table", "fabric.switch.multicast_groups")
	n.require(p, slices.ContainsFunc(p.planners(), searches) && p.Multicast.Changes == nil, "a planner that searches, such as backtracking, and no changes", "multicast.budget")
}

func searches(planner string) bool {
	return !slices.Contains([]string{"greedy", "largest_first", "opensm"}, planner)
}
