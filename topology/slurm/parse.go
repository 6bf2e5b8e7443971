// Package slurm reads and writes Slurm's topology.conf, as its topology/tree plugin uses it.
package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/textfile"
)

// entry is the line of one switch. Entries and the devices of switches have the same indices.
type entry struct {
	line            int
	hosts, switches []string
}

type parser struct {
	parts    inventory.Parts
	entries  []entry
	switches map[string]int
	names    int
	speeds   bool
}

// Parse reads a topology.conf, or the output of scontrol show topology. Each host or switch that a
// switch lists gets one cable to it, with no rate. A host that several leaves list has a NIC for each.
func Parse(text string) (inventory.Parts, error) {
	p := parser{switches: map[string]int{}}
	var joined []string
	first := 0
	for number, line := range textfile.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.ReplaceAll(line, "\u00a0", " ") // Web pages have no-break spaces.
		line, continues := strings.CutSuffix(strings.TrimSpace(line), `\`)
		joined = append(joined, line)
		first = cmp.Or(first, number)
		if continues {
			continue
		}
		if err := p.readLine(first, strings.Join(joined, "")); err != nil {
			return inventory.Parts{}, fmt.Errorf("line %d: %w", first, err)
		}
		joined = joined[:0]
		first = 0
	}
	if first != 0 {
		return inventory.Parts{}, fmt.Errorf("line %d: the file ends inside a continued line", first)
	}
	for s := range p.entries {
		if _, err := p.level(s, 1); err != nil {
			return inventory.Parts{}, err
		}
	}
	if err := p.checkEmptySwitches(); err != nil {
		return inventory.Parts{}, err
	}
	p.dropIndirectHosts()
	p.cable()
	return p.parts, nil
}

var keyPattern = regexp.MustCompile(`(?:^|\s)(\w+)\s*=`)

func (p *parser) readLine(number int, line string) error {
	keys := keyPattern.FindAllStringSubmatchIndex(line, -1)
	switch {
	case line == "":
		return nil
	case strings.HasPrefix(strings.ToLower(line), "include "):
		return errors.New("included files are not read; put their lines in this one")
	case keys == nil && len(p.entries) == 0: // a title or a prompt
		return nil
	case keys == nil || keys[0][0] != 0:
		return fmt.Errorf("expected SwitchName=..., not %.80q", line)
	}
	var r record
	for i, at := range keys {
		end := len(line)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		if err := r.set(line[at[2]:at[3]], strings.Trim(line[at[1]:end], " \t\"")); err != nil {
			return err
		}
	}
	return p.addRecord(number, r)
}

// record is the values on a line.
type record struct {
	name, speed     string
	nodes, switches []string
	// shown is set if scontrol printed the line, which then has a Level.
	shown bool
}

func (r *record) set(key, value string) error {
	switch strings.ToLower(key) {
	case "switchname":
		r.name = value
	case "nodes":
		r.nodes = withList(r.nodes, value)
	case "switches":
		r.switches = withList(r.switches, value)
	case "linkspeed":
		r.speed = value
	case "level":
		r.shown = true
	default:
		return fmt.Errorf("%s: the key is not SwitchName, Nodes, Switches, LinkSpeed or Level", key)
	}
	return nil
}

func withList(lists []string, list string) []string {
	if list == "" || list == "(null)" {
		return lists
	}
	return append(lists, list)
}

func (p *parser) addRecord(line int, r record) (err error) {
	const defaultSpeed = "1"
	if r.shown && r.speed == defaultSpeed {
		r.speed = ""
	}
	if r.speed != "" && !p.speeds {
		p.parts.Damage.Addf(line, "LinkSpeed has no unit and is not used")
		p.speeds = true
	}
	if r.shown && r.switches != nil { // Every spine repeats all nodes below it, which could pass the limit on names.
		r.nodes = nil
	}
	e := entry{line: line}
	if e.hosts, err = p.expand(r.nodes); err != nil {
		return fmt.Errorf("in Nodes: %w", err)
	}
	if e.switches, err = p.expand(r.switches); err != nil {
		return fmt.Errorf("in Switches: %w", err)
	}
	return p.addSwitch(r.name, e)
}

func (p *parser) expand(lists []string) (names []string, err error) {
	for _, list := range lists {
		more, err := hostlist.Expand(list)
		if err != nil {
			return nil, err
		}
		p.names += len(more)
		if p.names > hostlist.MaxNames {
			return nil, fmt.Errorf("the file is over the limit of %d names", hostlist.MaxNames)
		}
		names = append(names, more...)
	}
	return names, nil
}

func (p *parser) addSwitch(name string, e entry) error {
	earlier, repeated := p.switches[name]
	switch {
	case name == "" || strings.ContainsAny(name, " \t"):
		return fmt.Errorf("SwitchName must be one name, not %.80q", name)
	case repeated:
		return fmt.Errorf("switch %s is already on line %d", name, p.entries[earlier].line)
	}
	p.switches[name] = len(p.entries)
	p.entries = append(p.entries, e)
	p.parts.Devices = append(p.parts.Devices, inventory.Device{Kind: inventory.Switch, Name: name})
	return nil
}
