package jupyter

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"time"
	"unicode/utf8"

	"gpusim/kernel/ipynb"
)

// A request holds the fields of every request on the shell channel.
type request struct {
	Code         string
	Cursor       int `json:"cursor_pos"`
	Silent       bool
	StoreHistory bool   `json:"store_history"`
	AllowStdin   bool   `json:"allow_stdin"`
	StopOnError  bool   `json:"stop_on_error"`
	Comm         string `json:"comm_id"`
	historyQuery
}

func (s *Server) shell(ctx context.Context, m *message) {
	req := request{StoreHistory: true, StopOnError: true}
	if err := json.Unmarshal(m.content, &req); err != nil {
		log.Printf("gpusim: dropped a malformed %s: %v", m.Type, err)
		return
	}
	switch m.Type {
	case "kernel_info_request", "shutdown_request", "interrupt_request":
		s.control(m)
	case "execute_request":
		s.execute(ctx, m, req)
	case "comm_open": // there are no comm targets, and a widget manager waits to be told so
		s.answer(m, func() ipynb.Bundle {
			s.publish(m, "comm_close", ipynb.Bundle{"comm_id": ipynb.Encode(req.Comm), "data": emptyObject})
			return nil
		})
	default:
		s.answer(m, func() ipynb.Bundle { return s.query(m.Type, req) })
	}
}

func (s *Server) query(msgType string, req request) ipynb.Bundle {
	cursor := byteOffset(req.Code, req.Cursor)
	switch msgType {
	case "complete_request":
		return s.complete(req.Code, cursor)
	case "inspect_request":
		help, data := s.kernel.Inspect(req.Code, cursor), ipynb.Bundle{}
		if help != "" {
			data["text/plain"] = ipynb.Encode(help)
		}
		return ipynb.Bundle{"found": ipynb.Encode(help != ""), "data": ipynb.Encode(data), "metadata": emptyObject}
	case "is_complete_request":
		status := s.kernel.IsComplete(req.Code)
		reply := ipynb.Bundle{"status": ipynb.Encode(status)}
		if status == "incomplete" {
			reply["indent"] = ipynb.Encode("")
		}
		return reply
	case "history_request":
		return ipynb.Bundle{"history": ipynb.Encode(s.history.find(req.historyQuery))}
	case "comm_info_request":
		return ipynb.Bundle{"comms": emptyObject}
	}
	return nil
}

var emptyObject = json.RawMessage("{}")

// byteOffset converts a cursor, which the protocol counts in code points.
func byteOffset(code string, cursor int) int {
	for offset := range code {
		if cursor <= 0 {
			return offset
		}
		cursor--
	}
	return len(code)
}

func (s *Server) complete(code string, cursor int) ipynb.Bundle {
	matches, start, end := s.kernel.Complete(code, cursor)
	start, end = utf8.RuneCountInString(code[:start]), utf8.RuneCountInString(code[:end])
	type typed struct {
		Match
		Start int `json:"start"`
		End   int `json:"end"`
	}
	texts, details := []string{}, []typed{}
	for _, m := range matches {
		texts, details = append(texts, m.Text), append(details, typed{m, start, end})
	}
	return ipynb.Bundle{
		"matches": ipynb.Encode(texts), "cursor_start": ipynb.Encode(start), "cursor_end": ipynb.Encode(end),
		"metadata": ipynb.Encode(map[string][]typed{"_jupyter_types_experimental": details}),
	}
}

func (s *Server) execute(ctx context.Context, m *message, req request) {
	s.awaitSubscriber()
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	s.mu.Lock()
	s.cancel = cancel
	s.mu.Unlock()

	var queued []*message
	s.answer(m, func() ipynb.Bundle {
		failure := s.kernel.Execute(running, s.begin(m, req))
		if failure == nil {
			return ipynb.Bundle{"execution_count": ipynb.Encode(s.count), "payload": json.RawMessage("[]"), "user_expressions": emptyObject}
		}
		reply := ipynb.Output{Type: ipynb.Failure, Error: failure}.Fields()
		if !req.Silent {
			s.publish(m, string(ipynb.Failure), reply)
			if req.StopOnError {
				queued = s.takeQueued()
			}
		}
		reply["status"], reply["execution_count"] = ipynb.Encode("error"), ipynb.Encode(s.count)
		return reply
	})
	for _, next := range queued {
		if next.Type == "execute_request" {
			s.answer(next, func() ipynb.Bundle { return ipynb.Bundle{"status": ipynb.Encode("aborted")} })
		} else {
			s.shell(ctx, next)
		}
	}
}

// begin counts and announces a cell.
func (s *Server) begin(m *message, req request) Execution {
	record := func(ipynb.Output) {}
	if !req.Silent {
		if req.StoreHistory {
			s.count++
			record = s.history.add(s.count, req.Code)
		}
		s.publish(m, "execute_input", ipynb.Bundle{"code": ipynb.Encode(req.Code), "execution_count": ipynb.Encode(s.count)})
	}
	e := Execution{Code: req.Code, Count: s.count, Output: func(o ipynb.Output) {
		if req.Silent {
			return
		}
		record(o)
		content := o.Fields()
		if len(o.Transient) > 0 {
			content["transient"] = ipynb.Encode(o.Transient)
		}
		s.publish(m, string(o.Type), content)
	}}
	if req.AllowStdin {
		e.Input = func(ctx context.Context) (string, error) { return s.input(ctx, m) }
	}
	return e
}

// awaitSubscriber spares the first cell's output from a client that is still connecting.
func (s *Server) awaitSubscriber() {
	for deadline := time.Now().Add(time.Second); s.count == 0 && s.iopub.each(func(*peer) {}) == 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

// takeQueued returns the requests that were sent before the client can have
// learnt of a failure. Run All sends its cells in a burst, which may not be over
// when a cell fails to compile, so the reply waits for a pause.
func (s *Server) takeQueued() []*message {
	var queued []*message
	for limit := time.After(time.Second); ; {
		select {
		case m := <-s.requests:
			queued = append(queued, m)
		case <-time.After(60 * time.Millisecond):
			return queued
		case <-limit:
			return queued
		}
	}
}

// input asks the client that sent parent for a line. Ctrl-D gives io.EOF.
func (s *Server) input(ctx context.Context, parent *message) (string, error) {
	select {
	case <-s.inputs: // the late answer to an earlier question
	default:
	}
	frames := s.codec.encode(parent.route, "input_request", parent, json.RawMessage(`{"prompt":"","password":false}`))
	asked := false
	s.stdin.each(func(p *peer) {
		if p.identity == parent.from.identity {
			p.send(frames)
			asked = true
		}
	})
	if !asked {
		return "", errors.New("the front end has no stdin channel")
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case m := <-s.inputs:
		var reply struct{ Value string }
		if err := json.Unmarshal(m.content, &reply); err != nil || reply.Value == "\x04" {
			return "", errors.Join(io.EOF, err)
		}
		return reply.Value, nil
	}
}
