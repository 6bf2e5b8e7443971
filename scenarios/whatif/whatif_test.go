package whatif_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

func parse(t *testing.T, text string, settings ...string) *scenarios.Document {
	t.Helper()
	d, err := scenarios.Parse("", text)
	for i := 0; err == nil && i < len(settings); i++ {
		key, value, _ := strings.Cut(settings[i], "=")
		err = d.Set(key, value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func compare(t *testing.T, text string, settings ...string) []whatif.Compared {
	t.Helper()
	answer, err := whatif.Compare(t.Context(), parse(t, text, settings...), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return answer.Results
}

func near[F ~float64](got F, want float64) bool {
	return math.Abs(float64(got)-want) <= 1e-9*math.Abs(want)
}

// Four flows of 125 MB share a leaf's uplink, for 40 ms. A ping-pong of 125 MB takes 10 ms each way.
const twoLeaves = `
fabric: {tree: {down: [4, 2], up: [1, 1]}}
job:
  size: 125MB
  offset: 4
  mix: [{operation: shift, weight: 2}, {operation: pingpong, weight: 0.5}]
prices:
  - {switch: 5000, port: 20, cable: 4, nic: 300}
  - {rate: 100Gb/s, switch: 1000, port: 10, cable: 1, nic: 100, host: 7}
variants:
  - {name: spines, edits: {add_spines: 3}}
  - {name: fast, set: {fabric.link.rate: 200Gb/s}}
  - {name: dead, set: {failures: {hosts: 0, at: 1ms}}}
`

func TestVariantsStandBesideTheBaseline(t *testing.T) {
	baseCost := 3*1000 + 12*10 + 10 + 8*107.0
	got := compare(t, twoLeaves)
	for i, want := range []struct {
		name       string
		time, cost float64
	}{
		{"baseline", 2*40e-3 + 5e-3, baseCost}, {"spines", 2*10e-3 + 5e-3, baseCost + 3*1000 + 12*10 + 6}, {"fast", 42.5e-3, 3*5000 + 12*20 + 10*4 + 8*300},
	} {
		if c := got[i]; c.Variant != want.name || !near(c.Time, want.time) || !near(*c.Change, want.time/85e-3-1) || *c.Cost != want.cost || *c.CostChange != want.cost-baseCost {
			t.Errorf("got %+v at a cost of %v; want %+v", c, *c.Cost, want)
		}
	}
	if dead := got[3]; dead.Status != scenarios.Failed || dead.Reason == "" || dead.Change != nil || got[0].Bottleneck != "s1.0 -> s2.0" {
		t.Errorf("got %+v beside %+v", dead, got[0])
	}
}

func TestEachPointOfASweepHasItsOwnBaseline(t *testing.T) {
	got := compare(t, twoLeaves, "sweep={key: job.size, values: [125MB, 250MB]}", "trials=2")
	if len(got) != 8 || !near(got[4].Time, 170e-3) || !near(*got[5].Change, *got[1].Change) {
		t.Errorf("got %+v", got)
	}
}

func TestTheBestAlgorithmOfEachCallCounts(t *testing.T) {
	// On 4 ranks, 100 MB take 12 ms round a ring and 16 ms by recursive doubling.
	got := compare(t, `{fabric: {tree: {down: [4], up: [1]}}, job: {operation: allreduce, size: 100MB, mix: [{algorithm: [recursive_doubling, ring]}, {algorithm: recursive_doubling}]}}`)
	if !near(got[0].Time, 28e-3) || got[0].Calls[0].Algorithm != "ring" || got[0].Cost != nil {
		t.Errorf("got %+v", got)
	}
}

func TestARecabledVariantCostsAllTheImportedTables(t *testing.T) {
	const tiny = "../../topology/internal/samples/testdata/tiny/"
	var routings []string
	for _, c := range compare(t, `{job: {operation: barrier}, variants: [
		{name: a, set: {fabric.preset: fdr}}, {name: b, edits: {add_hosts: 1}}, {name: c, set: {fabric.tree: {down: [2], up: [1]}}}]}`,
		"fabric.file="+tiny+"ibnetdiscover.txt.gz", "fabric.tables="+tiny+"minhop/dump_fts.txt.gz") {
		routings = append(routings, c.Routing)
	}
	if !slices.Equal(routings, []string{"balanced", "balanced", "balanced", "balanced"}) {
		t.Errorf("got %q", routings)
	}
}

// With radix 8, 24 hosts take 6 leaves and 4 spines, or at 3:1, 4 leaves and a spine. A shift by 12 leaves
// every leaf, so it takes 30 ms at 1:1 and 100 Gb/s, and three times that at 3:1.
const designs = `
fabric: {fat_tree: {hosts: 24}}
job: {operation: shift, offset: 12, size: 375MB}
prices: [{rate: 100Gb/s, switch: 10}, {rate: 200Gb/s, switch: 15}]
capacity: {target: 50ms, radix: [1, 8], oversubscription: [1, 3], rate: [100Gb/s, 200Gb/s], rails: [1, 2]}
`

func search(t *testing.T, settings ...string) whatif.Search {
	t.Helper()
	s, err := whatif.Capacity(t.Context(), parse(t, designs, settings...), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestCapacityFindsTheCheapestAndTheFrontier(t *testing.T) {
	s := search(t, "fabric.rail_window=125kB")
	var frontier []string
	for _, d := range s.Results {
		if d.Frontier {
			frontier = append(frontier, fmt.Sprint(*d.Cost, " ", d.Time))
		}
	}
	if !slices.Equal(frontier, []string{"50 90ms", "75 45ms", "100 30ms", "150 15ms", "300 7.5ms"}) || *s.Cheapest.Cost != 75 || s.Cheapest.Oversubscription != 3 {
		t.Errorf("the frontier is %q, and the cheapest %+v", frontier, s.Cheapest)
	}
	if len(s.Results) != 8 || len(s.Notes) != 1 || !strings.HasPrefix(s.Notes[0], "8 of 16 designs are left out") {
		t.Errorf("%d designs, and the notes %q", len(s.Results), s.Notes)
	}
	if s := search(t, "capacity.target=1ms", "capacity.rails="); s.Cheapest != nil {
		t.Errorf("%+v passes for 1 ms", s.Cheapest)
	}
}

func TestAPercentileIsTheTimeOfOneTrial(t *testing.T) {
	settings := []string{"capacity={target: 1s}", "fabric.fat_tree.radix=8", "failures={random_links: 3}", "job.placement=random", "trials=10"}
	runs, err := scenarios.Run(t.Context(), parse(t, designs, settings...), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var times []float64
	for _, r := range runs.Results {
		times = append(times, float64(r.Time))
	}
	slices.Sort(times)
	for percentile, want := range map[string]float64{"10%": times[0], "70%": times[6], "71%": times[7], "100%": times[9]} {
		if got := search(t, append(settings, "capacity.percentile="+percentile)...).Results[0].Time; float64(got) != want || times[0] == times[9] {
			t.Errorf("%s of %v is %v", percentile, times, got)
		}
	}
}

func TestADesignThatLosesHostsMissesTheTarget(t *testing.T) {
	// The tapered tree has one spine, and without it a single leaf would run a fast, small job.
	s := search(t, "capacity={target: 1s, radix: 8, oversubscription: [1, 3]}", "failures={switch: s2.0}")
	if s.Results[0].Status != scenarios.Failed || s.Cheapest.Oversubscription != 1 {
		t.Errorf("got %+v", s.Results)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	refused := func(setting, want string, err error) {
		if _, isInput := errors.AsType[*scenarios.InputError](err); !isInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %s", setting, err, want)
		}
	}
	for setting, want := range map[string]string{
		"variants.0.name=fast": "variants[1]: each variant needs a name of its own", "variants.0.edits=": "say what it changes",
		"variants.0.edits={add_spine: 1}": `(in the variant "spines")`, "variants.1.set=3": "set takes keys", "variants.1.set={prices.nic: 1}": "none can set it",
		"sweep={key: fabric.link.rate, values: [EDR]}": "the sweep sets it too", "prices={rate: QDR, nic: 1}": "no entry covers parts that run at 100Gb/s",
		"prices.0.nic=-1": "a price runs from 0", "job.mix.0.weight=0": "job.mix[0].weight", "job.mix.1.operation=pong": "job.mix[1].operation",
	} {
		_, err := whatif.Compare(t.Context(), parse(t, twoLeaves, setting), scenarios.Options{})
		refused(setting, want, err)
	}
	for setting, want := range map[string]string{
		"capacity.target=": "capacity.target", "prices=": "give the prices", "fabric.tree={down: [2], up: [1]}": "give the number of hosts",
		"capacity.radix=1": "radix is 1", "capacity.rails=0": "fabric.rails", "capacity.rate=NDR": "no entry covers", "capacity.percentile=95": "not a share",
	} {
		_, err := whatif.Capacity(t.Context(), parse(t, designs, setting), scenarios.Options{})
		refused(setting, want, err)
	}
}

func ExampleCompare() {
	d, _ := scenarios.Parse("", `
fabric: {tree: {down: [4, 2], up: [1, 1]}}
job: {operation: shift, offset: 4, size: 125MB}
variants: [{name: a second spine, edits: {add_spines: 1}}]`)
	answer, _ := whatif.Compare(context.Background(), d, scenarios.Options{})
	for _, c := range answer.Results {
		fmt.Println(c.Variant, c.Time, c.Switches)
	}
	// Output:
	// baseline 40ms 3
	// a second spine 20ms 4
}

const damagedTree = `
fabric: {preset: edr, tree: {down: [8, 6], up: [1, 4]}}
job: {operation: alltoall, algorithm: linear, size: 256KiB}
failures: [{random_links: 6}]`

func TestAChangeIsThatOfTheHardwareAlone(t *testing.T) {
	rows := compare(t, damagedTree, "variants=[{name: same, edits: {set_rate: EDR, level: 1}}, {name: more, edits: {add_spines: 1}}]")
	if same := rows[1]; *same.Change != 0 || same.Routing != rows[0].Routing {
		t.Errorf("the same rate gives %+v", same)
	}
	rerouted := compare(t, damagedTree, "fabric.routing=balanced")[0].Time
	for _, row := range rows {
		if row.Routing != "balanced" || rows[0].Time != rerouted {
			t.Errorf("%s is routed by %s, and the baseline takes %v, where under balanced it takes %v", row.Variant, row.Routing, rows[0].Time, rerouted)
		}
	}
}

// Four hosts of a leaf send to four of another, over four spines. A hash has the flows collide by chance, so that the
// time is 1 to 4 times that of one. Another seed is no better hardware.
func TestAChangeOfLuckIsWithinTheSpread(t *testing.T) {
	const lottery = `
fabric: {tree: {down: [4, 2], up: [1, 4]}, routing: hash}
job: {operation: alltoall, algorithm: pairwise, size: 1MB}
prices: {switch: 1}
variants: [{name: a, set: {seed: 2}}, {name: b, set: {seed: 3}}, {name: c, set: {seed: 4}}, {name: faster, set: {fabric.link.rate: 1Tb/s}}]`
	rows, changed := compare(t, lottery), 0
	for _, row := range rows[1:4] {
		if *row.Change != 0 {
			changed++
		}
		if *row.Change != 0 && !row.WithinSpread || row.Winner {
			t.Errorf("got %+v", row)
		}
	}
	if faster := rows[4]; changed == 0 || !faster.Winner || faster.WithinSpread {
		t.Errorf("%d seeds change the time, and faster links give %+v", changed, faster)
	}
}

// A second spine halves the time, and takes the switches from three to four.
func TestTheGainForTheCost(t *testing.T) {
	rows := compare(t, `
fabric: {tree: {down: [2, 2], up: [1, 1]}, routing: adaptive}
job: {operation: flows, flows: [{from: 0, to: 2, size: 1MB}, {from: 1, to: 3, size: 1MB}]}
prices: {switch: 10}
variants: [{name: two, edits: {add_spines: 1}}, {name: three, edits: {add_spines: 2}}]`)
	if two := rows[1]; !two.Winner || rows[2].Winner || math.Abs(*two.GainPerCost-0.5/(1.0/3)) > 1e-3 {
		t.Errorf("got %+v", rows)
	}
}

// 16 hosts on 4 leaves of radix 8, under 2 spines: 16 cables at each level.
func TestTheBillOfMaterials(t *testing.T) {
	d, _ := scenarios.Parse("bill", `
fabric: {fat_tree: {radix: 8, hosts: 16}}
prices: {switch: 100, port: 1, nic: 10, cable: 2, fibre: 1, transceiver: 3, watts: {switch: 50, port: 2, transceiver: 1}}`)
	answer, err := whatif.Materials(t.Context(), d, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	bill, counts := answer.Results[0], map[string]int{}
	for _, item := range bill.Items {
		counts[fmt.Sprint(item.Part, item.Level, item.Medium)] += item.Count
	}
	want := map[string]int{"host0": 16, "nic0": 16, "switch1": 4, "switch2": 2, "cable0copper": 16, "cable1optical": 16, "transceiver1optical": 32}
	if !maps.Equal(counts, want) || *bill.Cost != 6*108+16*10+16*2+16*1+32*3 || *bill.Watts != 6*(50+16)+32 {
		t.Errorf("got %v, for %v and %v W", counts, *bill.Cost, *bill.Watts)
	}
}

func TestAVariantThatFailsMoreHasNoChange(t *testing.T) {
	rows := compare(t, `
fabric: {tree: {down: [8], up: [1]}}
job: {operation: barrier, iterations: 100, compute: 1s}
trials: 20
variants: [{name: fragile, set: {failures: [{mtbf: 10min}]}}]`)
	if fragile := rows[1]; fragile.Finishing == 0 || fragile.Finishing == 1 || fragile.Change != nil {
		t.Errorf("got %+v", fragile)
	}
}

func TestARateBringsItsBus(t *testing.T) {
	const text = `
fabric: {preset: edr, fat_tree: {radix: 8, hosts: 2}}
job: {operation: pingpong, size: 1GB}
prices: [{rate: HDR, cable: 1}, {cable: 2}]
capacity: {target: 1s, rate: [HDR, NDR]}`
	for setting, want := range map[string][2]float64{"seed=1": {8.0 / 200, 8.0 / 400}, "fabric.nic.pci_rate=80Gb/s": {0.1, 0.1}} {
		search, err := whatif.Capacity(t.Context(), parse(t, text, setting), scenarios.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for i, design := range search.Results {
			if math.Abs(float64(design.Time)/want[i]-1) > 0.01 {
				t.Errorf("with %s, %v takes %v; want %v s", setting, design.Rate, design.Time, want[i])
			}
		}
	}
}
