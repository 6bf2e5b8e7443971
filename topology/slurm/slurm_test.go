package slurm_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/slurm"
	"github.com/fabricsim/fabricsim/topology/units"
)

func ExampleWrite() {
	tree, _ := fattree.New(fattree.Shape{Down: []int{4, 2}, Up: []int{1, 2}}, topology.LinkSpec{Rate: 100 * units.Gbps})
	if err := slurm.Write(os.Stdout, tree.Fabric); err != nil {
		panic(err)
	}
	// Output:
	// # topology.conf, written by fabricsim
	// SwitchName=s1.0 Nodes=h[0-3]
	// SwitchName=s1.1 Nodes=h[4-7]
	// SwitchName=s2.0 Switches=s1.[0-1]
	// SwitchName=s2.1 Switches=s1.[0-1]
}

func written(t samples.Failer, f *topology.Fabric) string {
	var text strings.Builder
	return samples.Must(&text, slurm.Write(&text, f))(t).String()
}

func TestWriteKeepsToSlurmsRules(t *testing.T) {
	for fabric, want := range map[*topology.Fabric]string{
		samples.Fabric(t, "oddities").Fabric:                                                             "SwitchName=ISR9288_Voltaire_sLB-24 Nodes=node02\n",
		samples.Graph(t, 2, [][2]int{{0, 1}}, []int{0, 1}).Fabric:                                        "SwitchName=root Switches=S-",
		samples.Read(t, samples.Save(t, "SwitchName=a Nodes=x\nSwitchName=b Nodes=y Switches=a")).Fabric: "SwitchName=b-hosts Nodes=y\nSwitchName=b Switches=a,b-hosts\n",
	} {
		if got := written(t, fabric); !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}

func TestHostsThatAreConnectedStayConnected(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := samples.DrawGraph(t)
		parts := samples.Must(slurm.Parse(written(t, before.Fabric)))(t)
		for i := range parts.Cables {
			parts.Cables[i].Rate = units.Gbps
		}
		after := samples.Must(inventory.Build(parts))(t)
		was, is := topology.NewHealth(before.Fabric).Distances(0), topology.NewHealth(after.Fabric).Distances(samples.Must(after.Node(before.Fabric.NodeName(0)))(t))
		for nic := range topology.NodeID(before.Fabric.NICs()) {
			if (was[nic] < 0) != (is[samples.Must(after.Node(before.Fabric.NodeName(nic)))(t)] < 0) {
				t.Fatalf("%s changed sides", before.Fabric.NodeName(nic))
			}
		}
	})
}

func TestParseTakesWhatPeopleType(t *testing.T) {
	const want = "SwitchName=a Nodes=n[1-3]\nSwitchName=top Switches=a\n"
	inv := samples.Read(t, samples.Save(t, "$ cat topology.conf\r\nswitchname = top SWITCHES=\"a\" LinkSpeed=9 # core\r\n\r\n SwitchName=a \\\r\n Nodes=n1, \\\r\n n[2-3]"))
	if got := written(t, inv.Fabric); !strings.HasSuffix(got, want) || !strings.Contains(fmt.Sprint(inv.Damage), "line 2: LinkSpeed") {
		t.Errorf("got %s, %v", got, inv.Damage)
	}
}

func TestSlurmsOwnFormsAreRead(t *testing.T) {
	const leaves = "SwitchName=s0 Level=0 LinkSpeed=1 Nodes=n[1-8]\nSwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[9-16]\n"
	for _, c := range []struct {
		text                    string
		hosts, switches, cables int
	}{
		{leaves + "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-16] Switches=s[0-1]", 16, 3, 16 + 2},
		{leaves + "SwitchName=top Nodes=n[1-16] Switches=s[0-1]", 16, 3, 16 + 2},
		{"SwitchName=top Level=2 LinkSpeed=1 Switches=m[0-1] Nodes=n[1-16]\n" + leaves +
			"SwitchName=m0 Level=1 Nodes=n[1-16] Switches=s[0-1]\nSwitchName=m1 Level=1 Nodes=n[1-16] Switches=s[0-1]", 16, 5, 16 + 4 + 2},
		{"SwitchName=s0 Nodes=n[1-8]\nSwitchName=s1\nSwitchName=t Switches=s[0-1]", 8, 3, 8 + 2},
		{"SwitchName=s0 Nodes=n[1-8]\nSwitchName=s1 Nodes=\nSwitchName=t Switches=s[0-1]", 8, 3, 8 + 2},
		{leaves + "SwitchName=s2 Level=0 LinkSpeed=1 Nodes=(null)\nSwitchName=top Level=1 Nodes=n[1-16] Switches=s[0-2]", 16, 4, 16 + 3},
	} {
		inv := samples.Read(t, samples.Save(t, c.text))
		f := inv.Fabric
		got := []int{f.Hosts(), f.NICs(), f.Nodes() - f.NICs(), f.Channels() / 2}
		if want := []int{c.hosts, c.hosts, c.switches, c.cables}; !slices.Equal(got, want) || strings.Contains(fmt.Sprint(inv.Damage), "line") {
			t.Errorf("%q has %v hosts, NICs, switches and cables, and the damage %v; want %v", c.text, got, inv.Damage, want)
		}
	}
}

func TestASwitchWithNoCableIsDoubted(t *testing.T) {
	inv := samples.Read(t, samples.Save(t, "SwitchName=a Nodes=n[1-2]\nSwitchName=to"))
	if got := fmt.Sprint(inv.Damage); !strings.Contains(got, "line 2: switch to has no nodes, switches or parent") {
		t.Errorf("got %s", got)
	}
}
