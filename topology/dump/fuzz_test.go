package dump_test

import (
	"os"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/audit"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// FuzzRead reaches every parser, since the content picks it.
func FuzzRead(f *testing.F) {
	for _, file := range append(cablingFiles, "ibstat.txt", "minhop/dump_fts.txt", "minhop/opensm.fdbs") {
		text := samples.Text(f, samples.OpenSM("tiny/"+file))
		f.Add(text[:strings.LastIndex(text[:min(len(text), 2100)], "\n")])
	}
	f.Add("SwitchName=a Nodes=n[1-3] LinkSpeed=1\nSwitchName=b Switches=a Nodes=n1")
	f.Add("SwitchName=a Level=0 LinkSpeed=1 Nodes=n[1-3]\nSwitchName=e\nSwitchName=b Level=1 Nodes=n[1-3] Switches=a,e")
	f.Add("hca_id: mlx5_0\nport: 1\nstate: PORT_ACTIVE (4)\nactive_width: 4X (2)\nactive_speed: 10.0 Gbps (8)\nlink_layer: InfiniBand")
	tiny := samples.Fabric(f, "tiny")
	path := samples.Save(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if nics, err := dump.ReadNICs(path); err == nil && len(nics) == 0 {
			t.Error("a host with no NIC was not refused")
		}
		if given, _, err := dump.ReadTables(path, tiny); err == nil {
			samples.Must(routing.CountLoads(topology.NewHealth(tiny.Fabric), given))(t)
		}
		inv, err := dump.Read(path, dump.Links{DefaultRate: units.Gbps})
		if err != nil || inv.Fabric.NICs() > 1000 {
			return
		}
		health := topology.NewHealth(inv.Fabric)
		audit.Check(inv, health)
		if loads := samples.Must(routing.CountLoads(health, samples.Must(routing.Balanced(health))(t)))(t); loads.Unreachable != loads.Apart {
			t.Errorf("%d pairs that are cabled together have no route", loads.Unreachable-loads.Apart)
		}
	})
}
