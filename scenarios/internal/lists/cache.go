package lists

import (
	"reflect"
	"slices"
	"sync"
)

// Cache keeps the last few values that were slow to make. Cases run in order, so that is enough, and
// a sweep over huge fabrics never holds them all. Keys are compared in depth.
type Cache[K, V any] struct {
	mutex  sync.Mutex
	recent []cached[K, V]
}

type cached[K, V any] struct {
	key   K
	value func() (V, error)
}

// Get builds a key's value unless it is kept.
func (c *Cache[K, V]) Get(key K, build func() (V, error)) (V, error) {
	const kept = 4
	c.mutex.Lock()
	entry := cached[K, V]{key: key}
	if i := slices.IndexFunc(c.recent, func(e cached[K, V]) bool { return reflect.DeepEqual(e.key, key) }); i >= 0 {
		entry.value = c.recent[i].value
		c.recent = slices.Delete(c.recent, i, i+1)
	} else {
		entry.value = sync.OnceValues(build)
	}
	c.recent = slices.Insert(c.recent[:min(len(c.recent), kept-1)], 0, entry)
	c.mutex.Unlock()
	return entry.value()
}
