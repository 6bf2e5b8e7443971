// Package pattern holds the traffic patterns that benchmarks use. Each is an operation with one
// algorithm, named direct.
package pattern

import (
	"fmt"
	"math/rand/v2"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// streamWindow is the number of messages that osu_bw keeps in flight.
const streamWindow = 64

// Algorithms lists the patterns.
func Algorithms() []algos.Algorithm {
	return []algos.Algorithm{
		pingpong(),
		allAtOnce("stream", "64 messages at once from rank 0 to the last", algos.UsesSize, stream),
		bandwidth(),
		bibandwidth(),
		allAtOnce("halo", "Each rank sends to both its neighbours in a ring", algos.UsesSize, halo),
		onGrid(2),
		onGrid(3),
		allAtOnce("shift", "Rank i sends to rank i + offset", algos.UsesSize|algos.UsesOffset, shift),
		allAtOnce("permutation", "Each rank sends to a random other, and receives from one", algos.UsesSize, permutation),
		allAtOnce("incast", "All send to the root at once", algos.UsesSize|algos.UsesRoot, incast),
		allAtOnce("io", "Each rank writes to one of the I/O hosts, which take turns", algos.UsesSize|algos.UsesServers, writes),
		allAtOnce("flows", "The listed transfers, all at once", algos.UsesFlows, func(j *algos.Job) []algos.Flow { return j.Flows }),
	}
}

func stream(j *algos.Job) (flows []algos.Flow) {
	for range streamWindow {
		flows = append(flows, algos.Flow{From: 0, To: schedule.Rank(j.Ranks - 1), Size: j.Size})
	}
	return flows
}

func shift(j *algos.Job) []algos.Flow {
	flows := make([]algos.Flow, j.Ranks)
	for from := range schedule.Rank(j.Ranks) {
		flows[from] = algos.Flow{From: from, To: j.Around(from, j.Offset), Size: j.Size}
	}
	return flows
}

// permutation draws until no rank sends to itself, e times on average, so all such are equally likely.
func permutation(j *algos.Job) []algos.Flow {
	random := rand.New(rand.NewPCG(j.Seed, 0))
	flows := make([]algos.Flow, 0, j.Ranks)
	for len(flows) < j.Ranks && j.Ranks > 1 {
		flows = flows[:0]
		for from, to := range random.Perm(j.Ranks) {
			if from != to {
				flows = append(flows, algos.Flow{From: schedule.Rank(from), To: schedule.Rank(to), Size: j.Size})
			}
		}
	}
	return flows
}

func incast(j *algos.Job) (flows []algos.Flow) {
	for from := range schedule.Rank(j.Ranks) {
		if from != j.Root {
			flows = append(flows, algos.Flow{From: from, To: j.Root, Size: j.Size})
		}
	}
	return flows
}

func writes(j *algos.Job) (flows []algos.Flow) {
	servers := max(j.Servers, 1)
	clients := j.Ranks - servers
	for from := range clients {
		flows = append(flows, algos.Flow{From: schedule.Rank(from), To: schedule.Rank(clients + from%servers), Size: j.Size})
	}
	return flows
}

func pingpong() algos.Algorithm {
	last := func(j *algos.Job) schedule.Rank { return schedule.Rank(j.Ranks - 1) }
	operation := &algos.Operation{
		Name: "pingpong", Summary: "Rank 0 to the last and back, reported as half the round trip", Uses: algos.UsesSize, RoundTrip: true,
		Contract: func(j *algos.Job) algos.Contract {
			return exchangeOf(j.Ranks, []algos.Flow{{From: 0, To: last(j), Size: j.Size}, {From: last(j), To: 0, Size: j.Size}}[:min(j.Ranks, 2)]).contract()
		},
		Volume: func(j *algos.Job) (float64, float64) { return float64(j.Size), float64(j.Size) },
	}
	return direct(operation, func(j *algos.Job) (schedule.Schedule, error) {
		return schedule.New(j.Ranks, schedule.Rounds("pingpong", 2, func(s *schedule.Step, rank schedule.Rank, leg int) {
			ends := [2]schedule.Rank{0, last(j)}
			if rank == ends[leg] {
				s.Send(ends[1-leg], schedule.Input.First(j.Size))
			}
			if rank == ends[1-leg] {
				s.Recv(ends[leg], schedule.Output.First(j.Size))
			}
		})), nil
	})
}

func allAtOnce(name, summary string, uses algos.Settings, flowsOf func(*algos.Job) []algos.Flow) algos.Algorithm {
	operation := &algos.Operation{
		Name: name, Summary: summary, Uses: uses,
		Contract: func(j *algos.Job) algos.Contract { return exchangeOf(j.Ranks, flowsOf(j)).contract() },
		Volume: func(j *algos.Job) (float64, float64) {
			total, busiest := exchangeOf(j.Ranks, flowsOf(j)).volume()
			return total, float64(busiest)
		},
	}
	return direct(operation, func(j *algos.Job) (schedule.Schedule, error) {
		flows := flowsOf(j)
		for i, flow := range flows {
			if uint(flow.From) >= uint(j.Ranks) || uint(flow.To) >= uint(j.Ranks) {
				return schedule.Schedule{}, fmt.Errorf("flow %d goes from rank %d to rank %d, but the ranks are 0 to %d", i, flow.From, flow.To, j.Ranks-1)
			}
		}
		return schedule.New(j.Ranks, schedule.Once(name, exchangeOf(j.Ranks, flows).emit)), nil
	})
}

func direct(operation *algos.Operation, build func(*algos.Job) (schedule.Schedule, error)) algos.Algorithm {
	return algos.Algorithm{Operation: operation, Name: "direct", Summary: operation.Summary, Sole: true, Build: build}
}
