package report

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/run"
)

type (
	packets = run.Packets
	linkUse = run.LinkUse
)

// ofPackets makes a cell that is empty under the flow engine.
func ofPackets(cell func(*packets) string) func(*result) string {
	return func(r *result) string {
		if r.Packets == nil {
			return ""
		}
		return cell(r.Packets)
	}
}

func packetFacts(p *packets) []string {
	if p == nil {
		return nil
	}
	l := p.Latency
	return []string{
		"packets", whole(p.Sent) + onlyIf(p.Lost > 0, fmt.Sprintf(", and %d losses", p.Lost)),
		"message latency", fmt.Sprintf("p50 %v, p90 %v, p99 %v, max %v", l.P50, l.P90, l.P99, l.Max),
		"links stalled", onlyIf(p.Stalled > 0, p.Stalled.String()+" in all"), "deepest queue", onlyIf(p.PeakQueue > 0, p.PeakQueue.String()),
	}
}

func packetColumns() []column[summary] {
	typical := func(cell func(*packets) string) func(*summary) string {
		return func(s *summary) string { return ofPackets(cell)(s.Typical) }
	}
	return []column[summary]{
		{"p99 latency", typical(func(p *packets) string { return p.Latency.P99.String() })},
		{"stalled", typical(func(p *packets) string { return positive(p.Stalled) })},
		{"lost", typical(func(p *packets) string { return onlyIf(p.Lost > 0, whole(p.Lost)) })},
	}
}

// linkBlocks shows the links of a lone result, and of any that lists them all.
func linkBlocks(results []result) (blocks []Block) {
	for i := range results {
		r := &results[i]
		if r.Packets == nil || len(r.Packets.Links) == 0 || len(results) > 1 && !r.Packets.AllLinks {
			continue
		}
		blocks = append(blocks, Block{
			Title: onlyIf(len(results) > 1, "Links of "+caseName(r)),
			Table: tabulate(r.Packets.Links, []column[linkUse]{
				{"link", func(l *linkUse) string { return l.Link }},
				{"busy", func(l *linkUse) string { return percent(l.Utilisation) }},
				{"stalled", func(l *linkUse) string { return positive(l.Stalled) }},
				{"deepest queue", func(l *linkUse) string { return onlyIf(l.PeakQueue > 0, l.PeakQueue.String()) }},
			}...).withoutEmptyColumns(),
			Remarks: []string{onlyIf(!r.Packets.AllLinks, "the longest stalled, then the busiest; --links lists all")},
		})
	}
	return blocks
}

// packetRecords has no columns if no result has packets.
func packetRecords(results []result) []column[result] {
	if !slices.ContainsFunc(results, func(r result) bool { return r.Packets != nil }) {
		return nil
	}
	return []column[result]{
		{"packets_sent", ofPackets(func(p *packets) string { return whole(p.Sent) })},
		{"packet_hops", ofPackets(func(p *packets) string { return whole(p.Hops) })},
		{"packets_lost", ofPackets(func(p *packets) string { return whole(p.Lost) })},
		{"message_latency_p50_s", ofPackets(func(p *packets) string { return exact(p.Latency.P50) })},
		{"message_latency_p90_s", ofPackets(func(p *packets) string { return exact(p.Latency.P90) })},
		{"message_latency_p99_s", ofPackets(func(p *packets) string { return exact(p.Latency.P99) })},
		{"message_latency_max_s", ofPackets(func(p *packets) string { return exact(p.Latency.Max) })},
		{"stalled_s", ofPackets(func(p *packets) string { return exact(p.Stalled) })},
		{"peak_queue_bytes", ofPackets(func(p *packets) string { return whole(p.PeakQueue) })},
	}
}

func linkRecords(p *packets) (Table, bool) {
	if p == nil || !p.AllLinks {
		return Table{}, false
	}
	return tabulate(p.Links, []column[linkUse]{
		{"name", func(l *linkUse) string { return l.Link }},
		{"bytes", func(l *linkUse) string { return whole(l.Bytes) }},
		{"utilisation", func(l *linkUse) string { return exact(l.Utilisation) }},
		{"stalled_s", func(l *linkUse) string { return exact(l.Stalled) }},
		{"peak_queue_bytes", func(l *linkUse) string { return whole(l.PeakQueue) }},
	}...), true
}
