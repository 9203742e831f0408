package hook

import (
	"maps"
	"sync"
)

var exposed = struct {
	sync.Mutex
	pointers map[int][]any
	latest   int
}{pointers: map[int][]any{}}

// Expose is called by a cell's package as it is loaded, with pointers to its
// variables and nil pointers of its types. Sweeps copy values through them.
func Expose(unit int, pointers ...any) {
	exposed.Lock()
	defer exposed.Unlock()
	exposed.pointers[unit], exposed.latest = pointers, unit
}

// Exposed returns each unit's pointers, and the unit that was loaded last.
func Exposed() (pointers map[int][]any, latest int) {
	exposed.Lock()
	defer exposed.Unlock()
	return maps.Clone(exposed.pointers), exposed.latest
}
