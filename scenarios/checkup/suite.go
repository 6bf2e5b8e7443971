package checkup

import (
	"context"
	"fmt"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/replay"
)

// The suite has a part to fit to, on a few hosts, and a part to predict, on all. No algorithm is in both.
const (
	mostFittedRanks, mostAlltoallRanks = 16, 128

	fittedMix = `[
		{operation: pingpong, ranks: 2, size: [8, 128, 1KiB, 8KiB, 64KiB, 512KiB, 2MiB]},
		{operation: stream, ranks: 2, size: [8, 4KiB, 32KiB]},
		{operation: allreduce, algorithm: recursive_doubling, ranks: %[1]d, size: [8, 16KiB, 1MiB]},
		{operation: allgather, algorithm: ring, ranks: %[1]d, size: [64, 64KiB]}]`
	predictedMix = `[
		{operation: barrier, algorithm: bruck, ranks: %[1]d},
		{operation: bcast, algorithm: binomial, ranks: %[1]d, size: [64, 32KiB, 1MiB]},
		{operation: reduce, algorithm: binomial, ranks: %[1]d, size: [64, 256KiB]},
		{operation: allreduce, algorithm: rabenseifner, ranks: %[1]d, size: [32KiB, 2MiB]},
		{operation: gather, algorithm: binomial, ranks: %[1]d, size: 1KiB},
		{operation: alltoall, algorithm: pairwise, ranks: %[2]d, size: [256, 32KiB]}]`
)

func (e *examination) replaySuite(ctx context.Context) error {
	hosts := e.process.Team.Size
	for _, mix := range []string{fmt.Sprintf(fittedMix, min(hosts, mostFittedRanks)), fmt.Sprintf(predictedMix, hosts, min(hosts, mostAlltoallRanks))} {
		plan, err := e.plan(ctx, strings.Join(strings.Fields(mix), " "))
		if err != nil {
			return err
		}
		answer, err := e.Run(e.process, e.Stations, plan)
		if err != nil {
			return err
		}
		e.fitted = len(e.Results)
		e.Results = append(e.Results, answer.Results...)
	}
	return nil
}

const railPolicy = "fabric.rail_policy"

// plan keeps the suite to the first rail, in the replay and in the simulations, until restoreRails.
func (e *examination) plan(ctx context.Context, mix string) (*replay.Plan, error) {
	d, err := with(e.scenario, [2]string{"job.mix", mix})
	if err != nil {
		return nil, err
	}
	plan, err := replay.Prepare(ctx, d, e.options)
	if err != nil || plan.Rails() == 1 {
		return plan, err
	}
	if e.givenPolicy == nil {
		given, _ := e.scenario.Get(railPolicy).(string)
		e.givenPolicy = &given
		if e.scenario, err = with(e.scenario, [2]string{railPolicy, "per_rank"}); err != nil {
			return nil, err
		}
		return e.plan(ctx, mix)
	}
	plan.KeepToFirstRail()
	return plan, nil
}

func (e *examination) restoreRails() error {
	if e.givenPolicy == nil {
		return nil
	}
	return e.Calibration.Fitted.Set(railPolicy, *e.givenPolicy)
}
