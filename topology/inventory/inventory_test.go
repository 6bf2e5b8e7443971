package inventory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

func Example() {
	tree, _ := fattree.New(fattree.Shape{Down: []int{4, 2}, Up: []int{1, 2}}, topology.LinkSpec{Rate: 100 * units.Gbps})
	inv := inventory.Of(tree.Fabric)
	hosts, _ := inv.Hosts("h[6-7],h0")
	spine, _ := inv.Node("s2.1")
	fmt.Println(hosts, inv.PortName(tree.Ports(spine)[1]), inv.Counts().SwitchLinks)
	// Output: [6 7 0] s2.1[2] 4
}

func TestLookUp(t *testing.T) {
	inv := samples.Fabric(t, "oddities")
	for text, want := range map[string]string{
		"node03": "node03.0", "NODE03.1": "node03.1", "node03 mlx4_0": "node03.0", "16": "node03.1", "lid 0x10": "node03.1",
		"0x2c90300100022": "node03.1", "0002:c903:0010:0020": "node03.0", "H-0002c90300100000": "node01",
		"edge": "edge", "MF0;edge:MSB7800/U1": "edge", "4": "edge", "0x0002C90300A00040": "director/L01",
		"it's # odd (rack 4) [a]": "H-0002c90300100040",
	} {
		if n, err := inv.Node(text); err != nil || inv.Fabric.NodeName(n) != want {
			t.Errorf("%s: got %s, %v; want %s", text, inv.Fabric.NodeName(n), err, want)
		}
	}
	for text, cause := range map[string]string{"node09": "no host", "99999": "no host", "edge": "is a switch", "router/RT": "(router) has no cable"} {
		if _, err := inv.Host(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", text, err, cause)
		}
	}
	if _, err := samples.Read(t, samples.Public(t, "manpage-sdr.ibnetdiscover")).Node("MT23108 InfiniHost Mellanox Technologies"); err == nil {
		t.Error("a description that four HCAs share found one of them")
	}
}

func TestSwitchesFollowGUIDsAndPortsTheirNumbers(t *testing.T) {
	inv := samples.Read(t, samples.OpenSM("ft2-108-degraded/ibnetdiscover-p.txt")) // lists ports backwards
	f := inv.Fabric
	for s := topology.NodeID(f.NICs()); int(s) < f.Nodes(); s++ {
		if f.IsSwitch(s-1) && inv.Device(s-1).GUID >= inv.Device(s).GUID {
			t.Errorf("%s is out of order", f.NodeName(s))
		}
		if !slices.IsSortedFunc(f.Ports(s), func(a, b topology.Channel) int { return inv.Exit(a).Port - inv.Exit(b).Port }) {
			t.Errorf("the ports of %s are out of order", f.NodeName(s))
		}
	}
}

func TestHostsOfASubtreeAreAdjacent(t *testing.T) {
	inv := samples.Read(t, samples.Save(t, `SwitchName=l1 Nodes=n2
		SwitchName=l2 Nodes=n9,n1
		SwitchName=l3 Nodes=n3
		SwitchName=l4 Nodes=n10
		SwitchName=p1 Switches=l1,l3
		SwitchName=p2 Switches=l2,l4
		SwitchName=top Switches=p[1-2]`))
	if got := inv.HostList([]topology.HostID{0, 1, 2, 3, 4}); got != "n[9,1,10,2-3]" {
		t.Errorf("the order is %s", got)
	}
}

func levels(inv *inventory.Inventory) (levels []int) {
	for s := range inv.Fabric.Switches() {
		levels = append(levels, inv.Fabric.Level(topology.NodeID(inv.Fabric.NICs()+s)))
	}
	return levels
}

func TestLevelsAllowForStrayHostsAndEmptyLeaves(t *testing.T) {
	twoLevels := [][2]int{{0, 3}, {0, 4}, {1, 3}, {1, 4}, {2, 3}, {2, 4}}
	threePods := [][2]int{{0, 3}, {1, 4}, {2, 5}, {3, 6}, {4, 6}, {5, 6}}
	for name, c := range map[string]struct {
		trunks        [][2]int
		hostsOn, want []int
	}{
		"a host on a spine":        {twoLevels, []int{0, 0, 1, 1, 2, 2, 3}, []int{1, 1, 1, 2, 2}},
		"an empty leaf":            {twoLevels, []int{0, 1}, []int{1, 1, 1, 2, 2}},
		"an empty pod":             {threePods, []int{0, 1}, []int{1, 1, 1, 2, 2, 2, 3}},
		"a service leaf on a core": {append(threePods, [2]int{7, 6}), []int{0, 1, 2, 7}, []int{1, 1, 1, 2, 2, 2, 3, 1}},
		"a ring":                   {[][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}}, []int{0, 1, 2, 3}, []int{1, 1, 1, 1}},
	} {
		if got := levels(samples.Graph(t, len(c.want), c.trunks, c.hostsOn)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestLevelsOfSeleneMatchItsSwitchesNames(t *testing.T) {
	f := samples.Read(t, samples.Public(t, "selene-compute.ibnetdiscover.gz")).Fabric
	for s := topology.NodeID(f.NICs()); int(s) < f.Nodes(); s++ {
		if role := []string{"LG", "SPINE", "CORE"}[f.Level(s)-1]; !strings.Contains(f.NodeName(s), role) {
			t.Errorf("%s is at level %d", f.NodeName(s), f.Level(s))
		}
	}
}

// Whatever name, GUID or LID is accepted is that of a node, which is found again under its own name.
func FuzzNode(f *testing.F) {
	inv := samples.Fabric(f, "tiny")
	for _, text := range []string{inv.Fabric.NodeName(0), "lid 2", "0x3", inv.Device(0).GUID.String(), "0002:c903:00a0:0000"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		node, err := inv.Node(text)
		if err != nil {
			return
		}
		if again, err := inv.Node(inv.Fabric.NodeName(node)); err != nil || again != node {
			t.Errorf("%q is node %d, whose own name gives %d, %v", text, node, again, err)
		}
	})
}
