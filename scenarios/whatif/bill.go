package whatif

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Part is a kind of thing to buy.
type Part string

// The parts.
const (
	Host        Part = "host"
	NIC         Part = "nic"
	Switch      Part = "switch"
	Cable       Part = "cable"
	Transceiver Part = "transceiver"
)

// Article is all that tells one line of a bill from another.
type Article struct {
	Part Part `json:"part"`
	// Level is that of a switch, and that of the lower end of a cable. Upper is that of its other end. Hosts are at 0.
	Level  int         `json:"level"`
	Upper  int         `json:"upper_level,omitempty"`
	Medium spec.Medium `json:"kind,omitempty"`
	Rate   units.Rate  `json:"bits_per_s"`
	Ports  int         `json:"ports,omitempty"`
}

// Item is a line of a bill. Price is that of one, and Cost and Watts are those of all. They are nil unless the scenario gives them.
type Item struct {
	Article
	Count int      `json:"count"`
	Price *float64 `json:"price,omitempty"`
	Cost  *float64 `json:"cost,omitempty"`
	Watts *float64 `json:"watts,omitempty"`
}

// Bill is the materials of a variant, at one point of the sweep.
type Bill struct {
	Variant string `json:"variant"`
	Items   []Item `json:"items"`
	Hardware
	Sweep scenarios.Swept `json:"sweep,omitempty"`
}

// Materials lists what a scenario's fabric is made of, and that of each of its variants.
func Materials(ctx context.Context, d *scenarios.Document, options scenarios.Options) (answer scenarios.Answer[Bill], err error) {
	variants, err := readVariants(ctx, d, options)
	if err != nil {
		return answer, err
	}
	answer.Format = scenarios.Format
	for point := range variants[0].stock {
		for _, v := range variants {
			s := v.stock[point]
			items, err := s.items()
			if err != nil {
				return answer, v.locate(d.Blame(err))
			}
			answer.Results = append(answer.Results, Bill{Variant: v.name, Items: items, Hardware: s.Hardware, Sweep: s.sweep})
		}
	}
	return answer, nil
}

// itemise rates each device by its fastest cable. A switch has the ports that it is known to have, or the
// radix, or as many as it uses.
func (l priceList) itemise(inv *inventory.Inventory, radix int) (items []Item, err error) {
	levels := make([]int, len(inv.Devices))
	for node := range topology.NodeID(inv.Fabric.Nodes()) {
		levels[inv.DeviceIndex(node)] = inv.Fabric.Level(node)
	}
	cabling := l.cabling
	if cabling == nil {
		cabling = usualCabling(inv.Fabric)
	}
	counts := map[Article]int{}
	rates, cabled := make([]units.Rate, len(inv.Devices)), make([]int, len(inv.Devices))
	inside := make([]int, len(inv.Devices))
	for _, cable := range inv.Cables {
		a, b := cable.Ends[0].Device, cable.Ends[1].Device
		// The cable to an aggregation node lies inside its switch, and so does its port.
		if inv.Devices[a].Kind == inventory.Aggregator || inv.Devices[b].Kind == inventory.Aggregator {
			inside[a]++
			inside[b]++
			continue
		}
		for _, end := range cable.Ends {
			rates[end.Device] = max(rates[end.Device], cable.Rate)
			cabled[end.Device]++
		}
		article := Article{Part: Cable, Level: min(levels[a], levels[b]), Upper: max(levels[a], levels[b]), Rate: cable.Rate}
		article.Medium = cabling[min(article.Level, len(cabling)-1)]
		counts[article]++
		if article.Medium == spec.Optical {
			article.Part = Transceiver
			counts[article] += 2
		}
	}
	hosts := map[string]bool{}
	for i, device := range inv.Devices {
		switch device.Kind {
		case inventory.Switch:
			counts[Article{Part: Switch, Level: levels[i], Rate: rates[i], Ports: max(device.Ports-inside[i], radix, cabled[i])}]++
		case inventory.HCA:
			counts[Article{Part: NIC, Rate: rates[i]}]++
			if !hosts[device.Name] {
				hosts[device.Name] = true
				counts[Article{Part: Host, Rate: rates[i]}]++
			}
		default:
		}
	}
	for _, article := range slices.SortedFunc(maps.Keys(counts), inBillOrder) {
		item := Item{Article: article, Count: counts[article]}
		if err := l.price(&item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// usualCabling has copper where hosts can share a rack with their leaf, which those with NICs on several cannot.
func usualCabling(f *topology.Fabric) []spec.Medium {
	leafOf := func(nic topology.NodeID) topology.NodeID { return f.Target(f.Ports(nic)[0]) }
	apart := 0
	for host := range topology.HostID(f.Hosts()) {
		if leafOf(f.NIC(host, 0)) != leafOf(f.NIC(host, f.Rails(host)-1)) {
			apart++
		}
	}
	if 2*apart > f.Hosts() {
		return []spec.Medium{spec.Optical}
	}
	return []spec.Medium{spec.Copper, spec.Optical}
}

func inBillOrder(a, b Article) int {
	order := []Part{Host, NIC, Switch, Cable, Transceiver}
	return cmp.Or(slices.Index(order, a.Part)-slices.Index(order, b.Part), a.Level-b.Level, a.Upper-b.Upper, cmp.Compare(a.Rate, b.Rate), a.Ports-b.Ports)
}
