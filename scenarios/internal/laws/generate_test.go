package laws

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
	et "github.com/fabricsim/fabricsim/algos/steps/chakra/chakratest"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/scenarios/survey"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// dice draws the parts of one scenario.
type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// sometimes sets a key with the given chance.
func (d dice) sometimes(percent int, in table, key string, value settings.Value) {
	if d.chance(percent) {
		in[key] = value
	}
}

// shape is a small tree. Jobs keep off its last leaf, so that laws have something unused to play with.
type shape struct {
	down, up       list
	hosts, perLeaf int
}

var shapes = []shape{
	{list{4, 3}, list{1, 2}, 12, 4}, {list{3, 4}, list{1, 3}, 12, 3}, {list{4, 4}, list{1, 1}, 16, 4},
	{list{2, 2, 3}, list{1, 2, 2}, 12, 2}, {list{3, 2, 2}, list{1, 2, 1}, 12, 3},
}

// generator draws scenarios. Dumps holds the file of each shape, with one rail and with two.
type generator struct {
	dumps [][2]string
	// trace is of four ranks.
	trace string
}

func newGenerator(t *testing.T) (g generator) {
	folder := t.TempDir()
	for i, tree := range shapes {
		var files [2]string
		for rails := range files {
			fabric := table{"preset": "edr", "tree": table{"down": tree.down, "up": tree.up}, "rails": rails + 1, "rail_layout": "rail_optimised"}
			document, _ := scenario{table{"fabric": fabric}}.document()
			dump, err := survey.Export(t.Context(), document, scenarios.Options{}, "ibnetdiscover")
			if err != nil {
				t.Fatal(err)
			}
			files[rails] = filepath.Join(folder, fmt.Sprintf("shape%d-rails%d.txt", i, rails+1))
			if err := os.WriteFile(files[rails], dump.Results[0], 0o600); err != nil {
				t.Fatal(err)
			}
		}
		g.dumps = append(g.dumps, files)
	}
	g.trace = et.Write(t, 4, func(rank int) []et.Node {
		message := func(kind uint64, peer string, distance int) et.Node {
			return et.Node{Type: kind, After: []uint64{0}, Numbers: map[string]int64{"comm_size": 40960, peer: int64((rank + distance) % 4)}}
		}
		return []et.Node{
			et.Work(uint64(5 + rank)), et.Call(et.Allreduce, 65536, 0), message(et.Send, "comm_dst", 1), message(et.Receive, "comm_src", 3),
			et.Work(20, 3), et.Call(et.Alltoall, 16384, 1, 4),
		}
	})
	return g
}

// draw gives the scenario of a seed. It runs the job once, to aim failures at it.
func (g generator) draw(seed uint64) scenario {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	index := d.IntN(len(shapes))
	tree := shapes[index]
	root := table{"seed": 1 + d.IntN(1000)}
	isTree := g.drawFabric(d, root, index)
	drawEngine(d, root, isTree)
	root["job"] = drawJob(d, tree)
	if d.chance(20) {
		root["background"] = list{drawBackground(d, tree)}
	}
	drawMulticast(d, root, isTree)
	if d.chance(15) {
		drawGPUs(d, root)
	}
	switch job := root["job"].(table); {
	case d.chance(12):
		drawSteps(d, job)
		drawNoise(d, job)
	case d.chance(6):
		drawTraining(d, root)
		drawNoise(d, job)
	case d.chance(4):
		g.drawTrace(d, job)
	}
	drawOthers(dice{rand.New(rand.NewPCG(seed, 1))}, root)
	s := scenario{root}
	if d.chance(25) {
		s = s.adding("failures", table{oneOf(d, "random_links", "random_hosts", "random_switches"): 1})
	}
	r, err := s.run()
	if err != nil || r.Status != scenarios.OK {
		return s
	}
	s = drawIterations(d, s, r)
	if !d.chance(60) {
		return s
	}
	if r, err = s.run(); err != nil {
		return s
	}
	span := max(r.Time, 1e-6)
	for range 1 + d.IntN(3) {
		s = s.adding("failures", drawFailure(d, span))
	}
	return s.with("recovery", drawRecovery(d, span))
}

// drawOthers sets keys that go with any job.
func drawOthers(d dice, root table) {
	d.sometimes(15, root["fabric"].(table), "nic", table{"queue_pairs": oneOf(d, 1, 4)})
	d.sometimes(5, root, "taken", table{"random": 1})
	if d.chance(4) {
		drawLongPhase(d, root)
	}
}

