package scenarios_test

import (
	"fmt"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func benchmarkRun(b *testing.B, document *scenarios.Document) {
	var messages int64
	for b.Loop() {
		answer, err := scenarios.Run(b.Context(), document, scenarios.Options{Workers: 1})
		if err != nil {
			b.Fatal(err)
		}
		messages += answer.Results[0].Messages
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(messages), "ns/message")
}

func BenchmarkRun(b *testing.B) {
	for _, c := range []struct{ name, down, up, job string }{
		{"ring", "8,8,16", "1,8,8", "operation: allreduce, algorithm: ring"},
		{"uneven ring", "8,8,16", "1,8,8", "operation: allreduce, algorithm: ring, size: 1000000"},
		{"pairwise", "8,8,16", "1,8,8", "operation: alltoall, algorithm: mpich_pairwise, size: 4KiB"},
		{"linear", "8,8,4", "1,4,4", "operation: alltoall, algorithm: linear, size: 64KiB"},
		{"doubling", "32,32,64", "1,32,32", "operation: allreduce, algorithm: recursive_doubling"},
		{"million", "32,32,32,32", "1,32,32,32", "operation: allreduce, algorithm: recursive_doubling"},
		{"scattered", "8,8,16", "1,4,4", "operation: allreduce, algorithm: ring, size: 64MiB, ranks: 999, placement: random"},
	} {
		b.Run(c.name, func(b *testing.B) {
			benchmarkRun(b, parse(b, fmt.Sprintf("fabric: {tree: {down: [%s], up: [%s]}, link: {latency: 1us}}\njob: {%s}", c.down, c.up, c.job)))
		})
	}
}

func BenchmarkNCCL(b *testing.B) {
	for _, hosts := range []int{128, 2048, 16384} {
		b.Run(fmt.Sprint(8*hosts), func(b *testing.B) {
			benchmarkRun(b, parse(b, fmt.Sprintf("fabric: {preset: h100, fat_tree: {radix: 64, hosts: %d}}\njob: {operation: allreduce, size: 1GiB}", hosts)))
		})
	}
}

func BenchmarkWorkloads(b *testing.B) {
	const training = "job: {training: {model: llama3-70b, global_batch: 1024, tp: 8, pp: 4, virtual_stages: 5}}"
	const damaged = "job: {operation: allreduce, size: 1MiB, placement: random}\nfailures: [{random_links: 1%}]"
	for _, c := range []struct{ name, text string }{
		{"training", "fabric: {preset: h100, fat_tree: {radix: 64, hosts: 128}}\n" + training},
		{"training on RoCE", "fabric: {preset: h100, network: roce400, fat_tree: {radix: 64, hosts: 128}}\n" + training},
		{"NCCL alltoall", "fabric: {preset: h100, fat_tree: {radix: 64, hosts: 64}}\njob: {operation: alltoall, size: 4MiB}"},
		{"adaptive on a damaged tree", "fabric: {preset: hdr, fat_tree: {radix: 40, hosts: 10000}, routing: adaptive}\n" + damaged},
		{"updn on a damaged tree", "fabric: {preset: hdr, fat_tree: {radix: 40, hosts: 4000}, routing: updn}\n" + damaged},
	} {
		b.Run(c.name, func(b *testing.B) { benchmarkRun(b, parse(b, c.text)) })
	}
}

// BenchmarkEveryAlgorithm compares the cost per message of all algorithms under a real preset.
func BenchmarkEveryAlgorithm(b *testing.B) {
	for _, algorithm := range scenarios.StandardCatalog().Algorithms {
		for _, size := range []string{"4KiB", "1MiB"} {
			b.Run(algorithm.Operation.Name+"/"+algorithm.Name+"/"+size, func(b *testing.B) {
				document := parse(b, "fabric: {preset: edr, tree: {down: [8,8,16], up: [1,8,8]}}",
					"job.operation="+algorithm.Operation.Name, "job.algorithm="+algorithm.Name, "job.size="+size)
				once, err := scenarios.Run(b.Context(), document, scenarios.Options{})
				if err != nil {
					b.Skip(err)
				}
				// Iterations keep the set-up from swamping an algorithm that sends little. The compute keeps them apart.
				benchmarkRun(b, with(b, document, "job.compute=10s", fmt.Sprint("job.iterations=", 1+100_000/once.Results[0].Messages)))
			})
		}
	}
}

// BenchmarkTinyCases measures what a case costs besides its messages.
func BenchmarkTinyCases(b *testing.B) {
	document := parse(b, oneSwitch(64, "operation: allreduce, ranks: 2, size: 8B..1KiB"), "trials=1000")
	for b.Loop() {
		results(b, document)
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(8000*b.N), "us/case")
}
