// Package fattree generates fat trees, and numbers their parts by arithmetic so that routes need no tables.
package fattree

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// Limits on a tree's shape.
const (
	MaxLevels = 24
	MaxRails  = 64
)

// RailLayout says where a host's rails meet. It decides from which level the rails share switches.
type RailLayout string

// The layouts of rails.
const (
	// Planes gives each rail a tree of its own. It is the default.
	Planes RailLayout = "planes"
	// OneTree plugs all NICs of a host into one leaf.
	OneTree RailLayout = "one_tree"
	// RailOptimised gives each rail its own leaves, under common spines.
	RailOptimised RailLayout = "rail_optimised"
)

// Choices lists the layouts.
func (RailLayout) Choices() []RailLayout { return []RailLayout{Planes, OneTree, RailOptimised} }

// sharedFrom is the lowest level whose switches serve all rails.
func (l RailLayout) sharedFrom() int {
	switch l {
	case OneTree:
		return 1
	case RailOptimised:
		return 2
	default:
		return MaxLevels + 1
	}
}

// Shape is an extended generalised fat tree (XGFT). Entry l of each slice describes the links from
// level l up to level l+1, where hosts are level 0.
type Shape struct {
	// Down is the number of children per switch.
	Down []int
	// Up is the number of parents per vertex. Up[0] is 1; a host with more parents has more Rails.
	Up []int
	// Cables is the number of parallel cables from a child to each parent. Nil means one.
	Cables []int
	// Hosts fills the tree partly, from the left. Zero fills it.
	Hosts int
	// Rails is the number of NICs per host. Zero means one.
	Rails  int
	Layout RailLayout
	// Pooled has the rails share the cables above the level at which they meet. Otherwise each has its own copy of every cable.
	Pooled bool
}

// completed checks s and fills in its defaults.
func (s Shape) completed() (Shape, error) {
	levels := len(s.Down)
	if levels == 0 || levels > MaxLevels {
		return s, fmt.Errorf("down needs one entry per level, from 1 to %d of them", MaxLevels)
	}
	if s.Cables == nil {
		s.Cables = slices.Repeat([]int{1}, levels)
	}
	for _, list := range []struct {
		name   string
		values []int
	}{{"down", s.Down}, {"up", s.Up}, {"cables", s.Cables}} {
		if len(list.values) != levels {
			return s, fmt.Errorf("down has %d entries but %s has %d; each needs one per level", levels, list.name, len(list.values))
		}
		for _, value := range list.values {
			if value < 1 || value > topology.MaxHosts {
				return s, fmt.Errorf("%s holds %d; entries run from 1 to %d", list.name, value, topology.MaxHosts)
			}
		}
	}
	if s.Up[0] != 1 || s.Cables[0] != 1 {
		return s, errors.New("a NIC has one cable, so up and cables start with 1; use rails for several NICs per host")
	}
	if s.Rails < 0 || s.Rails > MaxRails {
		return s, fmt.Errorf("%d rails is outside the range from 1 to %d", s.Rails, MaxRails)
	}
	s.Rails = max(s.Rails, 1)
	return s.withHosts()
}

func (s Shape) withHosts() (Shape, error) {
	room := 1
	for _, children := range s.Down {
		room = min(room*children, topology.MaxHosts+1)
	}
	if s.Hosts == 0 {
		s.Hosts = room
	}
	if s.Hosts > topology.MaxHosts {
		return s, fmt.Errorf("the tree is over the limit of %d hosts", topology.MaxHosts)
	}
	if s.Hosts < 0 || s.Hosts > room {
		return s, fmt.Errorf("hosts is %d, but the tree holds from 1 to %d", s.Hosts, room)
	}
	return s, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
