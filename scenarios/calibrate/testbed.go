package calibrate

import (
	"cmp"
	"context"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
)

// testbed is a scenario's fabric as one trial finds it, ready for the jobs that were measured.
type testbed struct {
	*study.Point
	Site *sites.Site
	// trains is the scenario's job if that is one of training, and otherwise nil.
	trains *spec.Job
	// document is set only on the testbed of the document as it was written.
	document *spec.Document
}

// newTestbed builds the fabric of a document, which may sweep nothing but its job.
func newTestbed(d *spec.Document, options study.Options) (*testbed, error) {
	g, err := d.Axes()
	if err != nil {
		return nil, err
	}
	for _, axis := range g {
		if !settings.Within(axis.Key, "job") {
			return nil, d.Blame(settings.Errorf("sweep", "measurements are of one fabric, so %s needs one value; give it with --set", axis.Key))
		}
	}
	p, site, err := study.Revisit(d.WithoutSweepOf("job"), options, nil, *cmp.Or(options.Trial, new(0)))
	if err != nil {
		return nil, d.Blame(err)
	}
	if len(g) > 0 {
		p.Note("sweep is left aside: the measurements give the cases")
	}
	if site.Drawn.AnyTimed() || p.Trials > 1 {
		p.Note("the fabric is taken as trial %d finds it at the start, with no later failures", site.Number)
	}
	p.IgnoresTimedFailures()
	p.IgnoresPlanning()
	p.Require(false, "the run command", "recovery", "job.size", "job.mix", "job.steps", "job.chakra")
	bed := testbedAt(p, site)
	bed.document = d
	return bed, nil
}

// testbedAt leaves the point's job one call.
func testbedAt(p *study.Point, site *sites.Site) *testbed {
	bed := &testbed{Point: p, Site: site}
	if p.Job.Training != nil {
		bed.trains = new(p.Job)
	}
	p.Job.Mix = nil
	p.Job.Steps = nil
	p.Job.Training = nil
	p.Job.Chakra = ""
	return bed
}

func (r *testbed) takesNotes() bool { return r.document != nil }

// Notes name the flaws of the fabric, and the settings that had no effect on the jobs configured so far.
func (r *testbed) Notes() []string { return r.Study.Notes.List() }

// With is the testbed's document with other settings. Unlike its other methods, it must not be called concurrently.
func (r *testbed) With(changes spec.Swept) (*testbed, error) {
	p, err := r.Study.PointWith(changes)
	if err != nil {
		return nil, r.Study.Blame(err)
	}
	site, err := p.FirstSite()
	return testbedAt(p, site), r.Study.Blame(err)
}

// Room is the number of ranks that a job has if it names none.
func (r *testbed) Room(job *spec.Job) (int, error) {
	hosts, err := r.Site.Place("job", job, 0, nil)
	return len(hosts), err
}

// Configure sets up the run of a job that has one case, beside the scenario's background jobs.
func (r *testbed) Configure(ctx context.Context, job spec.Job, reviewed bool) (sim.Config, *algos.Job, error) {
	scenario := *r.Scenario
	scenario.Job = job
	scenario.Job.Barrier = nil // It has its effect here, and not in the run.
	l := &workload.Lineup{Point: r.Point}
	if err := l.Expand(&scenario); err != nil {
		return sim.Config{}, nil, err
	}
	w := &l.Cases[0]
	if len(l.Cases) > 1 || w.Optional {
		return sim.Config{}, nil, settings.Errorf("job", "name one algorithm and one planner")
	}
	if reviewed {
		if err := l.Review(); err != nil {
			return sim.Config{}, nil, err
		}
	}
	config, jobs, err := l.Configure(ctx, r.Site, w)
	if err != nil {
		return config, nil, err
	}
	return config, jobs[0].Call, nil
}
