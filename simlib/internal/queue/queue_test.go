package queue

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestHeapMatchesASortedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type pair struct {
			id  int
			key float64
		}
		var heap Heap[int]
		var want []pair
		items := make([]Item[int], 40)
		for range 300 {
			id := rapid.IntRange(0, len(items)-1).Draw(t, "id")
			action := rapid.IntRange(0, 60).Draw(t, "action")
			if action < 15 && len(want) > 0 {
				id = want[0].id
			}
			items[id].Value = id
			want = slices.DeleteFunc(want, func(p pair) bool { return p.id == id })
			switch {
			case action < 20:
				heap.Remove(&items[id])
			case action == 60:
				heap.Clear()
				want = nil
			default:
				key := float64(rapid.IntRange(-5, 5).Draw(t, "key")) / 2
				heap.Set(&items[id], key)
				at := slices.IndexFunc(append(want, pair{key: 99}), func(p pair) bool { return p.key > key })
				want = slices.Insert(want, at, pair{id, key})
			}
			if heap.Len() != len(want) || items[id].Queued() != (action >= 20 && action < 60) {
				t.Fatalf("%d items, want %d; item queued: %v", heap.Len(), len(want), items[id].Queued())
			}
			if len(want) > 0 {
				if id, key := heap.Min(); (pair{id, key}) != want[0] {
					t.Fatalf("the first is %d at %v, want %v", id, key, want[0])
				}
			}
		}
	})
}

func TestFIFOKeepsOrderAsItGrows(t *testing.T) {
	var q FIFO[int]
	next := 0
	for i := range 1000 {
		if q.Push(i); i%3 == 0 {
			if front, got := q.Front(), q.Pop(); got != next || front != next {
				t.Fatalf("got %d and %d, want %d", front, got, next)
			}
			next++
		}
	}
	if q.Len() != 1000-next {
		t.Errorf("%d values, want %d", q.Len(), 1000-next)
	}
}

func TestPileMatchesAHeap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var pile Pile[int]
	var heap Heap[int]
	inHeap := map[int]*Item[int]{}
	for id := 0; id < 60_000 || heap.Len() > 0; id++ {
		// Spells of growth and of shrinking make the pile sort again and again.
		if pushes := []int{9, 6, 2}[id/5000%3]; id < 60_000 && (heap.Len() == 0 || random.IntN(10) < pushes) {
			key := float64(id/10 + random.IntN(5000))
			inHeap[id] = &Item[int]{Value: id}
			heap.Set(inHeap[id], key)
			pile.Push(&Item[int]{Value: id}, key)
			continue
		}
		want, wantKey := heap.Min()
		heap.Remove(inHeap[want])
		least := pile.MinKey()
		if got, key := pile.Pop(); got != want || key != wantKey || least != key || pile.Len() != heap.Len() {
			t.Fatalf("got %d at %v, want %d at %v", got, key, want, wantKey)
		}
	}
}
