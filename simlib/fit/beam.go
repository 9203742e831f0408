package fit

import (
	"context"
	"math"
	"slices"
)

const (
	// maxThresholds is the number of places along an input at which a change of
	// regime is first tried. The best is then moved to its neighbours.
	maxThresholds = 16
	// window is how far behind the best, in nats, a guess is still of interest.
	window = 12
)

type idSet [maxParts]int32

func setOf(ids []int) idSet {
	var set idSet
	for k, id := range ids {
		set[k] = int32(id) + 1
	}
	slices.Sort(set[:len(ids)])
	return set
}

// A hunt is a best-first search over sums of terms, under one judge. From each
// promising guess it tries adding a term, and replacing or removing each term.
type hunt struct {
	*judge
	*catalogue
	maxTerms int
	guesses  []guess // the best so far, in order
	misses   float64 // the least that any guess has paid for visible misses
	seen     map[idSet]bool
	extended map[idSet]bool
	visited  map[idSet]bool
}

// A catalogue lists the terms worth trying, and remembers the lists.
type catalogue struct {
	simple, strays []int
	kin, regimes   map[int][]int
	beyond         [][]float64 // inputs larger than any measured
}

func newCatalogue(s *sample) *catalogue {
	c := &catalogue{kin: map[int][]int{}, regimes: map[int][]int{}}
	for _, t := range simpleTerms(len(s.XNames)) {
		c.simple = append(c.simple, s.id(t))
	}
	slices.Sort(c.simple)
	c.simple = slices.Compact(c.simple)
	for i := range s.Y {
		c.strays = append(c.strays, s.id(term{kind: stray, at: float64(i)}))
	}
	for j, levels := range s.levels {
		for _, corner := range [][]float64{s.X[0], s.X[len(s.X)-1]} {
			for _, times := range []float64{4, 100} {
				largest := levels[len(levels)-1]
				c.beyond = append(c.beyond, with(corner, j, largest+(times-1)*math.Abs(largest)))
			}
		}
	}
	return c
}

// relatives returns the terms that differ from one in a single factor or in the
// place of its threshold.
func (h *hunt) relatives(id int) []int {
	if ids, ok := h.kin[id]; ok {
		return ids
	}
	var terms []term
	switch t := h.terms[id]; t.kind {
	case plain:
		for j := range h.XNames {
			if terms = append(terms, t.refinements(j)...); len(h.XNames) > 1 {
				terms = append(terms, t.variants(j)...)
			}
		}
	case jump, bend:
		levels := h.levels[t.input]
		at, _ := slices.BinarySearch(levels, t.at)
		reach := len(levels)/maxThresholds + 2
		for k := at - reach; k <= at+reach; k++ {
			terms = append(terms, h.changes(t, int(t.input), k)...)
		}
	}
	var ids []int
	for _, t := range terms {
		ids = append(ids, h.id(t))
	}
	h.kin[id] = ids
	return ids
}

// changes returns t as a jump and as bends after level k of input j. Each regime
// must hold a few levels, or it would only excuse a stray point.
func (h *hunt) changes(t term, j, k int) []term {
	levels := h.levels[j]
	if k < 1 || k >= len(levels)-2 {
		return nil
	}
	t.kind, t.input, t.at = jump, int16(j), roundBetween(levels[k], levels[k+1])
	terms := []term{t}
	if t.kind = bend; levels[0] > 0 && t.factors[j].power >= whole {
		terms = append(terms, t)
		t.at = levels[k]
		terms = append(terms, t)
	}
	return terms
}

// regimesOf returns the changes of regime in a term's coefficient, and the onsets
// of the next higher power.
func (h *hunt) regimesOf(id int) []int {
	ids, ok := h.regimes[id]
	if t := h.terms[id]; !ok && t.kind == plain {
		for j, levels := range h.levels {
			steeper := t
			steeper.factors[j].power += whole
			for k := len(levels) - 3; k >= 1; k -= len(levels)/maxThresholds + 1 {
				for _, u := range append(h.changes(t, j, k), h.changes(steeper, j, k)...) {
					ids = append(ids, h.id(u))
				}
			}
		}
		h.regimes[id] = ids
	}
	return ids
}

