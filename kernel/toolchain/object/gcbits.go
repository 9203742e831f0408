package object

import (
	"bytes"
	"crypto/sha256"
	"strings"
)

// DetachMasks gives a symbol of its own to each pointer mask whose address is taken in code.
//
// Go 1.26 compiles such an address, for dynamic linking, as a load from the global
// offset table. The linker packs all masks into one symbol, and then applies the mask's
// offset to the table's slot, so the code loads some unrelated word. The runtime does
// this for the frames of reflect.MakeFunc and of method values, which the collector
// would then scan with a wrong mask. The linker picks what to pack by name, so the name
// changes, and with it the hash by which equal masks are merged.
//
// The edit is made in place, in content, which must be what was given to [Parse].
func (f *File) DetachMasks(content []byte) {
	const packed, detached = "runtime.gcbits.", "runtime.gcmask."
	for _, s := range f.definitions {
		if !s.isText() {
			continue
		}
		for _, r := range s.relocs {
			if mask := f.definition(r.target); mask != nil && r.Size > 0 && strings.HasPrefix(mask.name, packed) {
				name := detached + mask.name[len(packed):]
				copy(content, bytes.ReplaceAll(content, []byte(mask.name), []byte(name)))
				sum := sha256.Sum256([]byte(name))
				copy(mask.hash, sum[:])
			}
		}
	}
}
