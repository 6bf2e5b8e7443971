package workload

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

func hasGPUs(p *study.Point) bool { return p.Fabric.GPU.NCCL.Generation != "" }

// onAllGPUs fills in a rank for each GPU, with its buffers there, for a job that runs NCCL and no algorithm of MPI's.
func onAllGPUs(p *study.Point, job *spec.Job, offer []algos.Algorithm) *spec.Job {
	isNCCL := func(a algos.Algorithm) bool { return a.Uses&algos.UsesProtocol != 0 }
	isMPI := func(a algos.Algorithm) bool { return a.Uses&(algos.UsesProtocol|algos.UsesMulticast) == 0 }
	if !hasGPUs(p) || job.Buffers == spec.OnHost || !slices.ContainsFunc(offer, isNCCL) || slices.ContainsFunc(offer, isMPI) {
		return job
	}
	own := *job
	own.Buffers = spec.OnGPU
	own.RanksPerHost = cmp.Or(job.RanksPerHost, p.Fabric.GPU.Count)
	return &own
}

// gpusOf is what NCCL finds out about a site.
func (l *Lineup) gpusOf(site *sites.Site, w *Case) algos.GPUs {
	f := &l.Point.Fabric
	nvlink := &f.GPU.NVLink
	gpus := algos.GPUs{
		Generation: f.GPU.NCCL.Generation, NVLink: w.Buffers == spec.OnGPU && nvlink.Rate > 0, Protocol: w.Protocol,
		Sharp: f.Switch.Sharp || w.Uses(algos.UsesReduction),
	}
	if w.Buffers == spec.OnGPU {
		gpus.Launch = f.GPU.Launch
	}
	if gpus.NVLink && nvlink.Matrix == nil {
		gpus.Multicast, gpus.Domain = nvlink.Multicast, nvlink.Domain
	}
	if ports := site.Ports(site.NIC(0, 0)); len(ports) > 0 {
		gpus.NICRate = site.Spec(ports[0].Link()).Rate
	}
	return gpus
}
