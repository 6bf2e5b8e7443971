package shards

import (
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Merge joins shard files, in any order, into the whole sweep. It refuses a set that lacks a shard, has
// one twice, or has one of another sweep.
func Merge(paths []string) (*File, error) {
	var whole *File
	found := map[int]string{}
	for _, path := range paths {
		f, err := Read(path)
		if err != nil {
			return nil, err
		}
		if whole == nil {
			whole = &File{Header: f.Header}
		}
		if what := whole.difference(f.Header); what != "" {
			return nil, &scenarios.InputError{File: path, Err: fmt.Errorf("it is of another sweep than %s: %s", paths[0], what)}
		}
		if other, twice := found[f.Shard.Number]; twice {
			return nil, &scenarios.InputError{File: path, Err: fmt.Errorf("it is a duplicate of shard %v, which %s holds", f.Shard, other)}
		}
		found[f.Shard.Number] = path
		whole.Records = append(whole.Records, f.Records...)
		whole.Notes = append(whole.Notes, f.Notes...)
	}
	if whole == nil {
		return nil, &scenarios.InputError{Err: errors.New("there are no shards to merge")}
	}
	var missing []string
	for number := 1; number <= whole.Shard.Count; number++ {
		if found[number] == "" {
			missing = append(missing, fmt.Sprint(number))
		}
	}
	if missing != nil {
		verb := "are"
		if len(missing) == 1 {
			verb = "is"
		}
		return nil, &scenarios.InputError{Err: fmt.Errorf("%d of the %d shards %s missing: %.2000s", len(missing), whole.Shard.Count, verb, hostlist.Compress(missing))}
	}
	whole.Shard = Shard{}
	whole.tidy()
	return whole, nil
}

// difference is empty for two shards of one sweep.
func (h Header) difference(other Header) string {
	switch {
	case h.Program != other.Program:
		return fmt.Sprintf("it was run by version %s, not %s", other.Program, h.Program)
	case h.Command != other.Command:
		return fmt.Sprintf("it answers %s, not %s", other.Command, h.Command)
	case h.Scenario != other.Scenario:
		return "the scenario or its --set values differ"
	case h.Files != other.Files:
		return "a file that the scenario reads has changed"
	case h.Identity != other.Identity:
		return "the flags differ"
	case h.Shard.Count != other.Shard.Count:
		return fmt.Sprintf("it is one of %d shards, not %d", other.Shard.Count, h.Shard.Count)
	}
	return ""
}
