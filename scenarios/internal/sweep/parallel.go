// Package sweep spreads independent cases over cores, so that the outcome does not depend on how many.
package sweep

import (
	"context"
	"runtime"
	"sync"
)

// Options say how to run cases.
type Options struct {
	// Workers is the number of cases run at once. Zero means one per core.
	Workers int
	// Progress, if set, is called after each case, from any goroutine.
	Progress func()
}

// Width is the number of cases run at once.
func (o Options) Width() int {
	if o.Workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return o.Workers
}

// Map computes one value for each index below count, and returns them in order.
//
// If a case fails, Map returns the values before it and its error; of several, the first in order
// counts. If ctx ends, Map returns the values that were finished and the context's error.
func Map[T any](ctx context.Context, count int, options Options, compute func(ctx context.Context, index int) (T, error)) ([]T, error) {
	r := &run{firstFailed: count, workers: make([]worker, min(options.Width(), count))}
	values := make([]T, count)
	finished := make([]bool, count)
	for i := range r.workers {
		r.workers[i].ctx, r.workers[i].cancel = context.WithCancel(ctx)
		defer r.workers[i].cancel()
	}
	var group sync.WaitGroup
	for i := range r.workers {
		w := &r.workers[i]
		group.Go(func() {
			for index, ok := r.claim(w); ok; index, ok = r.claim(w) {
				var err error
				if values[index], err = compute(w.ctx, index); err != nil {
					r.fail(w, err)
					return
				}
				finished[index] = true
				if options.Progress != nil {
					options.Progress()
				}
			}
		})
	}
	group.Wait()
	kept := values[:0]
	for index, value := range values[:r.firstFailed] {
		if finished[index] {
			kept = append(kept, value)
		}
	}
	if r.err == nil && len(kept) < count {
		r.err = ctx.Err()
	}
	return kept, r.err
}

type run struct {
	mutex       sync.Mutex
	workers     []worker
	next        int
	firstFailed int
	err         error
}

type worker struct {
	ctx    context.Context
	cancel context.CancelFunc
	index  int
}

func (r *run) claim(w *worker) (index int, ok bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	w.index = r.next
	r.next++
	return w.index, w.index < r.firstFailed && w.ctx.Err() == nil
}

// fail stops the later cases. Earlier ones go on, since one of them may fail too.
func (r *run) fail(w *worker, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if w.ctx.Err() != nil || w.index > r.firstFailed {
		return
	}
	r.firstFailed = w.index
	r.err = err
	for i := range r.workers {
		if r.workers[i].index > w.index {
			r.workers[i].cancel()
		}
	}
}
