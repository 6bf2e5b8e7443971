// Package samples gives tests the dumps and fabrics that several packages use.
package samples

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// EDR is a link of 100 Gb/s with no latency.
var EDR = topology.LinkSpec{Rate: 100 * units.Gbps}

func folder() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(file)
}

// OpenSM is the path of a file that OpenSM or a discovery tool wrote.
func OpenSM(name string) string { return filepath.Join(folder(), "testdata", name+".gz") }

// Public is the path of a real cluster's file. These are other people's, so the test skips without them.
func Public(t testing.TB, name string) string {
	path := filepath.Join(folder(), "../../../../shared/data/fabrics/public", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the dumps of real clusters are not beside the repository: %v", err)
	}
	return path
}

// Failer is a test, a benchmark or a property check.
type Failer interface {
	Helper()
	Fatal(args ...any)
}

// Must returns a function that gives the value, or fails the test with the error.
func Must[T any](value T, err error) func(Failer) T {
	return func(t Failer) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Text reads a file.
func Text(t Failer, path string) string { return Must(textfile.Read(path, dump.MaxSize))(t) }

// Save writes a temporary file.
func Save(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Rows reads a table with tabs and a header.
func Rows(t Failer, path string) (rows []map[string]string) {
	lines := strings.Split(strings.TrimSpace(Text(t, path)), "\n")
	header := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range strings.Split(line, "\t") {
			row[header[i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

// Read imports a fabric, whose cables are EDR unless the file says otherwise.
func Read(t Failer, path string) *inventory.Inventory {
	return Must(dump.Read(path, dump.Links{DefaultRate: EDR.Rate}))(t)
}

// Fabric imports one of the fabrics that OpenSM ran on.
func Fabric(t Failer, name string) *inventory.Inventory {
	return Read(t, OpenSM(name+"/ibnetdiscover.txt"))
}

// Tree generates a tree of EDR links.
func Tree(t Failer, shape fattree.Shape) *fattree.Tree { return Must(fattree.New(shape, EDR))(t) }

// DrawShape draws a small, full tree with one rail.
func DrawShape(t *rapid.T) fattree.Shape {
	shape := fattree.Shape{Down: []int{rapid.IntRange(1, 6).Draw(t, "hosts per leaf")}, Up: []int{1}, Cables: []int{1}}
	for range rapid.IntRange(0, 2).Draw(t, "more levels") {
		shape.Down = append(shape.Down, rapid.IntRange(2, 4).Draw(t, "down"))
		shape.Up = append(shape.Up, rapid.IntRange(1, 4).Draw(t, "up"))
		shape.Cables = append(shape.Cables, rapid.IntRange(1, 2).Draw(t, "cables"))
	}
	return shape
}

// DrawTree draws a small tree with any layout of rails.
func DrawTree(t *rapid.T) *fattree.Tree {
	shape := DrawShape(t)
	shape.Rails = rapid.IntRange(1, 2).Draw(t, "rails")
	shape.Layout = rapid.SampledFrom(shape.Layout.Choices()).Draw(t, "layout")
	return Tree(t, shape)
}

// DrawFailures fails a few links and hosts.
func DrawFailures(t *rapid.T, f *topology.Fabric) *topology.Health {
	health := topology.NewHealth(f)
	for _, link := range rapid.SliceOfN(rapid.IntRange(0, f.Links()-1), 0, 8).Draw(t, "failed links") {
		health.FailLink(topology.LinkID(f.Links() - 1 - link))
	}
	for _, host := range rapid.SliceOfN(rapid.IntRange(0, f.Hosts()-1), 0, 2).Draw(t, "failed hosts") {
		health.FailHost(topology.HostID(host))
	}
	return health
}

// Graph builds a fabric of EDR links, with a host of one NIC on each switch that is listed in hostsOn.
func Graph(t Failer, switches int, trunks [][2]int, hostsOn []int) *inventory.Inventory {
	parts := inventory.Parts{Devices: make([]inventory.Device, switches+len(hostsOn))}
	for s := range switches {
		parts.Devices[s].Kind = inventory.Switch
	}
	for host, s := range hostsOn {
		trunks = append(trunks, [2]int{switches + host, s})
	}
	for i, pair := range trunks {
		ends := [2]inventory.End{{Device: pair[0], Port: 2*i + 1}, {Device: pair[1], Port: 2*i + 2}}
		parts.Cables = append(parts.Cables, inventory.Cable{Ends: ends, Rate: EDR.Rate})
	}
	return Must(inventory.Build(parts))(t)
}

// DrawGraph draws any small graph, which need not be connected.
func DrawGraph(t *rapid.T) *inventory.Inventory {
	switches := rapid.IntRange(1, 12).Draw(t, "switches")
	pick := rapid.IntRange(0, switches-1)
	pair := rapid.Custom(func(t *rapid.T) [2]int { return [2]int{pick.Draw(t, "a"), pick.Draw(t, "b")} })
	return Graph(t, switches, rapid.SliceOfN(pair, switches, 30).Draw(t, "trunks"), rapid.SliceOfN(pick, 2, 16).Draw(t, "hosts"))
}

// FirstDifference finds a pair of NICs that two routers route differently.
func FirstDifference(f *topology.Fabric, a, b routing.Router) (from, to topology.NodeID, found bool) {
	var x, y []topology.Channel
	for from := range topology.NodeID(f.NICs()) {
		for to := range topology.NodeID(f.NICs()) {
			x = a.Route(x[:0], from, to)
			y = b.Route(y[:0], from, to)
			if !slices.Equal(x, y) {
				return from, to, true
			}
		}
	}
	return 0, 0, false
}
