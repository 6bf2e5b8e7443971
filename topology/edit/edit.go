// Package edit answers "what if" by changing a fabric's hardware. New parts copy the cabling of
// their peers, and new cables are of the kind that is usual at their level.
package edit

import (
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/topology/inventory"
)

// maxCount is the most parts that one edit adds or removes by count.
const maxCount = 1 << 16

// ErrNoFreePort is wrapped by the error of an edit that needs [MorePorts].
var ErrNoFreePort = errors.New("no free port")

// Edit is one change to a fabric.
type Edit interface {
	apply(d *draft) error
}

// Apply makes the edits in order, and leaves inv as it is. Switches keep their levels and all parts
// their names, but hosts, nodes and links are numbered afresh, so tables must be made anew.
func Apply(inv *inventory.Inventory, edits ...Edit) (*inventory.Inventory, error) {
	for i, e := range edits {
		d := newDraft(inv)
		err := e.apply(d)
		if err == nil {
			inv, err = d.finish()
		}
		if err == nil && inv.Fabric.Hosts() == 0 {
			err = errors.New("no host with a cable would be left")
		}
		if err != nil {
			return nil, fmt.Errorf("edit %d: %w", i+1, err)
		}
	}
	return inv, nil
}

// MorePorts lets an edit use more ports than a real switch has. Without it, an edit that needs them is
// refused. The switches of a generated tree or a topology.conf have as many as they need.
func MorePorts(e Edit) Edit { return morePorts{e} }

type morePorts struct{ Edit }

func (e morePorts) apply(d *draft) error {
	d.morePorts = true
	return e.Edit.apply(d)
}

func checkCount(count int) error {
	if count < 1 || count > maxCount {
		return fmt.Errorf("the count is %d; it runs from 1 to %d", count, maxCount)
	}
	return nil
}

// checkRemoval is for edits that take either a count or names.
func checkRemoval(count int, names string, present int, parts string) error {
	switch {
	case (count == 0) == (names == ""):
		return fmt.Errorf("give either a count or the names of the %s to remove", parts)
	case names != "":
		return nil
	case count > present:
		return fmt.Errorf("cannot remove %d %s, since there are %d", count, parts, present)
	}
	return checkCount(count)
}
