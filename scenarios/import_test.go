package scenarios_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/survey"
)

const openSMSamples = "../topology/internal/samples/testdata/"

// saved writes a file, and gives its path.
func saved(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "fabric.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// unevenLeaves has names with dashes, and the hosts of a leaf are not consecutive by name.
const unevenLeaves = `SwitchName=leaf-a Nodes=n-[01,03,05,07]
SwitchName=leaf-b Nodes=n-[02,04,06,08-10]
SwitchName=spine-1 Switches=leaf-a,leaf-b
SwitchName=spine-2 Switches=leaf-a,leaf-b
`

func onUnevenLeaves(t testing.TB) string { return "fabric.file=" + saved(t, unevenLeaves) }

func TestARingOverUnevenLeavesMeetsNoContention(t *testing.T) {
	// 18 steps of 10 MB at 100 Gb/s. In leaf order, one flow leaves each leaf.
	r := run(t, "job: {operation: allreduce, algorithm: ring, size: 100MB}", onUnevenLeaves(t))
	near(t, "the time", r.Time, 14.4e-3, exactly)
}

// mixedRates joins a 400 Gb/s host and a 100 Gb/s one, and has a third on a switch of its own.
const mixedRates = `Switch 8 "S-0000000000000010" # "leaf" base port 0 lid 1 lmc 0
[1] "H-0000000000000020"[1](21) # "fast HCA-1" lid 2 4xNDR
[2] "H-0000000000000030"[1](31) # "slow HCA-1" lid 3 4xEDR
Switch 8 "S-0000000000000040" # "island" base port 0 lid 4 lmc 0
[1] "H-0000000000000050"[1](51) # "lost HCA-1" lid 5 4xEDR
Ca 1 "H-0000000000000020" # "fast HCA-1"
[1](21) "S-0000000000000010"[1] # lid 2 lmc 0 "leaf" lid 1 4xNDR
Ca 1 "H-0000000000000030" # "slow HCA-1"
[1](31) "S-0000000000000010"[2] # lid 3 lmc 0 "leaf" lid 1 4xEDR
Ca 1 "H-0000000000000050" # "lost HCA-1"
[1](51) "S-0000000000000040"[1] # lid 5 lmc 0 "island" lid 4 4xEDR
`

func TestAPathRunsAtItsSlowestLink(t *testing.T) {
	const scenario = "{fabric: {preset: ideal}, job: {operation: pingpong, size: 1GB, hosts: 'fast,slow'}}"
	file := "fabric.file=" + saved(t, mixedRates)
	near(t, "the time", run(t, scenario, file).Time, 80e-3, exactly)
	near(t, "with a slow preset, the time", run(t, scenario, "fabric={preset: sdr, nic: {pci_rate: unlimited}}", file).Time, 80e-3, 0.02)
	near(t, "at the user's rate, the time", run(t, scenario, file, "fabric.link.rate=200Gb/s").Time, 40e-3, exactly)
}

func TestADisconnectedHostIsNamedBeforeTheRun(t *testing.T) {
	var events []string
	answer, err := scenarios.Run(t.Context(), parse(t, "job: {operation: barrier}", "fabric.file="+saved(t, mixedRates)), scenarios.Options{
		Warn: func(text string) { events = append(events, text) }, Progress: func(int, int) { events = append(events, "run") },
	})
	if err != nil || !strings.HasSuffix(events[0], "to the rest: lost") || answer.Results[0].Ranks != 2 || answer.Results[0].Unreachable != "lost" {
		t.Errorf("%v: %q, %+v", err, events, answer)
	}
}

func TestFailuresTakeTheNamesOfAnImportedFabric(t *testing.T) {
	file := onUnevenLeaves(t)
	for failure, want := range map[string]string{
		"{hosts: 'n-[02-03],N-10'}":      "{n-[03,02,10] [] [] []}",
		"{hosts: 0-1}":                   "{n-[01,03] [] [] []}",
		"{subtree: leaf-a}":              "{n-[01,03,05,07] [] [] []}",
		"{switch: 'spine-[1]'}":          "{ [] [spine-1] []}",
		"{nic: n-04}":                    "{ [n-04] [] []}",
		"{link: leaf-a-spine-2}":         "{ [] [] [leaf-a - spine-2]}",
		"{link: 'spine-2 - leaf-b'}":     "{ [] [] [leaf-b - spine-2]}",
		"{random_subtrees: 1, level: 2}": "{n-[01,03,05,07,02,04,06,08-10] [] [] []}",
	} {
		answer, err := survey.Take(t.Context(), parse(t, "failures: ["+failure+"]", file), scenarios.Options{}, survey.Request{})
		if err != nil {
			t.Fatal(failure, err)
		}
		if got := fmt.Sprint(answer.Results[0].Failures); got != want {
			t.Errorf("%s takes down %s; want %s", failure, got, want)
		}
	}
	var racks []string
	for _, r := range results(t, parse(t, "{job: {operation: barrier}, failures: [{each: racks}]}", file)) {
		racks = append(racks, r.Tried...)
	}
	if !slices.Equal(racks, []string{"hosts n-[01,03,05,07]", "hosts n-[02,04,06,08-10]"}) {
		t.Errorf("the racks are %q", racks)
	}
}

func TestWhatDoesNotFitIsRefusedWithItsReason(t *testing.T) {
	const tree, file = "tree: {down: [2, 2], up: [1, 1]}", "file: 'builtin:two-hosts'"
	for fabric, want := range map[string]string{
		file + ", " + tree:                                    "give tree or file, not both",
		file + ", rails: 2":                                   "fabric.rails: it is for generated trees",
		file + ", routing: dmodk":                             "dmodk works only on a generated tree",
		file + ", routing: tables":                            "name the tables' file",
		file + ", tables: x, edits: {add_hosts: 1}":           "do not fit a fabric whose cabling was edited",
		file + "}, multicast: {rule: any-root":                "needs a generated tree",
		file + "}, failures: {hosts: node03":                  `"node03"`,
		tree + ", tables: x":                                  "name it in fabric.file",
		tree + ", edits: {add_spines: 1, add_hosts: 1}":       "edits[0]: each entry needs exactly one",
		tree + ", edits: {add_leaves: 1, level: 2}":           "edits[0].level: it does not go with add_leaves",
		tree + ", edits: {set_rate: NDR}":                     "set_rate needs level",
		tree + ", edits: [{add_hosts: 0}, {remove_hosts: 9}]": "edits[1]: cannot remove 9 hosts",
	} {
		_, err := survey.Take(t.Context(), parse(t, "{fabric: {"+fabric+"}}"), scenarios.Options{}, survey.Request{})
		if _, isInput := errors.AsType[*scenarios.InputError](err); !isInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %s", fabric, err, want)
		}
	}
}

