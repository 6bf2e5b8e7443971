package sim

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Perfect is the run of a job that is a graph, alone and with messages that cost nothing: its ranks share one host, whose memory has no limits.
func Perfect(c Config) Config {
	graph := c.Job.Schedule.Graph.Perfect()
	job := Job{Schedule: graph.Schedule(), Hosts: make([]topology.HostID, graph.Ranks), Iterations: c.Job.Iterations, Compute: c.Job.Compute}
	perfect := Config{Fabric: c.Fabric, Router: c.Router, Job: job}
	perfect.Hardware.Host.EagerLimit = units.MaxBytes
	return perfect
}
