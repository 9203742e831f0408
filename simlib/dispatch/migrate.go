package dispatch

import (
	"fmt"
	"slices"
)

const (
	// reviewJobs is how many jobs a dispatcher reviews in a period. Without a bound the
	// cost of an overloaded run would be quadratic.
	reviewJobs = 32
	// A run may take so many reviews, and so many more for each job.
	maxReviews, maxReviewsPerJob = 5_000_000, 5000
)

func (j *job) awaitReview() {
	r := j.run
	r.mostWaiting = max(r.mostWaiting, j.origin.waiting)
	j.wake(r.sim.Now() + r.Migrate*max(1, float64(j.origin.waiting)/reviewJobs))
}

func (j *job) stopReviews() {
	if j.reviewed {
		j.reviewed = false
		j.origin.waiting--
	}
}

// movable leaves out a copy whose files are still travelling: on congested links a
// job could otherwise start its delivery afresh for ever.
func (p *part) movable() bool { return p.here && p.Waiting() }

// review searches again, and moves the worst-placed copy if that gains enough.
func (j *job) review() {
	r := j.run
	if r.reviews++; r.reviews > maxReviews+maxReviewsPerJob*int(r.arrived) {
		r.sim.Fail(fmt.Errorf("jobs wait for thousands of Migrate's periods of %g s: make it longer", r.Migrate))
	}
	if j.awaitReview(); !slices.ContainsFunc(j.parts, (*part).movable) {
		return
	}
	j.survey(j.spec.Cores, up)
	best := r.cheapest()
	if best < 0 {
		return
	}
	var worst *part
	most := r.Threshold
	for _, p := range j.parts {
		if gain := r.costs[r.find(p.site)] - r.costs[best]; p.movable() && gain > most {
			worst, most = p, gain
		}
	}
	if worst != nil {
		j.out.Moves++
		j.withdraw(worst)
		j.copyTo(&r.sites[r.candidates[best].site])
	}
}

// find returns a site's place among the candidates.
func (r *run) find(s *site) int {
	i := 0
	for int(r.candidates[i].site) != s.index {
		i++
	}
	return i
}
