package workload

import (
	"cmp"
	"context"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
)

// shareSwitches gives the jobs that multicast their network, and plans the spanning trees of all their
// teams together. Where there is not room for all, the measured job comes first.
func (l *Lineup) shareSwitches(ctx context.Context, site *sites.Site, jobs []Staged) error {
	if jobs[0].Planner == "" {
		return nil
	}
	network, err := l.Point.MulticastNetwork(ctx, site, jobs[0].Planner, cmp.Or(l.Objective, multicast.Time))
	if err != nil {
		return err
	}
	var wants []multicast.Want
	var owners []*[]multicast.Grant
	for _, job := range jobs {
		call := job.Call
		call.Multicast = new(*network)
		call.Granted = nil
		// Teams that share hosts would only get in each other's way on the rails of the others.
		call.Multicast.OwnRails = network.OwnRails || len(call.Teams) > 1 && job.RanksPerHost > 1
		if job.Algorithm.Wants == nil {
			continue
		}
		granted := make([][]multicast.Grant, max(len(call.Teams), 1))
		for team := range granted {
			for _, want := range job.Algorithm.Wants(call.OfTeam(team)) {
				wants = append(wants, want)
				owners = append(owners, &granted[team])
			}
		}
		call.Granted = granted
	}
	grants, err := network.Allot(wants)
	if err != nil {
		return cmp.Or(ctx.Err(), settings.Errorf("multicast.planner", "%w", err))
	}
	for i, grant := range grants {
		*owners[i] = append(*owners[i], grant)
	}
	return nil
}
