// Package chakratest writes traces for tests.
package chakratest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// The format's numbers for some types of node, and for some collectives.
const (
	Metadata   = 1
	Compute    = 4
	Send       = 5
	Receive    = 6
	Collective = 7

	Allreduce     = 0
	Allgather     = 2
	Alltoall      = 6
	ReduceScatter = 7
	Barrier       = 9
)

// Node has its place in the file for an id.
type Node struct {
	Name, Group, Inputs string
	Type, Microseconds  uint64
	After               []uint64
	// Numbers are attributes, such as comm_size.
	Numbers map[string]int64
}

// Call is a collective of all ranks.
func Call(operation, size int64, after ...uint64) Node {
	return Node{Type: Collective, After: after, Numbers: map[string]int64{"comm_type": operation, "comm_size": size}}
}

// Work is some compute.
func Work(microseconds uint64, after ...uint64) Node {
	return Node{Type: Compute, Microseconds: microseconds, After: after}
}

func text(b []byte, field protowire.Number, value string) []byte {
	return protowire.AppendString(protowire.AppendTag(b, field, protowire.BytesType), value)
}

func number(b []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), value)
}

// Encode gives the file of one rank.
func Encode(nodes ...Node) []byte {
	const attribute, asInt64, asString = 10, 9, 29
	file := protowire.AppendBytes(nil, text(nil, 1, "0.0.4"))
	for id, n := range nodes {
		message := number(number(text(number(nil, 1, uint64(id)), 2, n.Name), 3, n.Type), 7, n.Microseconds)
		for _, earlier := range n.After {
			message = number(message, 5, earlier)
		}
		if n.Inputs != "" {
			message = text(message, 8, string(text(nil, 1, n.Inputs)))
		}
		for _, name := range slices.Sorted(maps.Keys(n.Numbers)) {
			message = text(message, attribute, string(number(text(nil, 1, name), asInt64, uint64(n.Numbers[name]))))
		}
		if n.Group != "" {
			message = text(message, attribute, string(text(text(nil, 1, "pg_name"), asString, n.Group)))
		}
		file = protowire.AppendBytes(file, message)
	}
	return file
}

// Write makes the files of so many ranks in a folder of the test's, and gives their prefix.
func Write(t testing.TB, ranks int, nodesOf func(rank int) []Node) string {
	prefix := filepath.Join(t.TempDir(), "trace")
	for rank := range ranks {
		if err := os.WriteFile(fmt.Sprintf("%s.%d.et", prefix, rank), Encode(nodesOf(rank)...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return prefix
}
