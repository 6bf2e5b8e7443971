package goal_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// clock times a schedule on a network with no contention, in which a message takes a time that varies
// with its ends. Any wait that is lost or added moves the time at which something starts.
type clock struct {
	machine *progress.Machine
	matcher *progress.Matcher
	tickets []progress.Ticket
	due     map[int][]progress.Ticket
	now     int
	log     []string
}

func (c *clock) Start(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	c.Perform(rank, op)
	e := progress.EnvelopeOf(rank, op)
	c.tickets = append(c.tickets, ticket)
	if other := c.matcher.Post(e, progress.Handle(len(c.tickets))); other != 0 {
		end := c.now + 1 + int(3*e.From+5*e.To)%7
		c.due[end] = append(c.due[end], ticket, c.tickets[other-1])
	}
}

func (c *clock) Perform(rank schedule.Rank, op *schedule.Op) {
	c.log = append(c.log, fmt.Sprint(c.now, rank, op.Kind, op.Peer, op.Tag, op.Rail, op.Size()))
}

func (c *clock) Finish(rank schedule.Rank) { c.log = append(c.log, fmt.Sprint(c.now, rank)) }

func timeline(s schedule.Schedule) []string {
	c := &clock{matcher: progress.NewMatcher(s), due: map[int][]progress.Ticket{}}
	c.machine = progress.New(s, c, progress.Options{})
	for c.machine.Advance() == nil && len(c.due) > 0 {
		c.now++
		for _, ticket := range c.due[c.now] {
			c.machine.Complete(ticket)
		}
		delete(c.due, c.now)
	}
	slices.Sort(c.log)
	return c.log
}

func TestEveryAlgorithmSurvivesWriteAndRead(t *testing.T) {
	hosts := []topology.HostID{0, 1, 0, 2, 1, 0, 3, 3, 2, 0, 1, 4, 4}
	for _, a := range collective.Algorithms() {
		for _, ranks := range []int{1, 2, 5, 8, 13} {
			if a.Name == "two_proc" && ranks > 2 {
				continue
			}
			job := &algos.Job{
				Operation: a.Operation, Ranks: ranks, Size: 244, Element: 4, Root: schedule.Rank(ranks / 2),
				Segment: units.Bytes(ranks % 4 * 24), Fanout: ranks % 3, Hosts: hosts[:ranks], Rails: 2,
			}
			s, err := a.Build(job)
			if err != nil {
				t.Fatal(err)
			}
			f := parse(t, write(t, job, s))
			if err := verify(f); err != nil || f.Job.Operation != a.Operation {
				t.Errorf("%s %s, %d ranks: %v", a.Operation.Name, a.Name, ranks, err)
			}
			waitsForAny := a.Operation == algos.Alltoall && a.Name == "linear_sync" && job.Fanout > 1
			if !waitsForAny && !slices.Equal(timeline(f.Schedule()), timeline(s)) {
				t.Errorf("%s %s, %d ranks: the file keeps another time", a.Operation.Name, a.Name, ranks)
			}
		}
	}
}

func TestGraphsAndSequencesFollowEachOther(t *testing.T) {
	graph := parse(t, sample(t)).Schedule().Phases[0]
	ping := schedule.Once("ping", func(s *schedule.Step, rank schedule.Rank) {
		s.Send(rank^1, schedule.Span{})
		s.Recv(rank^1, schedule.Span{})
	})
	s := schedule.New(2, ping, graph, graph, ping)
	if got, want := timeline(parse(t, write(t, nil, s)).Schedule()), timeline(s); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGroupsAreRefused(t *testing.T) {
	var text strings.Builder
	err := goal.Write(&text, nil, schedule.Schedule{Ranks: 2, Groups: []schedule.Group{{}}})
	if err == nil || !strings.Contains(err.Error(), "multicast") || text.Len() > 0 {
		t.Errorf("got %v after %d bytes", err, text.Len())
	}
}

func TestWritingStopsAtTheFirstError(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	endless := schedule.Rounds("work", math.MaxInt32, func(s *schedule.Step, _ schedule.Rank, _ int) { s.Compute(1) })
	if err := goal.Write(writer, nil, schedule.New(schedule.MaxRanks, endless)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func ExampleWrite() {
	relay := schedule.Once("relay", func(s *schedule.Step, rank schedule.Rank) {
		s.Recv(rank, schedule.Output.First(8)).Later(1)
		s.Compute(2 * units.Microsecond)
		s.Wait()
		s.Send(rank, schedule.Input.First(8))
	})
	if err := goal.Write(os.Stdout, nil, schedule.New(1, relay)); err != nil {
		panic(err)
	}
	// Output:
	// num_ranks 1
	//
	// rank 0 {
	// l1: recv 8b from 0 tag 0
	// //@ data output[0:8]
	// l2: calc 2000
	// l2 irequires l1
	// l3: send 8b to 0 tag 0
	// //@ data input[0:8]
	// l3 requires l2
	// }
}

func BenchmarkRing(b *testing.B) {
	all := collective.Algorithms()
	ring := all[slices.IndexFunc(all, func(a algos.Algorithm) bool { return a.Operation == algos.Allreduce && a.Name == "ring" })]
	for _, ranks := range []int{64, 640} {
		job := &algos.Job{Operation: algos.Allreduce, Ranks: ranks, Size: units.MiB, Element: 4}
		s, _ := ring.Build(job)
		text := write(b, job, s)
		for _, task := range []struct {
			name string
			do   func() error
		}{
			{"write", func() error { return goal.Write(io.Discard, job, s) }},
			{"parse", func() error { _, err := goal.Parse(text); return err }},
		} {
			b.Run(fmt.Sprint(task.name, "/", ranks), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if err := task.do(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*strings.Count(text, ": ")), "ns/operation")
			})
		}
	}
}
