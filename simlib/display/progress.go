package display

import (
	"context"
	"crypto/rand"
	"fmt"
	"html"
	"sync"
	"sync/atomic"
	"time"
)

// A bar first appears after one period, so quick calls show none.
const barPeriod = 400 * time.Millisecond

// A Bar shows how far a long call has come. A nil Bar does nothing.
type Bar struct {
	label string
	total int64
	steps atomic.Int64
	start time.Time
	sink  Sink

	mu    sync.Mutex
	timer *time.Timer
	id    string // empty until shown
	done  bool
}

type insideBar struct{}

// Progress starts a bar for total steps, or for an unknown number if total is 0.
// Pass the returned context to the steps: bars started with it are silent, so a
// sweep of fits shows one bar. Call Done when the work ends.
func Progress(ctx context.Context, label string, total int) (context.Context, *Bar) {
	s := sink.Load()
	if s == nil || ctx.Value(insideBar{}) != nil {
		return ctx, nil
	}
	b := &Bar{label: label, total: int64(total), start: time.Now(), sink: *s}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.timer = time.AfterFunc(barPeriod, b.tick)
	return context.WithValue(ctx, insideBar{}, true), b
}

// Add counts n finished steps. It is cheap, and safe from any goroutine.
func (b *Bar) Add(n int) {
	if b != nil {
		b.steps.Add(int64(n))
	}
}

// Done replaces the bar, if it was shown, with a line that gives the time taken.
func (b *Bar) Done() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.timer.Stop()
	if b.id != "" && !b.done {
		b.send(Text(fmt.Sprintf("%s in %.1f s", b.count(), time.Since(b.start).Seconds())))
	}
	b.done = true
}

func (b *Bar) tick() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done {
		return
	}
	text, attributes := b.count(), ""
	if n := b.steps.Load(); n > 0 && n <= b.total {
		left := time.Since(b.start).Seconds() * float64(b.total-n) / float64(n)
		text += fmt.Sprintf(", about %.0f s left", left)
		attributes = fmt.Sprintf(` value="%d" max="%d"`, n, b.total)
	}
	b.send(MakeData3(MIMETypeHTML, text,
		"<div "+noMath+"><progress"+attributes+"></progress> "+html.EscapeString(text)+"</div>"))
	b.timer.Reset(barPeriod)
}

func (b *Bar) count() string {
	if b.total > 0 {
		return fmt.Sprintf("%s: %d of %d", b.label, b.steps.Load(), b.total)
	}
	return fmt.Sprintf("%s: %d", b.label, b.steps.Load())
}

func (b *Bar) send(d Data) {
	update := b.id != ""
	if !update {
		b.id = rand.Text()
	}
	d.Transient = MIMEMap{"display_id": b.id}
	b.sink(d, update)
}
