package parcel

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"unsafe"
)

// An array is the memory that a variable, a pointer or a slice stands for.
type array struct {
	start   unsafe.Pointer
	element reflect.Type
	count   int
}

func (a array) from() uintptr { return uintptr(a.start) }
func (a array) size() uintptr { return uintptr(a.count) * a.element.Size() }
func (a array) to() uintptr   { return a.from() + a.size() }

// A block is an array that has been reached.
type block struct {
	array
	owner    string // whence, for messages
	variable bool
	key      string // of a variable, in the table; the root has none
	order    int    // in which it was reached
}

// merge joins the blocks that overlap, such as a matrix and a view of it, or a
// struct and a pointer to its field. It returns them in the order of their addresses.
func (e *encoder) merge() []block {
	all := slices.Clone(e.reached)
	slices.SortStableFunc(all, func(a, b block) int { return cmp.Compare(a.from(), b.from()) })
	var merged []block
	for len(all) > 0 {
		n, to := 1, all[0].to()
		for ; n < len(all) && all[n].from() < to; n++ {
			to = max(to, all[n].to())
		}
		group, from := all[:n], all[0].from()
		// Whatever else is in the group lies within elements of the largest type.
		b := slices.MaxFunc(group, func(a, b block) int {
			return cmp.Or(cmp.Compare(a.element.Size(), b.element.Size()), cmp.Compare(b.order, a.order))
		})
		if i := slices.IndexFunc(group, func(b block) bool { return b.variable }); i >= 0 {
			b = group[i]
		}
		if size := b.element.Size(); (to-from)%size != 0 || (b.from()-from)%size != 0 || b.variable && to-from != size {
			e.owner = b.owner
			e.refuse(fmt.Sprintf("memory that is used both as a %v and as something else: give it a copy", b.element))
		}
		b.start, b.count = group[0].start, int((to-from)/b.element.Size())
		b.order = slices.MinFunc(group, func(a, b block) int { return cmp.Compare(a.order, b.order) }).order
		merged, all = append(merged, b), all[n:]
	}
	return merged
}

// find returns the merged block that holds an array, or nil.
func (e *encoder) find(a array) *block {
	i := sort.Search(len(e.merged), func(i int) bool { return e.merged[i].to() > a.from() })
	if i == len(e.merged) || e.merged[i].from() > a.from() || e.merged[i].to() < a.to() {
		return nil
	}
	return &e.merged[i]
}
