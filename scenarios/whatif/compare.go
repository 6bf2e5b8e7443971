package whatif

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim/network"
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
	// Spread is how far equally good routings and placements move the time of the variant or of the baseline,
	// as a share of it, or the trials' 95% interval of the change if that is wider. It is nil unless it was
	// measured, and found to be more than nothing.
	Spread *float64 `json:"spread,omitempty"`
	// Fastest and Slowest are the ends of its own times, if those were measured.
	Fastest scenarios.Seconds `json:"fastest_s,omitempty"`
	Slowest scenarios.Seconds `json:"slowest_s,omitempty"`
	// WithinSpread is set if the change is no larger, and so may be luck.
	WithinSpread bool `json:"within_spread"`
	// Winner marks the fastest at its point, of the baseline and the variants that surely beat it.
	Winner bool `json:"winner"`
	// GainPerCost is the share of the time that such a variant saves, over the share that it adds to the cost.
	GainPerCost *float64 `json:"gain_per_cost,omitempty"`
	Hardware
	// CostChange is the cost less the baseline's.
	CostChange *float64        `json:"cost_change,omitempty"`
	Routing    string          `json:"routing"`
	Sweep      scenarios.Swept `json:"sweep,omitempty"`
}

type variant struct {
	name     string
	document *scenarios.Document
	prices   priceList
	stock    []stock
	// outcomes has one entry for each of stock.
	outcomes []Outcome
	notes    []string
	// forcedRule is set if its multicast rule is not the user's own setting.
	forcedRule bool
	// extents has one entry for each of stock too, if other luck has been tried.
	extents []extent
}

// Compare runs a scenario and each of its variants. At each point of the sweep, the baseline comes first.
func Compare(ctx context.Context, d *scenarios.Document, options scenarios.Options) (answer scenarios.Answer[Compared], err error) {
	variants, err := readVariants(ctx, d, options)
	if err != nil {
		return answer, err
	}
	alike, err := routeAlike(ctx, variants, options)
	if err != nil {
		return answer, err
	}
	finished, err := runAll(ctx, len(variants), options, func(ctx context.Context, i int, options scenarios.Options) (_ *variant, err error) {
		v := variants[i]
		v.outcomes, v.notes, err = v.run(ctx, options)
		return v, v.locate(err)
	})
	if err == nil {
		err = measureSpreads(ctx, variants, options)
	}
	answer = scenarios.Answer[Compared]{Format: scenarios.Format, Notes: slices.Concat(alike, notesOf(finished)), Incomplete: err != nil}
	if d.Get("capacity") != nil {
		answer.Notes = append(answer.Notes, "capacity has no effect without the capacity command")
	}
	baseline := variants[0]
	for point := 0; len(finished) > 0 && finished[0] == baseline && point < len(baseline.stock); point++ {
		var rows []Compared
		for _, v := range finished {
			rows = append(rows, v.beside(baseline, point))
		}
		markWinner(rows)
		answer.Results = append(answer.Results, rows...)
	}
	return answer, err
}

