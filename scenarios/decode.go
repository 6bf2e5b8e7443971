package scenarios

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/builtin"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// decode lays a tree over its preset, and that over the defaults.
func decode(tree settings.Tree) (*Scenario, error) {
	if format, ok := tree.Get("format").(int); ok && format > Format {
		return nil, settings.Errorf("format", "this release reads format %d; format %d needs a newer one", Format, format)
	}
	name := builtin.BasePreset
	if tree.Has("fabric.preset") {
		name = fmt.Sprint(tree.Get("fabric.preset"))
	}
	s, err := withPreset(name)
	if err != nil {
		return nil, err
	}
	preset := s.Fabric.Preset
	if err := tree.Decode(s); err != nil {
		return nil, err
	}
	s.Fabric.Preset = preset
	return s, s.checkRanges(tree)
}

// presets holds each that has been decoded, since a sweep asks for one at every point.
var presets sync.Map

// withPreset is a fresh scenario that has only the defaults and a preset.
func withPreset(name string) (*Scenario, error) {
	decoded, known := presets.Load(name)
	if !known {
		s, err := decodePreset(name)
		if err != nil {
			return nil, &settings.KeyError{Key: "fabric.preset", Err: err}
		}
		decoded, _ = presets.LoadOrStore(name, s)
	}
	s := *decoded.(*Scenario)
	nvlink := &s.Fabric.GPU.NVLink
	nvlink.Matrix = slices.Clone(nvlink.Matrix)
	for i, row := range nvlink.Matrix {
		nvlink.Matrix[i] = slices.Clone(row)
	}
	return &s, nil
}

func decodePreset(name string) (*Scenario, error) {
	name, err := find("preset", name, builtin.Presets.Names(), func(name string) string { return name })
	if err != nil {
		return nil, err
	}
	layers, err := builtin.Preset(name)
	if err != nil {
		return nil, err
	}
	s := &Scenario{Format: Format, Engine: "flow", Seed: 1, Trials: 1}
	for _, layer := range layers {
		if err := layer.Decode(s); err != nil {
			return nil, err
		}
	}
	s.Description, s.Fabric.Preset = "", name
	return s, nil
}

// bound is the range of a whole number, checked if the user gave it.
type bound struct {
	key         string
	value       int64
	least, most int64
}

