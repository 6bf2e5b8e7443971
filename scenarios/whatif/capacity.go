package whatif

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxDesigns is the limit on the combinations that one search tries.
const maxDesigns = 10_000

// Design is one fat tree of a search. Its Time is the percentile or the mean over all trials, of which
// those that did not finish take forever.
type Design struct {
	Radix int `json:"radix"`
	// Oversubscription is that of the leaves. Tapers is given if a level above them tapers, and has all from the leaves up.
	Oversubscription float64            `json:"oversubscription"`
	Tapers           []float64          `json:"tapers,omitempty"`
	RailLayout       fattree.RailLayout `json:"rail_layout,omitempty"`
	Routing          string             `json:"routing"`
	Rails            int                `json:"rails"`
	Rate             units.Rate         `json:"link_bits_per_s"`
	Levels           int                `json:"levels"`
	Hardware
	Outcome
	// Meets is set if it is within the target, and Frontier if all that cost no more are slower.
	Meets    bool `json:"meets_target"`
	Frontier bool `json:"frontier"`
}

// Search is what a capacity search found. Its Results are in order of cost, and then of time.
type Search struct {
	Target     scenarios.Seconds `json:"target_s"`
	Percentile float64           `json:"percentile,omitempty"`
	// Cheapest is nil if no design meets the target.
	Cheapest *Design `json:"cheapest"`
	scenarios.Answer[Design]
}

// candidate is a design before it is run.
type candidate struct {
	document *scenarios.Document
	choices  []string
	stock    stock
	notes    []string
	isBeaten bool
	// pilot, if not nil, is its first trial, run until the target at most.
	pilot *scenarios.Answer[scenarios.Result]
}

// Capacity simulates the workload on every combination of a scenario's capacity lists.
func Capacity(ctx context.Context, d *scenarios.Document, options scenarios.Options) (s Search, err error) {
	planning, base, err := d.Planning()
	if err != nil {
		return s, err
	}
	wish := planning.Capacity
	prices, err := newPriceList(planning)
	if err = cmp.Or(err, checkSearch(d, planning)); err != nil {
		return s, &scenarios.InputError{File: d.Name, Err: err}
	}
	candidates, skipped, err := buildable(ctx, combine(base, wish), options, prices)
	if err != nil {
		return s, err
	}
	s.Target = wish.Target
	s.Format = scenarios.Format
	s.Percentile = float64(*cmp.Or(wish.Percentile, new(spec.Share)))
	s.Results, err = s.tryAll(ctx, candidates, wish.WholeFrontier, options)
	var notes [][]string
	for _, c := range candidates {
		if !c.isBeaten {
			notes = append(notes, c.notes)
		}
	}
	s.Notes = slices.Concat(commonTo(notes), skipped, s.Notes)
	s.Incomplete = err != nil
	if wish.Percentile != nil && candidates[0].stock.scenario.Trials == 1 {
		s.Notes = append(s.Notes, "capacity.percentile has no effect without several trials")
	}
	if planning.Variants != nil {
		s.Notes = append(s.Notes, "variants has no effect without the compare command")
	}
	s.rank()
	return s, err
}

func checkSearch(d *scenarios.Document, p spec.Planning) error {
	wish, sweep := p.Capacity, settings.AsList(d.Get("sweep"))
	designs := 1
	for _, length := range []int{len(wish.Radix), len(wish.Oversubscription), len(wish.Rails), len(wish.Rate), len(wish.RailLayout), len(wish.Routing)} {
		designs = min(designs*max(length, 1), maxDesigns+1)
	}
	switch {
	case wish.Target <= 0:
		return settings.Errorf("capacity.target", "give the time that the workload may take, such as 5ms")
	case wish.Percentile != nil && *wish.Percentile == 0:
		return settings.Errorf("capacity.percentile", "it must be above 0%%")
	case len(p.Prices) == 0:
		return settings.Errorf("prices", "give the prices of the parts, such as {switch: 20000, cable: 300, nic: 1000}")
	case d.Get("fabric.fat_tree.hosts") == nil:
		return settings.Errorf("fabric.fat_tree.hosts", "capacity designs fat trees, so give the number of hosts")
	case len(sweep) > 0:
		return settings.Errorf("sweep", "capacity makes its own grid from its lists, so remove the sweep")
	case designs > maxDesigns:
		return settings.Errorf("capacity", "the lists are over the limit of %d designs", maxDesigns)
	}
	return nil
}

func combine(base *scenarios.Document, wish spec.Capacity) []*candidate {
	all := across([]*candidate{{document: base}}, "fabric.fat_tree.radix", wish.Radix)
	all = across(all, "fabric.fat_tree.oversubscription", asValues(wish.Oversubscription))
	all = across(all, "fabric.rails", wish.Rails)
	all = across(all, "fabric.rail_layout", wish.RailLayout)
	all = across(all, "fabric.routing", wish.Routing)
	all = across(all, "fabric.link.rate", wish.Rate)
	if len(wish.Rate) > 0 {
		for i, c := range all {
			c.document = withGeneration(c.document, wish.Rate[i%len(wish.Rate)])
		}
	}
	return all
}

