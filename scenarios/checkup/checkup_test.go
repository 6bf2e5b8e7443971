package checkup_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/checkup"
	"github.com/fabricsim/fabricsim/scenarios/replay"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/sim/verbs/team/teamtest"
	"github.com/fabricsim/fabricsim/topology/units"
)

const lineRate = 100 * units.Gbps

// cluster is hosts in memory, 2 us apart. The LID of each port is its host's number.
type cluster struct {
	// hosts has the number of each rank's.
	hosts   []int
	rails   int
	between func(a, b device.Port) units.Rate
	// change, if not nil, amends each port.
	change   func(*device.Port)
	scenario string
}

type host struct {
	*inmemory.Network
	ports []device.Port
}

func (h host) Ports() ([]device.Port, error) { return h.ports, nil }

func (c cluster) examine(t *testing.T) (found *checkup.Checkup, err error) {
	t.Helper()
	document, err := scenarios.Parse("test.yaml", c.scenario)
	if err != nil {
		t.Fatal(err)
	}
	network := inmemory.New(inmemory.Config{
		Rails: c.rails, MTU: 4 * units.KiB, MaxMessage: units.GiB, HostMemory: 8 * units.GiB, Latency: 2 * time.Microsecond, Rate: lineRate, Between: c.between,
	})
	var group sync.WaitGroup
	for rank, own := range teamtest.Join(t, len(c.hosts), 0) {
		own.Host = fmt.Sprintf("node%d.example", c.hosts[rank])
		ports, _ := network.Ports()
		for i := range ports {
			ports[i].LID = uint16(c.hosts[rank])
			if c.change != nil {
				c.change(&ports[i])
			}
		}
		group.Go(func() {
			examiner := checkup.Examiner{Replayer: replay.Replayer{Timed: 1, Assemble: func(context.Context, int, int) (*verbs.Process, error) {
				return &verbs.Process{Team: own, Provider: host{network, ports}}, nil
			}}}
			if got, failure := examiner.Examine(t.Context(), document, scenarios.Options{}); rank == 0 {
				found, err = got, failure
			}
		})
	}
	group.Wait()
	return found, err
}

func (c cluster) wantFindings(t *testing.T, wanted ...string) *checkup.Checkup {
	t.Helper()
	found, err := c.examine(t)
	if err != nil {
		t.Fatal(err)
	}
	if len(found.Findings) != len(wanted) {
		t.Fatalf("the findings are %q; want %q", found.Findings, wanted)
	}
	for i, want := range wanted {
		if !strings.Contains(found.Findings[i], want) {
			t.Errorf("it finds %q; want %q", found.Findings[i], want)
		}
	}
	return found
}

func TestASoundClusterIsPredicted(t *testing.T) {
	found := cluster{hosts: []int{1, 1, 2, 3, 3, 4, 5}, rails: 1, scenario: "fabric: {preset: ideal}"}.wantFindings(t)
	t.Logf("as given %+v, fitted %+v, predicted %+v", found.Calibration.Before, found.Calibration.Errors, found.Prediction.Errors)
	if hosts := replay.HostsOf(found.Stations); len(found.Stations) != 5 || !strings.HasPrefix(hosts, "node") {
		t.Errorf("%d ranks measured, on %s", len(found.Stations), hosts)
	}
	if p := found.Prediction; p.Points != 11 || p.Median > 0.02 {
		t.Errorf("the predictions have %+v", p.Errors)
	}
	for _, c := range found.Prediction.Results {
		// Large messages leave this device one after another, and share a simulated link.
		if c.Size < 16*units.KiB && math.Abs(c.Error) > 0.05 {
			t.Errorf("it predicts %+v", c)
		}
	}
	// The fitted scenario stands by itself, and gives the wire's latency.
	fitted := found.Calibration.Fitted
	if err := fitted.Set("job", "{operation: pingpong, size: 8}"); err != nil {
		t.Fatal(err)
	}
	answer, err := scenarios.Run(t.Context(), fitted, scenarios.Options{})
	if err != nil || math.Abs(float64(answer.Results[0].Time)/2e-6-1) > 0.05 {
		t.Errorf("the fitted scenario gives %+v, %v; want 2 us", answer.Results, err)
	}
}

// Linux shows four lanes of DDR as 20 Gb/s, of which 8 in 10 bits are data. Ethernet's rates are those of data.
func TestThePortsDataRateIsTheScenarios(t *testing.T) {
	for link, want := range map[device.Link]string{device.InfiniBand: "16Gb/s", device.Ethernet: "20Gb/s"} {
		found, err := cluster{hosts: []int{1, 2}, rails: 1, scenario: "{}", change: func(p *device.Port) {
			p.Link = link
			p.Rate = 20 * units.Gbps
		}}.examine(t)
		if err != nil {
			t.Fatal(err)
		}
		if rate := found.Calibration.Costs[0]; rate.Key != "fabric.link.rate" || rate.Prior != want {
			t.Errorf("on %s the fit starts from %+v; want %s", link, rate, want)
		}
	}
}

