// Package hook is what the code generated for cells calls. Every cell links it,
// so it imports little, and leaves the heavy work to the runner's [Host].
//
// Go cannot stop a goroutine from outside. Cells therefore poll a flag in their
// loops, and wait on channels and timers through this package. A goroutine that
// belongs to an interrupted cell ends with runtime.Goexit, which runs its deferred
// calls and which user code cannot recover from.
//
// A goroutine belongs to the cell that started it, however indirectly. That is
// known from its profiler labels, the one thing that goroutines inherit.
package hook

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Flags that generated code reads without synchronisation, as a load in a loop
// must cost next to nothing. The compiler never moves a load out of a loop.
var (
	// Stopping is nonzero while loops must call Poll.
	Stopping uint32
	// Abandoned is nonzero once a cell has been given up in a call that may yet return.
	Abandoned uint32
)

// Ctx is the running cell's ctx.
var Ctx = context.Background()

// A Host does for cells what takes large packages.
type Host interface {
	Show(values []any)
	Display(x any) error
	// Panicked and Failed are told of a fault on the goroutine where it happened.
	Panicked(e *Execution, value any)
	Failed(e *Execution, err error)
	Timeit(loop func(n int))
}

var host Host

// SetHost must be called before any cell runs.
func SetHost(h Host) { host = h }

// An Execution is one run of a cell, with all the goroutines that it starts.
type Execution struct {
	stop      chan struct{}
	cancel    context.CancelFunc
	ctx       context.Context
	once      sync.Once
	abandoned atomic.Bool
	steps     atomic.Int64
}

var (
	executions sync.Map // by the address of their goroutines' labels
	current    atomic.Pointer[Execution]
	registered func()

	// exiting owns the goroutines that are running their deferred calls after a
	// stop, which no poll may cut short.
	exiting       = &Execution{}
	exitingLabels unsafe.Pointer
)

//go:linkname labels runtime/pprof.runtime_getProfLabel
func labels() unsafe.Pointer

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

// ReserveLabels takes the calling goroutine's labels to mark exiting goroutines.
func ReserveLabels() {
	exitingLabels = labels()
	executions.Store(exitingLabels, exiting)
}

// NewExecution starts an execution, which becomes the current one.
func NewExecution() *Execution {
	e := &Execution{stop: make(chan struct{})}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	current.Store(e)
	return e
}

// Enter makes the calling goroutine, which must have labels of its own, part of e.
func (e *Execution) Enter() {
	executions.Store(labels(), e)
	Ctx = e.ctx
}

// Stop cancels e's context and wakes its goroutines, to end at their next poll.
func (e *Execution) Stop() {
	e.once.Do(func() { close(e.stop) })
	e.cancel()
}

// Stopped returns a channel that Stop closes.
func (e *Execution) Stopped() <-chan struct{} { return e.stop }

// Abandon records that the notebook goes on without waiting for e.
func (e *Execution) Abandon() {
	e.abandoned.Store(true)
	atomic.StoreUint32(&Abandoned, 1)
}

// Steps returns how many steps of the cell are complete.
func (e *Execution) Steps() int { return int(e.steps.Load()) }

func (e *Execution) isStopped() bool {
	select {
	case <-e.stop:
		return true
	default:
		return false
	}
}

// mine returns the calling goroutine's execution. One with unknown labels, such
// as a timer's, counts as the current cell's.
func mine() *Execution {
	if e, ok := executions.Load(labels()); ok {
		return e.(*Execution)
	}
	return current.Load()
}

// Register is called by a cell's package as it is loaded.
func Register(run func()) { registered = run }

// Registered returns the function of the cell that was loaded last.
func Registered() func() { return registered }

// Poll ends the calling goroutine if its cell has been stopped.
//
//go:noinline
func Poll() {
	if mine().isStopped() {
		exit()
	}
}

func exit() {
	setLabels(exitingLabels)
	runtime.Goexit()
}

// Step records that the cell's first n steps are complete.
func Step(n int) {
	e := mine()
	e.steps.Store(max(int64(n), e.steps.Load()))
	Poll()
}

// Recover turns a panic into a failure of the goroutine's cell. It must be deferred.
func Recover() {
	if value := recover(); value != nil {
		host.Panicked(mine(), value)
	}
}
