package ibdiag

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fabricsim/fabricsim/topology/inventory"
)

// ParseLinkInfo reads the output of iblinkinfo, plain or with -l. Plain, it gives no GUID for the far
// end of a cable. With -l, it does not say what kind each device is.
func ParseLinkInfo(text string) (inventory.Parts, error) {
	r := linkReader{survey: newSurvey()}
	if err := eachLine(text, r.read); err != nil {
		return inventory.Parts{}, err
	}
	r.inferKinds()
	if err := r.findFarEnds(); err != nil {
		return inventory.Parts{}, err
	}
	for _, row := range r.rows {
		r.socket(row.line, row.near)
		if row.far.number == 0 {
			continue
		}
		if err := r.cable(row.line, row.near, row.far, row.signal, 0); err != nil {
			return inventory.Parts{}, fmt.Errorf("line %d: %w", row.line, err)
		}
	}
	return r.finish(), nil
}

type linkReader struct {
	*survey
	// heading is the device whose ports are being listed.
	heading *port
	rows    []linkRow
}

// linkRow is a line for one port. If the port is down, far is zero.
type linkRow struct {
	line      int
	near, far port
	signal    inventory.Signal
	// oneLine marks the form that -l gives.
	oneLine bool
}

func (r *linkReader) read(number int, line string) error {
	c := cursor{rest: line}
	switch {
	case strings.Contains(line, "==(") || c.atDigit() && strings.Contains(line, "[ "):
		return r.readRow(number, &c)
	case c.accept("CA:"):
		r.heading = &port{kind: inventory.HCA}
	case c.accept("Router:"):
		r.heading = &port{kind: inventory.Router}
	case c.accept("Switch: 0x") || c.accept("Switch 0x"):
		r.heading = &port{kind: inventory.Switch, guid: c.guid()}
	default:
		r.aside(number, line)
		return nil
	}
	r.heading.description = c.untilLast(":")
	return c.err
}

// readRow reads: 12 14[ 5] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 10 1[ ] "node02 HCA-1" ( ).
func (r *linkReader) readRow(number int, c *cursor) error {
	row := linkRow{line: number}
	if r.heading != nil {
		row.near = *r.heading
	}
	if c.accept("0x") {
		row.near.guid = c.guid()
	}
	row.oneLine = c.accept(`"`)
	if row.oneLine {
		left := cursor{rest: c.until("==(")}
		row.near.description = left.untilLast(`"`)
		row.near.lid = left.lid(10)
		row.near.number = left.port(10)
		c.err = errors.Join(c.err, left.err)
	} else {
		if r.heading == nil {
			return errors.New("a port is listed before any Switch or CA heading")
		}
		row.near.lid = c.lid(10)
		row.near.number = c.port(10)
		c.until("==(")
	}
	state := cursor{rest: c.until(")==>")}
	if c.atDigit() {
		row.signal = parseSignal(state.word(), strings.TrimSpace(state.rest))
		if c.accept("0x") {
			row.far.guid = c.guid()
		}
		row.far.lid = c.lid(10)
		row.far.number = c.port(10)
		c.until(`"`)
		row.far.description = c.untilLast(`"`)
	} else if !strings.Contains(state.rest, "Down") && c.err == nil {
		r.parts.Damage.Addf(number, "port %d of %q is not down, but its far end is unknown", row.near.number, row.near.description)
	}
	r.rows = append(r.rows, row)
	return c.err
}

// inferKinds is for -l. The ports of a switch share one GUID, and those of other devices do not.
func (r *linkReader) inferKinds() {
	rows := map[inventory.GUID]int{}
	for _, row := range r.rows {
		rows[row.near.guid]++
	}
	first := map[inventory.GUID]int{}
	isSwitch := map[inventory.GUID]bool{}
	for _, row := range r.rows {
		for _, p := range [2]port{row.near, row.far} {
			if first[p.guid] == 0 {
				first[p.guid] = p.number
			}
			isSwitch[p.guid] = isSwitch[p.guid] || p.number != first[p.guid] || p.number > maxHCAPorts
		}
	}
	kindOf := func(p port) inventory.Kind {
		switch {
		case isSwitch[p.guid]:
			return inventory.Switch
		case rows[p.guid] == 0:
			return guessKind(p)
		case strings.HasPrefix(p.description, managedPrefix):
			return inventory.Router
		}
		return inventory.HCA
	}
	for i := range r.rows {
		if row := &r.rows[i]; row.oneLine {
			row.near.kind = kindOf(row.near)
			row.far.kind = kindOf(row.far)
		}
	}
}

// findFarEnds is for the plain form. The far end is the port whose own line mirrors this one.
// Failing that, it is a port of the switch with that LID and description, or of a device not listed.
func (r *linkReader) findFarEnds() error {
	seen := func(p port) port { return port{description: p.description, number: p.number, lid: p.lid} }
	mirrors := make(map[[2]port]port, len(r.rows))
	switches := map[identity]port{}
	for _, row := range r.rows {
		if row.oneLine || row.far.number == 0 {
			continue
		}
		key := [2]port{seen(row.far), seen(row.near)}
		if other, taken := mirrors[key]; taken && other != row.near {
			return fmt.Errorf("line %d: several devices called %q have LID %d, so their cables cannot be told apart; use iblinkinfo -l or ibnetdiscover", row.line, other.description, other.lid)
		}
		mirrors[key] = row.near
		if row.near.kind == inventory.Switch {
			switches[seen(row.near).identity()] = row.near
		}
	}
	for i := range r.rows {
		row := &r.rows[i]
		if row.oneLine || row.far.number == 0 {
			continue
		}
		if mirror, found := mirrors[[2]port{seen(row.near), seen(row.far)}]; found {
			row.far = mirror
		} else if listed, found := switches[row.far.identity()]; found {
			row.far.kind = listed.kind
			row.far.guid = listed.guid
		} else {
			row.far.kind = guessKind(row.far)
		}
	}
	return nil
}
