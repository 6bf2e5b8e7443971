package verbs

import (
	"testing"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// BenchmarkMessage gives the processor time of one message of 8 B at both its ends, the device's included.
// The two ranks take turns on one goroutine, so none of it is waiting.
func BenchmarkMessage(b *testing.B) {
	var provider device.Provider = inmemory.New(inmemory.Config{Rails: 1, MTU: 4 * units.KiB, MaxMessage: units.GiB, HostMemory: units.GiB})
	if *onDevices {
		provider = sharedProcess{}
	}
	for _, operation := range []string{"pingpong", "stream"} {
		b.Run(operation, func(b *testing.B) {
			var ranks [2]*rank
			c := caseOf(b, operation, "direct", len(ranks), 8)
			c.Job.Iterations = 100
			err := newJob(b, len(ranks), 0).each(provider, func(p *Process) error {
				ranks[p.Team.Rank] = newRank(p, c)
				return ranks[p.Team.Rank].connect()
			})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				for _, r := range ranks {
					r.machine.RunAlone(r.self)
				}
				for running := true; running; {
					running = false
					for _, r := range ranks {
						r.collect()
						running = r.advance() || running
						r.collect()
					}
				}
			}
			var messages int64
			for _, r := range ranks {
				if r.err != nil {
					b.Fatal(r.err)
				}
				messages += r.counts.Messages
				r.close()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(messages), "ns/message")
		})
	}
}
