// Package chakra reads the execution traces of MLCommons' Chakra, one file for each rank, and makes a workload of them.
package chakra

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits on a trace.
const (
	MaxFileSize = units.GiB
	MaxNodes    = 10_000_000
)

// Trace is what some files hold.
type Trace struct {
	programs []*program
	groups   map[string][]schedule.Rank
	// IsSymbolic is set on those of the symbolic generator, which counts elements and multiply-adds.
	IsSymbolic bool
}

// Ranks is the number that have a file.
func (t *Trace) Ranks() int { return len(t.programs) }

// Read reads the files of all ranks and, if it is named, that of their groups. Errors name the file.
func Read(paths []string, groups string) (*Trace, error) {
	const bytesPerNode = 400
	t := &Trace{groups: map[string][]schedule.Rank{}}
	nodes := 0
	for _, path := range paths {
		content, err := textfile.ReadBytes(path, MaxFileSize)
		if err != nil {
			return nil, err
		}
		if err := t.add(path, content, MaxNodes-nodes); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		added := len(t.programs[len(t.programs)-1].nodes)
		nodes += added
		if err := memory.Check(units.Bytes(added * bytesPerNode)); err != nil {
			return nil, err
		}
	}
	if groups == "" {
		return t, nil
	}
	text, err := textfile.Read(groups, MaxFileSize)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(text), &t.groups); err != nil {
		return nil, fmt.Errorf(`%s should list each group's ranks, as in {"1": [0, 1]}: %w`, groups, err)
	}
	return t, nil
}

func (t *Trace) add(path string, content []byte, room int) error {
	f, err := decode(content, room)
	if err != nil {
		return err
	}
	p, err := f.ordered()
	if err != nil {
		return err
	}
	p.path = path
	t.programs = append(t.programs, p)
	t.IsSymbolic = f.schema == "symbolic_tensor_network"
	return t.declare(f.declared)
}

func (n *node) declaresGroups() bool { return strings.Contains(n.name.Value(), "process_group:init") }

// declare takes PyTorch's list of groups, which stands in a list of one string.
func (t *Trace) declare(text string) error {
	const wrapping = len(`['`)
	if len(text) < 2*wrapping {
		return nil
	}
	var groups []struct {
		Name  string          `json:"pg_name"`
		Ranks []schedule.Rank `json:"ranks"`
	}
	if err := json.Unmarshal([]byte(text[wrapping:len(text)-wrapping]), &groups); err != nil {
		return fmt.Errorf("its list of process groups cannot be read: %w", err)
	}
	for _, group := range groups {
		t.groups[group.Name] = group.Ranks
	}
	return nil
}
