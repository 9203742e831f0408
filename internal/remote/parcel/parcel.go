// Package parcel copies a value, and all that it refers to, into another process
// that has the same types.
//
// Unlike gob and JSON it changes nothing on the way: unexported fields, the
// difference between nil and empty, the capacities of slices, NaNs, cycles, and
// which pointers, slices and maps share memory all arrive as they were. What has
// no meaning elsewhere, such as a channel or an open file, is refused by name.
//
// Memory is sent as blocks, each an array of one type, and a pointer is a block
// and an offset. Both ends must therefore be 64-bit and little-endian. A parcel is
// trusted as its program is.
package parcel

import (
	"fmt"
	"net/url"
	"reflect"
	"runtime"
	"strings"
	"unsafe"
)

// version starts every parcel.
const version = 1

// maxSize bounds a parcel, of which every core of every worker holds a copy.
var maxSize uintptr = 1 << 30

// A Source gives names to the code that a value refers to. The receiver's table
// must have the same things under those names.
type Source interface {
	// Function names a function, or says why it cannot travel, in words that
	// follow "it holds".
	Function(f *runtime.Func) (string, error)
	// Type names a type that an interface holds, for which the table has a nil
	// pointer. With no name, the receiver looks through its program for the type.
	Type(t reflect.Type) (string, error)
	// Import asks for a package to be in the receiver's program.
	Import(path string)
	// Variables lists those that the code named so far uses. It only ever grows at the end.
	Variables() []Variable
}

// A Variable is a package-level variable, for which the table has a pointer.
type Variable struct {
	Name    string // as the user knows it
	Key     string // in the table
	Pointer any
	Changed bool // the code changes it
}

// What library packages have declared, in their init functions.
var (
	registered = map[string]any{}
	methods    = map[string]reflect.Value{}
	rebuilt    = map[reflect.Type]rebuilding{}
)

type rebuilding struct {
	field string
	mend  func(unsafe.Pointer) error
}

// Register lets a package's unexported functions travel. For a nil pointer it
// does the same for the type, which spares the receiver the rest of the package.
func Register(things ...any) {
	for _, thing := range things {
		if t := reflect.TypeOf(thing); t.Kind() == reflect.Func {
			registered[FunctionName(thing)] = thing
		} else {
			registered[typeName(t.Elem())] = thing
		}
	}
}

// RegisterMethod lets a method value travel, with its receiver. No other closure
// can, as nothing tells the types of what it has captured. Give it a function
// such as func(r T) F { return r.method }.
func RegisterMethod[T, F any](bind func(T) F) {
	methods[FunctionName(bind(*new(T)))] = reflect.ValueOf(bind)
}

// RegisterRebuilt leaves a field of T behind, for mend to make again on arrival.
// A T must only ever be held through a pointer.
func RegisterRebuilt[T any](field string, mend func(*T) error) {
	rebuilt[reflect.TypeFor[T]()] = rebuilding{field, func(p unsafe.Pointer) error { return mend((*T)(p)) }}
}

// FunctionName returns the runtime's name for a function.
func FunctionName(f any) string { return runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name() }

// SplitName divides the runtime's name for a function into its package's path and the rest.
func SplitName(name string) (path, rest string) {
	head, _, _ := strings.Cut(name, "[")
	start := strings.LastIndexByte(head, '/') + 1
	last, rest, _ := strings.Cut(name[start:], ".")
	last, _ = url.PathUnescape(last) // the linker escapes its dots
	return name[:start] + last, rest
}

func typeName(t reflect.Type) string { return fmt.Sprintf("%s %v", t.PkgPath(), t) }

// at returns the variable of type t at p, free of the limits on unexported fields.
func at(t reflect.Type, p unsafe.Pointer) reflect.Value { return reflect.NewAt(t, p).Elem() }

// addressOf returns the address of a copy of v.
func addressOf(v reflect.Value) unsafe.Pointer {
	c := reflect.New(v.Type())
	c.Elem().Set(v)
	return c.UnsafePointer()
}

// word is the one pointer that a pointer, a map or a function is.
func word(p unsafe.Pointer) *unsafe.Pointer { return (*unsafe.Pointer)(p) }

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// isNumber reports whether a value is its bytes, with no padding.
func isNumber(t reflect.Type) bool { return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128 }

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }
