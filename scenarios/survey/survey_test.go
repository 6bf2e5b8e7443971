package survey_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/survey"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/textfile"
)

const degraded = "../../topology/internal/samples/testdata/ft2-108-degraded/"

type failer interface{ Fatal(args ...any) }

func check(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t failer, text string) *scenarios.Document {
	d, err := scenarios.Parse("", text)
	check(t, err)
	return d
}

func take(t failer, text string, request survey.Request) survey.Report {
	answer, err := survey.Take(context.Background(), parse(t, text), scenarios.Options{}, request)
	check(t, err)
	return answer.Results[0]
}

func TestTracesEqualThoseOfIbtracert(t *testing.T) {
	text, err := textfile.Read(degraded+"minhop/ibtracert.txt.gz", 1<<20)
	check(t, err)
	var pairs, want, got []string
	for _, ends := range regexp.MustCompile(`(?s)From ca .*? lid (\d+)-.*?To ca .*? lid (\d+)-`).FindAllStringSubmatch(text, -1) {
		pairs = append(pairs, ends[1]+","+ends[2])
	}
	for _, hop := range regexp.MustCompile(`\[(\d+)\] -> \w+ port \{(\w+)\}\[(\d+)\] lid (\d+)`).FindAllStringSubmatch(text, -1) {
		want = append(want, strings.Join(hop[1:], " "))
	}
	r := take(t, "fabric: {file: "+degraded+"ibnetdiscover.txt.gz, tables: "+degraded+"minhop/opensm.fdbs.gz}", survey.Request{Trace: pairs})
	for _, trace := range r.Traces {
		for _, hop := range trace.Hops {
			got = append(got, fmt.Sprint(hop.Exit, hop.GUID, hop.Entry, hop.LID))
		}
	}
	if len(want) == 0 || !slices.Equal(got, want) || r.MaxLinkRoutes != 846 {
		t.Errorf("got %q and a load of %d; want %q and 846", got, r.MaxLinkRoutes, want)
	}
	if len(r.Slow) != 1 || len(r.Narrow) != 1 || len(r.Missing) != 2 || len(r.Uneven) != 3 {
		t.Errorf("one slow link, one narrow, and three missing from two leaves give %+v", r.Findings)
	}
}

func TestARoundTripAddsUpItsHops(t *testing.T) {
	r := take(t, "fabric: {tree: {down: [2, 2], up: [1, 1]}, link: {latency: 1us}, switch: {latency: 100ns}}", survey.Request{Trace: []string{"h0,h3"}, Ping: []string{"s2.0,h0"}})
	// Each way has so many links, one switch fewer, and 256 bytes at 100 Gb/s.
	over := func(links int, got scenarios.Seconds) {
		if want := 2 * (1.1e-6*float64(links) - 100e-9 + 20.48e-9); math.Abs(float64(got)-want) > 1e-13 {
			t.Errorf("over %d links the round trip takes %v; want %v", links, got, want)
		}
	}
	for i, hop := range r.Traces[0].Hops {
		over(i+1, hop.RoundTrip)
	}
	over(4, r.Traces[0].RoundTrip)
	over(2, r.Pings[0].RoundTrip)
}

func TestALostPingSaysWhy(t *testing.T) {
	r := take(t, "{fabric: {tree: {down: [2, 2], up: [1, 1]}}, failures: [{hosts: 1}, {switch: s2.0}]}", survey.Request{Ping: []string{"h0,h1", "h0,h2"}})
	if r.Pings[0].Lost != "h1 is down" || r.Pings[1].Lost != "no working cables join h0 and h2" {
		t.Errorf("got %+v", r.Pings)
	}
}

func TestUnreachablePairsAreThoseThatASearchMisses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := fmt.Sprintf("{fabric: {tree: {down: [3, 3], up: [1, 1]}, rails: 2}, seed: %d, failures: [{random_hosts: 1}, {random_links: 3}, {random_links: 6, level: 0}]}", rapid.Uint32().Draw(t, "seed"))
		want, err := study.Inspect(context.Background(), parse(t, text), scenarios.Options{}, func(_ context.Context, _ *study.Point, v *scenarios.Site) (apart int64, _ error) {
			for pair := range topology.HostID(9 * 9) {
				a, b := pair/9, pair%9
				joined := func(rail int) bool { return v.Health.Distances(v.NIC(a, rail))[v.NIC(b, rail)] >= 0 }
				if a != b && v.Health.HostUp(a) && v.Health.HostUp(b) && !joined(0) && !joined(1) {
					apart++
				}
			}
			return apart, nil
		})
		check(t, err)
		if got := take(t, text, survey.Request{}).UnreachablePairs; got != want.Results[0] {
			t.Fatalf("got %d; want %d", got, want.Results[0])
		}
	})
}

func TestShortestPathsRoundARingMakeACreditLoop(t *testing.T) {
	ring := "{add_cables: 1, from: s1.4, to: s1.0}"
	for i := range 4 {
		ring += fmt.Sprintf(", {add_cables: 1, from: s1.%d, to: s1.%d}", i, i+1)
	}
	for routing, want := range map[string]int{"minhop": 5, "balanced": 0} {
		r := take(t, "fabric: {tree: {down: [1, 5], up: [1, 1]}, routing: "+routing+", edits: ["+ring+", {remove_spines: 1}]}", survey.Request{Loads: true})
		if r.CreditLoop == nil || len(r.CreditLoop) != want || r.Unrouted != 0 {
			t.Errorf("%s gives %+v", routing, r.Loads)
		}
	}
}

func export(t *testing.T, text, format string) string {
	answer, err := survey.Export(t.Context(), parse(t, text), scenarios.Options{}, format)
	check(t, err)
	path := filepath.Join(t.TempDir(), "export")
	check(t, os.WriteFile(path, answer.Results[0], 0o600))
	return path
}

// A three-level tree of radix 4 has 16 hosts, 20 switches and 48 links.
const radix4 = "fabric: {fat_tree: {radix: 4, hosts: 16}}"

func TestExportsReadBack(t *testing.T) {
	for _, format := range []string{"ibnetdiscover", "topology.conf"} {
		if r := take(t, "fabric: {file: "+export(t, radix4, format)+"}", survey.Request{}); r.Hosts != 16 || r.Switches != 20 || r.Links != 48 {
			t.Errorf("%s reads back as %+v", format, r.Description)
		}
	}
}

func TestGraphvizDrawsEveryPart(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("needs Debian's graphviz")
	}
	layout, err := exec.Command("dot", "-Tplain", export(t, radix4, "dot")).Output()
	check(t, err)
	if strings.Count(string(layout), "\nnode ") != 16+20 || strings.Count(string(layout), "\nedge ") != 48 {
		t.Errorf("got %s", layout)
	}
}

func ExampleTake() {
	d, _ := scenarios.Load("two-hosts")
	answer, _ := survey.Take(context.Background(), d, scenarios.Options{}, survey.Request{Trace: []string{"node01,lid 5"}})
	for _, hop := range answer.Results[0].Traces[0].Hops {
		fmt.Println(hop.Cable, "to", hop.Name)
	}
	// Output:
	// 4xFDR to sw1
	// 4xFDR to node02.0
}
