package ibdiag

import (
	"errors"
	"strings"

	"github.com/fabricsim/fabricsim/topology/inventory"
)

// Forwarding is a set of unicast forwarding tables.
type Forwarding struct {
	Tables []Table
	// Owners gives the port that each LID belongs to, where the dump says so.
	Owners map[inventory.LID]inventory.GUID
	Damage inventory.Damage
}

// Table is the forwarding table of one switch.
type Table struct {
	Switch inventory.GUID
	Line   int
	// Ports gives the way out by LID. It is zero where the table has no entry, or names the switch itself.
	Ports []uint8
}

// maxTableEntries bounds memory, since one short line can name a high LID.
const maxTableEntries = 1 << 28

// noPort is what a table holds for a LID that it cannot reach.
const noPort = 255

// ParseForwarding reads the output of dump_fts and ibroute, opensm-lfts.dump and opensm.fdbs. Of
// several entries for one LID, the last counts.
func ParseForwarding(text string) (Forwarding, error) {
	r := tableReader{Forwarding: Forwarding{Owners: map[inventory.LID]inventory.GUID{}}}
	if err := eachLine(text, r.read); err != nil {
		return Forwarding{}, err
	}
	r.endTable()
	return r.Forwarding, nil
}

type tableReader struct {
	Forwarding
	// open tells whether the last table takes entries, and counted whether it should end in a count.
	open, counted, multicast bool
	entries, repeats, room   int
}

func (r *tableReader) read(number int, line string) error {
	c := cursor{rest: line}
	switch {
	case c.accept("0x"):
		return r.readEntry(number, &c)
	case c.accept("Unicast lids"):
		c.until(" guid ")
		r.beginTable(number, c.guid(), true)
		c.expect("(")
	case c.accept("dump_ucast_routes:") || c.accept("osm_ucast_mgr_dump_ucast_routes:"):
		c.expect("Switch")
		r.beginTable(number, c.guid(), false)
	case c.accept("Multicast mlids"):
		r.endTable()
		r.multicast = true
	case r.open && c.atDigit() && strings.HasSuffix(line, "lids dumped"):
		// OpenSM's count is the highest LID. The tools' is of "valid lids".
		if count := int(c.number("a count", 10, 31)); c.accept("valid") && count != r.entries {
			r.Damage.Addf(number, "the table has %d entries, but its count says %d", r.entries, count)
		}
		r.counted = false
		r.endTable()
	}
	return c.err
}

func (r *tableReader) beginTable(number int, guid inventory.GUID, counted bool) {
	r.endTable()
	r.Tables = append(r.Tables, Table{Switch: guid, Line: number})
	r.open = true
	r.counted = counted
	r.multicast = false
	r.entries = 0
	r.repeats = 0
}

func (r *tableReader) endTable() {
	if !r.open {
		return
	}
	table := r.Tables[len(r.Tables)-1]
	r.open = false
	if r.counted {
		r.Damage.Addf(table.Line, "the table of switch %v does not end in its count, so it may be cut short", table.Switch)
	}
	if r.repeats > 0 {
		r.Damage.Addf(table.Line, "the table of switch %v repeats a LID %d times; the last entry counts", table.Switch, r.repeats)
	}
}

// readEntry reads the rest of "0x0004 035 : (... portguid 0x...)" or "0x0004 : 035 : 02 : yes".
func (r *tableReader) readEntry(number int, c *cursor) error {
	if r.multicast {
		return nil
	}
	lid := c.lid(16)
	c.accept(":")
	if c.accept("UNREACHABLE") {
		return c.err
	}
	before := len(c.rest)
	port := c.port(10)
	if before-len(c.rest) != len("035") {
		c.fail("a port number of three digits")
	}
	switch {
	case c.err != nil:
		return c.err
	case !r.open:
		return errors.New("an entry is outside any switch's table")
	case lid > inventory.MaxLID:
		return errors.New("the LID is not a unicast one")
	}
	table := &r.Tables[len(r.Tables)-1]
	if missing := int(lid) + 1 - len(table.Ports); missing > 0 {
		r.room += missing
		if r.room > maxTableEntries {
			return errors.New("the tables are over the limit of 2^28 entries")
		}
		table.Ports = append(table.Ports, make([]uint8, missing)...)
	}
	if table.Ports[lid] != 0 {
		r.repeats++
	} else {
		r.noteOwner(number, lid, c.rest)
	}
	table.Ports[lid] = uint8(port % noPort)
	r.entries++
	return nil
}

func (r *tableReader) noteOwner(number int, lid inventory.LID, remark string) {
	c := cursor{rest: remark}
	_, c.rest, _ = strings.Cut(remark, "portguid ")
	if !c.accept("0x") {
		return
	}
	guid := c.guid()
	if owner, known := r.Owners[lid]; !known && c.rest != "" {
		r.Owners[lid] = guid
	} else if owner != guid {
		r.Damage.Addf(number, "LID %d belongs to %v here but to %v before", lid, guid, owner)
	}
}
