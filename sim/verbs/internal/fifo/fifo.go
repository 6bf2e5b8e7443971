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
func (q *Queue[T]) Push(item T) { *q.Add() = item }

// Add makes room for an item at the back, which holds what was last there.
func (q *Queue[T]) Add() *T {
	if q.count == len(q.items) {
		q.items = slices.Concat(q.items[q.first:], q.items[:q.first], make([]T, q.count+1))
		q.first = 0
	}
	back := q.first + q.count
	if back >= len(q.items) {
		back -= len(q.items)
	}
	q.count++
	return &q.items[back]
}

// Front is the oldest item. It is valid until the next is added.
func (q *Queue[T]) Front() *T { return &q.items[q.first] }

// Pop removes the oldest item, and returns it.
func (q *Queue[T]) Pop() T {
	item := q.items[q.first]
	q.Drop()
	return item
}

// Drop removes the oldest item.
func (q *Queue[T]) Drop() {
	q.first++
	q.count--
	if q.count == 0 || q.first == len(q.items) {
		q.first = 0 // Starting over when empty keeps to memory that is in the cache.
	}
}
