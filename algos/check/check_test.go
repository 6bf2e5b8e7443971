package check_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/pattern"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

type (
	step = schedule.Step
	rank = schedule.Rank
)

func TestFaultsAreNamed(t *testing.T) {
	in, out, scratch := schedule.Input.First(8), schedule.Output.First(8), schedule.Scratch.First(8)
	swap := func(s *step, r rank) {
		s.Copy(out, in)
		s.Recv(1-r, scratch)
		s.Send(1-r, in)
	}
	for want, emit := range map[string]func(*step, rank){
		"":                       func(s *step, r rank) { swap(s, r); s.Wait(); s.Reduce(out, scratch) },
		"lacks the data of rank": func(s *step, r rank) { swap(s, r) },
		"twice":                  func(s *step, r rank) { swap(s, r); s.Wait(); s.Reduce(out, scratch); s.Reduce(out, scratch) },
		"has not waited":         func(s *step, r rank) { swap(s, r); s.Reduce(out, scratch) },
		"combines byte 0": func(s *step, r rank) {
			swap(s, r)
			s.Wait()
			s.Reduce(schedule.Output.First(4), schedule.Scratch.At(4, 4))
		},
		"never written":        func(s *step, _ rank) { s.Copy(out, scratch) },
		"read-only":            func(s *step, r rank) { s.Recv(1-r, in) },
		"message has 8 bytes":  func(s *step, r rank) { s.Recv(1-r, schedule.Output.First(4)); s.Send(1-r, in) },
		"no rank 2":            func(s *step, _ rank) { s.Send(2, in) },
		"Wildcards is not set": func(s *step, _ rank) { s.Recv(schedule.AnyRank, out) },
		"wait cycle: rank 0 waits to send to rank 1; rank 1 waits to send to rank 0": func(s *step, r rank) { s.Send(1-r, in); s.Wait(); s.Recv(1-r, out) },
	} {
		err := check.Verify(&algos.Job{Operation: algos.Allreduce, Ranks: 2, Size: 8, Element: 4}, schedule.New(2, schedule.Once("try", emit)))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestABarrierMustHearFromEveryone(t *testing.T) {
	// One round of a ring tells each rank only of its neighbour.
	job := &algos.Job{Operation: algos.Barrier, Ranks: 3, Element: 1}
	ring := func(s *step, r rank, _ int) {
		s.Recv(job.Around(r, -1), schedule.Span{})
		s.Send(job.Around(r, 1), schedule.Span{})
	}
	if err := check.Verify(job, schedule.New(3, schedule.Rounds("ring", 1, ring))); err == nil || !strings.Contains(err.Error(), "before rank 1 has started") {
		t.Errorf("one round: %v", err)
	}
	if err := check.Verify(job, schedule.New(3, schedule.Rounds("ring", 2, ring))); err != nil {
		t.Errorf("two rounds: %v", err)
	}
}

// site is where an operation stands in a schedule.
type site struct {
	phase, step, op int
	rank            rank
}

func sitesOf(s schedule.Schedule, kinds ...schedule.Kind) (sites []site) {
	for p, phase := range s.Phases {
		for r := rank(0); phase.Steps != nil && int(r) < s.Ranks; r++ {
			for k := range phase.Steps(r) {
				var emitted step
				phase.Emit(&emitted, r, k)
				for i, op := range emitted.Ops {
					if slices.Contains(kinds, op.Kind) && op.Size() > 0 {
						sites = append(sites, site{p, k, i, r})
					}
				}
			}
		}
	}
	return sites
}

func TestDamagedSchedulesAreRejected(t *testing.T) {
	damages := []struct {
		kinds []schedule.Kind
		apply func(s *step, i int, job *algos.Job)
	}{
		{[]schedule.Kind{schedule.Send, schedule.Recv}, func(s *step, i int, _ *algos.Job) { s.Ops = slices.Delete(s.Ops, i, i+1) }},
		{[]schedule.Kind{schedule.Send, schedule.Recv, schedule.Reduce}, func(s *step, i int, _ *algos.Job) { s.Ops = slices.Insert(s.Ops, i, s.Ops[i]) }},
		{[]schedule.Kind{schedule.Send, schedule.Recv}, func(s *step, i int, j *algos.Job) { s.Ops[i].Peer = j.Around(s.Ops[i].Peer, 1) }},
		{[]schedule.Kind{schedule.Reduce}, func(s *step, i int, _ *algos.Job) { s.Ops[i].Kind = schedule.Copy }},
	}
	rapid.Check(t, func(t *rapid.T) {
		algorithm := rapid.SampledFrom(collective.Algorithms()).Draw(t, "algorithm")
		job := &algos.Job{Operation: algorithm.Operation, Ranks: rapid.IntRange(2, 12).Draw(t, "ranks"), Size: 256, Element: 4}
		s, err := algorithm.Build(job)
		damage := damages[rapid.IntRange(0, len(damages)-1).Draw(t, "damage")]
		sites := sitesOf(s, damage.kinds...)
		if err != nil || sites == nil {
			t.Skip("there is nothing to damage")
		}
		at := rapid.SampledFrom(sites).Draw(t, "site")
		intact := s.Phases[at.phase].Emit
		s.Phases[at.phase].Emit = func(s *step, r rank, k int) {
			intact(s, r, k)
			if r == at.rank && k == at.step {
				damage.apply(s, at.op, job)
			}
		}
		if check.Verify(job, s) == nil {
			t.Fatal("the checker passed it")
		}
	})
}

func TestPatternsPass(t *testing.T) {
	for _, algorithm := range pattern.Algorithms() {
		for ranks := 1; ranks <= 33; ranks++ {
			last := rank(ranks - 1)
			job := &algos.Job{
				Operation: algorithm.Operation, Ranks: ranks, Size: 12, Element: 1, Root: last / 2, Offset: 5, Seed: uint64(ranks), Servers: 1 + ranks/8,
				Flows: []algos.Flow{{From: 0, To: last, Size: 7}, {From: last / 2, To: last, Size: 9}, {From: 0, To: last}},
			}
			s, err := algorithm.Build(job)
			if err == nil {
				err = check.Verify(job, s)
			}
			if err != nil {
				t.Errorf("%s on %d ranks: %v", algorithm.Operation.Name, ranks, err)
			}
		}
	}
}
