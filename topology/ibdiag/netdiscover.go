package ibdiag

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// recordWords start the records of ibnetdiscover, and labelLetters its names for devices, by Kind.
var recordWords = [...]string{inventory.HCA: "Ca", inventory.Switch: "Switch", inventory.Router: "Rt"}

const labelLetters = "HSR"

// exactRate precedes a rate that no width and speed give. Only our own exports have it.
const exactRate = "exactly"

// ParseNetDiscover reads the output of ibnetdiscover, plain or with -g or -f.
func ParseNetDiscover(text string) (inventory.Parts, error) {
	r := netReader{survey: newSurvey()}
	if err := eachLine(text, r.read); err != nil {
		return inventory.Parts{}, err
	}
	return r.finish(), nil
}

type netReader struct {
	*survey
	// record is the device whose ports are being listed, and ports their number: zero between records.
	record port
	ports  int
}

func (r *netReader) read(number int, line string) error {
	if c := (cursor{rest: line}); c.accept("[") && c.atDigit() && !strings.Contains(line, "ibwarn") {
		return r.readCable(number, &c)
	}
	for _, word := range recordWords {
		if c := (cursor{rest: line}); c.accept(word) && c.atDigit() {
			return r.readHeader(number, &c)
		}
	}
	if strings.HasPrefix(line, "vendid=") {
		r.ports = 0
	}
	r.aside(number, line)
	return nil
}

// label reads "S-0002c90300a00010".
func (c *cursor) label() port {
	c.expect(`"`)
	for kind := range inventory.Kind(len(labelLetters)) {
		if c.accept(labelLetters[kind:kind+1]) && c.accept("-") {
			p := port{kind: kind, node: c.guid()}
			c.expect(`"`)
			return p
		}
	}
	c.fail(`a device such as "S-0002c90300a00010"`)
	return port{}
}

// readHeader reads the rest of: Switch 36 "S-0002c90300a00010" # "leaf" enhanced port 0 lid 3 lmc 0.
func (r *netReader) readHeader(number int, c *cursor) error {
	r.ports = c.port(10)
	r.record = c.label()
	if c.accept("#") && c.accept(`"`) {
		r.record.description = c.untilLast(`"`)
	}
	if r.record.kind == inventory.Switch && strings.Contains(c.rest, "lid") {
		c.until("lid")
		r.record.lid = c.lid(10)
	}
	if c.err == nil {
		device := &r.parts.Devices[r.device(number, r.record)]
		device.Ports = r.ports
		device.Description = strings.Clone(r.record.description)
	}
	return c.err
}

// portSuffix reads the rest of [13][ext 6](2c90300100011), whose last two parts are optional.
func (c *cursor) portSuffix(p *port) {
	p.number = c.port(10)
	c.expect("]")
	if c.accept("[ext") {
		c.until("]")
	}
	if c.accept("(") {
		p.guid = c.guid()
		c.expect(")")
	}
}

// readCable reads the rest of: [1](2c90300100011) "S-0002c90300a00020"[14] # lid 10 lmc 0 "leaf" lid 12 4xEDR.
func (r *netReader) readCable(number int, c *cursor) error {
	near := r.record
	c.portSuffix(&near)
	far := c.label()
	c.expect("[")
	c.portSuffix(&far)
	c.expect("#")
	if c.accept("lid") {
		near.lid = c.lid(10)
	}
	c.until(`"`)
	far.description = c.untilLast(`"`)
	c.expect("lid")
	far.lid = c.lid(10)
	width, speed, _ := strings.Cut(c.word(), "x")
	switch {
	case c.err != nil:
		return c.err
	case r.ports == 0:
		return errors.New("a port is listed outside any Switch, Ca or Rt record")
	case near.number > r.ports:
		return fmt.Errorf("%q has only %d ports", near.description, r.ports)
	}
	var rate units.Rate
	if c.accept(exactRate) {
		if err := rate.UnmarshalText([]byte(c.word())); err != nil {
			return err
		}
	}
	return r.cable(number, near, far, parseSignal(width, speed), rate)
}
