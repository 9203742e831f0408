package fit

import (
	"math"
	"slices"
)

// surcharge returns the part of the prior that judges a formula as a whole, by what
// it does beyond the data.
func (h *hunt) surcharge(g guess) (price float64) {
	if slices.ContainsFunc(g.coefficients, func(c float64) bool { return c < 0 }) &&
		slices.ContainsFunc(h.beyond, func(x []float64) bool { return !(g.value(x) > 0) }) {
		price += window // a time that falls below zero is no forecast
	}
	for _, id := range g.ids {
		if t := h.terms[id]; t.kind == jump && !slices.Contains(g.ids, h.id(term{factors: t.factors})) {
			price += orphanPrice
		}
	}
	return price + hiddenPrice*truth(h.hidden(g)) + steepenPrice*h.steepening(g)
}

// hidden reports whether the term that will rule far beyond the data is still a
// small part of the largest point.
func (h *hunt) hidden(g guess) bool {
	if len(h.XNames) > 1 {
		return false
	}
	var top factor
	var coefficient float64
	for k, id := range g.ids {
		t := h.terms[id]
		if f := t.factors[0]; t.kind == plain && (f.power > top.power || f.power == top.power && f.logs > top.logs) {
			top, coefficient = f, g.coefficients[k]
		}
	}
	last := len(h.Y) - 1
	return top.power > 0 && math.Abs(coefficient*top.value(h.X[last][0])) < h.Y[last]/4
}

// steepening returns how far the formula's highest power lies above its slope on
// logarithmic axes at the largest point. Lower terms fade, so a little is free.
func (h *hunt) steepening(g guess) float64 {
	const free = 0.2
	last := len(h.Y) - 1
	if len(h.XNames) > 1 || h.X[last][0] <= 0 {
		return 0
	}
	var top, sum, slope float64
	for k, id := range g.ids {
		if t := h.terms[id]; t.kind != stray {
			power, part := float64(t.factors[0].power)/whole, g.coefficients[k]*h.columns[id][last]
			top, sum, slope = max(top, power), sum+part, slope+part*power
		}
	}
	if rise := top - max(slope/sum, 0) - free; rise > 0 {
		return rise
	}
	return 0
}
