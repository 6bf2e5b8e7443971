package workload

import (
	"cmp"
	"errors"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/steps/training"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology"
)

// trained fills in a case of job.training.
func trained(p *study.Point, w *Case, library *library) error {
	key := w.Key + ".training"
	processor := p.Fabric.GPU.Compute
	keyed := func(err error) error {
		if refusal, isRefusal := errors.AsType[*training.Refusal](err); isRefusal {
			return &settings.KeyError{Key: key + "." + refusal.Key, Err: refusal.Err}
		}
		return err
	}
	complete, err := w.Training.Complete()
	switch {
	case err != nil:
		return keyed(err)
	case processor.TFLOPS == 0:
		return settings.Errorf(key, "it needs GPUs: set fabric.preset to one such as h100, with fabric.network for another network, or give fabric.gpu.compute.tflops")
	case complete.Precision == training.FP8 && processor.FP8TFLOPS == 0:
		return settings.Errorf(key+".precision", "these GPUs have no fp8; see fabric.gpu.compute.fp8_tflops")
	case w.Training.Attention == "" && complete.Attention == training.Plain:
		p.Note("fp16 is taken to come with plain attention, as it mostly did; for flash attention, set %s.attention: flash", key)
	}
	p.Require(complete.TP > 1, "tp over 1", key+".sequence_parallel")
	w.Training = &complete
	w.Ranks = cmp.Or(w.Ranks, complete.DP*complete.Replica())
	if library.preferred == "" && w.Rules == "" {
		library.implied = "nccl"
	}
	chosen, err := library.of(complete.Operations()...)
	if err != nil {
		return err
	}
	w.Buffers = cmp.Or(w.Buffers, spec.OnGPU)
	w.RanksPerHost = cmp.Or(w.RanksPerHost, p.Fabric.GPU.Count)
	w.source = func(_ *sites.Site, hosts []topology.HostID) (algos.Workload, error) {
		layout, err := complete.LayOut(len(hosts), processor)
		if err != nil {
			return nil, keyed(err)
		}
		layout.Library = chosen
		return layout, nil
	}
	return nil
}
