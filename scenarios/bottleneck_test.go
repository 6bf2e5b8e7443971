package scenarios_test

import (
	"strings"
	"testing"
)

// Each of the ring's 30 steps waits 9.8 us to be posted, and its bytes need a fiftieth of that.
func TestSlicesThatWaitToBePostedBlameNoLink(t *testing.T) {
	for _, streams := range []string{"never", "always"} {
		r := run(t, `
fabric: {preset: h100, fat_tree: {radix: 64, hosts: 2}}
job: {operation: allreduce, algorithm: nccl_ring, protocol: ll128, size: 1MiB, streams: `+streams+`}`)
		if r.Bottleneck != "latency" || r.Parts.Contention > r.Time/20 {
			t.Errorf("streams %s: the bottleneck is %s, with the parts %+v", streams, r.Bottleneck, r.Parts)
		}
	}
}

// The link is busy for all 15 ms, of which 10 are hidden behind compute.
func TestALinkThatOutlastsTheComputeIsTheBottleneck(t *testing.T) {
	r := run(t, `
fabric: {link: {rate: 1GB/s}, tree: {down: [2], up: [1]}}
job: {steps: [{compute: 10ms}, {operation: shift, size: 15MB, after: []}]}`)
	if !strings.Contains(r.Bottleneck, "->") {
		t.Errorf("the bottleneck is %s", r.Bottleneck)
	}
}