// drawLongPhase gives a plain call enough steps for some to be skipped.
func drawLongPhase(d dice, root table) {
	job := root["job"].(table)
	if job["operation"] == nil || root["engine"] != nil {
		return
	}
	long := table{"operation": "bcast", "algorithm": "pipeline", "size": "128KiB", "segment": "1KiB", "hosts": job["hosts"]}
	d.sometimes(30, long, "ranks_per_host", 2)
	root["job"] = long
}

func (g generator) drawFabric(d dice, root table, index int) (isTree bool) {
	fabric := table{"preset": oneOf(d, "ideal", "ideal", "edr", "edr", "ndr", "qsnet1", "opa100", "tsubame3", "h100", "roce100")}
	root["fabric"] = fabric
	if d.chance(20) {
		fabric["file"] = oneOf(d, g.dumps[index][:]...)
	} else {
		fabric["tree"] = table{"down": shapes[index].down, "up": shapes[index].up}
		fabric["rails"] = oneOf(d, 1, 1, 2, 3)
		fabric["rail_layout"] = string(oneOf(d, fattree.Planes.Choices()...))
		d.sometimes(10, fabric, "level_latencies", list{"50ns", "2us", "300ns"}[:len(shapes[index].down)])
		if shapes[index].perLeaf == 4 && d.chance(15) {
			drawOrder(d, fabric, shapes[index])
		}
	}
	d.sometimes(50, fabric, "rail_policy", string(oneOf(d, hardware.Stripe.Choices()...)))
	d.sometimes(50, fabric, "rail_window", "8KiB")
	d.sometimes(30, fabric, "link", table{"latency": "300ns"})
	d.sometimes(8, fabric, "host", table{"memory_rate": "8GB/s", "nonblocking_eager_limit": "2KiB"})
	d.sometimes(5, fabric, "host", table{"connect_time": "20us", "connections": "on_first_use"})
	if d.chance(20) {
		edit := oneOf(d, table{"add_spines": 1}, table{"add_hosts": 2}, table{"add_leaves": 1})
		edit["more_ports"] = true
		fabric["edits"] = list{edit}
	}
	isTree = fabric["file"] == nil && fabric["edits"] == nil
	if d.chance(10) {
		fabric["edits"] = append(scenario{fabric}.list("edits"), table{"set_rate": "FDR", "level": d.IntN(2)})
	}
	return isTree
}

// drawOrder has the tree designed from its switches, with as many hosts on a leaf.
func drawOrder(d dice, fabric table, tree shape) {
	delete(fabric, "tree")
	delete(fabric, "level_latencies")
	fabric["rails"], fabric["rail_layout"] = 2, "rail_optimised"
	fabric["fat_tree"] = oneOf(d, table{"radix": 8, "hosts": tree.hosts}, table{"radix": 6, "hosts": tree.hosts, "oversubscription": list{2, 2}})
}

func drawEngine(d dice, root table, isTree bool) {
	routings := []string{"balanced", "ftree", "updn", "minhop", "adaptive", "adaptive", "spray", "ecmp"}
	if isTree {
		routings = append(routings, "hash", "hash")
	}
	if d.chance(35) {
		root["engine"] = "packet"
		d.sometimes(20, root, "packet", table{"virtual_output_queues": d.chance(50)})
		d.sometimes(12, root, "packet", table{"loss": list{table{"share": "0.5%"}}, "recovery": "selective_repeat", "timeout": "20us"})
	}
	d.sometimes(50, root["fabric"].(table), "routing", oneOf(d, routings...))
}

func drawMulticast(d dice, root table, isTree bool) {
	rule, planner := multicast.Table, oneOf(d, "greedy", "backtracking", "opensm")
	if isTree && d.chance(50) {
		rule, planner = oneOf(d, multicast.AnyRoot, multicast.BroadcastTree), oneOf(d, "greedy", "backtracking", "largest_first")
	}
	own := table{"rule": string(rule), "planner": planner, "budget": 2000}
	d.sometimes(25, own, "objective", string(multicast.Steps))
	if d.chance(5) && root["job"].(table)["group"] == nil {
		own["groups"], own["group_size"] = 3, 2
	}
	root["multicast"] = own
	limit := oneOf(d, "multicast_groups", "reduction_trees", "streams", "streams_per_port")
	d.sometimes(20, root["fabric"].(table), "switch", table{limit: 1})
}

// drawHosts names some hosts that are not under the last leaf.
func drawHosts(d dice, tree shape, count int) (names list) {
	chosen := d.Perm(tree.hosts - tree.perLeaf)[:count]
	if d.chance(60) {
		slices.Sort(chosen)
	}
	for _, host := range chosen {
		names = append(names, fmt.Sprint("h", host))
	}
	return names
}