// try scores the parent with each of the terms that may join it.
func (h *hunt) try(parent []int, extra []int) {
	var terms, changes, strays int
	for _, id := range parent {
		switch h.terms[id].kind {
		case stray:
			strays++
		case plain:
			terms++
		default:
			terms, changes = terms+1, changes+1
		}
	}
	m := len(h.Y)
	if len(parent) == maxParts || len(parent)+1 > max(m-2, 1) {
		return
	}
	lists := [][]int{extra}
	if key := setOf(parent); !h.extended[key] {
		h.extended[key] = true
		if terms < h.maxTerms {
			lists = append(lists, h.simple)
		}
		if terms > 0 && strays < (m+2)/7 {
			lists = append(lists, h.strays)
		}
		for _, id := range parent {
			if terms < h.maxTerms && changes < m/6 {
				lists = append(lists, h.regimesOf(id))
			}
		}
	} else if len(extra) == 0 {
		return
	}
	b, ok := h.factorise(parent, h.column, h.target)
	if !ok {
		return
	}
	for _, ids := range lists {
		for _, id := range ids {
			if g, ok := h.extend(b, id, h.column(id), h.limit()-h.misses); ok {
				h.keep(g)
			}
		}
	}
}

// beamWidth is the number of guesses that a hunt keeps.
const beamWidth = 16

func (h *hunt) limit() float64 {
	if len(h.guesses) < beamWidth {
		return math.Inf(1)
	}
	return h.guesses[beamWidth-1].score
}

func (h *hunt) keep(g guess) {
	key := setOf(g.ids)
	if h.seen[key] {
		return
	}
	h.seen[key] = true
	g.surcharge = h.surcharge(g)
	if g.score += g.surcharge; g.score > h.limit()-h.misses {
		return
	}
	gain, misses := g.understated()
	h.misses = min(h.misses, misses)
	g.score += gain + misses
	at, _ := slices.BinarySearchFunc(h.guesses, g, byScore)
	h.guesses = slices.Insert(h.guesses, at, g)
	h.guesses = h.guesses[:min(len(h.guesses), beamWidth)]
}

// run searches until it has looked around the best guesses, or around steps of them.
func (h *hunt) run(ctx context.Context, steps int, seeds []guess) []guess {
	h.seen, h.extended, h.visited = map[idSet]bool{}, map[idSet]bool{}, map[idSet]bool{}
	h.misses = 1e9
	constant := h.id(term{})
	h.try(nil, nil)
	h.try([]int{constant}, nil)
	// A sum of two powers looks at first like one power between them, which would
	// lead a greedy search astray. So start from each common term too.
	for _, id := range h.simple {
		if id != constant && h.prices[id] <= termPrice+crowdPrice*math.Log(float64(len(h.XNames))) && h.maxTerms > 1 && ctx.Err() == nil {
			h.try([]int{id}, nil)
			h.try([]int{constant, id}, nil)
		}
	}
	for _, g := range seeds {
		last := len(g.ids) - 1
		h.try(g.ids[:last], g.ids[last:])
	}
	for ; steps > 0 && ctx.Err() == nil; steps-- {
		next := slices.IndexFunc(h.guesses, func(g guess) bool { return !h.visited[setOf(g.ids)] })
		if next < 0 {
			break
		}
		ids := h.guesses[next].ids
		h.visited[setOf(ids)] = true
		h.try(ids, nil)
		for k, id := range ids {
			rest := slices.Delete(slices.Clone(ids), k, k+1)
			h.try(rest, h.relatives(id))
			if last := len(rest) - 1; last >= 0 && !h.seen[setOf(rest)] {
				h.try(rest[:last], rest[last:])
			}
		}
	}
	return h.guesses
}
