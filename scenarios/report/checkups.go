package report

import (
	"encoding/json"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/checkup"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

// Checkup presents what was found on a cluster. Its records are the predictions.
func Checkup(c *checkup.Checkup) Report {
	return Report{
		Blocks: func() []Block {
			findings := Block{Title: "Findings", Remarks: c.Findings}
			if len(c.Findings) == 0 {
				findings.Remarks = []string{"none: no port that was tested is down, or slower than its peers"}
			}
			errors := errorTable("cases")
			errors.addErrors("before the fit", c.Calibration.Before)
			errors.addErrors("fitted", c.Calibration.Errors)
			errors.addErrors("predicted", c.Prediction.Errors)
			return slices.DeleteFunc([]Block{
				findings, stationBlock(c.Stations), fittedCosts(c.Calibration.Costs),
				{Title: "Cases that the fit did not see", Table: comparisonTable(c.Prediction.Results, nil).withoutEmptyColumns()},
				{Title: "Errors", Table: errors},
			}, func(b Block) bool { return len(b.Rows)+len(b.Remarks) == 0 })
		},
		Answer: func() string {
			return sentences("The checkup has "+counted(len(c.Findings), "finding")+".", errorAnswer(measurements(c.Prediction.Results)), "The fit did not see these.")
		},
		Records: Validation(c.Prediction).Records,
		Encode:  func(e *json.Encoder) error { return e.Encode(c) },
		Figures: always(func(v calibrate.Validation) []chart.Figure {
			return measuredFigures(measurements(v.Results), "The fit did not see these cases.")
		}, c.Prediction),
	}
}
