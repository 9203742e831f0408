package sweep

import (
	"context"
	"reflect"
	"time"

	"gpusim/internal/remote"
	"gpusim/internal/remote/parcel"
)

// A task is a sweep as it goes to a worker. It is not generic, because the worker's
// program would not have that instance of it.
type task struct {
	plan    *plan
	f       any
	names   []string
	timeout time.Duration

	// These are made on the worker.
	job   *job[any]
	codec *codec
}

func init() { parcel.Register((*task)(nil)) }

// Do implements [remote.Task].
func (t *task) Do(ctx context.Context, run int, _ []byte) (o remote.Outcome, spent bool) {
	if t.job == nil {
		f := reflect.ValueOf(t.f)
		out, err := newOutputs[any](f.Type().Out(0), t.plan, t.names)
		if err != nil {
			return remote.Outcome{Failure: err.Error()}, false
		}
		t.codec, t.job = newCodec(out.t), &job[any]{plan: t.plan, out: out, timeout: t.timeout}
		t.job.f = func(ctx context.Context, p Point) (any, error) {
			results := f.Call([]reflect.Value{reflect.ValueOf(&ctx).Elem(), reflect.ValueOf(p)})
			err, _ := results[1].Interface().(error)
			return results[0].Interface(), err
		}
	}
	return t.job.attempt(ctx, run, t.codec)
}

// attempt does one run on a goroutine of its own, and reports whether that is still going.
func (j *job[R]) attempt(ctx context.Context, run int, c *codec) (o remote.Outcome, going bool) {
	ended := make(chan remote.Outcome, 1)
	go j.call(ctx, run, func(value R, failure string, _ bool) {
		if failure != "" {
			ended <- remote.Outcome{Failure: failure}
		} else {
			ended <- remote.Outcome{Value: c.encode(reflect.ValueOf(value))}
		}
	})
	var late <-chan time.Time
	if j.timeout > 0 {
		late = time.After(j.timeout + moment)
	}
	select {
	case o = <-ended:
		return o, false
	case <-late:
		return remote.Outcome{Failure: j.late()}, true
	case <-ctx.Done():
		return remote.Outcome{Failure: ctx.Err().Error()}, true
	}
}
