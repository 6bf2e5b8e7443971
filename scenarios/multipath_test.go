package scenarios_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func timeOfText(t *testing.T, text string) float64 {
	t.Helper()
	d, err := scenarios.Parse("multipath.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := scenarios.Run(t.Context(), d, scenarios.Options{})
	if err != nil || answer.Results[0].Status != scenarios.OK {
		t.Fatalf("%s: %v, %+v", text, err, answer.Results)
	}
	return float64(answer.Results[0].Time)
}

// shiftOf has each of so many hosts send 1 MB, which takes 1 ms on a link, to the one so many further on.
func shiftOf(hosts int) string {
	var flows []string
	for host := range hosts {
		flows = append(flows, fmt.Sprintf("{from: %d, to: %d, size: 1MB}", host, host+hosts))
	}
	return "job: {operation: flows, flows: [" + strings.Join(flows, ", ") + "]}"
}

func TestSpreadFlowsGetWhatTheWaysCanCarry(t *testing.T) {
	const slowLink = "failures: [{link: [s1.0, s2.0], rate: 0.5GB/s, at: 0s}]"
	for _, c := range []struct {
		name, routing string
		hosts, spines int
		damage        string
		// links is how many links' worth of rate the flows share.
		links float64
	}{
		{"a taper", "adaptive", 4, 3, "", 3},
		{"a link down", "adaptive", 4, 4, "failures: [{link: [s1.0, s2.0]}]", 3},
		{"one down at each end", "adaptive", 4, 4, "failures: [{link: [s1.0, s2.0]}, {link: [s1.1, s2.1]}]", 2},
		{"the same, among many", "adaptive", 16, 16, "failures: [{link: [s1.0, s2.0]}, {link: [s1.1, s2.1]}]", 14},
		{"a slow link", "adaptive", 4, 4, slowLink, 3.5},
		{"slow at different ends", "adaptive", 4, 2, "failures: [{link: [s1.0, s2.0], rate: 0.5GB/s, at: 0s}, {link: [s1.1, s2.1], rate: 0.5GB/s, at: 0s}]", 1},
		{"spraying on a taper", "spray", 4, 3, "", 3},
		{"spraying waits for a slow link", "spray", 4, 4, slowLink, 2},
		{"and does so among many", "spray", 16, 16, slowLink, 8},
		{"one path for all hashes", "ecmp", 4, 1, "", 1},
	} {
		text := fmt.Sprintf("fabric: {link: {rate: 1GB/s, latency: 0s}, tree: {down: [%d, 2], up: [1, %d]}, routing: %s}\n%s\n%s", c.hosts, c.spines, c.routing, shiftOf(c.hosts), c.damage)
		if got, want := timeOfText(t, text), 1e-3*float64(c.hosts)/c.links; math.Abs(got/want-1) > 1e-4 {
			t.Errorf("%s: %v s; want %v", c.name, got, want)
		}
	}
}

// The leaves are in different pods, and lack links in different columns, which leaves them 14 in common.
func TestSpreadFlowsBetweenPodsKeepToCommonColumns(t *testing.T) {
	text := "fabric: {link: {rate: 1GB/s, latency: 0s}, tree: {down: [16, 1, 2], up: [1, 16, 16]}, routing: adaptive}\n" + shiftOf(16) +
		"\nfailures: [{link: [s1.0, s2.0]}, {link: [s1.1, s2.17]}, {link: [s2.5, s3.5]}]"
	if got := timeOfText(t, text); math.Abs(got/(16e-3/14)-1) > 1e-4 {
		t.Errorf("it takes %v s", got)
	}
}

func TestOneFlowUsesSeveralSlowerLinks(t *testing.T) {
	text := "fabric: {level_rates: [1GB/s, 0.25GB/s], link: {latency: 0s}, tree: {down: [1, 2], up: [1, 4]}, routing: adaptive}\n" + shiftOf(1)
	if got := timeOfText(t, text); math.Abs(got/1e-3-1) > 1e-4 {
		t.Errorf("four links of a quarter of the rate take %v s", got)
	}
}

func TestMoreQueuePairsCollideLess(t *testing.T) {
	timeWith := func(pairs int) float64 {
		return timeOfText(t, fmt.Sprintf("fabric: {link: {rate: 1GB/s}, tree: {down: [16, 2], up: [1, 16]}, routing: ecmp, nic: {queue_pairs: %d}}\n%s", pairs, shiftOf(16)))
	}
	// The fullest of 16 bins holds at least 2 of 16 balls but for one chance in a million, and about 144 of 2,048.
	if one, many := timeWith(1), timeWith(128); one < 2e-3 || many < 1e-3 || many > 1.3e-3 {
		t.Errorf("%v s with one, and %v with 128", one, many)
	}
}

// dragonfly writes a dragonfly+ of five groups, each of four leaves and four spines, with a link between each two groups.
func dragonfly(t *testing.T) string {
	ports := map[string][]string{}
	var names []string
	idOf := func(name string) string {
		return fmt.Sprintf("%s-%016x", map[bool]string{true: "H", false: "S"}[strings.HasPrefix(name, "host")], 1+slices.Index(names, name))
	}
	cable := func(a, b string) {
		for _, name := range []string{a, b} {
			if ports[name] == nil {
				names = append(names, name)
			}
		}
		at, to := len(ports[a])+1, len(ports[b])+1
		ports[a] = append(ports[a], fmt.Sprintf("[%d]\t%q[%d]\t# %q lid 1 4xEDR\n", at, idOf(b), to, b))
		ports[b] = append(ports[b], fmt.Sprintf("[%d]\t%q[%d]\t# %q lid 1 4xEDR\n", to, idOf(a), at, a))
	}
	for group := range 5 {
		for i := range 16 {
			leaf := fmt.Sprint("leaf", 4*group+i/4)
			cable(leaf, fmt.Sprint("host", 16*group+i))
			cable(leaf, fmt.Sprint("spine", 4*group+i%4))
		}
		for other := range group {
			cable(fmt.Sprint("spine", 4*group+other), fmt.Sprint("spine", 4*other+group-1))
		}
	}
	var text strings.Builder
	for _, name := range names {
		kind := map[bool]string{true: "Ca", false: "Switch"}[strings.HasPrefix(name, "host")]
		fmt.Fprintf(&text, "%s\t%d %q\t# %q\n%s\n", kind, len(ports[name]), idOf(name), name, strings.Join(ports[name], ""))
	}
	path := filepath.Join(t.TempDir(), "dragonfly.ibnetdiscover")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFlowsAgreeWithPacketsOverSeveralPaths(t *testing.T) {
	const tree = "tree: {down: [4, 4, 4], up: [1, 4, 2]}"
	for _, c := range []struct{ fabric, rest string }{
		{"tree: {down: [8, 8, 4], up: [1, 8, 8]}", "job: {operation: permutation, size: 4MiB}"},
		{tree, "job: {operation: alltoall, algorithm: linear, size: 256KiB}"},
		{tree, "job: {operation: allreduce, algorithm: ring, size: 16MiB, placement: random}"},
		{"fat_tree: {radix: 16, hosts: 64}", "job: {operation: allreduce, algorithm: rabenseifner, size: 8MiB}\nfailures: [{random_links: 5%}]"},
		{"file: " + dragonfly(t), "job: {operation: alltoall, algorithm: linear, size: 256KiB}"},
	} {
		for _, routing := range []string{"adaptive", "spray"} {
			text := fmt.Sprintf("fabric: {preset: edr, routing: %s, %s}\n%s\nengine: ", routing, c.fabric, c.rest)
			if flows, packets := timeOfText(t, text+"flow"), timeOfText(t, text+"packet"); math.Abs(flows/packets-1) > 0.1 {
				t.Errorf("%s: %v s in flows, and %v in packets", text, flows, packets)
			}
		}
	}
}

func TestVirtualOutputQueuesDoNotBlock(t *testing.T) {
	const text = "fabric: {preset: edr, tree: {down: [8, 4], up: [1, 8]}}\njob: {operation: alltoall, algorithm: linear, size: 1MiB}\n"
	flows := timeOfText(t, text)
	queued, blocked := timeOfText(t, text+"engine: packet"), timeOfText(t, text+"engine: packet\npacket: {virtual_output_queues: false}")
	if math.Abs(queued/flows-1) > 0.05 || blocked < 1.2*flows {
		t.Errorf("%v s in flows, %v with the queues and %v without", flows, queued, blocked)
	}
}

// The stripes of this exchange end together, and their order decides who gets the last window.
func TestAnIdleLeafsFailureLeavesHashedFlowsAlone(t *testing.T) {
	const text = `
fabric: {fat_tree: {hosts: 12, radix: 6}, rail_layout: rail_optimised, rail_window: 8KiB, rails: 2, routing: ecmp}
job: {hosts: [h0, h4, h3, h5, h2, h1, h6, h7], operation: halo3d, size: 40KiB}`
	calm, struck := run(t, text), run(t, text, "failures=[{switch: s1.3, at: 1.1us, until: 6.1us}]")
	if math.Abs(float64(struck.Time/calm.Time-1)) > 1e-9 {
		t.Errorf("%v becomes %v", calm.Time, struck.Time)
	}
}
