package calibrate

import (
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

// smallestBed gives a fit a tree with fewer hosts, if the runs cannot tell it from the whole. Each of its thousands
// of runs would otherwise pay for all the links that it leaves idle.
func (s *suite) smallestBed(ctx context.Context, bed *testbed, options study.Options) (*testbed, error) {
	const fewestWorthCutting, growth = 128, 4
	key := "fabric.tree.hosts"
	if bed.Given.Has("fabric.fat_tree") {
		key = "fabric.fat_tree.hosts"
	}
	if bed.Site.Tree == nil || bed.Site.NICs() < fewestWorthCutting || slices.ContainsFunc([]string{"failures", "background", "taken"}, bed.Given.Has) {
		return bed, nil
	}
	want, err := s.timesShowingHops(ctx, bed)
	if err != nil {
		return nil, err
	}
	for hosts := s.mostHosts(); growth*hosts <= bed.Site.Hosts(); hosts *= growth {
		// One that cannot be built, or lacks a host that a run names, is no candidate.
		document, err := bed.document.Overlaid(key, hosts)
		if err != nil {
			break
		}
		smaller, err := newTestbed(document, options)
		if err != nil {
			continue
		}
		if got, err := s.timesShowingHops(ctx, smaller); err == nil && slices.Equal(got, want) {
			return smaller, nil
		}
	}
	return bed, ctx.Err()
}

func (s *suite) mostHosts() int {
	most := 2
	for _, r := range s.runs {
		perHost := max(r.job.RanksPerHost, 1)
		most = max(most, (slices.Max(append([]int{0}, r.job.Ranks...))+perHost-1)/perHost)
	}
	return most
}

// timesShowingHops gives the links a latency, which the priors may lack and a fit add.
func (s *suite) timesShowingHops(ctx context.Context, bed *testbed) (times []float64, err error) {
	if bed, err = bed.With(scenarios.Swept{{Key: "fabric.link.latency", Value: "1us"}}); err != nil {
		return nil, err
	}
	outcomes, err := s.simulate(ctx, nil, bed)
	for _, o := range slices.Concat(outcomes...) {
		times = append(times, o.slowest, o.mean)
	}
	return times, err
}
