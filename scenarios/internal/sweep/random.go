package sweep

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// Random is the stream of random numbers for one purpose in one trial. It does not depend on the case
// or the worker, so rival algorithms face the same failures and placements.
func Random(seed uint64, trial int, purpose string) *rand.Rand {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", seed, trial, purpose))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(digest[:]), binary.LittleEndian.Uint64(digest[8:])))
}

// Draw moves a random choice of count items to the front, in random order, and returns it. From the
// same stream, a larger choice begins with the smaller.
func Draw[T any](random *rand.Rand, items []T, count int) []T {
	for i := range count {
		other := i + random.IntN(len(items)-i)
		items[i], items[other] = items[other], items[i]
	}
	return items[:count]
}
