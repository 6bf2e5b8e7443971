package ibdiag

import (
	"strings"

	"github.com/fabricsim/fabricsim/topology/inventory"
)

// ParsePortList reads the output of ibnetdiscover -p, whose lines are like these:
//
//	CA 10  1 0x0002c90300100011 4x EDR - SW 12 14 0x0002c90300a00020 ( 'node02 HCA-1' - 'leaf' )
//	SW 12 15 0x0002c90300a00020 4x SDR 'leaf'
func ParsePortList(text string) (inventory.Parts, error) {
	s := newSurvey()
	if err := eachLine(text, s.readListedPort); err != nil {
		return inventory.Parts{}, err
	}
	return s.finish(), nil
}

// kindWords are the words for kinds of device in ibnetdiscover -p and opensm-subnet.lst.
var kindWords = map[string]inventory.Kind{"CA": inventory.HCA, "SW": inventory.Switch, "RT": inventory.Router, "Rt": inventory.Router}

func (c *cursor) kind() inventory.Kind {
	kind, known := kindWords[strings.TrimSuffix(c.word(), "-SM")]
	if !known {
		c.fail("CA, SW or RT")
	}
	return kind
}

func (c *cursor) listedPort() port {
	return port{kind: c.kind(), lid: c.lid(10), number: c.port(10), guid: c.guid()}
}

func (s *survey) readListedPort(number int, line string) error {
	probe := cursor{rest: line}
	probe.kind()
	if probe.err != nil || !probe.atDigit() {
		s.aside(number, line)
		return nil
	}
	c := cursor{rest: line}
	near := c.listedPort()
	signal := parseSignal(c.word(), c.word())
	if !c.accept("-") {
		c.until("'")
		near.description = c.untilLast("'")
		if c.err == nil {
			s.socket(number, near)
		}
		return c.err
	}
	far := c.listedPort()
	c.expect("(")
	c.expect("'")
	near.description = c.until("' - '")
	far.description = c.untilLast("'")
	c.expect(")")
	if c.err != nil {
		return c.err
	}
	s.socket(number, near)
	return s.cable(number, near, far, signal, 0)
}