func TestEditsChangeTheTime(t *testing.T) {
	// Four flows of 125 MB share the uplinks of a leaf, and each takes 10 ms alone.
	const scenario = "{fabric: {tree: {down: [4, 2], up: [1, 1]}}, job: {operation: shift, offset: 4, size: 125MB}}"
	for edit, want := range map[string]float64{
		"{add_spines: 0}": 40e-3, "{add_spines: 3}": 10e-3, "{set_rate: 200Gb/s, level: 1}": 20e-3,
		"{add_cables: 1, from: 's1.[0-1]', to: s2.0}": 20e-3, "[{add_spines: 3}, {remove_spines: [s2.0, s2.1]}]": 20e-3,
	} {
		near(t, edit, run(t, scenario, "fabric.edits="+edit).Time, want, exactly)
	}
	if r := run(t, scenario, "fabric.edits={remove_hosts: h1}", "job.hosts=h2-h4,0", "failures={hosts: 'h[3]'}"); r.Ranks != 3 || r.Failures.Hosts != "h3" {
		t.Errorf("%d ranks ran, and %s failed", r.Ranks, r.Failures.Hosts)
	}
}

func TestAHostsNICsSetRailsAndRate(t *testing.T) {
	port := "CA 'mlx5_%d'\n\tNumber of ports: 1\n\tPort 1:\n\t\tState: Active\n\t\tPhysical state: LinkUp\n\t\tRate: 200\n\t\tBase lid: 1\n\t\tPort GUID: 0x1\n\t\tLink layer: InfiniBand\n"
	nics := "fabric.nics=" + saved(t, fmt.Sprintf(port+port, 0, 1))
	const scenario = "{fabric: {tree: {down: [1, 2], up: [1, 1]}}, job: {operation: pingpong, size: 1GiB}}"
	for rate, want := range map[string]float64{"": 400e9, "800Gb/s": 400e9, "50Gb/s": 100e9} {
		near(t, "at "+rate, run(t, scenario, nics, "fabric.link.rate="+rate).Time, 8*(1<<30)/want, exactly)
	}
}

func TestHostsWithNoRailInCommonCrossBetweenRails(t *testing.T) {
	// h0 keeps only its NIC on the second plane, which is then its first.
	const scenario = "{fabric: {tree: {down: [2], up: [1]}, rails: 2, edits: {remove_cables: 1, from: h0.0, to: s1.0}}, job: {operation: pingpong, size: 1GB}}"
	near(t, "the time", run(t, scenario).Time, 80e-3, exactly)
}

