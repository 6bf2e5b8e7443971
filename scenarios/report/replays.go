package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/replay"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

type replayed = replay.Replayed

// Replays presents measured times beside the simulated ones.
func Replays(answer scenarios.Answer[replayed]) Report {
	return Report{
		Blocks:  func() []Block { return replayBlocks(answer.Results) },
		Records: func() Table { return replayRecords(answer.Results) },
		Encode:  func(e *json.Encoder) error { return e.Encode(answer) },
		Figures: always(replayFigures, answer.Results),
		Answer:  func() string { return replayAnswer(answer.Results) },
	}
}

// replayAnswer puts wrong data first, since no time means much beside that.
func replayAnswer(results []replayed) string {
	wrong := rowsWhere(results, func(r *replayed) bool { return r.Fault != "" })
	untimed := rowsWhere(results, func(r *replayed) bool { return r.Runs == 0 })
	return sentences(
		onlyIf(wrong != nil, fmt.Sprintf("The data is wrong in %d of %s.", len(wrong), counted(len(results), "case"))),
		onlyIf(untimed != nil, fmt.Sprintf("There is no time for %d of %s.", len(untimed), counted(len(results), "case"))),
		errorAnswer(replayedTimes(results)))
}

func replayBlocks(results []replayed) []Block {
	ran := func(cell func(*replayed) string) func(*replayed) string {
		return func(r *replayed) string { return onlyIf(r.Runs > 0, cell(r)) }
	}
	trials := slices.ContainsFunc(results, func(r replayed) bool { return r.Number > 0 })
	table := tabulate(results, append(sweepColumns(results, func(r *replayed) scenarios.Swept { return r.Sweep }), []column[replayed]{
		{"trial", func(r *replayed) string { return onlyIf(trials, whole(r.Number)) }},
		{"operation", func(r *replayed) string { return r.Operation }},
		{"ranks", func(r *replayed) string { return whole(r.Ranks) }},
		{"size", func(r *replayed) string { return onlyIf(r.Size > 0, r.Size.String()) }},
		{"algorithm", func(r *replayed) string { return algorithmName(&r.Result) }},
		{"median", ran(func(r *replayed) string { return r.Time.String() })},
		{"+/-", ran(func(r *replayed) string { return r.Uncertainty.String() })},
		{"min", ran(func(r *replayed) string { return r.Fastest.String() })},
		{"p90", ran(func(r *replayed) string { return r.P90.String() })},
		{"p99", ran(func(r *replayed) string { return r.P99.String() })},
		{"simulated", ran(func(r *replayed) string { return r.Simulated.String() })},
		{"algbw", func(r *replayed) string { return bandwidth(r.AlgorithmBandwidth) }},
		{"messages", ran(func(r *replayed) string { return whole(r.Messages) })},
		{"discarded", func(r *replayed) string { return onlyIf(r.Discarded > 0, whole(r.Discarded)) }},
		{"late", func(r *replayed) string { return onlyIf(r.LateRuns > 0, whole(r.LateRuns)) }},
		{"repaired", repairedShare},
		{"data", func(r *replayed) string { return cmp.Or(r.Reason, r.Fault, "verified") }},
	}...)...)
	blocks := []Block{{Table: table.withoutEmptyColumns()}}
	if len(results) > 0 && results[0].Stations != nil {
		blocks = append(blocks, stationBlock(results[0].Stations))
	}
	for i := range results {
		if r := &results[i].Result; r.Traffic != nil {
			blocks = append(blocks, Block{Title: "Traffic of " + caseName(r), Table: trafficTable(r)})
		}
	}
	return blocks
}

// stationBlock has a row for each way in which ranks used a port.
func stationBlock(stations []verbs.Station) Block {
	table := Table{Header: []string{"rail", "port", "link", "rate", "mtu", "address", "pinned by", "ranks", "hosts"}}
	var users [][]verbs.Station // by row
	for _, s := range stations {
		for rail, p := range s.Ports {
			address := "LID"
			if p.ByGID {
				address = "GID " + whole(p.GIDIndex)
			}
			row := []string{whole(rail), p.String(), string(p.Link), onlyIf(p.Rate > 0, p.Rate.String()), p.MTU.String(), address, string(s.PinnedBy)}
			i := slices.IndexFunc(table.Rows, func(other []string) bool { return slices.Equal(other, row) })
			if i < 0 {
				i = len(users)
				table.Rows = append(table.Rows, row)
				users = append(users, nil)
			}
			users[i] = append(users[i], s)
		}
	}
	for i := range table.Rows {
		table.Rows[i] = append(table.Rows[i], whole(len(users[i])), replay.HostsOf(users[i]))
	}
	return Block{Title: "Ports", Table: table.withoutEmptyColumns()}
}

