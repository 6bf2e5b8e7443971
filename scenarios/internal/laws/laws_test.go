package laws

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/steps"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// law judges a scenario, given its result.
type law struct {
	name  string
	check func(s scenario, r *scenarios.Result) error
}

var laws = []law{
	{"conservation: data needs a live holder", needsLiveHolder},
	{"irrelevance: a failure after the end", failureAfterTheEnd},
	{"irrelevance: a failure of an unused host", failureOfIdleHost},
	{"irrelevance: a failure of an unused switch", failureOfIdleSwitch},
	{"irrelevance: an edit that changes nothing", emptyEdit},
	{"irrelevance: a recovery mode with no failure", idleRecovery},
	{"irrelevance: a job on other hosts and links", distantJob},
	{"irrelevance: the names of entries", renamedEntries},
	{"continuity: a rate lowered by 1%", slightlySlower},
	{"continuity: one more iteration", oneMoreIteration},
	{"accounting", accounts},
	{"agreement: every iteration", agreesWithEveryIteration},
	{"agreement: every step", agreesWithEveryStep},
	{"agreement: folded calls", agreesFolded},
	{"honest summaries: runs", honestRuns},
	{"honest summaries: multicasts", honestPlans},
}

// The errors that are allowed: of rounding, and of extending a steady state.
const (
	rounding  = 1e-9
	extension = 1e-3
)

func differs[F ~float64](a, b F, share float64) bool {
	return math.Abs(float64(a-b)) > share*math.Max(math.Abs(float64(a)), math.Abs(float64(b)))+2e-12
}

// mayBeExtended reports whether not all iterations need have been simulated.
func (s scenario) mayBeExtended() bool { return s.number("job.iterations") > 12 }

// sameAnswer checks that a change to a scenario leaves its answer as it was.
func sameAnswer(r *scenarios.Result, changed scenario, change settings.Value) error {
	other, err := changed.run()
	if err != nil {
		return err
	}
	share := rounding
	if changed.mayBeExtended() {
		share = extension
	}
	// Events elsewhere may change the order of simultaneous ones, and so who waits for whom.
	if changed.has("background") && (r.Parts.Contention > 0 || changed.has("job.ranks_per_host")) {
		share += max(0.01, float64(r.Parts.Contention/r.Time))
	}
	if other.Status != r.Status || differs(other.Time, r.Time, share) || differs(other.LowerBound, r.LowerBound, 50*share) {
		return fmt.Errorf("%s at %v (bound %v) becomes %s at %v (bound %v) with %s",
			r.Status, r.Time, r.LowerBound, other.Status, other.Time, other.LowerBound, settings.Inline(change))
	}
	return nil
}

func sameWithEach(s scenario, r *scenarios.Result, key string, entries ...table) error {
	for _, entry := range entries {
		if err := sameAnswer(r, s.adding(key, entry), entry); err != nil {
			return err
		}
	}
	return nil
}

func operationOf(r *scenarios.Result) *algos.Operation {
	operation, _ := catalog.Operation(r.Operation)
	return cmp.Or(operation, steps.Algorithm(r.Operation, "", 0).Operation)
}

// wholeTime is the time on the clock, of which a ping-pong reports half.
func wholeTime(r *scenarios.Result) scenarios.Seconds {
	if operationOf(r).RoundTrip {
		return 2 * r.Time
	}
	return r.Time
}

func needsLiveHolder(s scenario, r *scenarios.Result) error {
	operation := operationOf(r)
	mode := s.get("recovery.mode")
	if !operation.FromRoot || r.Status != scenarios.OK || r.Disturbance == nil || s.has("job.group") || mode != "blank" && mode != "shrink" {
		return nil
	}
	if dead, _ := hostlist.Expand("[" + r.Fates.Died + "]"); slices.Contains(dead, strconv.Itoa(s.number("job.root"))) {
		return errors.New("the job finished without its root")
	}
	return nil
}

func failureAfterTheEnd(s scenario, r *scenarios.Result) error {
	if r.Status != scenarios.OK && r.Disturbance == nil {
		return nil
	}
	later := picoseconds(1.01*wholeTime(r) + 1e-9)
	return sameWithEach(s, r, "failures", table{"random_hosts": 2, "at": later}, table{"random_switches": 1, "at": later})
}