func TestBalancedHalvesTheAllToAllOfOpenSMOnADegradedTree(t *testing.T) {
	const scenario, folder = "{fabric: {preset: ideal}, job: {operation: alltoall, size: 125kB}}", openSMSamples + "ft2-108-degraded/"
	file := "fabric.file=" + folder + "ibnetdiscover.txt.gz"
	for _, algorithm := range []string{"job.algorithm=linear", "job.algorithm=pairwise"} {
		// OpenSM's best tables put 270 routes on the 1x link, each of which then takes 40 us.
		given := run(t, scenario, file, algorithm, "fabric.tables="+folder+"ftree-roots/opensm.fdbs.gz").Time
		if own := run(t, scenario, file, algorithm).Time; given < 10.8e-3 || own > given/2 {
			t.Errorf("with %s, OpenSM's tables take %v, and balanced %v", algorithm, given, own)
		}
	}
}

// Whatever is asked of an odd fabric gets an answer or a fault of the input.
func TestOddFabricsNeverBreakARun(t *testing.T) {
	fabrics := []string{
		"{file: " + openSMSamples + "oddities/ibnetdiscover.txt.gz}", "{file: 'builtin:two-hosts'}", "{file: " + saved(t, mixedRates) + "}",
		"{file: " + openSMSamples + "oddities/iblinkinfo.txt.gz, tables: " + openSMSamples + "oddities/dump_fts.txt.gz}",
		"{file: " + saved(t, `Ca 1 "H-0000000000000020" # "alone HCA-1"`+"\n") + "}",
		"{file: " + saved(t, "Ca 1 \"H-20\" # \"a HCA-1\"\n[1](21) \"H-30\"[1](31) # lid 1 lmc 0 \"b HCA-1\" lid 2 4xEDR\nCa 1 \"H-30\" # \"b HCA-1\"\n[1](31) \"H-20\"[1](21) # lid 2 lmc 0 \"a HCA-1\" lid 1 4xEDR\n") + "}",
		"{tree: {down: [2, 2, 2], up: [1, 2, 2]}, edits: [{add_leaves: 1}, {remove_spines: 1}]}",
		"{tree: {down: [2, 2], up: [1, 2]}, rails: 2, rail_layout: rail_optimised, edits: {remove_cables: 1, from: h0.0, to: s1.0}}",
		"{tree: {down: [2, 2], up: [1, 2]}, rails: 2, edits: {remove_cables: 1, from: h0.0, to: s1.0}}",
	}
	choices := [][]string{
		{
			"job.operation=allreduce", "job.operation=[io, alltoall]", "job={operation: [bcast, barrier], algorithm: multicast}",
			"job={operation: allreduce, algorithm: [in_network]}", "job={operation: allreduce, algorithm: [two_level, nccl_ring]}", "job={operation: bcast, algorithm: qsnet_stock}",
		},
		{"job.size=8B", "job.size=24KiB"}, {"fabric.rail_window=8KiB"}, {"job.ranks_per_host=1", "job.ranks_per_host=2"},
		{"fabric.preset=ideal", "fabric.preset=edr", "fabric.preset=qsnet1"},
		{"engine=flow", "engine=packet", "fabric.routing=minhop", "fabric.routing=updn", "fabric.routing=ftree"},
		{"seed=2", "fabric.rail_policy=dynamic", "fabric.rail_policy=per_rank", "fabric.rail_policy=round_robin"},
		{
			"failures=", "failures={random_subtrees: 1}", "failures={random_links: 1}", "failures={random_switches: 1, at: 1us}",
			"failures={each: racks}", "failures={each: nics, at: 1us}", "failures={mtbf: 1h, of: links, repair: 5us}", "failures={random_hosts: 1, at: 1us}",
		},
	}
	rapid.Check(t, func(r *rapid.T) {
		settings := []string{"fabric=" + rapid.SampledFrom(fabrics).Draw(r, "fabric")}
		for _, choice := range choices {
			settings = append(settings, rapid.SampledFrom(choice).Draw(r, "setting"))
		}
		if slices.Contains(settings, "engine=packet") && rapid.Bool().Draw(r, "adaptive") {
			settings = append(settings, "fabric.routing=adaptive")
		}
		d := parse(t, "{}", settings...)
		_, runErr := scenarios.Run(t.Context(), d, scenarios.Options{})
		_, planErr := scenarios.PlanMulticasts(t.Context(), d, scenarios.Options{})
		_, describeErr := survey.Take(t.Context(), d, scenarios.Options{}, survey.Request{})
		for _, err := range []error{runErr, planErr, describeErr} {
			if _, isInput := errors.AsType[*scenarios.InputError](err); err != nil && !isInput {
				r.Fatal(err)
			}
		}
	})
}