// portsUsed lists each port that some ranks used, once.
func portsUsed(stations []verbs.Station) string {
	var ports []string
	for _, s := range stations {
		for _, p := range s.Ports {
			ports = append(ports, fmt.Sprintf("%s %v MTU %d %s", s.Host, p, p.MTU, portAddress(&p)))
		}
	}
	slices.SortFunc(ports, hostlist.Compare)
	return strings.Join(slices.Compact(ports), "; ")
}

func repairedShare(r *replayed) string {
	total := r.Multicast + r.Repaired
	return onlyIf(total > 0, percent(float64(r.Repaired)/float64(total)))
}

// replayRecords puts the columns of a replay after those of a run.
func replayRecords(results []replayed) Table {
	plain := make([]result, len(results))
	for i, r := range results {
		plain[i] = r.Result
		plain[i].Traffic = nil
	}
	table := runRecords(plain)
	more := tabulate(results, []column[replayed]{
		{"ranks_per_host", func(r *replayed) string { return whole(max(r.RanksPerHost, 1)) }},
		{"verified", func(r *replayed) string { return strconv.FormatBool(r.Verified) }},
		{"fault", func(r *replayed) string { return r.Fault }},
		{"simulated_s", func(r *replayed) string { return exact(r.Simulated) }},
		{"runs", func(r *replayed) string { return whole(r.Runs) }},
		{"min_s", func(r *replayed) string { return exact(r.Fastest) }},
		{"p10_s", func(r *replayed) string { return exact(r.P10) }},
		{"p90_s", func(r *replayed) string { return exact(r.P90) }},
		{"p99_s", func(r *replayed) string { return exact(r.P99) }},
		{"max_s", func(r *replayed) string { return exact(r.Slowest) }},
		{"queue_pairs", func(r *replayed) string { return whole(r.QueuePairs) }},
		{"multicast_bytes", func(r *replayed) string { return whole(r.Multicast) }},
		{"repaired_bytes", func(r *replayed) string { return whole(r.Repaired) }},
		{"uncertainty_s", func(r *replayed) string { return exact(r.Uncertainty) }},
		{"discarded_runs", func(r *replayed) string { return whole(r.Discarded) }},
		{"late_runs", func(r *replayed) string { return whole(r.LateRuns) }},
		{"repaired_runs", func(r *replayed) string { return whole(r.RepairedRuns) }},
		{"multicast_handshakes", func(r *replayed) string { return strconv.FormatBool(r.Handshakes) }},
		{"eager_limit_bytes", func(r *replayed) string { return whole(r.EagerLimit) }},
		{"host_list", func(r *replayed) string { return r.Hosts }},
		{"ports", func(r *replayed) string { return portsUsed(r.Stations) }},
	}...)
	table = table.joined("", func(i int) (Table, bool) { return Table{more.Header, more.Rows[i : i+1]}, true })
	return table.joined("traffic_", func(i int) (Table, bool) { return trafficTable(&results[i].Result), results[i].Traffic != nil })
}

// Ports lists a host's RDMA ports.
func Ports(ports []device.Port) Report {
	table := func() Table {
		return tabulate(ports, []column[device.Port]{
			{"device", func(p *device.Port) string { return p.Device }},
			{"port", func(p *device.Port) string { return whole(p.Number) }},
			{"state", func(p *device.Port) string { return p.State }},
			{"link", func(p *device.Port) string { return string(p.Link) }},
			{"mtu_bytes", func(p *device.Port) string { return whole(p.MTU) }},
			{"max_message_bytes", func(p *device.Port) string { return whole(p.MaxMessage) }},
			{"address", portAddress},
			{"rate", func(p *device.Port) string { return onlyIf(p.Rate > 0, p.Rate.String()) }},
			{"subnet", func(p *device.Port) string { return p.Subnet }},
			{"pkey", func(p *device.Port) string { return fmt.Sprintf("%#04x", p.PKey) }},
			{"near_cpus", func(p *device.Port) string { return p.NearCPUs }},
		}...)
	}
	return Report{
		Blocks:  func() []Block { return []Block{{Table: table()}} },
		Records: table,
		Encode: func(e *json.Encoder) error {
			return e.Encode(scenarios.Answer[device.Port]{Format: scenarios.Format, Results: ports})
		},
	}
}

func portAddress(p *device.Port) string {
	if p.ByGID {
		return onlyIf(p.GID.IsValid(), fmt.Sprintf("GID %d: %v", p.GIDIndex, p.GID))
	}
	return fmt.Sprint("LID ", p.LID)
}
