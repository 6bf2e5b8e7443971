package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/topology/units"
)

// band says that from a size on, the algorithm with a number runs.
type band struct {
	from   units.Bytes
	number int
}

// row holds the bands that apply from a rank count on.
type row struct {
	ranks int
	bands []band
}

const kib, mib = units.KiB, units.MiB

// fixedChoice is the number of the algorithm that Open MPI runs when it is told nothing.
func fixedChoice(j *job) (number int) {
	size := j.Size
	if j.Operation == algos.ReduceScatter {
		size = j.total()
	}
	for _, r := range fixedChoices[j.Operation] {
		for _, b := range r.bands {
			if r.ranks <= j.Ranks && b.from <= size {
				number = b.number
			}
		}
	}
	return number
}

// fixedChoices holds the thresholds of Open MPI 4.1.4, which 5.0 has kept, for reductions that commute.
var fixedChoices = map[*algos.Operation][]row{
	algos.Barrier: {
		{2, []band{{0, 3}}},
		{4, []band{{0, 1}}},
		{8, []band{{0, 3}}},
		{64, []band{{0, 4}}},
		{256, []band{{0, 6}}},
		{512, []band{{0, 4}}},
		{1024, []band{{0, 6}}},
		{4096, []band{{0, 4}}},
	},
	algos.Bcast: {
		{2, []band{{0, 3}, {32, 5}, {256, 3}, {512, 7}, {1 * kib, 1}, {32 * kib, 5}, {128 * kib, 2}, {256 * kib, 1}, {512 * kib, 6}, {1 * mib, 5}}},
		{4, []band{{0, 5}, {64, 6}, {128, 5}, {2 * kib, 6}, {8 * kib, 1}, {1 * mib, 2}}},
		{8, []band{{0, 7}, {8, 5}, {64, 7}, {4 * kib, 5}, {16 * kib, 6}, {32 * kib, 1}}},
		{16, []band{{0, 7}, {4 * kib, 6}, {1 * mib, 8}}},
		{32, []band{{0, 6}, {2 * kib, 7}}},
		{64, []band{{0, 7}}},
		{128, []band{{0, 6}, {2, 5}, {16 * kib, 1}, {32 * kib, 5}, {64 * kib, 7}}},
		{256, []band{{0, 7}, {16 * kib, 4}, {32 * kib, 7}}},
		{1024, []band{{0, 7}, {512 * kib, 8}}},
		{2048, []band{{0, 7}, {256 * kib, 8}}},
		{4096, []band{{0, 7}, {8 * kib, 5}, {16 * kib, 7}, {256 * kib, 8}}},
	},
	algos.Reduce: {
		{2, []band{{0, 7}, {8, 4}, {16, 3}, {32, 1}, {256 * kib, 3}, {512 * kib, 2}, {1 * mib, 3}}},
		{4, []band{{0, 4}, {4 * kib, 2}, {64 * kib, 5}, {256 * kib, 1}, {512 * kib, 5}, {1 * mib, 1}}},
		{8, []band{{0, 4}, {8 * kib, 5}}},
		{16, []band{{0, 4}, {4 * kib, 5}}},
		{32, []band{{0, 5}}},
		{256, []band{{0, 5}, {8 * kib, 6}, {16 * kib, 5}}},
		{512, []band{{0, 5}}},
		{2048, []band{{0, 5}, {512, 6}, {1 * kib, 5}, {8 * kib, 6}, {16 * kib, 5}}},
		{4096, []band{{0, 5}, {16, 6}, {32, 5}, {1 * kib, 6}, {2 * kib, 5}, {8 * kib, 6}, {16 * kib, 5}}},
	},
	algos.Allreduce: {
		{2, []band{{0, 4}, {8, 3}, {4 * kib, 4}, {8 * kib, 3}, {16 * kib, 4}, {64 * kib, 5}, {256 * kib, 6}}},
		{4, []band{{0, 4}, {16, 3}, {8 * kib, 6}}},
		{8, []band{{0, 3}, {8 * kib, 6}}},
		{16, []band{{0, 5}, {64, 3}, {4 * kib, 6}}},
		{32, []band{{0, 5}, {128, 6}}},
		{64, []band{{0, 3}, {256 * kib, 6}}},
		{128, []band{{0, 2}, {128 * kib, 3}, {256 * kib, 6}}},
		{256, []band{{0, 2}, {4 * kib, 6}}},
		{512, []band{{0, 2}, {2 * kib, 3}, {16 * kib, 6}}},
		{2048, []band{{0, 2}, {2 * kib, 5}, {4 * kib, 3}, {16 * kib, 6}}},
		{4096, []band{{0, 2}, {2 * kib, 5}, {16 * kib, 3}, {32 * kib, 6}}},
	},
	algos.ReduceScatter: {
		{2, []band{{0, 3}, {64 * kib, 4}, {128 * kib, 3}}},
		{4, []band{{0, 1}, {8, 2}, {256 * kib, 3}}},
		{8, []band{{0, 2}, {256 * kib, 3}}},
		{32, []band{{0, 1}, {64, 2}, {2 * kib, 4}, {512 * kib, 3}}},
		{64, []band{{0, 1}, {256, 2}, {512, 4}, {2 * kib, 2}, {4 * kib, 4}}},
		{128, []band{{0, 1}, {256, 2}, {512, 4}}},
		{256, []band{{0, 1}, {256, 2}, {1 * kib, 4}}},
		{512, []band{{0, 1}, {512, 2}, {2 * kib, 4}, {8 * kib, 2}, {16 * kib, 4}}},
		{1024, []band{{0, 1}, {512, 2}, {4 * kib, 4}, {16 * kib, 2}, {32 * kib, 4}}},
		{2048, []band{{0, 1}, {512, 2}, {4 * kib, 4}}},
		{4096, []band{{0, 1}, {1 * kib, 2}, {8 * kib, 4}}},
	},
	algos.Gather: {
		{2, []band{{0, 3}, {2, 1}, {4, 2}, {32 * kib, 1}, {64 * kib, 2}, {128 * kib, 3}}},
		{4, []band{{0, 2}, {1 * kib, 1}, {8 * kib, 2}, {32 * kib, 1}, {256 * kib, 3}}},
		{8, []band{{0, 2}}},
		{256, []band{{0, 2}, {2 * kib, 1}, {8 * kib, 2}}},
		{512, []band{{0, 2}}},
	},
	algos.Scatter: {
		{2, []band{{0, 3}, {2, 1}, {128 * kib, 3}, {256 * kib, 1}}},
		{4, []band{{0, 2}, {2 * kib, 1}, {4 * kib, 2}, {8 * kib, 1}, {32 * kib, 3}, {1 * mib, 1}}},
		{8, []band{{0, 2}, {16 * kib, 3}, {1 * mib, 1}}},
		{16, []band{{0, 2}, {16 * kib, 1}, {32 * kib, 3}}},
		{32, []band{{0, 2}, {512, 3}, {8 * kib, 2}, {16 * kib, 3}}},
		{64, []band{{0, 2}, {512, 3}}},
	},
	algos.Allgather: {
		{2, []band{{0, 6}}},
		{3, []band{{0, 3}}},
		{32, []band{{0, 3}, {1 * kib, 5}, {64 * kib, 4}}},
		{64, []band{{0, 3}, {512, 5}, {64 * kib, 4}}},
		{128, []band{{0, 3}, {512, 5}, {128 * kib, 4}, {512 * kib, 5}, {1 * mib, 4}}},
		{256, []band{{0, 3}, {32, 2}, {128, 3}, {1 * kib, 5}, {128 * kib, 4}, {512 * kib, 5}, {1 * mib, 4}}},
		{512, []band{{0, 3}, {64, 2}, {256, 3}, {2 * kib, 5}}},
		{1024, []band{{0, 3}, {4, 2}, {8, 3}, {16, 2}, {32, 3}, {256, 2}, {512, 3}, {4 * kib, 5}}},
		{2048, []band{{0, 2}, {32, 3}, {128, 2}, {512, 3}, {4 * kib, 5}}},
		{4096, []band{{0, 3}, {2, 2}, {8, 3}, {16, 2}, {512, 3}, {4 * kib, 5}}},
	},
	algos.Alltoall: {
		{2, []band{{0, 2}, {2, 5}, {4, 2}, {16, 5}, {64, 2}, {256, 5}, {4 * kib, 2}, {32 * kib, 4}, {256 * kib, 5}, {1 * mib, 2}}},
		{3, []band{{0, 4}, {8 * kib, 1}, {16 * kib, 4}, {64 * kib, 1}, {512 * kib, 2}, {1 * mib, 1}}},
		{8, []band{{0, 4}, {256 * kib, 1}}},
		{16, []band{{0, 4}, {4, 3}, {512, 4}, {8 * kib, 1}, {32 * kib, 4}, {256 * kib, 1}, {512 * kib, 4}}},
		{32, []band{{0, 3}, {512, 1}, {512 * kib, 4}}},
		{64, []band{{0, 3}, {1 * kib, 1}, {2 * kib, 4}, {4 * kib, 1}, {256 * kib, 2}}},
		{128, []band{{0, 3}, {1 * kib, 4}, {2 * kib, 1}, {256 * kib, 2}}},
		{256, []band{{0, 3}, {1 * kib, 4}, {8 * kib, 1}, {32 * kib, 2}}},
		{512, []band{{0, 3}, {512, 4}, {8 * kib, 1}, {16 * kib, 4}, {128 * kib, 1}, {256 * kib, 2}}},
		{1024, []band{{0, 3}, {512, 4}, {1 * kib, 1}, {2 * kib, 4}, {16 * kib, 1}, {256 * kib, 4}}},
		{2048, []band{{0, 3}, {1 * kib, 4}, {4 * kib, 1}, {8 * kib, 4}, {128 * kib, 1}}},
		{4096, []band{{0, 3}, {2 * kib, 4}, {8 * kib, 1}, {16 * kib, 4}, {32 * kib, 1}, {64 * kib, 4}}},
	},
}
