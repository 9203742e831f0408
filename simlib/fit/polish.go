package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A hunt fits f/y − 1, where f is a formula and y the measurement, because that is
// linear in the coefficients. But that residual never falls below −1, so it excuses
// a formula that is far too low. The functions here go over to ln(f/y).

// leastRatio stands for f/y where a formula is not above zero.
const leastRatio = 1e-12

// ratios returns f/y at each point, and 1 at those set aside.
func (g guess) ratios() []float64 {
	j := g.judge
	ratios := make([]float64, len(j.Y))
	for k, id := range g.ids {
		floats.AddScaled(ratios, g.coefficients[k], j.columns[id])
	}
	for i, r := range ratios {
		ratios[i] = max(r, leastRatio)
	}
	return ratios
}

// visibleMiss is how far beyond the scatter a formula may pass a point before the
// eye sees it on a plot.
const visibleMiss = 0.05

// understated returns what the score gains if the residuals are ln(f/y), and the
// price of visible misses, which the theories of noise excuse at small inputs.
func (g guess) understated() (gain, misses float64) {
	j, logs := g.judge, g.ratios()
	odds := 1.0
	for i, r := range logs {
		logs[i] = math.Log(r)
		if miss := (math.Abs(logs[i]) - j.tolerance) / visibleMiss; miss > 0 {
			if odds *= 1 + miss*miss; odds > 1e100 { // logarithms are slow, so take few
				misses, odds = misses+math.Log(odds), 1
			}
		}
	}
	white, m := j.whiten(logs), len(logs)
	variance := (floats.Dot(white, white) + j.floor*j.floor) / float64(m-len(g.ids))
	return float64(m) / 2 * math.Log(variance/g.variance), misses + math.Log(odds)
}

// polished returns the guess fitted and scored for ln(f/y), by Gauss–Newton steps.
func (g guess) polished() guess {
	const steps, settled = 8, 0.01
	j, last := g.judge, len(g.ids)-1
	if slices.ContainsFunc(g.ids, func(id int) bool { return j.columns[id] == nil }) {
		return g
	}
	for range steps {
		ratios := g.ratios()
		column := func(id int) []float64 {
			return j.whiten(floats.DivTo(make([]float64, len(ratios)), j.columns[id], ratios))
		}
		target := make([]float64, len(ratios))
		for i, r := range ratios {
			target[i] = 1 - math.Log(r)
		}
		b, ok := j.factorise(g.ids[:last], column, j.whiten(target))
		if !ok {
			break
		}
		next, ok := j.extend(b, g.ids[last], column(g.ids[last]), math.Inf(1))
		if !ok {
			break
		}
		next.surcharge = g.surcharge
		gain, misses := next.understated()
		if next.score += g.surcharge + gain + misses; g.variance > 0 && next.score > g.score+1 {
			break
		}
		if g = next; math.Abs(gain) < settled {
			break
		}
	}
	return g
}

// tolerance returns the largest |ln(f/y)| that scatter explains in a series with one
// input. It takes the scatter from how far points lie off the line between their
// neighbours, so it needs no formula.
func tolerance(d Data) float64 {
	if len(d.XNames) > 1 {
		return math.Inf(1)
	}
	var offs []float64
	for i := 1; i < len(d.Y)-1; i++ {
		low := d.X[i-1][0]
		share := distanceBeyond(d.X[i][0], low, low) / distanceBeyond(d.X[i+1][0], low, low)
		off := math.Log(d.Y[i]/d.Y[i-1]) - share*math.Log(d.Y[i+1]/d.Y[i-1])
		offs = append(offs, off/math.Sqrt(1+share*share+(1-share)*(1-share)))
	}
	return 2 * robustSD(offs)
}