// idleLeaf finds a leaf switch that no job has a host under, with its hosts.
func (s scenario) idleLeaf() (leaf string, hosts list, err error) {
	m, err := s.machine()
	if err != nil {
		return "", nil, err
	}
	busy := s.list("job.hosts")
	for _, job := range s.list("background") {
		busy = slices.Concat(busy, scenario{job.(table)}.list("hosts"))
	}
	// Idle hosts may be called on as spares, and a job with no list of hosts takes them all.
	takesSpares := s.anyFailure(isTimed) && slices.Contains(list{"respawn", "checkpoint", "logging"}, s.get("recovery.mode"))
	listsNone := func(job settings.Value) bool { return job.(table)["hosts"] == nil }
	if takesSpares || !s.has("job.hosts") || slices.ContainsFunc(s.list("background"), listsNone) {
		return "", nil, errNoAnswer
	}
	node := m.Target(m.Ports(m.NIC(topology.HostID(m.Hosts()-1), 0))[0])
	for _, c := range m.Ports(node) {
		if m.IsSwitch(m.Target(c)) {
			continue
		}
		name := m.HostName(m.HostOf(m.Target(c)))
		if slices.Contains(busy, settings.Value(name)) {
			return "", nil, errNoAnswer
		}
		if !slices.Contains(hosts, settings.Value(name)) {
			hosts = append(hosts, name)
		}
	}
	return m.NodeName(node), hosts, nil
}

func failureOfIdleHost(s scenario, r *scenarios.Result) error {
	leaf, hosts, err := s.idleLeaf()
	if err != nil {
		return err
	}
	m, _ := s.machine()
	link := list{m.NodeName(m.NIC(topology.HostID(m.Hosts()-1), 0)), leaf}
	early, late := picoseconds(wholeTime(r)/3), picoseconds(wholeTime(r)/2+1e-9)
	return sameWithEach(s, r, "failures",
		table{"hosts": hosts[0], "at": early, "until": late}, table{"hosts": hosts[0], "at": early, "slowdown": 2}, table{"link": link, "at": early}, table{"link": link})
}

func failureOfIdleSwitch(s scenario, r *scenarios.Result) error {
	leaf, _, err := s.idleLeaf()
	// Around other failures, routes may dip through any leaf.
	if err != nil || s.anyFailure(func(f table) bool { return f["random_hosts"] == nil && f["rate"] == nil }) {
		return err
	}
	// So may the trees of several groups, which keep out of each other's way.
	if r.Planner != "" && (s.has("job.group") || s.has("multicast.groups") || s.has("background")) {
		return nil
	}
	at := wholeTime(r)/4 + 1e-9
	return sameWithEach(s, r, "failures", table{"switch": leaf, "at": picoseconds(at), "until": picoseconds(2 * at), "every": picoseconds(3 * at)})
}

func emptyEdit(s scenario, r *scenarios.Result) error {
	m, err := s.machine()
	if err != nil {
		return err
	}
	rate := exactRate(m.Spec(m.Ports(0)[0].Link()).Rate)
	for _, edits := range []list{
		{table{"add_hosts": 0}, table{"set_rate": rate, "level": 0}},
		{table{"add_spines": 1, "more_ports": true}, table{"remove_spines": 1}},
	} {
		if err := sameAnswer(r, s.adding("fabric.edits", edits...), edits); err != nil {
			return err
		}
	}
	return nil
}

func idleRecovery(s scenario, r *scenarios.Result) error {
	if s.anyFailure(isTimed) || s.has("recovery") {
		return nil
	}
	for _, policy := range []table{{"mode": "shrink"}, {"mode": "checkpoint", "interval": picoseconds(r.Time/3 + 1e-9)}} {
		if err := sameAnswer(r, s.with("recovery", policy), policy); err != nil {
			return err
		}
	}
	return nil
}

func distantJob(s scenario, r *scenarios.Result) error {
	_, hosts, err := s.idleLeaf()
	if err != nil || r.Status != scenarios.OK {
		return err
	}
	// Failures may send its traffic round other leaves, or leave it no room.
	if s.anyFailure(func(f table) bool { return !isTimed(f) || f["random_hosts"] == nil && f["rate"] == nil }) {
		return nil
	}
	return sameWithEach(s, r, "background", table{"operation": "shift", "size": "48KiB", "hosts": hosts, "compute": picoseconds(r.Time / 20)})
}

func renamedEntries(s scenario, r *scenarios.Result) error {
	for _, key := range []string{"engine", "fabric.routing"} {
		if name, given := s.get(key).(string); given {
			if err := sameAnswer(r, s.with(key, name+copySuffix), key); err != nil {
				return err
			}
		}
	}
	return nil
}

// isSmooth is false where a moment's difference decides whether a transfer meets a failure, a loss or a burst of traffic.
func (s scenario) isSmooth() bool {
	return !s.anyFailure(isTimed) && !s.has("packet.loss") && !s.has("background")
}

