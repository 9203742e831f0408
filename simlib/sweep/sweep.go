// Package sweep runs a function at many points, on all cores, and gathers the
// results in a dataframe.
//
//	space := sweep.Grid(sweep.Range("n", 256, 4096, 256), sweep.Values("device", "cpu", "gpu"))
//	result, err := sweep.Run(ctx, space, simulate, nil)
//
// The rows are in the order of the points, and each run has its own seed, so the
// result does not depend on the number of workers.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"gpusim/simlib/display"
)

// Settings adjusts a sweep. Nil, or any zero field, means the default.
type Settings struct {
	// Repeats is the number of runs at each point, each with its own seed. The default is 1.
	Repeats int
	// Seed chooses a sample's points and every run's seed.
	Seed uint64
	// Workers is the number of runs at a time. The default is one for each core.
	Workers int
	// Timeout limits each run. The default is no limit.
	Timeout time.Duration
	// Outputs names the columns of a function that returns one value, where the
	// default is "value", or a []float64. End a name with its unit: "time_s".
	Outputs []string
}

// maxWorkers is far above any count of cores, and suits functions that mostly wait.
const maxWorkers = 10_000

func (s *Settings) withDefaults(points int) (Settings, error) {
	var c Settings
	if s != nil {
		c = *s
	}
	c.Repeats, c.Workers = cmp.Or(c.Repeats, 1), cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
	switch {
	case c.Repeats < 1 || c.Repeats > maxRuns/points:
		return c, fmt.Errorf("sweep: Repeats is %d: give from 1 to %d, as a sweep has at most %d runs", c.Repeats, maxRuns/points, maxRuns)
	case c.Workers < 1 || c.Workers > maxWorkers:
		return c, fmt.Errorf("sweep: Workers is %d: give from 1 to %d, or 0 for all cores", c.Workers, maxWorkers)
	case c.Timeout < 0 || c.Timeout > 0 && c.Timeout < time.Millisecond:
		return c, fmt.Errorf("sweep: Timeout is %v: give at least a millisecond, as in 30*time.Second, or 0 for no limit", c.Timeout)
	}
	return c, nil
}

// Run calls f at every point of the space, from several goroutines at once.
//
// What f returns becomes columns. It may be a number, a string or a bool; a struct
// of those, as in [frame.FromStructs]; a map[string]float64; or a []float64,
// named by [Settings].Outputs.
//
// A run that returns an error, panics or passes its time limit becomes a row with
// that error and no outputs, and the sweep goes on. Go cannot stop a function from
// outside, so a long f should return once its context is done.
//
// If ctx is cancelled, Run returns at once, with both the finished rows and an
// error that wraps the context's.
func Run[R any](ctx context.Context, space Space, f func(context.Context, Point) (R, error), settings *Settings) (*Result, error) {
	if err := space.Err(); err != nil {
		return nil, err
	}
	if f == nil {
		return nil, errors.New("sweep: the function is nil")
	}
	s, err := settings.withDefaults(space.size)
	if err != nil {
		return nil, err
	}
	p := space.plan(s.Seed, s.Repeats)
	out, err := newOutputs[R](p, s.Outputs)
	if err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	start := time.Now()
	ctx, bar := display.Progress(ctx, "sweep", p.runs())
	defer bar.Done()
	book := newLedger[R](p.runs(), bar)
	strays, stopped := runLocally(ctx, job[R]{p, f, out}, s, book)
	result, err := book.result(p, out)
	if err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	result.Elapsed = time.Since(start)
	if strays > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%d of the runs given up on had not returned, and may still use a core: have the function return when its ctx is done", strays))
	}
	if result.Unfinished > 0 {
		return result, fmt.Errorf("sweep: stopped after %d of %d runs, whose rows are in the result: %w", p.runs()-result.Unfinished, p.runs(), stopped)
	}
	return result, nil
}

// A job is what there is to run.
type job[R any] struct {
	plan *plan
	f    func(context.Context, Point) (R, error)
	out  *outputs[R]
}

// A ledger records each run's outcome, once. Whatever does the runs writes it, and
// the result is made from it alone.
type ledger[R any] struct {
	values []R
	errors map[int]string
	done   []bool
	left   int
	bar    *display.Bar
}

func newLedger[R any](runs int, bar *display.Bar) *ledger[R] {
	return &ledger[R]{make([]R, runs), map[int]string{}, make([]bool, runs), runs, bar}
}

// record ignores a second outcome of a run. The failure is empty for a success.
func (l *ledger[R]) record(run int, value R, failure string) {
	if l.done[run] {
		return
	}
	if failure == "" {
		l.values[run] = value
	} else {
		l.errors[run] = failure
	}
	l.done[run] = true
	l.left--
	l.bar.Add(1)
}
