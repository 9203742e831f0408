package object

import (
	"crypto/sha256"
	"strings"
)

// UnifyItabs lets packages compiled with and without -linkshared be linked together.
//
// Each package that converts a type to an interface defines the method table for
// the pair, and the linker merges the copies by a hash of their content. That hash
// covers how other symbols are referred to, which -linkshared changes; two copies
// would then remain under one name. So the hash becomes that of the name.
//
// The edit is made in place, in the bytes that were given to [Parse].
func (f *File) UnifyItabs() {
	for _, s := range f.defs[hashSpace] {
		if strings.HasPrefix(s.name, "go:itab.") {
			sum := sha256.Sum256([]byte(s.name))
			copy(s.hash, sum[:])
		}
	}
}
