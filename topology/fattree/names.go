package fattree

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/topology"
)

func hostName(h topology.HostID) string { return "h" + strconv.Itoa(int(h)) }

func (t *Tree) nodeName(n topology.NodeID) string {
	if level := t.Level(n); level > 0 {
		return fmt.Sprintf("s%d.%d", level, n-t.tiers[level-1].firstSwitch)
	}
	if rails := t.shape.Rails; rails > 1 {
		return fmt.Sprintf("%s.%d", hostName(t.HostOf(n)), int(n)%rails)
	}
	return hostName(t.HostOf(n))
}

var nodeNamePattern = regexp.MustCompile(`^([hs])(\d{1,9})(?:\.(\d{1,9}))?$`)

// NodeNamed finds a switch, s<level>.<index>, or a NIC, h<host>.<rail>. With one rail, h<host> will do.
func (t *Tree) NodeNamed(name string) (topology.NodeID, error) {
	parts := nodeNamePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(name)))
	if parts == nil || parts[3] == "" && (parts[1] == "s" || t.shape.Rails > 1) {
		return 0, fmt.Errorf("%q is neither a switch, such as s1.0, nor a NIC, such as %s", name, t.nodeName(0))
	}
	major, _ := strconv.Atoi(parts[2])
	minor, _ := strconv.Atoi(parts[3])
	if parts[1] == "h" {
		if major >= t.Hosts() || minor >= t.shape.Rails {
			return 0, fmt.Errorf("there is no %s: the last NIC is %s", name, t.nodeName(topology.NodeID(t.NICs()-1)))
		}
		return t.NIC(topology.HostID(major), minor), nil
	}
	if major < 1 || major > t.Height() {
		return 0, fmt.Errorf("there is no %s: switches are at levels 1 to %d", name, t.Height())
	}
	if minor >= t.SwitchesAt(major) {
		return 0, fmt.Errorf("there is no %s: that level ends at s%d.%d", name, major, t.SwitchesAt(major)-1)
	}
	return t.tiers[major-1].firstSwitch + topology.NodeID(minor), nil
}
