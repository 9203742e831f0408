package dispatch

import (
	"cmp"
	"math"
	"slices"
)

// span spreads a job over several sites, and reports whether it did. With a best
// single site, it does so only if idle cores are expected to finish the job sooner.
func (j *job) span(best []Candidate) bool {
	r, deadline := j.run, math.Inf(1)
	if len(best) > 0 {
		if best[0].Wait == 0 {
			return false
		}
		deadline = best[0].delay(r.Overlap) + best[0].Run
	}
	j.survey(1, up)
	allowed := r.candidates[:0]
	for i, c := range r.candidates {
		if !math.IsInf(r.costs[i], 1) {
			allowed = append(allowed, c)
		}
	}
	chosen := cover(allowed, j.spec.Cores)
	if chosen == nil && len(best) == 0 {
		for i := range allowed {
			allowed[i].spare = allowed[i].Cores
		}
		chosen = cover(allowed, j.spec.Cores)
	}
	delivery, run := 0.0, 0.0
	for _, c := range chosen {
		delivery, run = max(delivery, c.Delivery), max(run, c.Run)
	}
	if len(chosen) < 2 || delivery+run*r.Span >= deadline {
		return false
	}
	j.spans = true
	slices.SortFunc(chosen, func(a, b Candidate) int { return cmp.Compare(a.site, b.site) })
	for _, c := range chosen {
		j.newPart(&r.sites[c.site], c.spare)
	}
	for _, p := range j.parts {
		j.launch(p)
	}
	j.advance(j.parts[0])
	r.schedule()
	return true
}

// cover returns the fewest sites whose spare cores make up a number, with the last
// one's cut to fit, or nil.
func cover(sites []Candidate, cores int) []Candidate {
	slices.SortStableFunc(sites, func(a, b Candidate) int { return b.spare - a.spare })
	for i := range sites {
		if sites[i].spare >= cores {
			sites[i].spare = cores
			return sites[:i+1]
		}
		cores -= sites[i].spare
	}
	return nil
}
