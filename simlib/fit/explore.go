package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	roughTolerance = 1e-3 // while looking for the right valley
	fineTolerance  = 1e-9 // at its bottom
)

// minimise is the default method. It descends from the start, looks along each
// constant for a better valley, and descends from scattered starts until some
// agree that there is none.
func (p *problem) minimise() trial {
	start := p.run(p.start())[0]
	if len(p.free) == 0 {
		return start
	}
	final := p.objective
	t := start
	if final.loss != Relative && t.ok() {
		// Relative error is linear in the model, and so the surest first guide.
		p.loss = Relative
		t, _ = p.descend(p.scored(t), roughTolerance)
	}
	if p.objective = final; final.loss == Robust {
		p.loss = meanLog
	}
	t = p.explore(best([]trial{p.scored(start), p.scored(t)}))
	if !t.ok() {
		return t
	}
	if final.loss == Robust {
		p.objective = objective{Robust, p.scatter(t)}
	}
	t, _ = p.descend(p.scored(t), fineTolerance)
	return p.restore(t, start.c)
}

// scatter estimates the standard deviation of the residuals at a least-absolute
// fit, which passes through as many points as it has constants.
func (p *problem) scatter(t trial) float64 {
	r := p.residuals(t.f)
	slices.SortFunc(r, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	return max(robustSD(r[min(len(p.free), len(r)-1):]), 1e-6)
}

func (p *problem) explore(t trial) trial {
	wanted, most := 2, 8 // starts that must find nothing better; starts in all
	if _, cheap := p.model.(*formula); cheap && len(p.data.Y) <= 2000 {
		wanted, most = 4, 24
	}
	if t.ok() {
		t = p.settle(p.descend(t, roughTolerance))
	}
	starts := p.run(p.scattered(2 * most)...)
	slices.SortStableFunc(starts, func(a, b trial) int { return cmp.Compare(a.cost, b.cost) })
	agreed := 0.0
	for _, start := range starts[:most] {
		if !start.ok() || agreed >= float64(wanted) || p.exhausted() {
			break
		}
		switch u, g := p.descend(start, roughTolerance); {
		case u.beats(t, 10*roughTolerance):
			t, agreed = p.settle(u, g), 0
		case t.beats(u, 0.05):
			agreed += 0.5 // another valley is less reassuring than the same one
		default:
			agreed++
		}
	}
	return t
}

// spread returns the value a share of the way across a constant's range. Where the
// range is open it reaches a factor of 1,000 beyond centre, with most values near.
func (c Constant) spread(centre, share float64) float64 {
	low, high := c.bounds()
	a, b := c.coordinate(low), c.coordinate(high)
	if finite(b - a) {
		return c.at(a + share*(b-a))
	}
	z := 2*share - 1
	if centre == 0 {
		centre = math.Copysign(1, high+low)
		if math.IsNaN(high + low) {
			centre = 1
		}
	}
	return c.at(c.coordinate(centre * math.Pow(1000, z*math.Abs(z))))
}

// scattered returns a Latin hypercube of n sets of constants.
func (p *problem) scattered(n int) [][]float64 {
	random := rand.New(rand.NewPCG(p.settings.Seed, 1))
	sets := make([][]float64, n)
	for k := range sets {
		sets[k] = p.start()
	}
	for _, j := range p.free {
		c := p.constants[j]
		for k, cell := range random.Perm(n) {
			sets[k][j] = c.spread(c.Value, (float64(cell)+random.Float64())/float64(n))
			if low, _ := c.bounds(); math.IsInf(low, -1) && random.IntN(4) == 0 {
				sets[k][j] = c.at(-sets[k][j])
			}
		}
	}
	return sets
}

// settle scans each constant in turn and descends from anything promising, until
// no scan finds a better valley.
func (p *problem) settle(t trial, g gradient) trial {
	for range 5 {
		before := t
		for _, j := range p.free {
			if lead := p.scan(t, g, j); lead.ok() {
				if u, h := p.descend(lead, roughTolerance); u.beats(t, roughTolerance) {
					t, g = u, h
				}
			}
		}
		if !t.beats(before, 10*roughTolerance) {
			break
		}
	}
	return t
}

// scan tries constant j across its range, and returns a start that promises to
// beat t, or a failed trial. Each value is judged as if the smooth constants had
// been fitted again, which their slopes tell without another run. So a scan sees
// along the ridges that defeat a search of one constant at a time.
func (p *problem) scan(t trial, g gradient, j int) trial {
	c := p.constants[j]
	slopes := g.only(func(k int) bool { return k != j && g.textures[k] == smooth })
	lead, promise, where := t, p.follow(t, slopes), -1.0
	seen := map[float64]bool{t.c[j]: true}
	matters := false
	try := func(from, to float64, n int) {
		var sets [][]float64
		var shares []float64
		for k := range n {
			share := clamp(from+(to-from)*float64(k)/float64(n-1), 0, 1)
			if v := c.spread(t.c[j], share); !seen[v] {
				seen[v], sets, shares = true, append(sets, with(t.c, j, v)), append(shares, share)
			}
		}
		for k, u := range p.run(sets...) {
			matters = matters || u.ok() && p.change(t, u) > 1e-4
			if v := p.follow(u, slopes); v.cost < promise.cost {
				lead, promise, where = u, v, shares[k]
			}
		}
	}
	try(0, 1, 8)
	if matters && g.textures[j] != smooth {
		const n = 50
		try(0, 1, n)
		for gap := 1.0 / (n - 1); gap > 1e-3 && where >= 0; gap /= 4 {
			try(where-gap, where+gap, 9)
		}
	}
	if where < 0 || !promise.beats(t, 0.02) {
		return trial{cost: math.Inf(1)}
	}
	return best(append(p.run(promise.c), lead))
}

// restore puts back the start of each constant that makes no difference, so that
// no accident of the search passes for a finding.
func (p *problem) restore(t trial, start []float64) trial {
	for _, j := range p.free {
		if t.c[j] != start[j] {
			if u := p.run(with(t.c, j, start[j]))[0]; u.ok() && p.change(t, u) < 1e-6 && !t.beats(u, 1e-4) {
				t = u
			}
		}
	}
	return t
}
