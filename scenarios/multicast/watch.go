package multicast

import (
	"context"
	"fmt"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology"
)

// Watched is one multicast result, planned again with its steps.
type Watched struct {
	Planned
	Site *sites.Site
	// Routes holds, for each step, the channels of each multicast. Table multicast has one step.
	Routes [][][]topology.Channel
}

// Watch lays out one of the results that [Plan] gave for the document.
func Watch(ctx context.Context, d *spec.Document, options study.Options, result *Planned) (*Watched, error) {
	p, site, err := study.Revisit(d, options, result.Sweep, result.Number)
	if err != nil {
		return nil, err
	}
	q := &planning{Point: p, keepsPlans: true, keepsRoutes: true}
	if result.Case >= q.cases() {
		return nil, fmt.Errorf("the scenario has no case %d", result.Case)
	}
	planned, err := q.answer(ctx, site, result.Case)
	return &Watched{planned, site, planned.routes}, err
}

func treeRoutes(plan tables.Plan) [][][]topology.Channel {
	var step [][]topology.Channel
	for _, tree := range plan.Trees {
		step = append(step, tree.Channels)
	}
	return [][][]topology.Channel{step}
}
