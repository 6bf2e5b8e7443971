package bytesum

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology/units"
)

func TestAddIsThePlainLoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const room = 5 * block
		all, from := rapid.SliceOfN(rapid.Byte(), room, room).Draw(t, "into"), rapid.SliceOfN(rapid.Byte(), room, room).Draw(t, "from")
		first := rapid.IntRange(0, block).Draw(t, "first")
		end := room - rapid.IntRange(0, room-first).Draw(t, "rest")
		want := slices.Clone(all)
		for i := first; i < end; i++ {
			want[i] += from[i-first]
		}
		Add(all[first:end], from)
		if !bytes.Equal(all, want) {
			t.Fatalf("the sum is %x; want %x", all, want)
		}
	})
}

func BenchmarkAdd(b *testing.B) {
	for _, size := range []units.Bytes{16 * units.KiB, 256 * units.KiB, 256 * units.MiB} {
		into, from := bytes.Repeat([]byte{1}, int(size)), bytes.Repeat([]byte{2}, int(size))
		for name, do := range map[string]func(){"add": func() { Add(into, from) }, "copy": func() { copy(into, from) }} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					do()
				}
			})
		}
	}
}
