package workload

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// root is zero for an operation that has none.
func (w *Case) root() schedule.Rank {
	if !w.Uses(algos.UsesRoot) {
		return 0
	}
	return w.Root
}

// call fills in what an algorithm is told, for ranks on the given hosts.
func (w *Case) call(site *sites.Site, hosts []topology.HostID) (call *algos.Job, err error) {
	call = &algos.Job{
		Operation: w.Algorithm.Operation, Ranks: len(hosts), Size: w.Size, Root: w.root(), Segment: w.Segment, Fanout: w.Fanout, Offset: 1,
		Element: w.ElementOf(w.Size), OpenMPI: w.OpenMPI,
		Hosts: hosts, Rails: site.MostRails, Seed: site.Random(w.Key + ".pattern").Uint64(),
	}
	if w.Offset != nil {
		call.Offset = *w.Offset % call.Ranks
	}
	if w.Uses(algos.UsesServers) {
		call.Servers = max(w.IO.Hosts, 1)
	}
	if call.Teams, err = w.teams(call.Ranks); err != nil {
		return nil, err
	}
	teamSize := call.OfTeam(0).Ranks
	if err := sites.CheckRank(w.Key+".root", call.Root, teamSize); err != nil {
		return nil, err
	}
	switch {
	case w.Uses(algos.UsesElement) && call.Size%call.Element != 0:
		return nil, settings.Errorf(w.Key+".size", "%v is not a whole number of elements of %v", call.Size, call.Element)
	case call.Size > maxVolume/units.Bytes(call.Ranks):
		return nil, settings.Errorf(w.Key+".size", "%v times %d ranks is over the limit of %v", call.Size, call.Ranks, units.Bytes(maxVolume))
	case w.source != nil:
		if call.Noise, err = w.noiseOf(site, call.Ranks); err != nil {
			return nil, err
		}
		call.Workload, err = w.source(site, hosts)
		return call, err
	case w.Uses(algos.UsesGrid):
		call.Grid = w.Grid
		return call, w.checkGrid(teamSize)
	case w.Uses(algos.UsesFlows):
		return call, w.addFlows(call, teamSize)
	case w.Uses(algos.UsesBlocks):
		call.Blocks, err = w.blocksOf(teamSize, call.Element)
		return call, err
	}
	return call, nil
}

func (w *Case) checkGrid(ranks int) error {
	if w.Grid == nil {
		return nil
	}
	cells := 1.0
	for _, extent := range w.Grid {
		cells *= float64(extent)
	}
	if axes := w.Algorithm.Operation.Axes; len(w.Grid) != axes || cells != float64(ranks) {
		return settings.Errorf(w.Key+".grid", "it needs %d sides whose product is the %d ranks", axes, ranks)
	}
	return nil
}

func (w *Case) addFlows(call *algos.Job, ranks int) error {
	if len(w.Flows) == 0 {
		return settings.Errorf(w.Key+".flows", "list the transfers, such as [{from: 0, to: 4, size: 125MB}]")
	}
	for i, flow := range w.Flows {
		key := fmt.Sprintf("%s.flows[%d]", w.Key, i)
		if flow.From == nil || flow.To == nil || flow.Size == nil {
			return settings.Errorf(key, "a flow needs from, to and size")
		}
		if err := cmp.Or(sites.CheckRank(key+".from", *flow.From, ranks), sites.CheckRank(key+".to", *flow.To, ranks)); err != nil {
			return err
		}
		call.Flows = append(call.Flows, algos.Flow{From: *flow.From, To: *flow.To, Size: *flow.Size})
	}
	return nil
}

// teams divides a job's ranks. It gives nil for a job that has no groups.
func (w *Case) teams(ranks int) ([]algos.Team, error) {
	if w.Group == nil {
		return nil, nil
	}
	key := w.Key + ".group"
	if w.Uses(algos.UsesServers) {
		return nil, settings.Errorf(key, "the ranks of io all write to the same hosts, so it has no groups")
	}
	if ranks%w.Group.Block() != 0 {
		return nil, settings.Errorf(key, "%d ranks do not make whole groups; they must be a multiple of size times stride, which is %d", ranks, w.Group.Block())
	}
	shape := w.Group.Among(ranks)
	return algos.StridedTeams(ranks, shape.Size, shape.Stride, w.root()), nil
}

// blocksOf gives the block sizes of an alltoallv. Under a skew, what a rank receives falls with that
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
