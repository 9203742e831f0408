// Package queue holds the two containers on which the simulators spend their time.
package queue

// An Item is a value's handle in a [Heap]. It can be in one heap at a time.
// Embed it in the value, so that queueing allocates nothing.
type Item[T any] struct {
	Value T
	place int // index + 1, or 0 when in no heap
}

// Queued reports whether the item is in a heap.
func (it *Item[T]) Queued() bool { return it.place != 0 }

// A Heap yields items by rising key, and equal keys in the order in which they
// were set, so that a simulation never depends on the heap's layout. Keys lie in
// the slice itself: sifting then follows no pointers.
type Heap[T any] struct {
	entries []entry[T]
	count   uint64
}

type entry[T any] struct {
	key   float64
	order uint64
	item  *Item[T]
}

func (a *entry[T]) before(b *entry[T]) bool {
	return a.key < b.key || a.key == b.key && a.order < b.order
}

// Four children a node halve the depth, and lie in two cache lines.
const arity = 4

// Len returns the number of items.
func (h *Heap[T]) Len() int { return len(h.entries) }

// Min returns the first item's value and key. The heap must not be empty.
func (h *Heap[T]) Min() (T, float64) { return h.entries[0].item.Value, h.entries[0].key }

// Set adds an item, or changes its key.
func (h *Heap[T]) Set(it *Item[T], key float64) {
	h.count++
	if it.place == 0 {
		n := len(h.entries)
		if n == cap(h.entries) {
			// Doubling leaves a quarter of the garbage that append leaves.
			h.entries = append(make([]entry[T], 0, max(2*n, 1)), h.entries...)
		}
		h.entries = h.entries[:n+1]
		it.place = n + 1
	}
	h.sift(it.place-1, entry[T]{key, h.count, it})
}

// Remove takes an item out, if it is in.
func (h *Heap[T]) Remove(it *Item[T]) {
	if it.place == 0 {
		return
	}
	i, n := it.place-1, len(h.entries)-1
	last := h.entries[n]
	h.entries = h.entries[:n]
	it.place = 0
	if i < n {
		h.sift(i, last)
	}
}

// Clear takes every item out.
func (h *Heap[T]) Clear() {
	for i := range h.entries {
		h.entries[i].item.place = 0
	}
	h.entries = h.entries[:0]
}

// sift moves the hole at i to where e belongs, and puts e there.
func (h *Heap[T]) sift(i int, e entry[T]) {
	es, start := h.entries, i
	for i > 0 && e.before(&es[(i-1)/arity]) {
		es[i] = es[(i-1)/arity]
		es[i].item.place = i + 1
		i = (i - 1) / arity
	}
	for rose := i != start; !rose && arity*i+1 < len(es); {
		least := arity*i + 1
		for c, end := least+1, min(least+arity, len(es)); c < end; c++ {
			if es[c].before(&es[least]) {
				least = c
			}
		}
		if !es[least].before(&e) {
			break
		}
		es[i] = es[least]
		es[i].item.place = i + 1
		i = least
	}
	es[i] = e
	e.item.place = i + 1
}
