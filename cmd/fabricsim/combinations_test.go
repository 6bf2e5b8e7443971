package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestFeaturesCombine draws one choice of each feature. Every combination is answered, or refused
// for one of the reasons listed.
func TestFeaturesCombine(t *testing.T) {
	folder := t.TempDir()
	dump := filepath.Join(folder, "cluster.txt")
	export := []string{"fabric", "--set", "fabric={fat_tree: {radix: 8, hosts: 14}, rails: 2}", "--export", "ibnetdiscover", "-o", dump}
	if execute(t.Context(), export, os.Stdout, os.Stderr) != answered {
		t.Fatal("no dump")
	}
	features := [][]string{
		{
			"fabric.tree={down: [2, 3, 2], up: [1, 2, 2]}", "fabric={fat_tree: {radix: 12, hosts: 14}, rails: 2, rail_layout: rail_optimised}",
			"fabric.file=" + dump, "fabric={tree: {down: [4, 3], up: [1, 2]}, edits: [{add_spines: 1}, {set_rate: FDR, level: 1}]}",
		},
		{"fabric.preset=ideal", "fabric.preset=edr", "fabric.preset=qsnet2"},
		{"fabric.routing=", "fabric.routing=", "fabric.routing=updn", "fabric.routing=adaptive"},
		{"engine=flow", "engine=packet"},
		{
			"job={operation: allreduce}", "job={operation: [bcast, barrier, allgather], algorithm: multicast}", "job={operation: allreduce, algorithm: [in_network, nccl_ring]}",
			"job={operation: alltoall, ranks_per_host: 2, buffers: gpu}", "job={operation: permutation, placement: random, iterations: 3, compute: 5us}",
		},
		{"job.size=40KiB"},
		{"failures=", "failures=[{random_links: 1}, {hosts: 3}]", "failures={random_links: 1, at: 3us, until: 9us}", "failures=[{random_hosts: 1, at: 4us}, {random_switches: 1, at: 2us}]"},
		{"recovery=", "recovery={mode: none, multicast: repair}", "recovery.mode=shrink"},
		{"background=", "background={operation: io, size: 64KiB}"},
		{"sweep=", "sweep={key: seed, values: [2, 3]}"},
	}
	reasons := []string{"needs engine: packet", "generated tree"}
	random, refused := rand.New(rand.NewPCG(1, 0)), 0
	const draws = 400
	for range draws {
		args := []string{"run", "--format", []string{"table", "json", "csv"}[random.IntN(3)]}
		for _, choices := range features {
			args = append(args, "--set", choices[random.IntN(len(choices))])
		}
		var stdout, stderr strings.Builder
		status := execute(t.Context(), args, &stdout, &stderr)
		explained := func(reason string) bool { return strings.Contains(stderr.String(), reason) }
		if status == badInput && slices.ContainsFunc(reasons, explained) {
			refused++
		} else if status != answered || stdout.Len() == 0 {
			t.Errorf("%q: status %d: %s", args, status, &stderr)
		}
	}
	if refused > draws/3 {
		t.Errorf("%d of %d were refused", refused, draws)
	}
}
