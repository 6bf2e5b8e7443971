package schedule

import (
	"slices"
	"testing"
)

func TestAStreamOnSomeRanksKeepsToThemInALargerSchedule(t *testing.T) {
	placed := Stream{Ranks: Communicator{2, 3}}.within(Communicator{4, 5, 6, 7}, 0, nil)
	if !slices.Equal(placed.Ranks, Communicator{6, 7}) {
		t.Errorf("it is on the ranks %v", placed.Ranks)
	}
}
