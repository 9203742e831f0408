package parse

import (
	"regexp"
	"strings"
)

var gscStart = regexp.MustCompile(`^[^\n]+\n(?:(?:u?int|double|float); ?)*(?:u?int|double|float)\r?\n`)

// tool returns the reader of a format that is not a plain table, or nil.
func (r *reader) tool(text, name string) func(string) (*table, error) {
	if gscStart.MatchString(strings.TrimLeft(text[:min(len(text), 1<<10)], " \t\r\n")) {
		return r.gsc
	}
	return nil
}

func (r *reader) toolTable(t *table) (*table, error) { return t, nil }
