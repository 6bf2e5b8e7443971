package whatif

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Baseline is the name of the scenario itself among its variants.
const Baseline = "baseline"

// Compared is one variant at one point of the sweep. Its Time is the mean of the trials that finished.
type Compared struct {
	Variant string `json:"variant"`
	Outcome
	// Change is the time over the baseline's, less one. It is nil unless both have a time, and the variant
	// finishes as often.
	Change *float64 `json:"change,omitempty"`
	// Against is given if the variant's cabling cost it the baseline's routing or multicast rule. It is the
	// time of the baseline with the variant's, and Change is measured against that.
	Against *scenarios.Seconds `json:"against_s,omitempty"`
	Hardware
	// CostChange is the cost less the baseline's.
	CostChange *float64        `json:"cost_change,omitempty"`
	Routing    string          `json:"routing"`
	Sweep      scenarios.Swept `json:"sweep,omitempty"`
}

type variant struct {
	name     string
	document *scenarios.Document
	stock    []stock
	// outcomes has one entry for each of stock.
	outcomes []Outcome
	notes    []string
	// likeness is the baseline routed as this variant had to be. It is nil if that makes no difference.
	likeness *variant
}

// Compare runs a scenario and each of its variants. At each point of the sweep, the baseline comes first.
func Compare(ctx context.Context, d *scenarios.Document, options scenarios.Options) (answer scenarios.Answer[Compared], err error) {
	variants, err := readVariants(ctx, d, options)
	if err != nil {
		return answer, err
	}
	all := append(likenesses(variants), variants...)
	finished, err := runAll(ctx, len(all), options, func(ctx context.Context, i int, options scenarios.Options) (*variant, error) {
		return all[i], all[i].locate(all[i].run(ctx, options))
	})
	finished = slices.DeleteFunc(finished, func(v *variant) bool {
		return !slices.Contains(variants, v) || v.likeness != nil && v.likeness.outcomes == nil
	})
	answer = scenarios.Answer[Compared]{Format: scenarios.Format, Notes: notesOf(finished), Incomplete: err != nil}
	if d.Get("capacity") != nil {
		answer.Notes = append(answer.Notes, "capacity has no effect without the capacity command")
	}
	baseline := variants[0]
	for point := 0; len(finished) > 0 && finished[0] == baseline && point < len(baseline.stock); point++ {
		for _, v := range finished {
			answer.Results = append(answer.Results, v.beside(baseline, point))
		}
	}
	return answer, err
}

func readVariants(ctx context.Context, d *scenarios.Document, options scenarios.Options) ([]*variant, error) {
	planning, baseline, err := d.Planning()
	if err != nil {
		return nil, err
	}
	prices, err := newPriceList(planning.Prices)
	if err != nil {
		return nil, &scenarios.InputError{File: d.Name, Err: err}
	}
	variants := []*variant{{name: Baseline, document: baseline}}
	for i, given := range planning.Variants {
		v := &variant{name: given.Name}
		if v.name == "" || slices.ContainsFunc(variants, func(earlier *variant) bool { return earlier.name == v.name }) {
			err = fmt.Errorf("each variant needs a name of its own, other than %s", Baseline)
		} else {
			v.document, err = vary(baseline, given)
		}
		if err != nil {
			return nil, &scenarios.InputError{File: d.Name, Err: &settings.KeyError{Key: fmt.Sprintf("variants[%d]", i), Err: err}}
		}
		variants = append(variants, v)
	}
	for _, v := range variants {
		v.stock, err = takeStock(ctx, v.document, options, prices)
		if errors.Is(err, cluster.ErrTablesDoNotFit) && v.name != Baseline && sameIn(baseline, v.document, "fabric.tables") {
			// A subnet manager would route the new cabling afresh.
			if v.document, err = v.document.Overlaid("fabric.tables", nil); err == nil {
				v.stock, err = takeStock(ctx, v.document, options, prices)
			}
		}
		if err != nil {
			return nil, v.locate(err)
		}
	}
	return variants, nil
}

