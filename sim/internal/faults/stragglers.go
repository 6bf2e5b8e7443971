package faults

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Stragglers knows when hosts are slow or frozen. Ranks' clocks run ahead of the present, so it reads
// the script ahead too.
type Stragglers struct {
	cursor
	spells map[topology.HostID][]spell
}

type spell struct {
	at, until units.Time
	factor    float64
}

// NewStragglers follows the slowdowns of a script.
func NewStragglers(script Script) *Stragglers {
	return &Stragglers{cursor: newCursor(script), spells: map[topology.HostID][]spell{}}
}

// Stretch is how long a host needs for work that it begins at start, which is not before now. Even work
// of zero length waits for a freeze to end.
func (s *Stragglers) Stretch(host topology.HostID, now, start, work units.Time) units.Time {
	end := start.Plus(work)
	for {
		s.readUntil(now, end)
		end = finish(s.spellsOf(host, now), start, work)
		if end == units.Forever {
			return units.Forever
		}
		if !s.reaches(end) {
			return end - start
		}
	}
}

func (s *Stragglers) readUntil(now, end units.Time) {
	for s.reaches(end) {
		f := s.take()
		if f.Slowdown == 0 {
			continue
		}
		for _, host := range f.Hosts {
			s.spells[host] = append(s.spellsOf(host, now), spell{f.At, f.Until, f.Slowdown})
		}
	}
}

// spellsOf drops the spells that can matter no more.
func (s *Stragglers) spellsOf(host topology.HostID, now units.Time) []spell {
	spells := s.spells[host]
	for len(spells) > 0 && spells[0].until <= now {
		spells = spells[1:]
		s.spells[host] = spells
	}
	return spells
}

// finish is when work that starts at a time is done.
func finish(spells []spell, at, work units.Time) units.Time {
	if len(spells) == 0 {
		return at.Plus(work)
	}
	for left := float64(work); at < units.Forever; {
		for len(spells) > 0 && spells[0].until <= at {
			spells = spells[1:]
		}
		factor, until := slowdownAt(spells, at)
		if factor < Frozen && left*factor <= float64(until-at) {
			return at.Plus(units.Picoseconds(left * factor))
		}
		left -= float64(until-at) / factor
		at = until
	}
	return units.Forever
}

// slowdownAt is the worst slowdown at a time, and until when it holds.
func slowdownAt(spells []spell, at units.Time) (factor float64, until units.Time) {
	factor, until = 1, units.Forever
	for _, s := range spells {
		if s.at > at {
			return factor, min(until, s.at)
		}
		if s.until > at {
			factor = max(factor, s.factor)
			until = min(until, s.until)
		}
	}
	return factor, until
}
