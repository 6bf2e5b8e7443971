package calibrate_test

import (
	"reflect"
	"testing"
)

func TestIdleHostsDoNotChangeAFit(t *testing.T) {
	log := publishedLog(t, "csd3-cclake/osu_latency*")
	small := fit(t, scenario(t, "fabric: {preset: hdr, fat_tree: {radix: 40, hosts: 2}}"), log)
	large := fit(t, scenario(t, "fabric: {preset: hdr, fat_tree: {radix: 40, hosts: 2000}}"), log)
	if !reflect.DeepEqual(small.Costs, large.Costs) {
		t.Errorf("got %v on the whole cluster, and %v on two hosts", large.Costs, small.Costs)
	}
}