func slightlySlower(s scenario, r *scenarios.Result) error {
	m, err := s.machine()
	if err != nil || !s.isSmooth() || r.Status != scenarios.OK {
		return err
	}
	rate := exactRate(0.99 * m.Spec(m.Ports(0)[0].Link()).Rate)
	// Beyond that, the time spent waiting for other transfers may hang on who comes first.
	allowed := scenarios.Seconds(1.0102)
	if r.Packets != nil { // A packet also waits before each faster link, until its tail can keep up.
		allowed *= allowed
	}
	dip := table{"random_links": "100%", "level": 0, "rate": rate, "at": picoseconds(r.Time / 2)}
	for _, slower := range []scenario{s.adding("fabric.edits", table{"set_rate": rate, "level": 0}), s.adding("failures", dip)} {
		other, err := slower.run()
		if err != nil {
			return err
		}
		waits := max(r.Parts.Contention, other.Parts.Contention)
		if waits > 0 && r.Packets != nil { // Queues off the critical path decide what is on it.
			waits = max(waits, r.Time/10)
		}
		if s.has("job.ranks_per_host") { // Copies within a host wait for a processor.
			waits += other.Parts.Host
		}
		if other.Status != scenarios.OK || other.Time > r.Time*allowed+waits+1e-11 {
			return fmt.Errorf("%v becomes %v at %s: %s", r.Time, other.Time, rate, slower)
		}
	}
	return nil
}

func oneMoreIteration(s scenario, r *scenarios.Result) error {
	count := s.number("job.iterations")
	if !s.isSmooth() || r.Status != scenarios.OK || count < 2 {
		return nil
	}
	more, err := s.with("job.iterations", count+1).run()
	if err != nil {
		return err
	}
	once, err := s.with("job.iterations", 2).run()
	if err != nil {
		return err
	}
	// Ranks that run ahead send more from early on, which may change who waits for whom all through the run.
	noise := extension*r.Time + r.Parts.Contention/20
	if cost := more.Time - r.Time; cost < -noise || cost > 2*max(once.Time, r.Time/scenarios.Seconds(count))+noise {
		return fmt.Errorf("%d iterations take %v, and one more %v", count, r.Time, more.Time)
	}
	return nil
}

func accounts(_ scenario, r *scenarios.Result) error {
	if r.Status != scenarios.OK {
		return nil
	}
	p := r.Parts
	parts := []scenarios.Seconds{p.Latency, p.Transfer, p.Contention, p.Host, p.Compute, p.Bubble, p.Failures}
	if sum := p.Latency + p.Transfer + p.Contention + p.Host + p.Compute + p.Bubble + p.Failures; slices.Min(parts) < 0 || differs(sum, r.Time, rounding) {
		return fmt.Errorf("the parts of %v are %v", r.Time, parts)
	}
	if err := accountsOfWorkload(r); err != nil {
		return err
	}
	if r.LowerBound < 0 || r.LowerBound > r.Time*(1+rounding) {
		return fmt.Errorf("the bound on %v is %v", r.Time, r.LowerBound)
	}
	shares := []float64{*cmp.Or(r.CommunicationShare, new(0.0)), cmp.Or(r.Busiest, new(run.LinkLoad)).Utilisation}
	if r.Disturbance != nil {
		shares = append(shares, r.Goodput, 1/r.Slowdown)
	}
	if d := r.Delivery; d != nil && (d.Coverage != 1 || d.Delivered > r.Time*(1+rounding)+1e-11 || d.P99 != nil && *d.P99 > d.Delivered) {
		return fmt.Errorf("a broadcast that ends well at %v has %+v", r.Time, d)
	}
	if !(slices.Min(shares) >= 0 && slices.Max(shares) <= 1) {
		return fmt.Errorf("the shares are %v", shares)
	}
	_, err := json.Marshal(r)
	return err
}

func accountsOfWorkload(r *scenarios.Result) error {
	w := r.Workload
	if w == nil {
		return nil
	}
	whole := w.StepTime * scenarios.Seconds(max(r.Iterations, 1))
	if min(w.Compute, w.Bubble, w.Exposed) < 0 || differs(w.Compute+w.Bubble, w.Perfect, rounding) || differs(w.Perfect+w.Exposed, whole, rounding) {
		return fmt.Errorf("%v are divided as %+v", whole, w)
	}
	if k := w.ByKind; k != nil && differs(k.Tensor+k.Context+k.Expert+k.Pipeline+k.Data+w.Perfect, whole, rounding) {
		return fmt.Errorf("%v exposed are divided as %+v", w.Exposed, k)
	}
	return nil
}

