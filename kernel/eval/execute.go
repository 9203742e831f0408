package eval

import (
	"context"
	"fmt"
	"os"
	"time"

	"gpusim/kernel/cell"
	"gpusim/kernel/ipynb"
	"gpusim/kernel/jupyter"
	"gpusim/kernel/runner/protocol"
)

// An execution is one cell being run.
type execution struct {
	*Session
	ctx   context.Context
	input func(context.Context) (string, error)

	wall, cpu time.Duration // spent in the cell's own code
}

// Execute implements [jupyter.Kernel].
func (s *Session) Execute(ctx context.Context, e jupyter.Execution) (failure *ipynb.Error) {
	s.count.Store(int64(e.Count))
	s.out.begin(e.Output)
	defer s.out.finish()
	defer func() {
		if r := recover(); r != nil {
			failure = internalError(r)
		}
	}()
	x := &execution{Session: s, ctx: ctx, input: e.Input}
	if err := x.cell(&cell.Source{Count: e.Count, Text: e.Code}); err != nil {
		return describe(err)
	}
	return nil
}

func (x *execution) cell(src *cell.Source) error {
	if x.state != nil && x.runner.isDead() {
		return x.died("before this cell, which has not been run", x.runner.cause())
	}
	if err := x.readyForCell(x.ctx); err != nil {
		return err
	}
	if parameters, ok, err := papermillParameters(src.Text); err != nil {
		return err
	} else if ok {
		var warnings []string
		if src.Text, warnings, err = x.Assignments(parameters); err != nil {
			return err
		}
		for _, w := range warnings {
			x.out.say("stderr", "Warning: "+w)
		}
	}
	return x.segments(x.notebook.Split(src.All()), cell.Run)
}

func (x *execution) segments(all []cell.Segment, mode cell.Mode) error {
	for i, seg := range all {
		if err := x.Ready(x.ctx, nil); err != nil { // after %reset
			return err
		}
		var err error
		if !seg.Command {
			err = x.code(seg.Span, mode)
		} else if whole := wholeCellMagic(seg); whole != nil {
			return whole(x, all[i+1:])
		} else {
			err = x.command(seg.Span)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// code compiles and runs a span of Go. Until the runner has loaded it, nothing changes.
func (x *execution) code(span cell.Span, mode cell.Mode) error {
	st := x.state
	st.imports.ctx = x.ctx
	unit, pkg, err := st.translate(span, mode)
	if err != nil {
		return err
	}
	plugins, err := st.build(x.ctx, pkg)
	if err != nil {
		return st.buildError(err)
	}
	done, err := x.request(protocol.Request{Op: protocol.Run, Args: plugins, Stdin: x.input != nil})
	for _, path := range plugins {
		_ = os.Remove(path) // it stays loaded
	}
	if err != nil {
		return err
	}
	if f := done.Failure; f != nil && f.Name == protocol.LoadFailed {
		return x.died("while loading this cell", f.Message)
	}
	st.mu.Lock()
	notes := st.notebook.Commit(unit, done.Steps, done.Failure == nil)
	st.mu.Unlock()
	for _, note := range notes {
		x.out.say("stderr", "Note: "+note)
	}
	return st.runError(done.Failure)
}

func (st *state) translate(span cell.Span, mode cell.Mode) (*cell.Unit, cell.Package, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	unit, err := st.notebook.Translate(span, mode)
	if err != nil {
		return nil, cell.Package{}, err
	}
	return unit, unit.Package(), nil
}

func (st *state) build(ctx context.Context, pkg cell.Package) ([]string, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.workspace.Build(ctx, pkg)
}

// patience is how long an interrupted runner has to answer. It always does,
// unless it is stopped or its runtime is stuck.
const patience = 10 * time.Second

// request has the runner carry out r, and waits for its Done event.
func (x *execution) request(r protocol.Request) (protocol.Event, error) {
	runner := x.runner
	runner.send(r)
	asking, stopAsking := context.WithCancel(x.ctx)
	defer stopAsking()
	interrupted := x.ctx.Done()
	var stuck <-chan time.Time
	for {
		select {
		case e := <-runner.replies:
			if e.Kind == protocol.NeedInput {
				x.out.finish()
				go x.ask(asking, runner)
				continue
			}
			if e.Dir != "" {
				x.dir = e.Dir
			}
			x.wall, x.cpu = x.wall+e.Wall, x.cpu+e.CPU
			return e, nil
		case <-interrupted:
			runner.send(protocol.Request{Op: protocol.Interrupt})
			interrupted, stuck = nil, time.After(patience)
		case <-stuck:
			return protocol.Event{}, x.died("in this cell", "it did not answer the interrupt, and was killed")
		case <-x.life.Done():
			return protocol.Event{}, x.life.Err()
		case <-runner.dead:
			return protocol.Event{}, x.died("in this cell", runner.cause())
		}
	}
}

func (x *execution) ask(ctx context.Context, runner *process) {
	if x.input == nil {
		return
	}
	line, err := x.input(ctx)
	switch {
	case err == nil:
		runner.send(protocol.Request{Op: protocol.Input, Args: []string{line}})
	case ctx.Err() == nil:
		runner.send(protocol.Request{Op: protocol.Input})
	}
}

// died replaces the runner, and returns the error that tells the user.
func (x *execution) died(when, cause string) error {
	x.reset()
	return newError("runner died", fmt.Sprintf("the process that runs cells ended %s: %s.\n"+
		"A new one takes over. All variables, functions and types are gone: run the cells that declare them again.", when, cell.Demangle(cause)))
}

// shower returns the function that passes on a runner's outputs.
func (s *Session) shower(st *state) func(protocol.Event) {
	kinds := map[protocol.Kind]ipynb.OutputType{protocol.Display: ipynb.Display, protocol.Update: ipynb.Update, protocol.Result: ipynb.Result}
	return func(e protocol.Event) {
		if e.Kind == protocol.Ask {
			go s.answer(st, *e.Question)
			return
		}
		if e.Kind == protocol.Background {
			s.out.write("stderr", []byte("In a goroutine, "+st.runError(e.Failure).Error()+"\n"))
			return
		}
		s.out.show(ipynb.Output{Type: kinds[e.Kind], Data: e.Data, Metadata: e.Metadata, Transient: e.Transient, Count: int(s.count.Load())})
	}
}
