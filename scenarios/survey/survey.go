// Package survey answers an operator's questions about a scenario's fabric: what is in it, what is
// wrong with it, how its routes load it, and which way a packet goes.
package survey

import (
	"context"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/inventory"
)

// Request says what to add to the counts and findings.
type Request struct {
	Nodes bool
	// Loads is implied by imported tables.
	Loads bool
	// Ping and Trace each name two ends, as in "node01,node02".
	Ping, Trace []string
}

// Report is one fabric in one trial.
type Report struct {
	Description
	// Cables counts those of an imported or edited fabric by kind, such as 4xEDR.
	Cables map[string]int `json:"cables,omitempty"`
	Findings
	*Loads
	Nodes  []Node  `json:"nodes,omitempty"`
	Pings  []Probe `json:"pings,omitempty"`
	Traces []Probe `json:"traces,omitempty"`
}

// Node is a switch or a NIC. A generated one has no GUID or LID.
type Node struct {
	Name        string         `json:"name"`
	Kind        inventory.Kind `json:"kind"`
	Level       int            `json:"level"`
	GUID        inventory.GUID `json:"guid,omitzero"`
	LID         inventory.LID  `json:"lid,omitzero"`
	Description string         `json:"description,omitempty"`
	// Cables counts the links that can carry a job's traffic.
	Cables int `json:"cables"`
}

// Take surveys the fabric of each point and trial of a scenario, which needs no job.
func Take(ctx context.Context, d *scenarios.Document, options scenarios.Options, request Request) (scenarios.Answer[Report], error) {
	var reads []string
	if len(request.Ping)+len(request.Trace) > 0 {
		reads = []string{"fabric.link", "fabric.switch.latency", "fabric.nic", "fabric.host"}
	}
	return study.Inspect(ctx, d, options, func(ctx context.Context, p *study.Point, site *scenarios.Site) (r Report, err error) {
		v := visit{site, p}
		r = Report{Description: describeSite(site, p.Swept), Findings: examine(v.Site)}
		if v.Tree == nil {
			r.Cables = countCables(v.Inventory())
		}
		if request.Nodes {
			r.Nodes = listNodes(v.Inventory())
		}
		if request.Loads || v.point.Fabric.Tables != "" {
			if r.Loads, err = countLoads(v); err != nil {
				return r, err
			}
		}
		if r.Pings, err = probeAll(ctx, v, "ping", request.Ping, false); err == nil {
			r.Traces, err = probeAll(ctx, v, "trace", request.Trace, true)
		}
		return r, err
	}, reads...)
}

func countCables(inv *inventory.Inventory) map[string]int {
	counts := map[string]int{}
	for _, cable := range inv.Cables {
		counts[kindOfCable(cable.Signal, cable.Rate)]++
	}
	return counts
}

func describeNode(inv *inventory.Inventory, n topology.NodeID) Node {
	f := inv.Fabric
	device := inv.Device(n)
	guid, lid := inv.Address(n)
	return Node{f.NodeName(n), device.Kind, f.Level(n), guid, lid, device.Description, len(f.Ports(n))}
}

// listNodes ends with the devices that carry no job's traffic.
func listNodes(inv *inventory.Inventory) (nodes []Node) {
	listed := make([]bool, len(inv.Devices))
	for n := range topology.NodeID(inv.Fabric.Nodes()) {
		nodes = append(nodes, describeNode(inv, n))
		listed[inv.DeviceIndex(n)] = true
	}
	lids := make([]inventory.LID, len(inv.Devices))
	for _, cable := range inv.Cables {
		for _, end := range cable.Ends {
			lids[end.Device] = end.LID
		}
	}
	for i, device := range inv.Devices {
		if !listed[i] {
			nodes = append(nodes, Node{Name: device.Name, Kind: device.Kind, GUID: device.GUID, LID: lids[i], Description: device.Description})
		}
	}
	return nodes
}

// visit is a site at a point of the sweep.
type visit struct {
	*scenarios.Site
	point *study.Point
}
