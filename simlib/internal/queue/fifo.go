package queue

// A FIFO is a first-in-first-out queue in a ring. The zero value is empty.
type FIFO[T any] struct {
	ring    []T // its length is a power of two
	head, n int
}

// Len returns the number of values.
func (q *FIFO[T]) Len() int { return q.n }

// Push adds v at the back.
func (q *FIFO[T]) Push(v T) {
	if q.n == len(q.ring) {
		ring := make([]T, max(2*q.n, 1))
		copy(ring[copy(ring, q.ring[q.head:]):], q.ring[:q.head])
		q.ring, q.head = ring, 0
	}
	q.ring[(q.head+q.n)&(len(q.ring)-1)] = v
	q.n++
}

// Front returns the oldest value. The queue must not be empty.
func (q *FIFO[T]) Front() T { return q.ring[q.head] }

// Pop removes and returns the oldest value. The queue must not be empty.
func (q *FIFO[T]) Pop() T {
	var zero T
	v := q.ring[q.head]
	q.ring[q.head] = zero
	q.head = (q.head + 1) & (len(q.ring) - 1)
	q.n--
	return v
}
