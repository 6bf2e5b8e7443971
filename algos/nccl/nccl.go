// Package nccl holds the collectives of NVIDIA's library, as of its version 2.27, and its choice among them.
//
// A call is divided among channels. Each is a ring or a tree of connections, through which slices of its part
// of the data follow each other. One list of hops gives both the schedule, slice by slice, and its stream.
package nccl

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Short names, so that an algorithm reads like its slide.
type (
	rank = schedule.Rank
	span = schedule.Span
	step = schedule.Step
)

const (
	input   = schedule.Input
	output  = schedule.Output
	scratch = schedule.Scratch
	kib     = units.KiB
)

// method is one of the library's algorithms.
type method struct {
	name, summary string
	operations    []*algos.Operation
	protocols     []schedule.Protocol
	// obstacle, if not nil, says why a job cannot use it.
	obstacle func(c *communicator) error
	// model gives the library's own estimate, by which it chooses.
	model func(c *communicator, p schedule.Protocol) estimate
	// sharp, if not nil, reports whether it reduces in the network's switches.
	sharp func(c *communicator) bool
	build func(b *builder)
}

var (
	allProtocols = schedule.Simple.Choices()
	onlySimple   = []schedule.Protocol{schedule.Simple}
	allreduce    = []*algos.Operation{algos.Allreduce}
	byBlocks     = []*algos.Operation{algos.Allgather, algos.ReduceScatter}
	collectives  = []*algos.Operation{algos.Bcast, algos.Reduce, algos.Allreduce, algos.ReduceScatter, algos.Allgather}
)

const collNet = "nccl_collnet"

// methods is in the library's order, which breaks ties.
var methods = []*method{
	{
		name: "nccl_tree", summary: "Up and down two binary trees of nodes, with a chain inside each",
		operations: allreduce, protocols: allProtocols, model: (*communicator).treeModel, build: (*builder).trees,
	},
	{
		name: "nccl_ring", summary: "Several rings side by side, each over its own rail",
		operations: collectives, protocols: allProtocols, model: (*communicator).ringModel, build: (*builder).rings,
	},
	{
		name: collNet, summary: "A GPU for each NIC sums its share in the node, and SHARP across nodes",
		operations: allreduce, protocols: onlySimple, obstacle: (*communicator).lacksCollNet, model: (*communicator).collNetModel,
		sharp: func(*communicator) bool { return true }, build: (*builder).collNet,
	},
	{
		name: "nccl_nvls", summary: "The NVSwitch sums each GPU's share, and SHARP across nodes",
		operations: allreduce, protocols: onlySimple, obstacle: (*communicator).lacksNVLS, model: (*communicator).nvlsModel,
		sharp: func(c *communicator) bool { return len(c.nodes) > 1 }, build: (*builder).nvls,
	},
	{
		name: "nccl_nvls_tree", summary: "The NVSwitch sums each GPU's share, and two trees on its rail sum those",
		operations: allreduce, protocols: onlySimple, obstacle: (*communicator).lacksNVLSTree, model: (*communicator).nvlsTreeModel, build: (*builder).nvlsTrees,
	},
	{
		name: "nccl_pat", summary: "Bruck's doubling, for one GPU in each node",
		operations: byBlocks, protocols: onlySimple, obstacle: (*communicator).lacksPAT, model: (*communicator).patModel, build: (*builder).pat,
	},
}

func methodsOf(operation *algos.Operation) []*method {
	return slices.DeleteFunc(slices.Clone(methods), func(m *method) bool { return !slices.Contains(m.operations, operation) })
}

// Algorithms lists, for each operation, the library's own choice and then what it chooses from.
func Algorithms() (all []algos.Algorithm) {
	const uses = algos.UsesProtocol | algos.UsesSegment | algos.UsesFanout
	for _, operation := range collectives {
		offered := methodsOf(operation)
		own := menu{methods: offered}.algorithm(operation, "nccl", "NCCL's own choice of algorithm, protocol and channels", uses)
		own.Chooses = true
		all = append(all, own)
		for _, m := range offered {
			all = append(all, menu{methods: []*method{m}, forced: true}.algorithm(operation, m.name, m.summary, uses))
		}
	}
	for _, operation := range []*algos.Operation{algos.Gather, algos.Scatter, algos.Alltoall, algos.Alltoallv, algos.Sendrecv} {
		all = append(all, algos.Algorithm{
			Operation: operation, Name: "nccl", Summary: "NCCL's sends and receives, each through the NIC on its receiver's rail",
			Uses: algos.UsesProtocol | algos.UsesFanout, Chooses: true, Build: exchange,
		})
	}
	return all
}
