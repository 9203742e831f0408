package dispatch

import (
	"math"

	"gpusim/simlib/batch"
	"gpusim/simlib/des"
	"gpusim/simlib/internal/sched"
)

// A broker is the one dispatcher of [Central].
type broker struct {
	run       *run
	backlog   sched.Backlog
	timer     *des.Timer
	due, last float64 // the times of its next pass and its last
	freedAt   float64
}

func newBroker(r *run) *broker {
	b := &broker{run: r, due: math.Inf(1), last: -1, freedAt: -1}
	pass := b.pass
	b.timer = r.sim.NewTimer(func() { r.sim.Settle(pass) })
	return b
}

func (b *broker) take(j *job) {
	r := b.run
	switch {
	case j.spec.Cores <= r.room(j.origin, down):
		p := &part{job: j}
		p.Owner, p.Cores = p, j.spec.Cores
		b.backlog.Push(&p.Entry)
		b.wake(b.after(r.sim.Now()))
	case j.spec.Cores <= r.room(j.origin, gone):
		j.leave(batch.Failed, stranded)
	default:
		j.leave(batch.Rejected, tooWide)
	}
}

// after returns the time of the first pass after t.
func (b *broker) after(t float64) float64 {
	if period := b.run.Rule.period; period > 0 {
		return nextEpoch(t, period)
	}
	return t
}

// from returns the time of the first pass that can see what is known from time t on.
func (b *broker) from(t float64) float64 {
	if period := b.run.Rule.period; period > 0 && t > b.last && epoch(t, period)*period == t {
		return t
	}
	return b.after(t)
}

// wake asks for a pass. There are none while nothing changes, so idle time is free.
func (b *broker) wake(at float64) {
	if b.backlog.Len() > 0 && at < b.due {
		b.due = at
		b.timer.Set(at)
	}
}

// freed tells the broker, if there is one, that cores have become idle.
func (b *broker) freed() {
	if b != nil {
		b.freedAt = b.run.sim.Now()
		b.wake(b.from(b.freedAt))
	}
}

// spare returns the broker's idea of a site's idle cores.
func (b *broker) spare(s *site) int {
	switch {
	case s.state != up:
		return 0
	case b.run.Refresh == 0:
		return s.queue.Spare()
	}
	b.run.publish(s)
	return s.seen.spare
}

func (b *broker) pass() {
	r, now := b.run, b.run.sim.Now()
	b.due, b.last = math.Inf(1), now
	for sent := 0; b.backlog.Len() > 0; sent++ {
		if sent > 0 && sent == r.Rule.chunk {
			b.wake(b.after(now))
			return
		}
		most := 0
		for i := range r.sites {
			most = max(most, b.spare(&r.sites[i]))
		}
		e := b.backlog.First(most)
		if e == nil {
			break
		}
		b.backlog.Remove(e)
		b.send(e.Owner.(*part).job)
	}
	if r.Refresh > 0 && epoch(b.freedAt, r.Refresh) == epoch(now, r.Refresh) {
		b.wake(b.from(nextEpoch(now, r.Refresh)))
	}
}

func (b *broker) send(j *job) {
	r := b.run
	all := r.candidates[:0]
	for _, i := range j.origin.known {
		if s := &r.sites[i]; b.spare(s) >= j.spec.Cores {
			_, limit := j.times(s.Speed)
			all = append(all, Candidate{Run: limit, site: int32(i)})
		}
	}
	j.forecastDelivery(all)
	best := &all[0]
	for i := range all {
		if c := &all[i]; c.Delivery+c.Run < best.Delivery+best.Run {
			best = c
		}
	}
	s := &r.sites[best.site]
	s.seen.spare -= j.spec.Cores // it remembers what it has sent
	j.copyTo(s)
}

// strand fails the jobs that no site is left to run.
func (b *broker) strand() {
	room := b.run.room(&b.run.sites[0], down)
	for e := range b.backlog.All() {
		if e.Cores > room {
			b.backlog.Remove(e)
			e.Owner.(*part).job.leave(batch.Failed, stranded)
		}
	}
}
