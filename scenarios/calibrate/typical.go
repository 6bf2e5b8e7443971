package calibrate

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology/units"
)

// typicalPreset has every cost that the runs need, and is of the links' generation if it can be.
func (f *fit) typicalPreset() string {
	switch {
	case f.reaches(onGPU):
		return "h100"
	case f.bed.Site.FastestRate() > 100*units.Gbps:
		return "ndr"
	}
	return "edr"
}

// bases are ever more settings to start from: none, a latency, the costs of a LogGP model, and all.
func (f *fit) bases() []scenarios.Swept {
	all := f.typicalSettings()
	bases := []scenarios.Swept{nil}
	var keys []string
	for _, more := range [][]string{
		{"fabric.link.latency"},
		{"fabric.host.send_overhead", "fabric.host.recv_overhead", "fabric.host.reduce_rate", "fabric.host.copy_rate"},
	} {
		keys = append(keys, more...)
		bases = append(bases, slices.DeleteFunc(slices.Clone(all), func(s spec.Setting) bool { return !slices.Contains(keys, s.Key) }))
	}
	return slices.CompactFunc(append(bases, all), func(a, b scenarios.Swept) bool { return len(a) == len(b) })
}

// typicalSettings turn on what the scenario lacks and a real machine has.
func (f *fit) typicalSettings() (changes scenarios.Swept) {
	typical, err := spec.Preset(f.typicalPreset())
	f.err = cmp.Or(f.err, err)
	set := func(lacking bool, key string, value settings.Value) {
		if lacking {
			changes = append(changes, spec.Setting{Key: key, Value: value})
		}
	}
	own := &f.bed.Fabric
	ownCosts := costsOf(&own.Spec)
	for i, c := range costsOf(&typical.Spec) {
		isCeiling := c.trials != nil && c.unit != threshold || c.key == "fabric."+nonblockingLimit
		set(ownCosts[i].value == 0 && c.value != 0 && !isCeiling && f.reaches(c.scope), c.key, c.text(c.value))
	}
	if len(changes) > 0 && f.reaches(onHost) {
		host := &typical.Host
		set(own.Host.Handshakes == 0, "fabric.host.handshakes", host.Handshakes)
		set(own.Host.ZeroCopyLimit == 0, "fabric.host.acknowledged", host.Acknowledged)
		set(own.Host.Scratch.FaultRate == 0, "fabric.host.scratch.trim_limit", host.Scratch.TrimLimit.String())
		set(own.Host.Scratch.FaultRate == 0, "fabric.host.scratch.huge_page", host.Scratch.HugePage.String())
		set(own.NIC.Concurrency == 0, "fabric.nic.concurrency", typical.NIC.Concurrency)
	}
	gpus := 1
	for _, r := range f.suite.runs {
		if in := betweenHosts | onGPU; f.bed.scopeOf(&r.job)&in == in {
			gpus = max(gpus, min(r.job.RanksPerHost, typical.Rails))
		}
	}
	if m := f.bed.Site; gpus > 1 && own.Rails == 0 && m.Tree != nil && m.NICs() == m.Hosts() {
		changes = append(changes, spec.Setting{Key: "fabric.rails", Value: gpus})
		set(own.RailPolicy == "", "fabric.rail_policy", string(typical.RailPolicy))
	}
	return changes
}