func vary(baseline *scenarios.Document, v spec.Variant) (d *scenarios.Document, err error) {
	set, isTable := v.Set.(map[string]settings.Value)
	switch {
	case v.Set == nil && v.Edits == nil:
		return nil, errors.New("say what it changes, with edits or set")
	case v.Set != nil && !isTable:
		return nil, errors.New("set takes keys and values, such as {fabric.link.rate: 400Gb/s}")
	}
	for _, key := range []string{"sweep", "variants", "prices", "capacity"} {
		if _, sets := set[key]; sets {
			return nil, fmt.Errorf("all variants share %s, so none can set it", key)
		}
	}
	if d, err = baseline.Overlaid("", set); err == nil && v.Edits != nil {
		d, err = d.Overlaid("fabric.edits", slices.Concat(settings.AsList(d.Get("fabric.edits")), settings.AsList(v.Edits)))
	}
	// The baseline's tables fit only its own cabling, so a subnet manager would route the variant afresh.
	if err == nil && baseline.Get("fabric.tables") != nil && sameIn(baseline, d, "fabric.tables") && !sameIn(baseline, d, "fabric.file") {
		d, err = d.Overlaid("fabric.tables", nil)
	}
	return d, err
}

// likenesses gives each variant whose cabling brings other defaults a baseline with the same, so that its
// change is that of the hardware alone. It lists those baselines.
func likenesses(variants []*variant) (list []*variant) {
	baseline, known := variants[0], map[[2]string]*variant{}
	for _, v := range variants[1:] {
		forced := v.forcedChoices(baseline)
		if forced == [2]string{} {
			continue
		}
		if known[forced] == nil {
			d := baseline.document
			for i, key := range []string{"fabric.routing", "multicast.rule"} {
				if forced[i] != "" {
					d, _ = d.Overlaid(key, forced[i]) // No sweep sets it, or it would not be a default.
				}
			}
			known[forced] = &variant{name: Baseline, document: d, stock: baseline.stock}
			list = append(list, known[forced])
		}
		v.likeness = known[forced]
	}
	return list
}

// forcedChoices gives the routing and the multicast rule that a variant has by default, where the
// baseline has others and its cabling differs.
func (v *variant) forcedChoices(baseline *variant) (forced [2]string) {
	isDefault := func(key string) bool { return v.document.Get(key) == nil && !v.document.Sweeps(key) }
	if sameIn(baseline.document, v.document, "fabric.edits") && sameIn(baseline.document, v.document, "fabric.file") {
		return forced
	}
	for point, own := range v.stock {
		base := baseline.stock[point]
		if isDefault("fabric.routing") && isDefault("fabric.tables") && !own.isTree && own.routing != base.routing {
			forced[0] = own.routing
		}
		if isDefault("multicast.rule") && base.isTree && !own.isTree {
			forced[1] = string(multicast.Table)
		}
	}
	return forced
}

func sameIn(a, b *scenarios.Document, key string) bool {
	return settings.Inline(a.Get(key)) == settings.Inline(b.Get(key))
}

func (v *variant) locate(err error) error {
	if err == nil || v.name == Baseline {
		return err
	}
	return fmt.Errorf("%w (in the variant %q)", err, v.name)
}

func (v *variant) run(ctx context.Context, options scenarios.Options) error {
	answer, err := scenarios.Run(ctx, v.document, options)
	if err != nil {
		return err
	}
	byPoint := map[string][]scenarios.Result{}
	for _, r := range answer.Results {
		byPoint[r.Sweep.String()] = append(byPoint[r.Sweep.String()], r)
	}
	for _, s := range v.stock {
		t := weigh(byPoint[s.sweep.String()])
		v.outcomes = append(v.outcomes, t.judged(t.finished(), mean))
	}
	v.notes = answer.Notes
	return nil
}

func (v *variant) beside(baseline *variant, point int) Compared {
	own, base := v.stock[point], baseline.outcomes[point]
	c := Compared{Variant: v.name, Outcome: v.outcomes[point], Hardware: own.Hardware, Routing: own.routing, Sweep: own.sweep}
	if v.likeness != nil && !own.isTree && v.likeness.outcomes[point].Time != base.Time {
		base = v.likeness.outcomes[point]
		c.Against = &base.Time
	}
	if c.Status == scenarios.OK && base.Time > 0 && c.Finishing >= base.Finishing {
		c.Change = new(float64(c.Time/base.Time) - 1)
	}
	if c.Cost != nil {
		c.CostChange = new(*c.Cost - *baseline.stock[point].Cost)
	}
	return c
}

// notesOf gives the baseline's notes, and then those that each variant adds.
func notesOf(variants []*variant) (notes []string) {
	for _, v := range variants {
		for _, note := range v.notes {
			if v.name == Baseline {
				notes = append(notes, note)
			} else if !slices.Contains(notes, note) {
				notes = append(notes, fmt.Sprintf("%s (in the variant %q)", note, v.name))
			}
		}
	}
	return notes
}
