package ibdiag

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Widths and speeds, with the commonest width first.
var (
	widths = []int{4, 2, 1, 8, 12}
	speeds = []string{"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"}
)

// laneSpeeds names speeds by the whole Gb/s of one lane. Some tools count the line coding, some do not.
var laneSpeeds = map[int]string{
	2: "SDR", 5: "DDR", 10: "QDR", 14: "FDR", 25: "EDR", 26: "EDR",
	50: "HDR", 53: "HDR", 100: "NDR", 106: "NDR", 200: "XDR", 212: "XDR",
}

// rates holds the data rate of every signal.
var rates = func() map[inventory.Signal]units.Rate {
	rates := map[inventory.Signal]units.Rate{}
	for _, width := range widths {
		for _, speed := range speeds {
			signal := inventory.Signal{Width: width, Speed: speed}
			rates[signal], _ = units.ParseRate(signal.String())
		}
	}
	return rates
}()

// parseSignal reads a width (4x) and a speed, by name (EDR) or per lane (25.78125 Gbps). It gives
// the zero Signal if either is unknown.
func parseSignal(width, speed string) inventory.Signal {
	lanes, _ := strconv.Atoi(strings.TrimRight(width, "xX"))
	if strings.Contains(speed, "FDR10") {
		speed = "FDR10"
	} else if !slices.Contains(speeds, speed) {
		number, _, _ := strings.Cut(speed, " ")
		gbps, _ := strconv.ParseFloat(number, 64)
		speed = laneSpeeds[int(gbps)]
	}
	if signal := (inventory.Signal{Width: lanes, Speed: speed}); rates[signal] > 0 {
		return signal
	}
	return inventory.Signal{}
}

// nearestSignal is the signal whose rate is closest to the given one.
func nearestSignal(rate units.Rate) (nearest inventory.Signal) {
	rate = min(rate, rates[inventory.Signal{Width: 12, Speed: "XDR"}])
	for _, width := range widths {
		for _, speed := range speeds {
			signal := inventory.Signal{Width: width, Speed: speed}
			if nearest.Width == 0 || math.Abs(float64(rates[signal]-rate)) < math.Abs(float64(rates[nearest]-rate)) {
				nearest = signal
			}
		}
	}
	return nearest
}

// DataRate takes the line coding out of the rate that Linux and ibstat show for an InfiniBand port, which is a
// width times a lane's speed. If several widths fit, the commonest counts. A rate that none fits stays as it is.
func DataRate(shown units.Rate) units.Rate {
	const sdrLane = 2.5
	for _, width := range widths {
		lane := float64(shown/units.Gbps) / float64(width)
		if lane != math.Trunc(lane) && lane != sdrLane {
			continue
		}
		if rate := rates[inventory.Signal{Width: width, Speed: laneSpeeds[int(lane)]}]; rate > 0 {
			return rate
		}
	}
	return shown
}
