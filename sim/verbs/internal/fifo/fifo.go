// Package fifo is a queue that allocates only when it outgrows its room.
package fifo

import "slices"

// Queue is a ring. Its zero value is empty.
type Queue[T any] struct {
	items        []T
	first, count int
}

// WithRoom makes a queue that holds so many items before it grows.
func WithRoom[T any](room int) Queue[T] { return Queue[T]{items: make([]T, room)} }

// Len is the number of items.
func (q *Queue[T]) Len() int { return q.count }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) {
	if q.count == len(q.items) {
		q.items, q.first = slices.Concat(q.items[q.first:], q.items[:q.first], make([]T, q.count+1)), 0
	}
	q.items[(q.first+q.count)%len(q.items)] = item
	q.count++
}

// Front is the oldest item. It is valid until the next Push.
func (q *Queue[T]) Front() *T { return &q.items[q.first] }

// Pop removes the oldest item.
func (q *Queue[T]) Pop() T {
	item := q.items[q.first]
	q.first, q.count = q.first+1, q.count-1
	if q.count == 0 || q.first == len(q.items) {
		q.first = 0 // Starting over when empty keeps to memory that is in the cache.
	}
	return item
}