func agreesWithEveryIteration(s scenario, r *scenarios.Result) error {
	// A checkpoint ends a plain simulation, which then loses the overlap of its iterations.
	if mode := s.get("recovery.mode"); mode == "checkpoint" || mode == "logging" {
		return nil
	}
	// A sample of noisy iterations has an error of its own.
	if s.has("job.jitter") && s.mayBeExtended() {
		return nil
	}
	// Ranks that only compute run ahead, which changes the iteration that a recovery goes back to.
	if r.Operation == "pingpong" && s.has("job.compute") && s.has("recovery.mode") {
		return nil
	}
	plain, err := s.runAll(scenarios.Options{EveryIteration: true})
	if err != nil {
		return err
	}
	if p := &plain[0]; p.Status != r.Status || differs(p.Time, r.Time, extension) {
		return fmt.Errorf("it is %s at %v, but %s at %v with every iteration simulated", r.Status, r.Time, p.Status, p.Time)
	}
	return nil
}

func agreesWithEveryStep(s scenario, r *scenarios.Result) error {
	if s.has("engine") || s.has("background") {
		return nil
	}
	return sameAnswer(r, s.with("flow.exact", true), "flow.exact")
}

// agreesFolded allows for what folding leaves out: that calls meet other traffic, and ranks wait for each other in them.
func agreesFolded(s scenario, r *scenarios.Result) error {
	if !s.has("job.training") || !s.isSmooth() || s.has("job.jitter") || r.Status != scenarios.OK {
		return nil
	}
	folded, err := s.with("job.fold", "always").run()
	if err != nil {
		return err
	}
	if differs(folded.Time, r.Time, 0.03+float64(r.Exposed/r.Time)/4) || folded.Messages != r.Messages && !s.mayBeExtended() {
		return fmt.Errorf("%v and %d messages become %v and %d when folded", r.Time, r.Messages, folded.Time, folded.Messages)
	}
	return nil
}

func honestRuns(s scenario, _ *scenarios.Result) error {
	if !s.has("failures") || s.mayBeExtended() {
		return nil
	}
	if !s.has("job.steps") && !s.has("job.training") && !s.has("job.chakra") {
		s = s.with("job.algorithm", list{s.get("job.algorithm"), "ompi"})
	}
	results, err := s.with("trials", 3).runAll(scenarios.Options{})
	if err != nil {
		return err
	}
	for i := range results {
		r := &results[i]
		if err := accounts(s, r); err != nil {
			return fmt.Errorf("in trial %d of %s: %w", r.Number, r.Algorithm, err)
		}
		if r.Ranks == 0 && r.Status == scenarios.OK || r.Disturbance != nil && r.Status != scenarios.OK && r.Goodput+r.Slowdown > 0 {
			return fmt.Errorf("trial %d has figures that do not exist", r.Number)
		}
	}
	summaries := scenarios.SummariseRuns(results)
	for _, summary := range summaries {
		beaten := slices.ContainsFunc(summaries, func(rival scenarios.RunSummary) bool { return rival.Finished > summary.Finished })
		if summary.Winner && (beaten || summary.Finished == 0) {
			return fmt.Errorf("%s wins, though only %d trials finish", summary.Typical.Algorithm, summary.Finished)
		}
		if slow := summary.Slowdown; slow != nil && (slow.Goodput.Value > summary.Finishing.Value+rounding || slow.P90 != nil && summary.Finished < summary.Trials) {
			return fmt.Errorf("with %d trials finished, the summary is %+v", summary.Finished, slow)
		}
	}
	return nil
}

func honestPlans(s scenario, _ *scenarios.Result) error {
	axis := table{"key": "failures.0.random_links", "values": list{0, "10%", "30%", "60%"}}
	document, _ := s.with("failures", list{table{"random_links": 0}}).with("sweep", list{axis}).document()
	answer, err := scenarios.PlanMulticasts(context.Background(), document, scenarios.Options{Workers: 1})
	if _, refused := errors.AsType[*scenarios.InputError](err); refused {
		return errNoAnswer
	}
	m, unbuilt := s.machine()
	if unbuilt != nil {
		return unbuilt
	}
	for i, summary := range scenarios.SummarisePlans(answer.Results) {
		plan := summary.First
		if (plan.Coverage < 1) != (plan.Unserved != "" || plan.Status != scenarios.OK || plan.Members < answer.Results[0].Members) {
			return fmt.Errorf("the coverage is %v of %d members, without %q", plan.Coverage, plan.Members, plan.Unserved)
		}
		if plan.Coverage < 1 && (plan.Optimal || summary.Optimal.Value > 0 || len(summary.Steps) > 0) {
			return fmt.Errorf("a plan with a coverage of %v counts as one", plan.Coverage)
		}
		// More damage can move a job of so many ranks to other hosts and, with several rails, make another piece of the fabric the main one.
		staysPut := !s.has("job.ranks") && m.MostRails < 2
		before := &answer.Results[max(i-1, 0)]
		if staysPut && before.Source == plan.Source && before.Status == scenarios.OK && plan.Coverage > before.Coverage {
			return fmt.Errorf("more damage raises the coverage from %v to %v", before.Coverage, plan.Coverage)
		}
	}
	return err
}
