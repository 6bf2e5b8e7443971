package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
)

// field is a figure of a run that finished, in each form that it has. A new one needs only an entry in runFields.
type field struct {
	// label names its line for a lone result, and heading its column among several.
	label, heading string
	rounded        func(*result) string
	// record names its column in CSV.
	record string
	exact  func(*result) string
}

var runFields = slices.Concat([]field{
	{label: "  of which", rounded: func(r *result) string { return namedTimes(partNames, partTimes(r.Parts)) }},
	{label: "protocol", heading: "protocol", rounded: protocol, record: "protocol", exact: protocol},
	{label: "channels", heading: "channels", rounded: channels, record: "channels", exact: channels},
	{
		label: "simulated as", rounded: func(r *result) string { return onlyIf(r.Streamed, "a stream for each pipeline") },
		record: "streamed", exact: func(r *result) string { return onlyIf(r.Protocol != "" || r.Streamed, strconv.FormatBool(r.Streamed)) },
	},
	{label: "steps", heading: "steps", rounded: steps, record: "steps", exact: steps},
	{
		label: "segment", rounded: func(r *result) string { return onlyIf(r.Segment < r.Size && r.Steps > 0, r.Segment.String()) },
		record: "segment_bytes", exact: func(r *result) string { return onlyIf(r.Steps > 0, whole(r.Segment)) },
	},
	{record: "latency_s", exact: func(r *result) string { return exact(r.Parts.Latency) }},
	{record: "transfer_s", exact: func(r *result) string { return exact(r.Parts.Transfer) }},
	{record: "contention_s", exact: func(r *result) string { return exact(r.Parts.Contention) }},
	{record: "host_s", exact: func(r *result) string { return exact(r.Parts.Host) }},
	{record: "compute_s", exact: func(r *result) string { return exact(r.Parts.Compute) }},
}, workloadFields(), []field{
	{
		label: "communication", heading: "communication", rounded: communicationShare,
		record: "communication_share", exact: func(r *result) string { return exact(*cmp.Or(r.CommunicationShare, new(1.0))) },
	},
	{
		label: "lower bound", heading: "bound", rounded: func(r *result) string { return r.LowerBound.String() },
		record: "lower_bound_s", exact: func(r *result) string { return exact(r.LowerBound) },
	},
	{label: "bottleneck", rounded: bottleneck, record: "bottleneck", exact: bottleneck},
	{label: "busiest link", rounded: func(r *result) string { return busiest(r.Busiest) }},
	{
		label: "algorithm bandwidth", heading: "algbw", rounded: func(r *result) string { return bandwidth(r.AlgorithmBandwidth) },
		record: "algorithm_bandwidth_bytes_per_s", exact: func(r *result) string { return exact(r.AlgorithmBandwidth) },
	},
	{
		label: "bus bandwidth", heading: "busbw", rounded: func(r *result) string { return bandwidth(r.BusBandwidth) },
		record: "bus_bandwidth_bytes_per_s", exact: func(r *result) string { return exact(r.BusBandwidth) },
	},
	{label: "messages", heading: "messages", rounded: func(r *result) string { return whole(r.Messages) }},
	{record: "link_bytes", exact: func(r *result) string { return given(r.LinkBytes, whole) }},
	{heading: "bottleneck", rounded: bottleneck},
	{
		label: "connecting before", rounded: func(r *result) string { return positive(r.Startup) },
		record: "startup_s", exact: func(r *result) string { return exact(r.Startup) },
	},
})

// firstRecords keep the places that they had in format 1. Any other follows them.
var firstRecords = []string{
	"algorithm_bandwidth_bytes_per_s", "bus_bandwidth_bytes_per_s", "lower_bound_s", "bottleneck",
	"latency_s", "transfer_s", "contention_s", "host_s", "startup_s", "communication_share",
}

func protocol(r *result) string { return string(r.Protocol) }

func channels(r *result) string { return onlyIf(r.Channels > 0, whole(r.Channels)) }

func steps(r *result) string { return onlyIf(r.Steps > 0, whole(r.Steps)) }

func bottleneck(r *result) string { return r.Bottleneck }

// ifFinished leaves blank a figure that a failed job does not have.
func ifFinished(cell func(*result) string) func(*result) string {
	return func(r *result) string { return onlyIf(r.Status == scenarios.OK, cell(r)) }
}

func fieldFacts(r *result) (facts []string) {
	for _, f := range runFields {
		if f.label != "" {
			facts = append(facts, f.label, f.rounded(r))
		}
	}
	return facts
}

func fieldColumns() (columns []column[summary]) {
	for _, f := range runFields {
		if f.heading != "" {
			columns = append(columns, column[summary]{f.heading, func(s *summary) string { return ifFinished(f.rounded)(s.Typical) }})
		}
	}
	return columns
}

// fieldRecords gives the columns of format 1, and those that came later.
func fieldRecords() (first, later []column[result]) {
	first = make([]column[result], len(firstRecords))
	for _, f := range runFields {
		c := column[result]{f.record, ifFinished(f.exact)}
		if place := slices.Index(firstRecords, f.record); place >= 0 {
			first[place] = c
		} else if f.record != "" {
			later = append(later, c)
		}
	}
	return first, later
}

func communicationShare(r *result) string {
	if r.CommunicationShare == nil || *r.CommunicationShare == 1 {
		return ""
	}
	return percent(*r.CommunicationShare)
}

var partNames = []string{"latency", "transfer", "contention", "host", "compute", "bubble", "failures"}

func partTimes(p scenarios.Parts) []scenarios.Seconds {
	return []scenarios.Seconds{p.Latency, p.Transfer, p.Contention, p.Host, p.Compute, p.Bubble, p.Failures}
}

// namedTimes leaves out those that are zero.
func namedTimes(names []string, times []scenarios.Seconds) string {
	var named []string
	for i, time := range times {
		if time > 0 {
			named = append(named, names[i]+" "+time.String())
		}
	}
	return strings.Join(named, ", ")
}

func busiest(load *run.LinkLoad) string {
	if load == nil {
		return ""
	}
	return fmt.Sprintf("%s, busy %s of the time", load.Link, percent(load.Utilisation))
}