func (s *Scenario) checkRanges(tree settings.Tree) error {
	f := &s.Fabric
	bounds := []bound{
		{"format", int64(s.Format), 1, Format},
		{"trials", int64(s.Trials), 1, MaxCases},
		{"fabric.rails", int64(f.Rails), 1, fattree.MaxRails},
		{"fabric.rail_window", int64(f.RailWindow), 1, int64(units.MaxBytes)},
		{"fabric.link.mtu", int64(f.Link.MTU), 1, int64(units.GiB)},
		{"fabric.link.header", int64(f.Link.Header), 0, 4096},
		{"fabric.switch.multicast_groups", int64(f.Switch.MulticastGroups), 0, math.MaxInt32},
		{"fabric.nic.concurrency", int64(f.NIC.Concurrency), 0, math.MaxInt32},
		{"fabric.nic.message_rate", int64(max(-1, min(math.Floor(f.NIC.MessageRate), 1e13))), 0, 1e12},
		{"fabric.host.handshakes", int64(f.Host.Handshakes), 0, 16},
		{"fabric.host.inline_limit", int64(f.Host.InlineLimit), 0, int64(units.GiB)},
		{"fabric.host.fragment", int64(f.Host.Fragment), 0, int64(units.GiB)},
		{"fabric.host.zero_copy_limit", int64(f.Host.ZeroCopyLimit), 0, int64(units.TiB)},
		{"fabric.host.scratch.huge_page", int64(f.Host.Scratch.HugePage), 0, int64(units.TiB)},
		{"fabric.host.scratch.map_limit", int64(f.Host.Scratch.MapLimit), 0, int64(units.TiB)},
		{"fabric.host.scratch.trim_limit", int64(f.Host.Scratch.TrimLimit), 0, int64(units.TiB)},
		{"fabric.gpu.count", int64(f.GPU.Count), 0, 1024},
		{"packet.buffer", int64(s.Packet.Buffer), int64(f.Link.MTU + f.Link.Header), int64(packet.MaxBuffer)},
		{"packet.retries", int64(s.Packet.Retries), 0, 1000},
		{"recovery.retries", int64(s.Recovery.Retries), 0, 1000},
		{"recovery.detection", int64(s.Recovery.Detection), 0, int64(units.Day)},
		{"recovery.recompute", int64(s.Recovery.Recompute), 0, int64(units.Day)},
		{"recovery.install", int64(s.Recovery.Install), 0, int64(units.Day)},
		{"recovery.failover", int64(s.Recovery.Failover), 0, int64(units.Day)},
		{"multicast.budget", s.Multicast.Budget, 1, math.MaxInt64},
		{"multicast.groups", int64(s.Multicast.Groups), 1, 1 << 16},
		{"multicast.group_size", int64(s.Multicast.GroupSize), 1, topology.MaxHosts},
	}
	if f.Tree != nil {
		bounds = append(bounds, bound{"fabric.tree.hosts", int64(f.Tree.Hosts), 1, topology.MaxHosts})
	}
	if f.FatTree != nil {
		bounds = append(bounds, bound{"fabric.fat_tree.hosts", int64(f.FatTree.Hosts), 1, topology.MaxHosts},
			bound{"fabric.fat_tree.levels", int64(f.FatTree.Levels), 1, fattree.MaxLevels})
	}
	for key, job := range s.jobs {
		bounds = append(bounds, job.bounds(key)...)
	}
	for _, b := range bounds {
		if (b.value < b.least || b.value > b.most) && tree.Has(b.key) {
			return settings.Errorf(b.key, "%v is outside the range from %d to %d", tree.Get(b.key), b.least, b.most)
		}
	}
	return f.checkNVLinks()
}

// jobs yields the job and the background jobs, each with its key.
func (s *Scenario) jobs(yield func(key string, job *Job) bool) {
	more := yield("job", &s.Job)
	for i := 0; more && i < len(s.Background); i++ {
		more = yield(fmt.Sprintf("background[%d]", i), &s.Background[i])
	}
}

func (j *Job) bounds(key string) []bound {
	bounds := []bound{
		{key + ".ranks_per_host", int64(j.RanksPerHost), 1, schedule.MaxRanks},
		{key + ".root", int64(j.Root), 0, schedule.MaxRanks - 1},
		{key + ".element", int64(j.Element), 1, int64(units.MaxBytes)},
		{key + ".fanout", int64(j.Fanout), 0, schedule.MaxRanks},
		{key + ".iterations", int64(j.Iterations), 1, math.MaxInt32},
		{key + ".lane", int64(j.Lane), 0, packet.MaxLanes - 1},
		{key + ".io.hosts", int64(j.IO.Hosts), 1, topology.MaxHosts},
	}
	if j.Group != nil {
		bounds = append(bounds,
			bound{key + ".group.size", int64(j.Group.Size), 1, schedule.MaxRanks},
			bound{key + ".group.stride", int64(j.Group.Stride), 1, schedule.MaxRanks})
	}
	for _, ranks := range j.Ranks {
		bounds = append(bounds, bound{key + ".ranks", int64(ranks), 1, schedule.MaxRanks})
	}
	return bounds
}

func (f *Fabric) checkNVLinks() error {
	const key = "fabric.gpu.nvlink.matrix"
	matrix := f.GPU.NVLink.Matrix
	for _, row := range matrix {
		if len(row) != len(matrix) || slices.Min(row) < 0 {
			return settings.Errorf(key, "it needs a row for each GPU, with a count of links to each GPU")
		}
	}
	if matrix != nil && (len(matrix) == 0 || f.GPU.Count > 0 && f.GPU.Count != len(matrix)) {
		return settings.Errorf(key, "it has %d rows, but fabric.gpu.count is %d", len(matrix), f.GPU.Count)
	}
	return nil
}
