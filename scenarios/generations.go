package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology/units"
)

// generations are InfiniBand's presets, from the slowest.
var generations = []string{"sdr", "ddr", "qdr", "fdr10", "fdr", "edr", "hdr", "ndr", "xdr"}

// Generation is the preset of the earliest InfiniBand whose links reach a rate, or else of the latest.
func Generation(rate units.Rate) string {
	for _, name := range generations {
		if f, err := Preset(name); err == nil && f.Link.Rate >= rate {
			return name
		}
	}
	return generations[len(generations)-1]
}

// suggestPreset gives a dump that has no preset that of its hosts' links, since with none of their
// latencies and costs a real cluster would seem to answer at once.
func (s *study) suggestPreset(p *point) error {
	f := &p.Fabric
	if f.File == "" || p.tree.Has("fabric.preset") {
		return nil
	}
	listing, err := s.listing(f.File)
	if err != nil {
		return &settings.KeyError{Key: "fabric.file", Err: err}
	}
	usual := listing.UsualHostCable()
	name := strings.ToLower(usual.Signal.Speed)
	switch {
	case usual.Rate == 0:
		return nil
	case p.tree.Has("fabric.link.rate") && f.Link.Rate != usual.Rate:
		name = Generation(f.Link.Rate)
	case !slices.Contains(generations, name):
		name = Generation(usual.Rate)
	}
	s.notes.add(fmt.Sprintf("%s gets the preset %s, as its links suggest; fabric.preset names another", f.File, name))
	suggested, _ := p.tree.With("fabric.preset", name)
	p.Scenario, err = decode(suggested)
	return err
}
