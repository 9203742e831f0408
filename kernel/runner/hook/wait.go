package hook

import (
	"iter"
	"time"
)

// Stopped returns the channel that a select waits on beside its own.
func Stopped() <-chan struct{} { return mine().stop }

// Receive is <-c.
func Receive[T any](c <-chan T) T {
	v, _ := ReceiveOK(c)
	return v
}

// ReceiveOK is v, ok = <-c.
func ReceiveOK[T any](c <-chan T) (v T, ok bool) {
	if Stopping != 0 {
		Poll()
	}
	select {
	case v, ok = <-c:
		return v, ok
	default:
	}
	select {
	case v, ok = <-c:
	case <-Stopped():
		exit()
	}
	return v, ok
}

// Sender returns a function that does c <- v. A function of both could not infer
// T where v is merely assignable to it.
func Sender[T any](c chan<- T) func(v T) {
	return func(v T) {
		select {
		case c <- v:
			return
		default:
		}
		select {
		case c <- v:
		case <-Stopped():
			exit()
		}
	}
}

// Range is range c.
func Range[T any](c <-chan T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			if v, ok := ReceiveOK(c); !ok || !yield(v) {
				return
			}
		}
	}
}

// Sleep is time.Sleep.
func Sleep(d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-Stopped():
		exit()
	}
}