// withGeneration gives a design the NIC and the bus that come with its links, where the scenario does
// not set them. The hosts stay those of its preset.
func withGeneration(d *scenarios.Document, rate units.Rate) *scenarios.Document {
	own, unknown := spec.Preset(fmt.Sprint(d.Get("fabric.preset")))
	generation := spec.Generation(rate)
	if unknown != nil || own.NIC.PCIRate == 0 || spec.Generation(own.Link.Rate) == generation {
		return d
	}
	f, _ := spec.Preset(generation) // It is built in.
	given := map[string]settings.Value{
		"nic.latency": f.NIC.Latency, "nic.message_rate": f.NIC.MessageRate, "nic.concurrency": f.NIC.Concurrency,
		"nic.pci_rate": hardware.Limit(f.NIC.PCIRate), "nic.pci_duplex_rate": hardware.Limit(f.NIC.PCIDuplexRate),
		"host.fetch_rate": f.Host.FetchRate,
	}
	if d.Get("job.buffers") != nil {
		given["gpu.direct.read_rate"], given["gpu.staging.rate"] = f.GPU.Direct.ReadRate, f.GPU.Staging.Rate
	}
	for key, value := range given {
		if d.Get("fabric."+key) == nil {
			d, _ = d.Overlaid("fabric."+key, fmt.Sprint(value))
		}
	}
	return d
}

// asValues writes tapers as a scenario would: one ratio alone, and several as a list.
func asValues(choices []spec.Tapers) (values []settings.Value) {
	for _, tapers := range choices {
		var list []settings.Value
		for _, ratio := range tapers.Numbers() {
			list = append(list, ratio)
		}
		if len(list) == 1 {
			values = append(values, list[0])
		} else {
			values = append(values, list)
		}
	}
	return values
}

func across[V any](candidates []*candidate, key string, values []V) (all []*candidate) {
	if len(values) == 0 {
		return candidates
	}
	for _, c := range candidates {
		for _, value := range values {
			// There is no sweep, and a fabric that is not a table has been refused.
			document, _ := c.document.Overlaid(key, value)
			all = append(all, &candidate{document: document, choices: append(slices.Clip(c.choices), fmt.Sprintf("%s=%v", key, value))})
		}
	}
	return all
}

func (c *candidate) locate(err error) error {
	if err == nil || c.choices == nil {
		return err
	}
	return fmt.Errorf("%w (with %s)", err, strings.Join(c.choices, ", "))
}

// buildable leaves out the trees that cannot be made, or that lack a part which is to fail, unless all do.
func buildable(ctx context.Context, all []*candidate, options scenarios.Options, prices priceList) (kept []*candidate, notes []string, first error) {
	refused := 0
	for _, c := range all {
		stock, err := takeStock(ctx, c.document, options, prices)
		if err == nil {
			c.stock = stock[0]
			if !slices.ContainsFunc(kept, c.isSameAs) {
				kept = append(kept, c)
			}
			continue
		}
		refused++
		fault, isInput := errors.AsType[*settings.KeyError](err)
		if !isInput || fault.Key != "fabric.fat_tree" && !strings.HasPrefix(fault.Key, "failures") {
			return nil, nil, c.locate(err)
		}
		first = cmp.Or(first, c.locate(err))
	}
	if kept == nil {
		return nil, nil, first
	}
	if first != nil {
		notes = []string{fmt.Sprintf("%d of %d designs are left out, the first because of %v", refused, len(all), first)}
	}
	return kept, notes, nil
}

// isSameAs reports whether two differ only in the layout of a lone rail, which has none.
func (c *candidate) isSameAs(other *candidate) bool {
	if c.stock.rails > 1 || c.stock.scenario.Fabric.RailLayout == other.stock.scenario.Fabric.RailLayout {
		return false
	}
	return slices.EqualFunc(c.choices, other.choices, func(a, b string) bool { return a == b || strings.HasPrefix(a, "fabric.rail_layout=") })
}

// statistic is the mean, or the time within which the percentile of the trials finished.
func (s *Search) statistic(sorted []float64) float64 {
	if s.Percentile == 0 {
		return mean(sorted)
	}
	return units.Quantile(s.Percentile, sorted, nil)
}

func (s *Search) rank() {
	time := func(d Design) float64 {
		if d.Status != scenarios.OK {
			return math.Inf(1)
		}
		return float64(d.Time)
	}
	slices.SortStableFunc(s.Results, func(a, b Design) int { return cmp.Or(cmp.Compare(*a.Cost, *b.Cost), cmp.Compare(time(a), time(b))) })
	fastest := math.Inf(1)
	for i := range s.Results {
		d := &s.Results[i]
		d.Frontier, fastest = time(*d) < fastest, min(fastest, time(*d))
		if d.Meets && s.Cheapest == nil {
			s.Cheapest = d
		}
	}
}
