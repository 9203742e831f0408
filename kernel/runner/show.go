package runner

import (
	"encoding/json"
	"fmt"

	"gpusim/kernel/runner/protocol"
	"gpusim/simlib/display"
)

// Show implements hook.Host.
func (r *runner) Show(values []any) {
	kind := protocol.Result
	for _, d := range display.Render(display.Values(values)) {
		r.show(kind, d)
		kind = protocol.Display
	}
}

// Display implements hook.Host.
func (r *runner) Display(x any) error { return display.Show(x) }

func (r *runner) sink(d display.Data, update bool) {
	if update {
		r.show(protocol.Update, d)
	} else {
		r.show(protocol.Display, d)
	}
}

func (r *runner) show(kind protocol.Kind, d display.Data) {
	r.output(protocol.Event{Kind: kind, Data: bundle(d.Data), Metadata: bundle(d.Metadata), Transient: bundle(d.Transient)})
}

func (r *runner) output(e protocol.Event) {
	r.showing.Lock()
	defer r.showing.Unlock()
	r.send(e)
	<-r.seen
}

// bundle encodes an output's forms. JSON gives []byte the base64 that Jupyter expects.
func bundle(forms display.MIMEMap) protocol.Bundle {
	b := protocol.Bundle{}
	for mimeType, form := range forms {
		encoded, err := json.Marshal(form)
		if err != nil {
			return bundle(display.Warnings(fmt.Sprintf("cannot show the %s form: %v", mimeType, err)).Data)
		}
		b[mimeType] = encoded
	}
	return b
}
