package sim

import (
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// operationsFollowed is the most of one rank's that a bound or an estimate looks at.
const operationsFollowed = 1 << 20

// RoughMessages is the messages of one iteration, if all ranks send as many as one in the middle.
func (j *Job) RoughMessages() int64 {
	ranks := j.Schedule.Ranks
	return int64(ranks) * int64(progress.LoadOf(j.Schedule, schedule.Rank(ranks/2), operationsFollowed).Sent)
}

// CannotMeetDeadline reports whether the first host of the job has more to send than it can by then: too many
// messages for a rank's processor, or too many bytes for its NICs. It costs about as much as to simulate that host alone.
func (c *Config) CannotMeetDeadline() bool {
	job := &c.Job
	if c.Deadline == 0 || job.OnGPU || job.Schedule.Graph != nil || job.Schedule.Groups != nil || job.Schedule.Paces != nil {
		return false
	}
	host := job.Hosts[0]
	rate := c.Fabric.FastestRate() * units.Rate(c.Fabric.Rails(host))
	var leaving units.Bytes
	for rank, own := range job.Hosts {
		if own != host {
			continue
		}
		load := progress.LoadOf(job.Schedule, schedule.Rank(rank), operationsFollowed)
		for peer, bytes := range load.BytesTo {
			if job.Hosts[peer] != host {
				leaving += bytes
			}
		}
		if rate.TimeFor(leaving) > c.Deadline || c.Hardware.Host.SendOverhead.Times(load.SentByFirstCPU) > c.Deadline {
			return true
		}
	}
	return false
}
