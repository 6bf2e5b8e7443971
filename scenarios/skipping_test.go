package scenarios_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
)

func drawLongPhases(random *rand.Rand) string {
	fabric := fmt.Sprintf("preset: %s, fat_tree: {radix: 16, hosts: 64, oversubscription: %s}, host: {%s}",
		pick(random, "ideal", "edr", "hdr", "ndr", "opa100", "qsnet1"), pick(random, "1", "3"),
		pick(random, "", "", "memory_rate: 8GB/s", "connect_time: 20us, connections: on_first_use"))
	call := pick(random, "allreduce, algorithm: ring", "allreduce, algorithm: segmented_ring, segment: 1KiB", "allgather, algorithm: ring",
		"allgather, algorithm: neighbor", "reduce_scatter, algorithm: ring", "bcast, algorithm: pipeline, segment: 1KiB",
		"bcast, algorithm: binary_tree, segment: 1KiB", "bcast, algorithm: binomial, segment: 1KiB",
		"reduce, algorithm: pipeline, segment: 1KiB", "reduce, algorithm: binary, segment: 1KiB")
	job := fmt.Sprintf("operation: %s, size: %s, ranks_per_host: %s, placement: %s, iterations: %s",
		call, pick(random, "128KiB", "256KiB", "200000"), pick(random, "1", "2"), pick(random, "block", "block", "random"), pick(random, "1", "1", "2"))
	return fmt.Sprintf("fabric: {%s}\njob: {%s}", fabric, job)
}

func TestCollectivesGiveTheSameWithEveryStepSimulated(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		text := drawLongPhases(random)
		if short, whole := run(t, text), run(t, text, "flow.exact=true"); !reflect.DeepEqual(short, whole) {
			t.Errorf("%s\ngives %+v; want %+v", text, short, whole)
		}
	}
}
