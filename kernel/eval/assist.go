package eval

import (
	"context"
	"log"
	"strings"
	"time"

	"gpusim/kernel/jupyter"
)

// assist runs a query on half-written code, if the cache is ready or nearly so.
// A fault in it costs the user only the answer.
func (s *Session) assist(query func()) {
	ctx, cancel := context.WithTimeout(s.life, time.Second)
	defer cancel()
	if s.Ready(ctx, nil) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if r := recover(); r != nil {
			log.Print(internalError(r))
		}
	}()
	query()
}

// Complete implements [jupyter.Kernel].
func (s *Session) Complete(code string, cursor int) (matches []jupyter.Match, start, end int) {
	start = strings.LastIndexByte(code[:cursor], '\n') + 1
	if line := code[start:cursor]; strings.HasPrefix(line, "%") && !strings.ContainsAny(line, " \t") {
		for _, name := range magicNames {
			if strings.HasPrefix(name, line) {
				matches = append(matches, jupyter.Match{Text: name, Kind: "magic"})
			}
		}
		return matches, start, cursor
	}
	start = cursor
	s.assist(func() {
		completions, from := s.notebook.Complete(code, cursor)
		start = from
		for _, c := range completions {
			matches = append(matches, jupyter.Match{Text: c.Name, Kind: jupyterKinds[c.Kind], Signature: c.Type})
		}
	})
	return matches, start, cursor
}

// jupyterKinds gives the names for which JupyterLab has badges.
var jupyterKinds = map[string]string{"func": "function", "type": "class", "var": "instance", "const": "instance", "package": "module", "keyword": "keyword"}

// Inspect implements [jupyter.Kernel].
func (s *Session) Inspect(code string, cursor int) (text string) {
	s.assist(func() { text = s.notebook.Help(code, cursor) })
	return text
}

// IsComplete implements [jupyter.Kernel].
func (s *Session) IsComplete(code string) string {
	status := "unknown"
	s.assist(func() { status = string(s.notebook.Completeness(code)) })
	return status
}
