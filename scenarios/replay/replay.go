// Package replay answers what RDMA devices do with a scenario.
package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Replayer replays scenarios on RDMA devices. Every process of a job does so with the same settings.
type Replayer struct {
	// Warmup runs of each case come before the Timed ones.
	Warmup, Timed int
	// Assemble is called once the scenario is known to be sound, with the most that any case needs.
	// It brings the job's processes together, and says which one this is.
	Assemble func(ctx context.Context, ranks, rails int) (*verbs.Process, error)
}

// Replay answers what real hardware does with each case of a scenario. Only rank 0 gets the answer.
func (r Replayer) Replay(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Replayed], error) {
	plan, err := Prepare(ctx, d, options)
	if err != nil {
		return study.Answer[Replayed]{}, err
	}
	process, err := r.Assemble(ctx, plan.ranks, plan.rails)
	if err != nil {
		return study.Answer[Replayed]{}, err
	}
	answer := study.Answer[Replayed]{Format: spec.Format, Notes: plan.notes, Results: []Replayed{}}
	var stations []verbs.Station
	if err = r.CheckAgreement(process.Team, d, options); err == nil {
		stations, err = process.Settle()
	}
	if err == nil {
		answer, err = r.Run(process, stations, plan)
	}
	if len(answer.Results) > 0 {
		answer.Results[0].Stations = stations
	}
	if idle := process.Team.Size - plan.ranks; idle > 0 {
		answer.Notes = append(answer.Notes, fmt.Sprintf("the job has %d ranks, so the last %d of the %d processes stay idle", plan.ranks, idle, process.Team.Size))
	}
	answer.Notes = slices.Concat(answer.Notes, Remarks(stations), flawsOf(answer.Results))
	err = Leave(ctx, process.Team, err)
	if process.Team.Rank != team.Leader {
		return study.Answer[Replayed]{}, err
	}
	answer.Incomplete = err != nil
	return answer, err
}

// Leave ends a process's part in a job, together with the others unless it has an error. It returns the first of any process.
func Leave(ctx context.Context, t *team.Team, err error) error {
	if err == nil {
		err = team.Meet(t)
	}
	if err != nil {
		err = cmp.Or(ctx.Err(), t.Err(), err)
	}
	t.Leave(err)
	return err
}

// Run replays a plan on processes that have settled. The leader gives their stations, and gets the results.
func (r Replayer) Run(process *verbs.Process, stations []verbs.Station, plan *Plan) (study.Answer[Replayed], error) {
	answer := study.Answer[Replayed]{Format: spec.Format, Notes: plan.notes, Results: []Replayed{}}
	for i := range plan.cases {
		result, err := r.replay(process, &plan.cases[i], plan.options.Traffic)
		if err != nil {
			return answer, err
		}
		result.Hosts = HostsOf(stations[:min(result.Ranks, len(stations))])
		answer.Results = append(answer.Results, result)
		if plan.options.Progress != nil {
			plan.options.Progress(1, len(plan.cases))
		}
	}
	return answer, nil
}

// HostsOf lists the hosts of some stations, each once.
func HostsOf(stations []verbs.Station) string {
	var hosts []string
	seen := map[string]bool{}
	for _, s := range stations {
		if !seen[s.Host] {
			hosts = append(hosts, s.Host)
		}
		seen[s.Host] = true
	}
	return hostlist.Compress(hosts)
}

// CheckAgreement catches a process that has read another scenario, such as a stale copy on its host.
func (r Replayer) CheckAgreement(t *team.Team, d *spec.Document, options study.Options) error {
	text, err := d.YAML()
	if err != nil {
		return err
	}
	digests, err := team.Gather(t, sha256.Sum256(fmt.Append(nil, text, r.Warmup, r.Timed, *cmp.Or(options.Trial, new(-1)))))
	if other := slices.IndexFunc(digests, func(digest [sha256.Size]byte) bool { return digest != digests[0] }); other >= 0 {
		return fmt.Errorf("rank %d has another scenario or other flags than rank 0", other)
	}
	return err
}

func (r Replayer) replay(process *verbs.Process, c *replayCase, traffic bool) (result Replayed, err error) {
	leads := process.Team.Rank == team.Leader
	if leads { // The simulation comes first, since it names a deadlock at once.
		if result.Result, err = c.simulate(process.Team.Context()); err != nil {
			return result, err
		}
	}
	if c.job.Call == nil {
		return result, nil
	}
	measured, err := process.Replay(verbs.Case{Call: c.job.Call, Job: c.config.Job, Hardware: c.config.Hardware, Warmup: r.Warmup, Timed: r.Timed})
	if err == nil && leads {
		result.measure(c, measured, traffic)
	}
	return result, err
}
