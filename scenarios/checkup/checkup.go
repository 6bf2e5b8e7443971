// Package checkup answers whether a cluster is sound, and how well the model can predict it.
package checkup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/replay"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology"
)

// Checkup is what was found on a cluster.
type Checkup struct {
	Format int      `json:"format"`
	Notes  []string `json:"notes,omitempty"`
	// Findings name what is down, or slower than its peers.
	Findings []string `json:"findings"`
	// Stations are those of the ranks that measured: the first of each host.
	Stations []verbs.Station `json:"stations"`
	Pairs    []Pair          `json:"pairs"`
	// Results are the replays of the suite. Calibration is the fit to some, and Prediction its test on the others.
	Results     []replay.Replayed     `json:"results"`
	Calibration calibrate.Calibration `json:"calibration"`
	Prediction  calibrate.Validation  `json:"prediction"`
}

// Examiner does a checkup. Every process of a job does so with the same settings.
type Examiner struct {
	// Replayer's Assemble is asked for two ranks and no rails.
	replay.Replayer
	// Devices names the port of each rail. Without it, the rails are the best ports that most hosts have.
	Devices []string
}

// examination is a checkup under way, in one process.
type examination struct {
	Examiner
	Checkup
	options scenarios.Options
	// process has the team of those that measure.
	process  *verbs.Process
	scenario *scenarios.Document
	// site and hosts, which is by station, are the leader's if the scenario has a dump.
	site  *sites.Site
	hosts []topology.HostID
	// givenPolicy is the scenario's own policy for rails, if the suite has another.
	givenPolicy *string
	// fitted counts the first of the results, which are for the fit.
	fitted int
}

// Examine checks the ports and the links of a job's hosts, fits a scenario to some replays, and predicts others.
// The document may be empty. Only rank 0 gets the answer.
func (x Examiner) Examine(ctx context.Context, d *scenarios.Document, options scenarios.Options) (*Checkup, error) {
	if err := check(d); err != nil {
		return nil, err
	}
	process, err := x.Assemble(ctx, 2, 0)
	if err != nil {
		return nil, err
	}
	e := &examination{Examiner: x, options: options, scenario: d, Checkup: Checkup{Format: scenarios.Format, Findings: []string{}}}
	e.options.Progress = nil
	everyone := process.Team
	if err = x.CheckAgreement(everyone, d, options); err == nil {
		err = e.measure(ctx, process)
	}
	err = replay.Leave(ctx, everyone, err)
	if err != nil || everyone.Rank != team.Leader {
		return nil, err
	}
	return &e.Checkup, e.model(ctx)
}

func (e *examination) note(format string, details ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, details...))
}

func (e *examination) find(format string, details ...any) {
	e.Findings = append(e.Findings, fmt.Sprintf(format, details...))
}

func (e *examination) leads() bool { return e.process.Team.Rank == team.Leader }

func (e *examination) measure(ctx context.Context, process *verbs.Process) (err error) {
	if e.process, err = e.muster(process); err != nil || e.process == nil {
		return err
	}
	if e.Stations, err = e.process.Settle(); err != nil {
		return err
	}
	e.Findings = append(e.Findings, replay.Remarks(e.Stations)...)
	if err := e.describe(); err != nil {
		return err
	}
	if err := e.comparePairs(); err != nil {
		return err
	}
	return e.replaySuite(ctx)
}

// model fits the scenario, and has it predict.
func (e *examination) model(ctx context.Context) (err error) {
	for _, r := range e.Results {
		if !r.Verified {
			return fmt.Errorf("%s of %v: %s", r.Operation, r.Size, r.Fault+r.Reason)
		}
	}
	fitted := e.logOf(0, e.fitted, "fitted")
	predicted := e.logOf(e.fitted, len(e.Results), "predicted")
	if e.Calibration, err = calibrate.Calibrate(ctx, e.scenario, fitted, e.options); err != nil {
		return err
	}
	if e.Prediction, err = calibrate.Validate(ctx, e.Calibration.Fitted, predicted, e.options); err != nil {
		return err
	}
	e.Notes = slices.Concat(e.Notes, e.Calibration.Notes)
	return errors.Join(e.restoreRails(), e.Calibration.Fitted.Set("description", e.description()))
}

func (e *examination) description() string {
	text := fmt.Sprintf("Fitted to replays on %s. It predicted others with a median error of %.0f%%.", replay.HostsOf(e.Stations), 100*e.Prediction.Median)
	if len(e.Findings) > 0 {
		text += " The checkup had findings, which bear on the fit."
	}
	return fmt.Sprintf("%q", text)
}

// logOf makes measurements of some results. It leaves out those that started late, unless they are the majority.
func (e *examination) logOf(first, end int, what string) (log measure.Log) {
	var all []measure.Point
	for i := first; i < end; i++ {
		r := &e.Results[i]
		all = append(all, measure.Point{
			File: "suite", Line: i + 1, Operations: []string{r.Operation}, Algorithm: r.Algorithm, Layout: measure.Layout{Ranks: r.Ranks, RanksPerHost: 1},
			Size: r.Size, Seconds: float64(r.Time), Iterations: 1, EagerLimit: r.EagerLimit,
		})
		if r.Flaw() == "" {
			log.Points = append(log.Points, all[len(all)-1])
		}
	}
	switch late := len(all) - len(log.Points); {
	case 2*late > len(all):
		e.find("in %d of the %d %s cases most runs started late, so their figures are rough; give each rank an idle core", late, len(all), what)
		log.Points = all
	case late > 0:
		e.note("%d of the %d %s cases are left out, since most of their runs started late", late, len(all), what)
	}
	return log
}
