// Package memory keeps the process within the memory that it may have. Go cannot recover from running
// out, so work that would not fit must be refused before it allocates.
package memory

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Limit is how much the heap may hold.
type Limit struct {
	Bytes units.Bytes
	// Source says what sets it, as in "the cgroup's limit".
	Source string
}

// The heap gets only a share of a limit. The rest is for the program, and for gaps between blocks, which
// take addresses but no memory.
const (
	residentShare = 0.9
	addressShare  = 0.8
	program       = 32 * units.MiB
)

// Available is the tightest of the limits on the process.
func Available() Limit {
	if own := restriction.Load(); own != nil && own.Bytes < granted().Bytes {
		return *own
	}
	return granted()
}

var restriction atomic.Pointer[Limit]

// Restrict adds a limit of the process's own. It is called before any work starts.
func Restrict(limit Limit) { restriction.Store(&limit) }

var granted = sync.OnceValue(func() Limit {
	tightest := Limit{Bytes: units.MaxBytes, Source: "any machine"}
	consider := func(source string, bytes units.Bytes) {
		if bytes < tightest.Bytes {
			tightest = Limit{max(bytes, 0), source}
		}
	}
	if total, err := memlimit.FromSystem(); err == nil {
		consider("this machine's memory", share(total, residentShare)-program)
	}
	if allowed, err := memlimit.FromCgroup(); err == nil {
		consider("the cgroup's limit", share(allowed, residentShare)-program)
	}
	for source, left := range addressesLeft() {
		consider(source, share(left, addressShare)+InUse())
	}
	return tightest
})

func share(bytes uint64, part float64) units.Bytes {
	return units.Bytes(min(float64(bytes)*part, float64(units.MaxBytes)))
}

// InUse is what the heap holds, garbage included.
func InUse() units.Bytes { return read("/memory/classes/heap/objects:bytes") }

func read(metric string) units.Bytes {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return units.Bytes(sample[0].Value.Uint64())
}

// Error says that work does not fit.
type Error struct {
	// Need is an estimate of all that the process would hold. If Outgrown is set, the work had begun, and
	// would have needed at least that.
	Need     units.Bytes
	Outgrown bool
	Limit    Limit
}

func (e *Error) Error() string {
	need := "about"
	if e.Outgrown {
		need = "more than"
	}
	return fmt.Sprintf("it needs %s %s of memory, and %s leaves it %s",
		need, rounded(e.Need), e.Limit.Source, rounded(e.Limit.Bytes))
}

func rounded(bytes units.Bytes) string {
	if bytes < units.GiB {
		return fmt.Sprintf("%d MiB", bytes/units.MiB)
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/float64(units.GiB))
}

// Negligible is an amount that is not worth a check.
const Negligible = 4 * units.MiB

// Check returns an [*Error] if so much more does not fit.
func Check(more units.Bytes) error {
	if more < Negligible {
		return nil
	}
	if refusal := exceeds(more); refusal != nil {
		return refusal
	}
	return nil
}

func exceeds(more units.Bytes) *Error {
	limit := Available()
	if InUse()+more <= limit.Bytes {
		return nil
	}
	runtime.GC()
	if need := InUse() + more; need > limit.Bytes {
		return &Error{Need: need, Limit: limit}
	}
	return nil
}

// Grow is [Check] for work that is under way, in code too hot to return errors. It panics with the [*Error].
func Grow(more units.Bytes) {
	if more < Negligible {
		return
	}
	refusal := exceeds(more)
	if refusal == nil && !hasAddressesFor(more) {
		runtime.GC()
		if !hasAddressesFor(more) {
			refusal = &Error{Need: Available().Bytes, Limit: Available()}
		}
	}
	if refusal != nil {
		refusal.Outgrown = true
		panic(refusal)
	}
}

// hasAddressesFor reports whether a block can be placed. The heap keeps the addresses that it has freed,
// but they may lie in pieces, and it takes new ones by the arena.
func hasAddressesFor(block units.Bytes) bool {
	const arena, threads, pieces = 64 * units.MiB, 32 * units.MiB, 4
	if read("/memory/classes/heap/free:bytes")+read("/memory/classes/heap/released:bytes") >= pieces*block {
		return true
	}
	for _, left := range addressesLeft() {
		if left < uint64((block+arena-1)/arena*arena+threads) {
			return false
		}
	}
	return true
}

// Watch gives a context that ends, with an [*Error] for its cause, if the heap creeps up to the limit. It
// is for work that has no estimate. The caller must call stop.
func Watch(ctx context.Context) (_ context.Context, stop func()) {
	const interval = 10 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-ticker.C:
				if limit := Available(); isNear(limit) {
					cancel(&Error{Need: limit.Bytes, Outgrown: true, Limit: limit})
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// isNear does not wait for a collection, since the heap would grow on meanwhile.
func isNear(limit Limit) bool {
	inUse := InUse()
	return min(inUse, read("/gc/heap/live:bytes")) > limit.Bytes-limit.Bytes/32 || inUse > limit.Bytes+limit.Bytes/16
}
