package ompirules_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

const version2 = `rule-file-version-2
2
3 1 8 4 # alltoall
0    4 0 0 2 # linear_sync
800  4 5 0   # 3
1600 4 0 0	3
2400 2 0 0 2 # pairwise
11 1 8 1 # reduce
0    5 0 64 2
`

func build(t *testing.T, a algos.Algorithm, size units.Bytes, fanout int) schedule.Schedule {
	t.Helper()
	s, err := a.Build(&algos.Job{Operation: a.Operation, Ranks: 8, Size: size, Element: 4, Fanout: fanout})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func spelledOut(t *testing.T, s schedule.Schedule) string {
	t.Helper()
	var text strings.Builder
	if err := goal.Write(&text, nil, s); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func parse(t *testing.T, text string) *ompirules.Rules {
	t.Helper()
	rules, err := ompirules.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestAFifthNumberLimitsAlltoallsRequests(t *testing.T) {
	ompi := find(parse(t, version2).Algorithms(), algos.Alltoall, "ompi")
	for _, c := range []struct {
		block     units.Bytes // A rule counts 8 of them.
		algorithm string
		requests  int
	}{
		{4, "linear_sync", 2},
		{100, "linear_sync", 0},
		{200, "linear_sync", 3},
		{300, "pairwise", 0},
	} {
		got := build(t, ompi, c.block, 0)
		want := build(t, find(collective.Algorithms(), algos.Alltoall, c.algorithm), c.block, c.requests)
		if got.Ran != c.algorithm || spelledOut(t, got) != spelledOut(t, want) {
			t.Errorf("at %v, %s; want %s with %d requests", c.block, got.Why, c.algorithm, c.requests)
		}
	}
}

func TestAReduceSaysWhenItsLimitWouldMatter(t *testing.T) {
	ompi := find(parse(t, version2).Algorithms(), algos.Reduce, "ompi")
	for size, matters := range map[units.Bytes]bool{128: false, 132: true} { // Two segments have 128 bytes.
		if why := build(t, ompi, size, 0).Why; strings.Contains(why, "not 2 as the rule asks") != matters {
			t.Errorf("at %v: %s", size, why)
		}
	}
}

func TestVersionsReadBack(t *testing.T) {
	rules := parse(t, version2)
	if !reflect.DeepEqual(parse(t, rules.String()), rules) {
		t.Errorf("the limits are lost in\n%v", rules)
	}
	const plain = "1 3 1 8 2 0 4 0 0 64 2 0 0"
	if !reflect.DeepEqual(parse(t, "rule-file-version-1\n"+plain), parse(t, plain)) {
		t.Error("version 1 differs from no version")
	}
}
