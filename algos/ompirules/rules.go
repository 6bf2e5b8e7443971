// Package ompirules reads, writes and follows Open MPI's dynamic rules files, which tell its tuned
// component which algorithm to run for each rank count and size.
package ompirules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Rules is the content of a rules file.
type Rules struct {
	tables [len(collectives)][]table // by collective id, in ascending order of ranks
}

// table holds the rules that apply from a rank count on, in ascending order of size.
type table struct {
	ranks int
	rules []rule
}

type rule struct {
	from units.Bytes
	collective.Choice
	// requests is the limit on requests in flight, or zero. Only version 2 of the format has it.
	requests int
}

// collectives is indexed by Open MPI 4.1's ids. Those that are nil are not simulated.
var collectives = [22]*algos.Operation{
	0: algos.Allgather, 2: algos.Allreduce, 3: algos.Alltoall, 6: algos.Barrier, 7: algos.Bcast,
	9: algos.Gather, 11: algos.Reduce, 12: algos.ReduceScatter, 15: algos.Scatter,
}

func idOf(operation *algos.Operation) (id int, known bool) {
	id = slices.Index(collectives[:], operation)
	return id, id >= 0 && operation != nil
}

// ruleSize is the size that the library holds against a rule: all blocks together, where there are blocks.
func ruleSize(operation *algos.Operation, ranks int, size units.Bytes) units.Bytes {
	switch operation {
	case algos.Barrier:
		return 0
	case algos.Bcast, algos.Reduce, algos.Allreduce:
		return size
	default:
		return size * units.Bytes(ranks)
	}
}

// Choose looks a call up as the library does: the last entry not above the value wins, and the first
// table also serves fewer ranks than its own. The size is as in [algos.Job].
func (r *Rules) Choose(operation *algos.Operation, ranks int, size units.Bytes) collective.Choice {
	return r.find(operation, ranks, size).Choice
}

func (r *Rules) find(operation *algos.Operation, ranks int, size units.Bytes) (found rule) {
	id, known := idOf(operation)
	if !known {
		return found
	}
	var rules []rule
	for i, t := range r.tables[id] {
		if i == 0 || t.ranks <= ranks {
			rules = t.rules
		}
	}
	for _, rule := range rules {
		if rule.from <= ruleSize(operation, ranks, size) {
			found = rule
		}
	}
	return found
}

// Algorithms returns each operation's ompi algorithm, following these rules.
func (r *Rules) Algorithms() []algos.Algorithm {
	all := collective.Following(r.Choose)
	for i := range all {
		all[i] = r.limitingRequests(all[i])
	}
	return all
}

// algorithmNames lists an operation's algorithms by Open MPI's number. Number 0 is its own choice.
func algorithmNames(operation *algos.Operation) []string {
	names := []string{"ompi"}
	for _, a := range collective.Algorithms() {
		if a.Operation == operation && a.Number == len(names) {
			names = append(names, a.Name)
		}
	}
	return names
}

// String is the text of the rules file, with comments that name each number.
func (r *Rules) String() string {
	var body strings.Builder
	count := 0
	version := ""
	for id, tables := range r.tables {
		if len(tables) == 0 {
			continue
		}
		count++
		name := "not simulated"
		names := algorithmNames(collectives[id])
		if collectives[id] != nil {
			name = collectives[id].Name
		}
		fmt.Fprintf(&body, "\n%d # collective: %s\n%d # rank counts\n", id, name, len(tables))
		for _, t := range tables {
			fmt.Fprintf(&body, "  %d # ranks, and more\n  %d # rules: from bytes, algorithm, fan-out, segment\n", t.ranks, len(t.rules))
			for _, rule := range t.rules {
				fmt.Fprintf(&body, "    %d %d %d %d", rule.from, rule.Number, rule.Fanout, rule.Segment)
				if rule.requests > 0 {
					version = versionMark + "2\n"
					fmt.Fprintf(&body, " %d", rule.requests)
				}
				if rule.Number < len(names) {
					fmt.Fprintf(&body, " # %s", names[rule.Number])
				}
				body.WriteByte('\n')
			}
		}
	}
	return fmt.Sprintf("%s%s\n%d # collectives\n%s", version, usage, count, &body)
}

// Flags are those of mpirun that make a rules file govern; its name follows them. The components that they turn
// off would take collectives from tuned: han does from Open MPI 5 on, wherever hosts have several ranks.
const Flags = "--mca coll ^han,hcoll,ucc --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename"

const usage = "# mpirun " + Flags + " THIS_FILE ..."
