package pool_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/sim/internal/pool"
)

func TestTakenYieldsWhatWasNotGivenBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var p pool.Pool[int32, int32]
	held := map[int32]bool{}
	for range 1500 {
		if id := random.Int32N(400); held[id] {
			p.Give(id)
			delete(held, id)
		} else if id < 200 {
			id = p.Take()
			p.Items[id], held[id] = id, true
		}
		var got []int32
		for item := range p.Taken() {
			got = append(got, *item)
		}
		if want := slices.Sorted(maps.Keys(held)); !slices.Equal(got, want) {
			t.Fatalf("got %v; want %v", got, want)
		}
	}
}