// catalog has each engine and routing again under another name.
var catalog = func() *scenarios.Catalog {
	c := scenarios.StandardCatalog()
	for _, engine := range c.Engines {
		engine.Name += copySuffix
		c.Engines = append(c.Engines, engine)
	}
	for _, routing := range c.Routings {
		routing.Name += copySuffix
		c.Routings = append(c.Routings, routing)
	}
	return c
}()

const copySuffix = "_copy"

func drawAlgorithm(d dice) algos.Algorithm {
	offloaded, broadcasts := d.chance(30), d.chance(25)
	for {
		a := oneOf(d, catalog.Algorithms...)
		if (!broadcasts || a.Operation == algos.Bcast) && offloaded == (a.Uses&algos.UsesMulticast != 0) && a.Operation.Uses&algos.UsesServers == 0 {
			return a
		}
	}
}

func drawJob(d dice, tree shape) table {
	a := drawAlgorithm(d)
	job := table{
		"operation": a.Operation.Name, "algorithm": a.Name, "hosts": drawHosts(d, tree, 2+d.IntN(tree.hosts-tree.perLeaf-1)),
		"size": oneOf(d, 64, 4096, 40960, 40960, 262144),
	}
	if a.Operation.Uses&algos.UsesFlows != 0 {
		job["flows"] = list{table{"from": 0, "to": 1, "size": job["size"]}, table{"from": 1, "to": 0, "size": 4096}}
	}
	if a.Uses&algos.UsesSegment != 0 {
		d.sometimes(30, job, "segment", "16KiB")
	}
	d.sometimes(25, job, "ranks_per_host", 2+d.IntN(2))
	d.sometimes(20, job, "placement", oneOf(d, "cyclic", "random", "packed"))
	d.sometimes(25, job, "buffers", "gpu")
	d.sometimes(30, job, "root", 1)
	d.sometimes(20, job, "ompi_version", 5)
	d.sometimes(10, job, "group", oneOf(d, table{"size": 2}, table{"stride": 2}))
	return job
}

// drawGPUs turns the job into one of NCCL's.
func drawGPUs(d dice, root table) {
	fabric, job := root["fabric"].(table), root["job"].(table)
	fabric["preset"] = oneOf(d, "a100", "h100", "b200", "gb200")
	d.sometimes(15, fabric, "network", "roce400")
	d.sometimes(25, fabric, "gpu", table{"nvlink": table{"domain": 2}})
	d.sometimes(30, fabric, "switch", table{"sharp": true})
	a := drawAlgorithm(d)
	for a.Uses&algos.UsesProtocol == 0 {
		a = drawAlgorithm(d)
	}
	job["operation"], job["algorithm"], job["ranks_per_host"] = a.Operation.Name, a.Name, oneOf(d, 1, 2, 3, 4)
	delete(job, "flows")
	d.sometimes(15, job, "protocol", string(oneOf(d, schedule.Simple.Choices()...)))
	d.sometimes(50, job, "streams", "always")
	if a.Operation == algos.Alltoallv {
		d.sometimes(70, job, "skew", 1.5)
	}
}

// drawSteps has the job make its call a few times, amid compute.
func drawSteps(d dice, job table) {
	call := table{}
	for _, key := range []string{"operation", "algorithm", "size", "group", "flows"} {
		if job[key] != nil {
			call[key] = job[key]
		}
		delete(job, key)
	}
	if call["operation"] == "barrier" || call["operation"] == "flows" {
		delete(call, "size")
	}
	var steps list
	for i := range 2 + d.IntN(3) {
		step := table{"compute": oneOf(d, "2us", "50us")}
		if d.chance(60) {
			step = maps.Clone(call)
		}
		step["name"] = fmt.Sprint("s", i)
		if i > 0 {
			d.sometimes(50, step, "after", oneOf(d, list{}, list{fmt.Sprint("s", d.IntN(i))}))
		}
		steps = append(steps, step)
	}
	job["steps"] = steps
}

func drawNoise(d dice, job table) {
	d.sometimes(20, job, "jitter", "5%")
	d.sometimes(20, job, "stragglers", table{"count": 1, "slowdown": 1.5})
}

// withoutCall leaves a job four ranks on its hosts.
func withoutCall(job table) {
	for _, key := range []string{"operation", "algorithm", "size", "group", "flows", "segment", "root", "skew", "protocol"} {
		delete(job, key)
	}
	job["ranks"] = 4
	if len(job["hosts"].(list)) < 4 {
		job["ranks_per_host"] = 2
	}
}

