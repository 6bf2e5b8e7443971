package report

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/topology/units"
)

type (
	comparison = calibrate.Comparison
	cost       = calibrate.Cost
)

// Validation presents the errors of the model.
func Validation(v calibrate.Validation) Report {
	return Report{
		Blocks: func() []Block { return errorBlocks(&v) },
		Records: func() Table {
			return tabulate(v.Results, slices.Concat(comparedCase, []column[comparison]{
				{"size_bytes", func(c *comparison) string { return whole(c.Size) }},
				{"time_s", func(c *comparison) string { return exact(c.Measured) }},
				{"simulated_s", func(c *comparison) string { return exact(c.Simulated) }},
				{"error", func(c *comparison) string { return exact(c.Error) }},
				{"file", func(c *comparison) string { return c.File }},
				{"line", func(c *comparison) string { return whole(c.Line) }},
			}, comparedDetails(v.Results))...)
		},
		Encode:  func(e *json.Encoder) error { return e.Encode(v) },
		Figures: always(validationFigures, v),
		Answer:  func() string { return errorAnswer(measurements(v.Results)) },
	}
}

var comparedCase = []column[comparison]{
	{"operation", func(c *comparison) string { return c.Operation }},
	{"algorithm", func(c *comparison) string { return c.Algorithm }},
	{"ranks", func(c *comparison) string { return whole(c.Ranks) }},
	{"ranks_per_host", func(c *comparison) string { return whole(c.RanksPerHost) }},
}

// comparedDetails are the columns that only some measurements need.
func comparedDetails(all []comparison) (columns []column[comparison]) {
	if slices.ContainsFunc(all, func(c comparison) bool { return c.GroupSize > 0 }) {
		columns = append(columns,
			column[comparison]{"group_size", func(c *comparison) string { return onlyIf(c.GroupSize > 0, whole(c.GroupSize)) }},
			column[comparison]{"group_stride", func(c *comparison) string { return onlyIf(c.GroupSize > 0, whole(c.GroupStride)) }})
	}
	if windowsDiffer(all) {
		columns = append(columns, column[comparison]{"window", func(c *comparison) string { return onlyIf(c.Window > 0, whole(c.Window)) }})
	}
	return columns
}

func windowsDiffer(all []comparison) bool {
	windows := map[int]bool{}
	for _, c := range all {
		if c.Window > 0 {
			windows[c.Window] = true
		}
	}
	return len(windows) > 1
}

func errorTable(heading string) Table {
	return Table{Header: []string{heading, "points", "median error", "90th percentile", "bias"}}
}

func (t *Table) addErrors(label string, e calibrate.Errors) {
	t.Rows = append(t.Rows, []string{label, whole(e.Points), percent(e.Median), percent(e.P90), signedPercent(e.Bias)})
}

func errorBlocks(v *calibrate.Validation) []Block {
	const worst = 10
	operations := errorTable("operation")
	sizes := errorTable("size")
	for _, group := range v.ByOperation {
		operations.addErrors(group.Operation, group.Errors)
	}
	operations.addErrors("all", v.Errors)
	for _, group := range v.BySize {
		sizes.addErrors(fmt.Sprintf("%v to under %v", group.From, group.To), group.Errors)
	}
	return slices.DeleteFunc([]Block{{Table: operations}, {Table: sizes}, {
		Title: "Worst points",
		Table: comparisonTable(v.Worst(worst), comparedDetails(v.Results),
			column[comparison]{"from", func(c *comparison) string { return c.File + ":" + whole(c.Line) }}).withoutEmptyColumns(),
		Remarks: []string{"error is simulated over measured time, less one; bias is its median with the sign"},
	}}, func(b Block) bool { return len(b.Rows) == 0 })
}

func comparisonTable(rows []comparison, details []column[comparison], more ...column[comparison]) Table {
	return tabulate(rows, slices.Concat(comparedCase, details, []column[comparison]{
		{"size", func(c *comparison) string { return onlyIf(c.Algorithm != "", c.Size.String()) }},
		{"measured", func(c *comparison) string { return c.Measured.String() }},
		{"simulated", func(c *comparison) string { return c.Simulated.String() }},
		{"error", func(c *comparison) string { return signedPercent(c.Error) }},
	}, more)...)
}

var (
	costKey   = column[cost]{"key", func(c *cost) string { return c.Key }}
	costPrior = column[cost]{"prior", func(c *cost) string { return c.Prior }}
)

func costsThatAre(determined bool, costs []cost) []cost {
	return slices.DeleteFunc(slices.Clone(costs), func(c cost) bool { return c.Determined != determined })
}

func fittedCosts(costs []cost) Block {
	return Block{Title: "Fitted costs", Table: tabulate(costsThatAre(true, costs), costKey, costPrior,
		column[cost]{"fitted", func(c *cost) string { return c.Value }},
		column[cost]{"+/-", func(c *cost) string { return onlyIf(c.Uncertainty > 0, percent(c.Uncertainty)) }})}
}

// Calibration presents fitted costs.
func Calibration(c calibrate.Calibration) Report {
	return Report{
		Blocks: func() []Block {
			errors := errorTable("scenario")
			errors.addErrors("as given", c.Before)
			errors.addErrors("fitted", c.Errors)
			return slices.DeleteFunc([]Block{
				fittedCosts(c.Costs),
				{Title: "Not determined by the data, and left at the prior", Table: tabulate(costsThatAre(false, c.Costs), costKey, costPrior)},
				{Table: errors, Remarks: []string{"these errors are on the points that were fitted; validate on others to test the fit"}},
			}, func(b Block) bool { return len(b.Rows) == 0 })
		},
		Records: func() Table {
			return tabulate(c.Costs, costKey, costPrior,
				column[cost]{"value", func(c *cost) string { return c.Value }},
				column[cost]{"determined", func(c *cost) string { return strconv.FormatBool(c.Determined) }},
				column[cost]{"uncertainty", func(c *cost) string { return onlyIf(c.Uncertainty > 0, exact(c.Uncertainty)) }})
		},
		Encode:  func(e *json.Encoder) error { return e.Encode(c) },
		Figures: always(calibrationFigures, c),
		Basis:   Fitting,
		Answer: func() string {
			return sentences(errorAnswer(measurements(c.Results)), "The costs were fitted to these, so that is no test.")
		},
	}
}

// errorAnswer says how far simulated times lie from measured ones.
func errorAnswer(points []measurement) string {
	var errors []float64
	tooFast := 0.0
	for _, p := range points {
		if p.measured > 0 {
			errors = append(errors, math.Abs(float64(p.simulated/p.measured)-1))
		}
		if p.simulated > 0 {
			tooFast = max(tooFast, float64(p.measured/p.simulated))
		}
	}
	if errors == nil {
		return ""
	}
	slices.Sort(errors)
	return sentences(
		fmt.Sprintf("Over %s, the simulation is off by %s in the median, and by %s at worst.",
			counted(len(errors), "measured time"), percent(units.Quantile(0.5, errors, nil)), percent(errors[len(errors)-1])),
		// However fast a model is, its error stays under 100%.
		onlyIf(tooFast >= 2, "It is up to "+units.Digits(tooFast, 2)+" times too fast."))
}