func readVariants(ctx context.Context, d *scenarios.Document, options scenarios.Options) ([]*variant, error) {
	planning, baseline, err := d.Planning()
	if err != nil {
		return nil, err
	}
	prices, err := newPriceList(planning)
	if err != nil {
		return nil, &scenarios.InputError{File: d.Name, Err: err}
	}
	variants := []*variant{{name: Baseline, document: baseline, prices: prices}}
	for i, given := range planning.Variants {
		v := &variant{name: given.Name, prices: prices}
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
		if v.name != Baseline { // Its warnings come with its notes, under its name.
			options.Warn = nil
		}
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
	for _, key := range []string{"sweep", "variants", "prices", "cabling", "capacity"} {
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

// routeAlike gives all variants the routing and the multicast rule that the cabling of any one forces on it, so
// that a change is that of the hardware alone. It says what it did.
func routeAlike(ctx context.Context, variants []*variant, options scenarios.Options) (notes []string, err error) {
	var forced [2]string
	var cause [2]*variant
	for _, v := range variants[1:] {
		for i, choice := range v.forcedChoices(variants[0]) {
			if choice != "" && forced[i] == "" {
				forced[i], cause[i] = choice, v
			}
		}
	}
	if forced[0] != "" {
		notes = []string{fmt.Sprintf("all variants are routed by %s, since the baseline's own routing does not fit the cabling of %q", forced[0], cause[0].name)}
	}
	options.Warn = nil // They have been given.
	baselineTables := settings.Inline(variants[0].document.Get("fabric.tables"))
	for _, v := range variants {
		before := v.document
		sameTables := v.hasDefault("fabric.tables") || settings.Inline(v.document.Get("fabric.tables")) == baselineTables
		if forced[0] != "" && v.hasDefault("fabric.routing") && sameTables && v.stock[0].routing.Multipath == network.OnePath {
			v.document, _ = v.document.Overlaid("fabric", map[string]settings.Value{"routing": forced[0], "tables": nil})
		}
		if forced[1] != "" && v.hasDefault("multicast.rule") {
			v.forcedRule = true
			v.document, _ = v.document.Overlaid("multicast.rule", forced[1])
		}
		if v.document == before {
			continue
		}
		if v.stock, err = takeStock(ctx, v.document, options, v.prices); err != nil {
			return nil, v.locate(err)
		}
	}
	return notes, nil
}

func (v *variant) hasDefault(key string) bool {
	return v.document.Get(key) == nil && !v.document.Sweeps(key)
}

// forcedChoices gives the routing and the multicast rule that a variant has by default, where the
// baseline has others and its cabling differs.
func (v *variant) forcedChoices(baseline *variant) (forced [2]string) {
	if sameIn(baseline.document, v.document, "fabric.edits") && sameIn(baseline.document, v.document, "fabric.file") {
		return forced
	}
	for point, own := range v.stock {
		base := baseline.stock[point]
		arePinned := own.routing.Multipath == network.OnePath && base.routing.Multipath == network.OnePath
		if v.hasDefault("fabric.routing") && v.hasDefault("fabric.tables") && arePinned && own.routing.Name != base.routing.Name {
			forced[0] = sites.GraphRouting
		}
		if v.hasDefault("multicast.rule") && base.isTree && !own.isTree {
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

// run gives an outcome for each point of the sweep.
func (v *variant) run(ctx context.Context, options scenarios.Options) (outcomes []Outcome, notes []string, err error) {
	answer, err := scenarios.Run(ctx, v.document, options)
	if err != nil {
		return nil, nil, err
	}
	byPoint := map[string][]scenarios.Result{}
	for _, r := range answer.Results {
		byPoint[r.Sweep.String()] = append(byPoint[r.Sweep.String()], r)
	}
	for _, s := range v.stock {
		t := weigh(byPoint[s.sweep.String()])
		outcomes = append(outcomes, t.judged(t.finished(), mean))
	}
	isAboutRule := func(note string) bool { return v.forcedRule && strings.HasPrefix(note, "multicast has no effect") }
	return outcomes, slices.DeleteFunc(answer.Notes, isAboutRule), nil
}

// change is nil unless both have a time, and the variant finishes as often.
func (v *variant) change(baseline *variant, point int) *float64 {
	own, base := v.outcomes[point], baseline.outcomes[point]
	if own.Status != scenarios.OK || base.Time == 0 || own.Finishing < base.Finishing {
		return nil
	}
	return new(float64(own.Time/base.Time) - 1)
}

func (v *variant) beside(baseline *variant, point int) Compared {
	own, base := v.stock[point], baseline.stock[point]
	c := Compared{Variant: v.name, Outcome: v.outcomes[point], Hardware: own.Hardware, Routing: own.routing.Name, Sweep: own.sweep}
	c.Change = v.change(baseline, point)
	if spread := max(v.spreadAt(point), baseline.spreadAt(point), v.trialNoise(baseline, point)); spread > 0 {
		c.Spread = &spread
		c.WithinSpread = c.Change != nil && math.Abs(*c.Change) > negligible && math.Abs(*c.Change) <= spread
	}
	if v.spreadAt(point) > 0 {
		c.Fastest, c.Slowest = v.extents[point].least, v.extents[point].most
	}
	if c.Cost != nil {
		c.CostChange = new(*c.Cost - *base.Cost)
		if c.gains() && *c.CostChange > 0 && *base.Cost > 0 {
			c.GainPerCost = new(-*c.Change / (*c.CostChange / *base.Cost))
		}
	}
	return c
}

// gains reports whether a variant is surely faster than the baseline.
func (c *Compared) gains() bool { return c.Change != nil && *c.Change < -negligible && !c.WithinSpread }

// markWinner is for the rows of one point. Of those that luck cannot tell apart, the cheapest wins.
func markWinner(rows []Compared) {
	var fastest *Compared
	contends := func(c *Compared) bool {
		return c.Status == scenarios.OK && (c == &rows[0] || c.gains() || rows[0].Status != scenarios.OK)
	}
	for i := range rows {
		if c := &rows[i]; contends(c) && (fastest == nil || c.Time < fastest.Time) {
			fastest = c
		}
	}
	if fastest == nil {
		return
	}
	winner := fastest
	for i := range rows {
		c := &rows[i]
		doubt := max(negligible, *cmp.Or(c.Spread, new(0.0)), *cmp.Or(fastest.Spread, new(0.0)))
		if contends(c) && c.Cost != nil && *c.Cost < *winner.Cost && float64(c.Time/fastest.Time) <= 1+doubt && (i > 0 || !fastest.gains()) {
			winner = c
		}
	}
	winner.Winner = true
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
