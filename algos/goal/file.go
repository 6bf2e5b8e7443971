// Package goal reads and writes GOAL, the text format of LogGOPSim, in which each rank is a graph of
// sends, receives and computations.
//
// Comments that start with //@ may say which collective a file implements and what data each operation
// touches. Other tools pass over them, and with them the checker can prove the file right.
package goal

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxFileSize is the limit on a GOAL file.
const maxFileSize = 2 * units.GiB

// collectives are the operations that a file can claim to implement.
var collectives = []*algos.Operation{
	algos.Barrier, algos.Bcast, algos.Reduce, algos.Allreduce, algos.ReduceScatter,
	algos.Gather, algos.Scatter, algos.Allgather, algos.Alltoall,
}

// File is a parsed GOAL file.
type File struct {
	// Job has the file's rank count, and the operation, size, element and root that it is annotated
	// with. If it has none, the operation is named "goal" and demands nothing but to finish.
	Job algos.Job

	programs  map[schedule.Rank]program
	wildcards bool
}

// program is what one rank does.
type program struct {
	ops   []schedule.Op
	needs []schedule.Need
	// line is where its block starts, and lines has that of each operation.
	line  int
	lines []int32
}

// Line finds a rank's operation, after so many earlier ones that equal it. For nil it finds the rank's block.
func (f *File) Line(rank schedule.Rank, op *schedule.Op, earlier int) int {
	p := f.programs[rank]
	for i := range p.ops {
		if op == nil || p.ops[i] != *op {
			continue
		}
		if earlier == 0 {
			return int(p.lines[i])
		}
		earlier--
	}
	return p.line
}

// Read parses the GOAL file at a path.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	f, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Annotated reports whether the file says which collective it implements.
func (f *File) Annotated() bool { return slices.Contains(collectives, f.Job.Operation) }

// trace is the operation of a file that names none. Its volume is what all ranks send, and
// for the bus what the busiest does.
func (f *File) trace() *algos.Operation {
	var total, busiest float64
	for rank := range schedule.Rank(f.Job.Ranks) {
		sent := 0.0
		for _, op := range f.programs[rank].ops {
			if op.Kind == schedule.Send {
				sent += float64(op.Size())
			}
		}
		total += sent
		busiest = max(busiest, sent)
	}
	return &algos.Operation{
		Name: "goal", Summary: "Whatever a GOAL file says", Opaque: true,
		Contract: func(*algos.Job) algos.Contract { return algos.Contract{} },
		Volume:   func(*algos.Job) (algorithm, bus float64) { return total, busiest },
	}
}

// Algorithm presents the file as an algorithm named "goal", which can do only the file's own job.
func (f *File) Algorithm() algos.Algorithm {
	own := f.Job
	return algos.Algorithm{
		Operation: own.Operation, Name: "goal", Summary: "The schedule in a GOAL file", Uses: algos.UsesGoal,
		Build: func(job *algos.Job) (s schedule.Schedule, err error) {
			switch uses := own.Operation.Uses; {
			case job.Ranks != own.Ranks:
				return s, fmt.Errorf("the GOAL file is for %d ranks, not %d", own.Ranks, job.Ranks)
			case uses&algos.UsesSize != 0 && job.Size != own.Size:
				return s, fmt.Errorf("the GOAL file is for size %v, not %v", own.Size, job.Size)
			case uses&algos.UsesRoot != 0 && job.Root != own.Root:
				return s, fmt.Errorf("the GOAL file is for root %d, not %d", own.Root, job.Root)
			}
			return f.Schedule(), nil
		},
	}
}

// Schedule has one step for each rank, which holds its whole graph.
func (f *File) Schedule() schedule.Schedule {
	s := schedule.New(f.Job.Ranks, schedule.Once("goal", f.emit))
	s.Wildcards = f.wildcards
	return s
}

func (f *File) emit(s *schedule.Step, rank schedule.Rank) {
	p := f.programs[rank]
	s.Ops = slices.Grow(s.Ops, len(p.ops))
	s.Needs = append(s.Needs, p.needs...)
	for _, op := range p.ops {
		switch {
		case !s.WithoutLocalWork || op.Kind <= schedule.Compute:
			s.Ops = append(s.Ops, op)
		case len(p.needs) > 0: // In a graph a Wait does nothing, but it keeps the place that needs refer to.
			s.Wait()
		}
	}
}