func TestFaultyPortsAreNamed(t *testing.T) {
	found := cluster{
		hosts: []int{1, 2, 3, 4, 5}, rails: 3, scenario: "{}",
		// One port is slow though it says that it is not, one says so, and one is down.
		between: func(a, b device.Port) units.Rate {
			if a.Device == "memory1" && (a.LID == 3 || b.LID == 3) {
				return lineRate * 3 / 4
			}
			return lineRate
		},
		change: func(p *device.Port) {
			if p.Device == "memory1" && p.LID == 5 {
				p.MTU /= 2
			}
			if p.Device == "memory2" && p.LID == 2 {
				p.State = "down"
			}
		},
	}.wantFindings(t, "on node2.example, memory2:1 is not active (down)", "memory1:1 on node5.example has an MTU of 2KiB, where others have 4KiB",
		"node3.example is slow on memory1:1 with every partner")
	if preset := found.Calibration.Fitted.Get("fabric.preset"); preset != "edr" {
		t.Errorf("ports of 100 Gb/s get the preset %v", preset)
	}
}

// threeLeaves has two hosts of two ports on each of three leaves, under one spine.
func threeLeaves(t *testing.T) string {
	var text strings.Builder
	const spine, firstLeaf, firstNode = 0x100, 0x200, 0x300
	cable := func(port int, kind string, guid, far int) {
		fmt.Fprintf(&text, "[%d] \"%s-%016x\"[%d] # \"\" lid %d 4xEDR\n", port, kind, guid, far, guid)
	}
	fmt.Fprintf(&text, "Switch 8 \"S-%016x\" # \"spine\" enhanced port 0 lid %[1]d lmc 0\n", spine)
	for leaf := range 3 {
		cable(leaf+1, "S", firstLeaf+leaf, 8)
	}
	for leaf := range 3 {
		fmt.Fprintf(&text, "\nSwitch 8 \"S-%016x\" # \"leaf%d\" enhanced port 0 lid %[1]d lmc 0\n", firstLeaf+leaf, leaf)
		cable(8, "S", spine, leaf+1)
		for port := range 4 {
			cable(port+1, "H", firstNode+4*leaf+port, 1)
		}
	}
	for nic := range 12 {
		fmt.Fprintf(&text, "\nCa 1 \"H-%016x\" # \"node%d mlx5_%d\"\n", firstNode+nic, nic/2, nic%2)
		fmt.Fprintf(&text, "[1](%x) \"S-%016x\"[%d] # lid %[1]d lmc 0 \"\" lid %[2]d 4xEDR\n", firstNode+nic, firstLeaf+nic/4, nic%4+1)
	}
	path := filepath.Join(t.TempDir(), "ibnetdiscover.txt")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("fabric: {file: %q, preset: ideal}", path)
}

func TestADumpPlacesTheRanksAndNamesASlowLink(t *testing.T) {
	found := cluster{
		hosts: []int{5, 4, 0, 1, 3, 2}, rails: 1, scenario: threeLeaves(t),
		between: func(a, b device.Port) units.Rate {
			if (a.LID/2 == 2) != (b.LID/2 == 2) {
				return lineRate / 2
			}
			return lineRate
		},
	}.wantFindings(t, "no fast pair crossed leaf2 - spine", "leaf2 - spine", "leaf2 - spine", "leaf2 - spine")
	fitted := found.Calibration.Fitted
	if hosts := fitted.Get("job.hosts"); hosts != "node5,node4,node0,node1,node3,node2" || fitted.Get("fabric.rail_policy") != nil {
		t.Errorf("the fitted scenario has the hosts %v, and the rail policy %v", hosts, fitted.Get("fabric.rail_policy"))
	}
}

func TestWhatStopsACheckupIsNamed(t *testing.T) {
	for want, c := range map[string]cluster{
		"the dump lacks node7.example":     {hosts: []int{0, 7, 1}, scenario: threeLeaves(t)},
		"only with ranks on several hosts": {hosts: []int{0, 0}, scenario: threeLeaves(t)},
		"failures: a checkup measures":     {hosts: []int{0, 1}, scenario: "failures: [{hosts: 1}]"},
		"on node2.example,node3.example, each rail needs an active port": {hosts: []int{1, 2, 3}, scenario: "{}", change: func(p *device.Port) {
			if p.LID > 1 {
				p.State = "unfit: EFA has no reliable connections (RC)"
			}
		}},
	} {
		c.rails = 1
		if _, err := c.examine(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v; want %q", err, want)
		}
	}
}
