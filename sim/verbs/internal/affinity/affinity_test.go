package affinity

import (
	"runtime"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/topology/hostlist"
)

func TestRanksGetWholeCoresNearTheirNICs(t *testing.T) {
	// Two sockets of two cores, each with two threads.
	host := Host{Allowed: Parse("0-7"), Secondary: map[int]bool{4: true, 5: true, 6: true, 7: true}}
	left, right := Parse("0-1,4-5"), Parse("2-3,6-7")
	for _, test := range []struct {
		near [][]int
		want []int
	}{
		{[][]int{left}, []int{1}},
		{[][]int{nil}, []int{3}},
		{[][]int{left, right, left, right}, []int{1, 3, 0, 2}},
		{[][]int{left, left, left, left, left}, []int{1, 0, 3, 2, 5}},
		{make([][]int, 9), nil},
	} {
		if got := host.Deal(test.near); !slices.Equal(got, test.want) {
			t.Errorf("ranks near %v get %v; want %v", test.near, got, test.want)
		}
	}
}

func TestAPinnedThreadIsBoundToLessThanIsAllowed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux pins")
	}
	before := Survey()
	cpu := before.Allowed[len(before.Allowed)-1]
	unpin, err := Pin(cpu)
	if err != nil {
		t.Fatal(err)
	}
	pinned := Survey()
	unpin()
	if !slices.Equal(pinned.Bound, []int{cpu}) || !slices.Equal(pinned.Allowed, before.Allowed) || !slices.Equal(Survey().Bound, before.Bound) {
		t.Errorf("%+v became %+v, and then %+v", before, pinned, Survey())
	}
}

// A list in ascending order reads back as it was written.
func FuzzParse(f *testing.F) {
	f.Add("0-15,32-47")
	f.Add("3-1")
	f.Fuzz(func(t *testing.T, list string) {
		cpus := slices.Compact(slices.Sorted(slices.Values(Parse(list))))
		if again := Parse(hostlist.Numbers(cpus)); !slices.Equal(again, cpus) {
			t.Errorf("%q holds %v, which reads back as %v", list, cpus, again)
		}
	})
}
