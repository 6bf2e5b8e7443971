package memory

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/fabricsim/fabricsim/topology/units"
)

// gate holds the estimates of the work that is under way.
var gate = sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(int64(Available().Bytes)) })

// Do runs work once its estimate fits beside that of other work. If it does not fit after all, as it tells
// with an [*Error], it runs again with the memory to itself. So what is refused does not depend on what runs beside it.
func Do(ctx context.Context, estimate units.Bytes, work func() error) error {
	all := Available().Bytes
	if estimate > all {
		return &Error{Need: estimate, Limit: Available()}
	}
	// A quarter is left for what outlives the work, such as the fabric.
	room := min(all, estimate+estimate/4)
	err := holding(ctx, room, estimate, work)
	if _, refused := errors.AsType[*Error](err); refused && room < all {
		return holding(ctx, all, estimate, work)
	}
	return err
}

func holding(ctx context.Context, room, estimate units.Bytes, work func() error) error {
	if err := gate().Acquire(ctx, int64(room)); err != nil {
		return err
	}
	defer gate().Release(int64(room))
	if err := Check(estimate); err != nil {
		return err
	}
	return work()
}
