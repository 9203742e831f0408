package eval

import (
	"context"
	"time"

	"gpusim/kernel/runner/protocol"
	"gpusim/kernel/toolchain"
)

// answer serves a sweep, which may be on a goroutine that has outlasted its cell.
func (s *Session) answer(st *state, q protocol.Question) {
	var reply protocol.Reply
	defer func() {
		if r := recover(); r != nil {
			reply = protocol.Reply{Err: internalError(r).Error()}
		}
		reply.ID = q.ID
		st.runner.send(protocol.Request{Op: protocol.Answer, Reply: &reply})
	}()
	if q.Build == nil {
		reply = st.gather(q)
	} else if path, err := s.buildProgram(st, q); err != nil {
		reply.Err = err.Error()
	} else {
		reply.Path = path
	}
}

func (st *state) gather(q protocol.Question) protocol.Reply {
	st.mu.Lock()
	defer st.mu.Unlock()
	reply := st.notebook.Gather(q, st.workspace.IsAdded)
	reply.Code += st.workspace.Fingerprint(reply.Program.Imports)
	return reply
}

func (st *state) program(p *protocol.Program) (*toolchain.Program, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.workspace.Program(p.Source, p.Imports)
}

// buildProgram goes on after an interrupt, so that Go's cache is warm for the next try.
func (s *Session) buildProgram(st *state, q protocol.Question) (string, error) {
	program, err := st.program(q.Build)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	go func() {
		select {
		case <-st.runner.dead:
			cancel()
		case <-ctx.Done():
		}
	}()
	defer time.AfterFunc(10*time.Second, func() {
		s.out.say("stderr", "Compiling the program for the workers, which can take a minute the first time.")
	}).Stop()
	st.building.Lock()
	defer st.building.Unlock()
	return program.Build(ctx, q.Platform)
}
