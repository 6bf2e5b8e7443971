package sim

import (
	"context"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A folded call is simulated once before the run, with the fabric to itself. That is its probe. In the run
// it is an echo: a delay as long, whose messages and bytes are counted but meet no others.

// probe is a call as the ranks of one program made it.
type probe struct {
	Result
	// first is the first of those ranks, and times has how long each of them took.
	first schedule.Rank
	times []units.Time
	// carried is by channel of the fabric, and has only those that it used.
	carried map[topology.Channel]units.Bytes
}

// echo is a folded call of one program.
type echo struct {
	*probe
	// heard counts, over all its ranks, the calls that it has stood for.
	heard int64
}

// echoes is by call and then by program. A call that is not folded has none.
type echoes [][]echo

// takeShortcuts gives the jobs the schedules that are to be simulated, with the echoes of each.
func takeShortcuts(ctx context.Context, c *Config) ([]echoes, error) {
	c.Background = slices.Clone(c.Background)
	jobs := []*Job{&c.Job}
	for i := range c.Background {
		jobs = append(jobs, &c.Background[i])
	}
	all := make([]echoes, len(jobs))
	for i, job := range jobs {
		if job.Streamed {
			job.Schedule = job.Schedule.AsStreams()
		}
		graph := job.Schedule.Graph
		if graph == nil || !slices.ContainsFunc(graph.Calls, func(call schedule.Call) bool { return call.Streamed || call.Folded }) {
			continue
		}
		all[i] = make(echoes, len(graph.Calls))
		for index, uses := range graph.Uses() {
			var err error
			if all[i][index], err = echoesOf(ctx, c, job, schedule.CallID(index+1), uses); err != nil {
				return nil, err
			}
		}
		job.Schedule = graph.Shortened(func(id schedule.CallID) bool { return all[i][id-1] != nil }).Schedule()
	}
	return all, nil
}

// echoesOf gives nil for a call that is to be simulated in full. That includes a folded call that crosses the
// fabric, if the fabric changes during the run or has other jobs on it.
func echoesOf(ctx context.Context, c *Config, job *Job, id schedule.CallID, uses []int) ([]echo, error) {
	call := &job.Schedule.Graph.Calls[id-1]
	isCalm := len(c.Background) == 0 && (c.Faults == nil || c.Faults.Still)
	if !call.Folded || !call.Inside && !isCalm {
		return nil, nil
	}
	list := make([]echo, len(uses))
	var latest *probe
	for program, count := range uses {
		if count == 0 {
			continue
		}
		if latest == nil || !call.Inside {
			var err error
			latest, err = runProbe(ctx, *c, job, id, program)
			if err != nil || latest.Loss != nil || latest.Waited {
				return nil, err
			}
		}
		list[program].probe = latest
	}
	return list, nil
}

func runProbe(ctx context.Context, c Config, job *Job, id schedule.CallID, program int) (*probe, error) {
	graph := job.Schedule.Graph
	c.Job = *job
	c.Job.Schedule = graph.Only(id, program).Schedule()
	c.Job.Iterations = 1
	c.Job.Resumed = false
	c.Job.Loners = Loners{}
	c.Background = nil
	c.Deadline = 0
	c.Laps = true
	c.Record = false
	c.Receipts = false
	if graph.Calls[id-1].Inside {
		c.Faults = nil
	}
	p := &probe{first: schedule.Rank(program * graph.Block), carried: map[topology.Channel]units.Bytes{}}
	err := runWith(ctx, c, func(s *simulation) {
		p.Result = s.awaited[0].result()
		for channel := range topology.Channel(s.fabric.Channels()) {
			if bytes := s.network.Carried(channel); bytes > 0 {
				p.carried[channel] = bytes
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for _, rank := range p.Laps.Ranks[p.first:][:graph.Block] {
		p.times = append(p.times, rank.Latest[0])
	}
	p.Laps = nil
	return p, nil
}

// hear delays a moment by some folded calls, with the causes that their probe found. Stretch is that of the compute beside them.
func (j *job) hear(rank schedule.Rank, folded *schedule.Echo, stretch float64, when *moment) {
	block := j.Schedule.Graph.Block
	e := &j.echoes[folded.Call-1][int(rank)/block]
	e.heard += int64(folded.Times)
	delay := max(0, e.times[int(rank)%block]-units.Picoseconds(stretch*float64(folded.Beside))).Times(int(folded.Times))
	if j.laps != nil {
		j.laps.Talks(rank)
	}
	if delay == 0 {
		return
	}
	share := float64(delay) / float64(e.Time)
	when.at = when.at.Plus(delay)
	when.latency += units.Picoseconds(share * float64(e.Parts.Latency))
	when.transfer += units.Picoseconds(share * float64(e.Parts.Transfer))
	when.host += units.Picoseconds(share * float64(e.Parts.Host))
}

// countEchoes adds what the folded calls would have sent to the job's tally, and to the loads of the links. It
// gives the busiest bus of those that stay inside hosts.
func (j *job) countEchoes() (busiest Load) {
	s := j.sim
	inside := map[int]Load{} // by program
	for call, programs := range j.echoes {
		graph := j.Schedule.Graph
		for program, e := range programs {
			if e.heard == 0 {
				continue
			}
			times := float64(e.heard) / float64(graph.Block)
			scaled := func(count int64) int64 { return int64(math.Round(times * float64(count))) }
			j.sent.Messages += scaled(e.Messages)
			shift := schedule.Rank(program*graph.Block) - e.first
			for _, t := range e.Traffic {
				j.sent.AddMany(t.From+shift, t.To+shift, scaled(t.Messages), units.Bytes(scaled(int64(t.Bytes))))
			}
			for channel, bytes := range e.carried {
				s.spared[channel] += units.Bytes(scaled(int64(bytes)))
			}
			if graph.Calls[call].Inside {
				load := inside[program]
				load.Name = e.Busiest.Name
				load.Carried += units.Bytes(scaled(int64(e.Busiest.Carried)))
				load.Busy += units.Time(scaled(int64(e.Busiest.Busy)))
				inside[program] = load
				if load.Busy > busiest.Busy {
					busiest = load
				}
			}
		}
	}
	return busiest
}

// probeEffort sums the effort of the job's probes, counting a shared one once.
func (j *job) probeEffort() (effort int64) {
	var latest *probe
	for _, e := range slices.Concat(j.echoes...) {
		if e.probe != nil && e.probe != latest {
			effort += e.Effort
			latest = e.probe
		}
	}
	return effort
}
