package scenarios

import (
	"slices"
	"sync"
)

// cache keeps the last few values that were slow to make. Cases run in order, so that is enough, and
// a sweep over huge fabrics never holds them all.
type cache[V any] struct {
	mutex  sync.Mutex
	recent []cached[V]
}

type cached[V any] struct {
	key   string
	value func() (V, error)
}

func (c *cache[V]) get(key string, build func() (V, error)) (V, error) {
	const kept = 4
	c.mutex.Lock()
	entry := cached[V]{key, nil}
	if i := slices.IndexFunc(c.recent, func(e cached[V]) bool { return e.key == key }); i >= 0 {
		entry = c.recent[i]
		c.recent = slices.Delete(c.recent, i, i+1)
	} else {
		entry.value = sync.OnceValues(build)
	}
	c.recent = slices.Insert(c.recent[:min(len(c.recent), kept-1)], 0, entry)
	c.mutex.Unlock()
	return entry.value()
}
