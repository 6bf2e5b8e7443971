//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkSelene imports and routes a real cluster, and runs an allreduce over all its hosts.
func BenchmarkSelene(b *testing.B) {
	const dump = publicSamples + "selene-compute.ibnetdiscover.gz"
	if _, err := os.Stat(dump); err != nil {
		b.Skipf("the dumps of real clusters are not beside the repository: %v", err)
	}
	fabricsim := build(b)
	for name, job := range map[string]string{
		"1MiB": "size: 1MiB", "1GiB": "size: 1GiB", "ring-1GiB": "size: 1GiB, algorithm: ring", "8-ranks-a-host": "size: 1MiB, ranks_per_host: 8",
	} {
		b.Run(name, func(b *testing.B) {
			fabricsim.run(b, "fabric={preset: hdr, file: "+dump+"}", "job={operation: allreduce, "+job+"}")
		})
	}
}

// BenchmarkImport reads and audits a tree of about Selene's size, and one of ten times that.
func BenchmarkImport(b *testing.B) {
	fabricsim := build(b)
	for _, hosts := range []int{4000, 40000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			dump := filepath.Join(b.TempDir(), "dump")
			export, read := fabricsim.command("fabric", fmt.Sprintf("fabric.fat_tree={radix: 56, hosts: %d}", hosts)), fabricsim.command("fabric")
			export.Args, read.Args = append(export.Args, "--export=ibnetdiscover", "-o", dump), append(read.Args, dump)
			measure(b, export)
			spent, _ := measure(b, read)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(spent.seconds, "cpu-s")
			b.ReportMetric(spent.mib, "MiB")
		})
	}
}
