package ibdiag

import "github.com/fabricsim/fabricsim/topology/inventory"

// ParseSubnetList reads opensm-subnet.lst, which has a line for each end of each cable:
//
//	{ CA Ports:01 ... NodeGUID:... PortGUID:... {node01 mlx5_0} LID:0002 PN:01 } { SW ... } PHY=4x LOG=ACT SPD=25
func ParseSubnetList(text string) (inventory.Parts, error) {
	s := newSurvey()
	if err := eachLine(text, s.readSubnetLine); err != nil {
		return inventory.Parts{}, err
	}
	return s.finish(), nil
}

// subnetPort reads one pair of braces, in which every number is hexadecimal.
func (c *cursor) subnetPort() (p port, ports int) {
	c.expect("{")
	p.kind = c.kind()
	c.expect("Ports:")
	ports = c.port(16)
	c.until("NodeGUID:")
	p.node = c.guid()
	c.expect("PortGUID:")
	p.guid = c.guid()
	c.until("{")
	p.description = c.until("} LID:")
	p.lid = c.lid(16)
	c.expect("PN:")
	p.number = c.port(16)
	c.expect("}")
	return p, ports
}

func (s *survey) readSubnetLine(number int, line string) error {
	if line[0] != '{' {
		return nil
	}
	c := cursor{rest: line}
	near, ports := c.subnetPort()
	far, _ := c.subnetPort()
	c.expect("PHY=")
	width := c.word()
	c.until("SPD=")
	if c.err != nil {
		return c.err
	}
	s.parts.Devices[s.device(number, near)].Ports = ports
	return s.cable(number, near, far, parseSignal(width, c.word()), 0)
}
