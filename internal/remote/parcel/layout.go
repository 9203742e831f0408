package parcel

import (
	"fmt"
	"reflect"
	"sync"
)

// bound describes, by typeName, the structs whose values mean nothing in another process.
var bound = map[string]string{
	"os os.File":                 "an open file: open it in the function",
	"os os.Process":              "a process: start it in the function",
	"net net.conn":               "a network connection: open it in the function",
	"internal/poll poll.FD":      "an open file or connection: open it in the function",
	"context context.cancelCtx":  "a context: use the one that the function is given",
	"reflect reflect.rtype":      "a reflect.Type: get it in the function",
	"reflect reflect.Value":      "a reflect.Value: keep the value itself",
	"net/netip netip.addrDetail": "a netip.Addr: keep it as text",
	"time time.Timer":            "a timer: make it in the function",
	"time time.Ticker":           "a ticker: make it in the function",
}

// A layout is what reflection, which is slow, says of a struct.
type layout struct {
	fields  []field // that travel
	refusal string
}

type field struct {
	t      reflect.Type
	offset uintptr
	where  string // for messages
}

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{refusal: bound[typeName(t)]}
	for f := range t.Fields() {
		if f.Name != rebuilt[t].field && l.refusal == "" {
			l.fields = append(l.fields, field{f.Type, f.Offset, fmt.Sprintf(", in the field %s of a %v,", f.Name, t)})
		}
	}
	layouts.Store(t, l)
	return l
}
