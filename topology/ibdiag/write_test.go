package ibdiag_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

func Example() {
	parts, _ := ibdiag.ParsePortList(`
		CA 2 1 0x0002c90300100001 4x EDR - SW 4 7 0x0002c90300a00000 ( 'node01 mlx5_0' - 'MF0;edge:MSB7800/U1' )`)
	fmt.Println(parts.Devices[0].Name, parts.Devices[1].Name, parts.Cables[0].Rate)
	fmt.Println(parts.Damage.Flaws[0])
	// Output:
	// node01 edge 100Gb/s
	// line 2: port 7 of "MF0;edge:MSB7800/U1" does not list its end of this cable; the dump may be cut short
}

func export(t samples.Failer, inv *inventory.Inventory) string {
	var text strings.Builder
	return samples.Must(&text, ibdiag.WriteNetDiscover(&text, inv))(t).String()
}

func checkSame(t samples.Failer, got, want *inventory.Inventory) {
	t.Helper()
	g, w := got.Fabric, want.Fabric
	if got.Counts() != want.Counts() || g.Nodes() != w.Nodes() {
		t.Fatal("got", got.Counts(), "want", want.Counts())
	}
	for n := range topology.NodeID(w.Nodes()) {
		same := slices.EqualFunc(g.Ports(n), w.Ports(n), func(a, b topology.Channel) bool {
			return g.Target(a) == w.Target(b) && got.PortName(a) == want.PortName(b) && g.Spec(a.Link()) == w.Spec(b.Link())
		})
		if !same || g.Level(n) != w.Level(n) {
			t.Fatal(w.NodeName(n), "differs")
		}
	}
}

func TestExportedTreesReadBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.SampledFrom([]units.Rate{100 * units.Gbps, 123.456 * units.Gbps, 1, units.Unlimited}).Draw(t, "rate")
		want := inventory.Of(samples.Must(fattree.New(samples.DrawTree(t).Shape(), topology.LinkSpec{Rate: rate}))(t).Fabric)
		got := samples.Must(inventory.Build(samples.Must(ibdiag.ParseNetDiscover(export(t, want)))(t)))(t)
		checkSame(t, got, want)
		if got.Damage.Flaws != nil && len(got.Cables) > 1 {
			t.Fatal(got.Damage)
		}
	})
}

func TestExportedDumpsReadBackTheSame(t *testing.T) {
	check := func(path string) {
		want := samples.Read(t, path)
		checkSame(t, samples.Read(t, samples.Save(t, export(t, want))), want)
	}
	check(samples.OpenSM("oddities/ibnetdiscover-g.txt"))
	check(samples.OpenSM("oddities/iblinkinfo.txt"))
	for _, name := range []string{"dgx-ndr.ibnetdiscover", "ufm-lab.ibnetdiscover", "avakas.ibnetdiscover-p", "tara.topology.conf"} {
		check(samples.Public(t, name))
	}
}

func TestTooManyPortsAreRefused(t *testing.T) {
	inv := inventory.Of(samples.Tree(t, fattree.Shape{Down: []int{300}, Up: []int{1}}).Fabric)
	if err := ibdiag.WriteNetDiscover(io.Discard, inv); err == nil || !strings.Contains(err.Error(), "s1.0 has 300 ports") {
		t.Errorf("got %v", err)
	}
}
