package whatif

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/settings"
)

// Baseline is the name of the scenario itself among its variants.
const Baseline = "baseline"

// Compared is one variant at one point of the sweep. Its Time is the mean of the trials that finished.
type Compared struct {
	Variant string `json:"variant"`
	Outcome
	// Change is the time over the baseline's, less one. It is nil unless both have a time.
	Change *float64 `json:"change,omitempty"`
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
}

// Compare runs a scenario and each of its variants. At each point of the sweep, the baseline comes first.
func Compare(ctx context.Context, d *scenarios.Document, options scenarios.Options) (answer scenarios.Answer[Compared], err error) {
	variants, err := readVariants(ctx, d, options)
	if err != nil {
		return answer, err
	}
	finished, err := runAll(ctx, len(variants), options, func(ctx context.Context, i int, options scenarios.Options) (*variant, error) {
		return variants[i], variants[i].locate(variants[i].run(ctx, options))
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
		if v.stock, err = takeStock(ctx, v.document, options, prices); err != nil {
			return nil, v.locate(err)
		}
	}
	return variants, nil
}

func vary(baseline *scenarios.Document, v scenarios.Variant) (d *scenarios.Document, err error) {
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
		d, err = d.Overlaid("fabric.edits", slices.Concat(asList(d.Get("fabric.edits")), asList(v.Edits)))
	}
	// The baseline's tables fit only its own cabling, so a subnet manager would route the variant afresh.
	if err == nil && baseline.Get("fabric.tables") != nil && sameIn(baseline, d, "fabric.tables") && (d.Get("fabric.edits") != nil || !sameIn(baseline, d, "fabric.file")) {
		d, err = d.Overlaid("fabric.tables", nil)
	}
	return d, err
}

func sameIn(a, b *scenarios.Document, key string) bool {
	return settings.Inline(a.Get(key)) == settings.Inline(b.Get(key))
}

func asList(value settings.Value) []settings.Value {
	if list, isList := value.([]settings.Value); isList || value == nil {
		return list
	}
	return []settings.Value{value}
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
		t := weigh(byPoint[s.sweep.String()], failure)
		v.outcomes = append(v.outcomes, t.judged(t.finished(), mean))
	}
	v.notes = answer.Notes
	return nil
}

func (v *variant) beside(baseline *variant, point int) Compared {
	own, base := v.stock[point], baseline.outcomes[point]
	c := Compared{Variant: v.name, Outcome: v.outcomes[point], Hardware: own.Hardware, Routing: own.routing, Sweep: own.sweep}
	if c.Status == scenarios.OK && base.Time > 0 {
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