func drawTraining(d dice, root table) {
	job := root["job"].(table)
	withoutCall(job)
	root["fabric"].(table)["preset"] = oneOf(d, "h100", "b200")
	training := oneOf(d, table{"tp": 2}, table{"pp": 2}, table{"pp": 2, "virtual_stages": 2, "tp": 2}, table{"cp": 2, "pp": 2}, table{"ep": 2}, table{"pp": 4})
	training["model"] = table{"layers": 4, "hidden": 64, "heads": 2, "vocabulary": 100, "experts": 2}
	training["sequence"], training["global_batch"] = 128, 4
	training["sharding"] = oneOf(d, "none", "optimizer", "fsdp")
	d.sometimes(30, training, "sequence_parallel", false)
	job["training"] = training
}

func (g generator) drawTrace(d dice, job table) {
	withoutCall(job)
	job["chakra"] = g.trace
	d.sometimes(30, job, "algorithm", oneOf(d, "ring", "nccl_ring"))
}

func drawBackground(d dice, tree shape) table {
	job := table{"operation": oneOf(d, "shift", "alltoall", "incast", "allreduce"), "size": oneOf(d, 8192, 65536), "hosts": drawHosts(d, tree, 2+d.IntN(3))}
	if d.chance(25) {
		job["operation"], job["algorithm"] = "allreduce", "in_network"
		if d.chance(50) {
			job["operation"], job["algorithm"] = "bcast", "multicast"
		}
	}
	d.sometimes(30, job, "compute", "20us")
	d.sometimes(20, job, "lane", 1)
	return job
}

func drawIterations(d dice, s scenario, once *scenarios.Result) scenario {
	effort := 3 * once.Messages
	if once.Packets != nil {
		effort += once.Packets.Hops
	}
	if s.has("background") {
		effort += 1000
	}
	switch {
	case d.chance(6) && once.Messages > 0: // Enough for a steady state to be extended.
		s = s.with("job.iterations", 13+int(oneOf[int64](d, 1, 2)*steady.CheapEffort/effort))
	case d.chance(40):
		s = s.with("job.iterations", 2+d.IntN(4))
	default:
		return s
	}
	if d.chance(50) {
		s = s.with("job.compute", picoseconds(once.Time*oneOf[scenarios.Seconds](d, 0.1, 1, 3)))
	}
	return s
}

func drawFailure(d dice, span scenarios.Seconds) table {
	moment := func() scenarios.Seconds { return span * scenarios.Seconds(0.001+d.Float64()) }
	if d.chance(12) {
		f := table{"mtbf": picoseconds(20 * span), "of": oneOf(d, "hosts", "links", "switches", "nics", "racks")}
		d.sometimes(70, f, "repair", picoseconds(moment()))
		return f
	}
	kind := oneOf(d, "random_hosts", "random_hosts", "random_links", "random_links", "random_switches", "random_subtrees")
	at, length := moment(), moment()
	f := table{kind: 1, "at": picoseconds(at)}
	d.sometimes(50, f, "until", picoseconds(at+length))
	onHosts := kind == "random_hosts" || kind == "random_subtrees"
	switch {
	case !d.chance(35):
	case !onHosts:
		f["rate"] = oneOf(d, "1Gb/s", "40Gb/s")
	case f["until"] != nil && d.chance(50):
		f["freeze"] = true
	default:
		f["slowdown"] = 3
	}
	if kind == "random_links" {
		d.sometimes(40, f, "level", 0)
	}
	if f["until"] != nil {
		d.sometimes(20, f, "every", picoseconds(length+span/2+moment()))
	}
	return f
}

func drawRecovery(d dice, span scenarios.Seconds) table {
	delay := func() string { return picoseconds(span * oneOf[scenarios.Seconds](d, 0, 0.05, 0.3)) }
	policy := table{"mode": string(oneOf(d, recovery.Abort.Choices()...)), "multicast": oneOf(d, "rebuild", "repair"), "interval": picoseconds(span / 3)}
	for _, key := range []string{"detection", "recompute", "install", "failover", "timeout", "notify", "respawn", "checkpoint", "restart"} {
		policy[key] = delay()
	}
	policy["retries"] = oneOf(d, 1, 7)
	d.sometimes(25, policy, "mode", "none")
	d.sometimes(50, policy, "adopt_orphans", true)
	d.sometimes(50, policy, "log_rate", "10GB/s")
	return policy
}
