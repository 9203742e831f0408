package sched

import (
	"math"
	"slices"
)

// A Profile is a cluster's free cores from some time on.
type Profile struct {
	steps []step // each holds until the next, and the last has every core
	// rising is set for a queue in which no job overtakes. The profile then begins
	// at the last start, after which cores are only given back.
	rising bool
}

type step struct {
	time float64
	free int
}

// reset makes the profile that of q's running jobs.
func (p *Profile) reset(q *Queue) {
	steps := append(p.steps[:0], step{q.now, q.idle})
	for e := range q.running.all {
		if last := &steps[len(steps)-1]; e.End <= last.time {
			last.free += e.Cores
		} else {
			steps = append(steps, step{e.End, last.free + e.Cores})
		}
	}
	p.steps = steps
}

// Copy makes p a copy of other.
func (p *Profile) Copy(other *Profile) {
	p.steps, p.rising = append(p.steps[:0], other.steps...), other.rising
}

// at returns the step that holds at time t, or the first.
func (p *Profile) at(t float64) int {
	low, high := 0, len(p.steps)
	if high == 1 || p.steps[1].time > t {
		return 0
	}
	for high-low > 1 {
		if mid := (low + high) / 2; p.steps[mid].time <= t {
			low = mid
		} else {
			high = mid
		}
	}
	return low
}

// trim forgets what lies before time t.
func (p *Profile) trim(t float64) {
	p.steps = slices.Delete(p.steps, 0, p.at(t))
	p.steps[0].time = max(p.steps[0].time, t)
}

// Wait returns how long from now a job would wait for its cores.
func (p *Profile) Wait(now float64, cores int, limit float64) float64 {
	return p.earliest(now, math.Inf(1), cores, limit) - now
}

// earliest returns the first start from now for a job that already has its cores
// from time held on, which is infinite for a new job. It may be later than held.
func (p *Profile) earliest(now, held float64, cores int, limit float64) float64 {
	steps := p.steps[p.at(now):]
	for i := 0; ; i++ {
		for steps[i].free < cores {
			i++
		}
		start := max(now, steps[i].time)
		if p.rising || start >= held {
			return start
		}
		until := min(end(start, limit), held)
		for i++; ; i++ {
			if i == len(steps) || steps[i].time >= until {
				return start
			}
			if steps[i].free < cores {
				break
			}
		}
	}
}

// book takes e's cores at its earliest start, and returns that.
func (p *Profile) book(now float64, e *Entry) float64 {
	start := p.earliest(now, math.Inf(1), e.Cores, e.Limit)
	if p.rising {
		p.trim(start)
	}
	p.add(start, end(start, e.Limit), -e.Cores)
	return start
}

// add changes the free cores between two times.
func (p *Profile) add(from, to float64, cores int) {
	first := p.split(from)
	last := p.split(to)
	for i := first; i < last; i++ {
		p.steps[i].free += cores
	}
	if first < last {
		p.merge(last)
		p.merge(first)
	}
}

// split returns the step that begins at time t, which it makes if need be.
func (p *Profile) split(t float64) int {
	i := p.at(t)
	if p.steps[i].time >= t {
		return i
	}
	p.steps = slices.Insert(p.steps, i+1, step{t, p.steps[i].free})
	return i + 1
}

func (p *Profile) merge(i int) {
	if i > 0 && p.steps[i].free == p.steps[i-1].free {
		p.steps = slices.Delete(p.steps, i, i+1)
	}
}
