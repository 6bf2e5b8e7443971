package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/topology/textfile"
)

const (
	openSMSamples = "../../topology/internal/samples/testdata/"
	publicSamples = "../../../shared/data/fabrics/public/"
)

// rowsOf reads a table of tabs by its headings.
func rowsOf(t *testing.T, path string) (rows []map[string]string) {
	text, err := textfile.Read(path, 1<<20)
	if err != nil && strings.HasPrefix(path, publicSamples) {
		t.Skipf("the dumps of real clusters are not beside the repository: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for _, line := range lines[1:] {
		row, headings := map[string]string{}, strings.Split(lines[0], "\t")
		for i, field := range strings.Split(line, "\t") {
			row[headings[i]] = field
		}
		rows = append(rows, row)
	}
	return rows
}

// expectCounts compares fields of the fabric command's JSON with those that are wanted, but for "-".
func expectCounts(t *testing.T, want map[string]string, args ...string) {
	var got map[string]json.RawMessage
	if err := json.Unmarshal([]byte(printed(t, append([]string{"fabric", "--format=json"}, args...)...)), &got); err != nil {
		t.Fatal(err)
	}
	for field, count := range want {
		if count != "-" && string(got[field]) != count {
			t.Errorf("%s: %s is %s; want %s", args, field, got[field], count)
		}
	}
}

func TestOpenSMsFabricsGiveTheirCountsAndLoads(t *testing.T) {
	for _, row := range rowsOf(t, openSMSamples+"EXPECTED.tsv.gz") {
		folder := openSMSamples + row["fabric"]
		dumps, _ := filepath.Glob(folder + "/ib[ln]*")
		want := map[string]string{"hosts": row["hosts"], "nics": row["hcas"], "switches": row["switches"], "links": row["links"], "max_link_routes": row["a2a_max"]}
		for _, dump := range dumps {
			expectCounts(t, want, dump, "--set", "fabric.tables="+folder+"/"+row["run"]+"/opensm.fdbs.gz")
		}
		if row["run"] == "minhop" || row["run"] == "updn" {
			expectCounts(t, want, folder+"/ibnetdiscover.txt.gz", "--loads", "--set", "fabric.routing="+row["run"])
		}
	}
}

func TestRealClustersGiveTheirCountsAndLoads(t *testing.T) {
	for _, row := range rowsOf(t, publicSamples+"SOURCES.tsv") {
		// The table counts only the hosts that have names.
		named, _ := strconv.Atoi(row["hosts"])
		unnamed, _ := strconv.Atoi(row["unnamed_hcas"])
		want := map[string]string{"hosts": strconv.Itoa(named + unnamed), "nics": row["hcas"], "switches": row["switches"], "links": row["links"]}
		if !slices.Contains([]string{"ibroute", "net_dump", "topology.yaml"}, row["format"]) && !strings.Contains(row["file"], "block") {
			expectCounts(t, want, publicSamples+row["file"])
		}
	}
	for _, row := range rowsOf(t, publicSamples+"ROUTES.tsv") {
		want := map[string]string{"max_link_routes": row["a2a_max"], "nic_pairs": row["hca_pairs"], "unrouted_nic_pairs": row["unroutable_pairs"], "unused_link_directions": row["unused_directed_isls"]}
		expectCounts(t, want, publicSamples+strings.Replace(row["file"], "ibroute", "ibnetdiscover-p", 1), "--set", "fabric.tables="+publicSamples+row["file"])
	}
}
