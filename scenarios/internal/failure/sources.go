package failure

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// FaultSources gives the trial's timed failures. Each call starts them from the beginning.
func (d *Drawn) FaultSources(trial int) (sources []recovery.Source) {
	for i := range d.timed {
		switch t := &d.timed[i]; {
		case t.MTBF > 0:
			sources = append(sources, t.atRandom(d.random(t.key+".times")))
		case t.Each != "":
			for _, parts := range t.chosen(trial) {
				sources = append(sources, t.listed(parts))
			}
		case !t.isEmpty():
			sources = append(sources, t.listed(t.casualties))
		}
	}
	return sources
}

func (t *timedFailure) listed(parts casualties) recovery.Source {
	first := recovery.Fault{Damage: t.damage(parts), At: *cmp.Or(t.At, &recovery.Always), Until: *cmp.Or(t.Until, &recovery.Never)}
	repeats := 0
	return func() recovery.Fault {
		fault := first
		later := units.Seconds(repeats) * t.Every
		repeats++
		if repeats > 1 && t.Every == 0 {
			return recovery.Fault{At: recovery.Never}
		}
		fault.At = first.At + later
		fault.Until = first.Until + later
		return fault
	}
}

// atRandom fails each part after exponential times in service, which together make one Poisson process.
func (t *timedFailure) atRandom(random *rand.Rand) recovery.Source {
	var now units.Seconds
	backAt := map[int]units.Seconds{}
	damages := map[int]*recovery.Damage{}
	return func() recovery.Fault {
		if t.Repair == nil && len(backAt) == t.candidates.count { // All are down for good.
			return recovery.Fault{At: recovery.Never}
		}
		for range 100 * recovery.MaxFaults {
			now += units.Seconds(random.ExpFloat64()) * t.MTBF / units.Seconds(t.candidates.count)
			if part := random.IntN(t.candidates.count); backAt[part] <= now {
				if damages[part] == nil {
					damages[part] = t.damage(t.candidates.at(part))
				}
				backAt[part] = now + *cmp.Or(t.Repair, &recovery.Never)
				return recovery.Fault{Damage: damages[part], At: now, Until: backAt[part]}
			}
		}
		return recovery.Fault{At: recovery.Never}
	}
}

func (t *timedFailure) damage(parts casualties) *recovery.Damage {
	f := &recovery.Damage{Parts: *parts.outage(), Name: NameParts(t.machine, parts.outage()), Effect: "failed"}
	switch {
	case t.Freeze:
		f.Parts.Slowdown = sim.Frozen
		f.Effect = "froze"
	case t.Slowdown > 0:
		f.Parts.Slowdown = t.Slowdown
		f.Effect = fmt.Sprintf("slowed down %v times", t.Slowdown)
	case t.Rate > 0:
		f.Parts = sim.Fault{Links: f.Parts.Cables(t.machine.Fabric), Rate: t.Rate}
		f.Effect = fmt.Sprintf("dropped to %v", t.Rate)
	}
	return f
}
