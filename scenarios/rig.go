package scenarios

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim"
)

// Rig is a scenario's fabric as one trial finds it, ready for jobs other than its own. It is safe for
// concurrent use.
type Rig struct {
	// Scenario must not be changed.
	*Scenario
	*Catalog
	// takesNotes is set on the rig of the document as it was written.
	takesNotes bool
	study      *study
	point      *point
	site       *Site
}

// NewRig builds the fabric of a document, which may sweep nothing but its job.
func NewRig(d *Document, options Options) (*Rig, error) {
	g, err := readGrid(d.tree)
	if err != nil {
		return nil, d.blame(err)
	}
	for _, axis := range g {
		if !within(axis.Key, "job") {
			return nil, d.blame(settings.Errorf("sweep", "measurements are of one fabric, so %s needs one value; give it with --set", axis.Key))
		}
	}
	single := *d
	single.tree = withoutAxes(d.tree, "job")
	s, err := newStudy(&single, options)
	if err != nil {
		return nil, err
	}
	r, err := s.rig(s.points[0])
	if err != nil {
		return nil, err
	}
	r.takesNotes = true
	if len(g) > 0 {
		s.notes.add("sweep is left aside: the measurements give the cases")
	}
	if r.site.timed != nil || r.Trials > 1 {
		s.notes.add(fmt.Sprintf("the fabric is taken as trial %d finds it at the start, with no later failures", r.site.Number))
	}
	s.notes.aboutStill(r.point)
	s.notes.aboutPlanningKeys(r.point)
	s.notes.require(r.point, false, "the run command", "recovery", "job.size", "job.mix")
	r.Job.Mix = nil
	return r, nil
}

// Notes name the flaws of the fabric, and the settings that had no effect on the jobs configured so far.
func (r *Rig) Notes() []string { return r.study.notes.list() }

func (s *study) rig(p *point) (*Rig, error) {
	site, err := s.site(p, s.trial(0))
	return &Rig{Scenario: p.Scenario, Catalog: s.Catalog, study: s, point: p, site: site}, s.blame(err)
}

// With is the rig's document with other settings. Unlike its other methods, it must not be called concurrently.
func (r *Rig) With(changes Swept) (*Rig, error) {
	p := &point{swept: changes}
	if err := r.study.prepare(p); err != nil {
		return nil, r.study.blame(err)
	}
	return r.study.rig(p)
}

// Machine is the fabric, built.
func (r *Rig) Machine() *Machine { return r.site.Machine }

// Room is the number of ranks that a job has if it names none.
func (r *Rig) Room(job *Job) (int, error) {
	hosts, err := r.site.place("job", job, 0, nil)
	return len(hosts), err
}

// Configure sets up the run of a job that has one case, beside the scenario's background jobs.
func (r *Rig) Configure(ctx context.Context, job Job) (sim.Config, *algos.Operation, error) {
	engine, err := find("engine", r.Engine, r.Engines, func(e Engine) string { return e.Name })
	if err != nil {
		return sim.Config{}, nil, &settings.KeyError{Key: "engine", Err: err}
	}
	scenario := *r.Scenario
	scenario.Job = job
	var all []*workload
	for key, job := range scenario.jobs {
		list, err := r.study.workloads(r.point, key, job)
		if err != nil {
			return sim.Config{}, nil, err
		}
		if len(list) > 1 || list[0].optional {
			return sim.Config{}, nil, settings.Errorf(key, "name one algorithm and one planner")
		}
		all = append(all, &list[0])
	}
	lone := &runs{study: r.study, point: r.point, engine: engine, cases: []workload{*all[0]}, background: all[1:]}
	if r.takesNotes {
		r.study.notes.aboutRun(lone)
		if err := lone.checkEngine(); err != nil {
			return sim.Config{}, nil, err
		}
	}
	config, _, err := lone.configure(ctx, r.site, all[0])
	return config, all[0].algorithm.Operation, err
}

// Preset is the fabric that a built-in preset describes.
func Preset(name string) (Fabric, error) {
	s, err := withPreset(name)
	if err != nil {
		return Fabric{}, err
	}
	return s.Fabric, nil
}

// NamesOperation reports whether the document says what its job does.
func (d *Document) NamesOperation() bool {
	g, _ := readGrid(d.tree)
	return d.tree.Has("job.operation") || d.tree.Has("job.goal") || slices.ContainsFunc(g, func(a Axis) bool { return within("job.operation", a.Key) })
}

// Text writes the document in the format that a file of the given name is read in.
func (d *Document) Text(name string) (string, error) { return d.tree.Text(filepath.Ext(name)) }
