package measure

import (
	"regexp"
)

// startup follows the table of ranks that Intel MPI prints under I_MPI_DEBUG.
type startup struct{ roster }

var startupPattern = regexp.MustCompile(`MPI startup\(\): (\d+) \d+ (\S+) `)

func (s *startup) read(line string) {
	if parts := startupPattern.FindStringSubmatch(line); parts != nil {
		rank := count(parts[1])
		if s.has(rank) {
			s.roster = roster{}
		}
		s.add(rank, parts[2])
	}
}

// take hands the table to the program that printed it. It says nothing of the next.
func (s *startup) take() roster {
	taken := s.roster
	s.roster = roster{}
	return taken
}
