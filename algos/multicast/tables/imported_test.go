package tables_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/textfile"
)

const openSMSamples = "../../../topology/internal/samples/testdata/"

func sampleLines(t *testing.T, name string) (lines [][]string) {
	text, err := textfile.Read(openSMSamples+name+".gz", dump.MaxSize)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range textfile.Lines(text) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

// membersByGroup reads the groups in the order of their multicast LIDs.
func membersByGroup(t *testing.T, inv *inventory.Inventory, fabric string) (groups [][]topology.NodeID) {
	last := ""
	for _, fields := range sampleLines(t, fabric+"/minhop/mcast-members.tsv")[1:] {
		if fields[0] != last {
			last, groups = fields[0], append(groups, nil)
		}
		nic, err := inv.Node(fields[1])
		if err != nil {
			t.Fatal(err)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], nic)
	}
	return groups
}

// dumpedEntries lists every switch, group and port of opensm.mcfdbs.
func dumpedEntries(t *testing.T, fabric string) (entries []string) {
	guid := ""
	for _, fields := range sampleLines(t, fabric+"/minhop/opensm.mcfdbs") {
		if fields[0] == "Switch" {
			guid = fields[1]
		} else if fields[0] != "LID" {
			for _, port := range fields[2:] {
				entries = append(entries, guid+" "+fields[0]+" "+port)
			}
		}
	}
	slices.Sort(entries)
	return entries
}

func TestOpenSMRebuildsTheTablesOfImportedFabrics(t *testing.T) {
	for _, fabric := range []string{"tiny", "ft2-108", "ft2-108-degraded", "kary-4-3"} {
		inv, err := dump.Read(openSMSamples+fabric+"/ibnetdiscover.txt.gz", dump.Links{})
		if err != nil {
			t.Fatal(err)
		}
		plan := mustSolve(t, tables.OpenSM{}, tables.Request{Health: topology.NewHealth(inv.Fabric), Groups: membersByGroup(t, inv, fabric)})
		var got []string
		for group, tree := range plan.Trees {
			for _, c := range tree.Channels {
				for _, c := range []topology.Channel{c, c.Reverse()} {
					if exit := inv.Exit(c); inv.Fabric.IsSwitch(inv.Fabric.Source(c)) {
						got = append(got, fmt.Sprintf("%v 0x%X 0x%03X", exit.GUID, 0xC000+group, exit.Port))
					}
				}
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, dumpedEntries(t, fabric)) {
			t.Errorf("%s: got %v, want %v", fabric, got, dumpedEntries(t, fabric))
		}
	}
}
