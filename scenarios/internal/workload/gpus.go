package workload

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology/units"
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

// blocksOf gives those of an alltoallv among so many ranks. Under a skew, what a rank receives falls with that
// power of its number, and the mean block keeps its size.
func (w *Case) blocksOf(ranks int, element units.Bytes) (func(from, to schedule.Rank) units.Bytes, error) {
	key := w.Key + ".matrix"
	switch {
	case w.Matrix != nil && w.Skew != 0:
		return nil, settings.Errorf(key, "give the blocks by matrix or by skew, and not both")
	case w.Matrix != nil && (len(w.Matrix) != ranks || slices.ContainsFunc(w.Matrix, func(row []units.Bytes) bool { return len(row) != ranks })):
		return nil, settings.Errorf(key, "it needs a row for each of the %d ranks, with a size for each", ranks)
	case w.Matrix != nil && slices.Max(slices.Concat(w.Matrix...)) > maxVolume/units.Bytes(ranks):
		return nil, settings.Errorf(key, "a block times %d ranks is over the limit of %v", ranks, units.Bytes(maxVolume))
	case w.Matrix != nil:
		return func(from, to schedule.Rank) units.Bytes { return w.Matrix[from][to] }, nil
	case w.Skew == 0:
		return nil, nil
	}
	weights := make([]float64, ranks)
	for to := range weights {
		weights[to] = math.Pow(float64(to+1), -w.Skew)
	}
	elements := float64(w.Size/element) * float64(ranks) / floats.Sum(weights)
	return func(_, to schedule.Rank) units.Bytes { return units.Bytes(math.Round(elements*weights[to])) * element }, nil
}
