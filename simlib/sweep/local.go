package sweep

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

// maxStrays bounds the runs that ignore their time limit, each of which holds a
// goroutine and perhaps a core.
const maxStrays = 1000

// A pool does a sweep's runs on this machine. Its workers take one run at a time,
// so that slow runs do not hold up others. A worker whose run is given up on is
// replaced, and ends when that run returns.
type pool[R any] struct {
	ctx  context.Context
	stop context.CancelCauseFunc
	job[R]
	timeout time.Duration

	mu     sync.Mutex
	book   *ledger[R]
	next   int
	busy   int // calls of f that have not returned
	strays int // those of them that are past their time limit
}

// runLocally fills the ledger. It returns how many calls of f are still going, and
// the reason for stopping if some runs are unfinished.
func runLocally[R any](ctx context.Context, j job[R], s Settings, book *ledger[R]) (strays int, stopped error) {
	inner, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &pool[R]{ctx: inner, stop: stop, job: j, timeout: s.Timeout, book: book}
	for range min(s.Workers, j.plan.runs()) {
		go w.work()
	}
	<-inner.Done()
	// Nothing is recorded from here on. Calls that heed their context get a moment to return.
	for deadline := time.Now().Add(50 * time.Millisecond); ; time.Sleep(time.Millisecond) {
		w.mu.Lock()
		strays = w.busy
		w.mu.Unlock()
		if strays == 0 || time.Now().After(deadline) {
			return strays, cmp.Or(ctx.Err(), context.Cause(inner))
		}
	}
}

func (w *pool[R]) work() {
	for {
		w.mu.Lock()
		run := w.next
		ended := run == w.plan.runs() || w.ctx.Err() != nil
		if !ended {
			w.next++
			w.busy++
		}
		w.mu.Unlock()
		if ended || !w.do(run) {
			return
		}
	}
}

// do does one run, and reports whether this worker is to take another.
func (w *pool[R]) do(run int) (more bool) {
	ctx := w.ctx
	var start time.Time
	if w.timeout > 0 {
		var cancel context.CancelFunc
		start = time.Now()
		ctx, cancel = context.WithTimeout(ctx, w.timeout)
		defer cancel()
		defer time.AfterFunc(w.timeout, func() { w.giveUp(run) }).Stop()
	}
	var value R
	failure, exited := "the function ended its goroutine without returning", true
	defer func() {
		if r := recover(); r != nil {
			failure, exited = describePanic(r), false
		}
		if w.timeout > 0 && time.Since(start) >= w.timeout { // the value may be cut short
			failure = w.late()
		}
		if more = w.finish(run, value, failure); more && exited {
			go w.work()
		}
	}()
	value, err := w.f(ctx, w.plan.point(run))
	if err == nil {
		err = w.out.admit(&value)
	}
	if err != nil {
		failure = cmp.Or(err.Error(), "an error with no message")
	} else {
		failure = ""
	}
	exited = false
	return true
}

func (w *pool[R]) late() string { return fmt.Sprintf("passed its time limit of %v", w.timeout) }

// finish records a call's outcome, and reports whether its worker is still wanted.
// What returns after an interrupt may be cut short, so it does not count.
func (w *pool[R]) finish(run int, value R, failure string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.busy--
	if w.ctx.Err() != nil {
		return false
	}
	if w.book.done[run] {
		w.strays--
		return false
	}
	if w.book.record(run, value, failure); w.book.left == 0 {
		w.stop(nil)
	}
	return true
}

func (w *pool[R]) giveUp(run int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() != nil || w.book.done[run] {
		return
	}
	var none R
	w.book.record(run, none, w.late())
	w.strays++
	switch {
	case w.book.left == 0:
		w.stop(nil)
	case w.strays > maxStrays:
		w.stop(fmt.Errorf("%d runs go on past their time limit: have the function return when its ctx is done", w.strays))
	default:
		go w.work()
	}
}

// describePanic gives a panic's value and the line that raised it.
func describePanic(r any) string {
	if m, ok := r.(misuse); ok {
		return string(m)
	}
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)]) // skips itself, this function and the deferred one
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf("panic at %s:%d: %v", filepath.Base(frame.File), frame.Line, r)
		}
	}
}
