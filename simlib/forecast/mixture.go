package forecast

import "math"

type normal struct{ mean, sd float64 }

// A mixture is normal distributions of equal weight.
type mixture []normal

// widened returns the mixture with a variance added.
func (m mixture) widened(variance float64) mixture {
	wide := make(mixture, len(m))
	for i, n := range m {
		wide[i] = normal{n.mean, math.Sqrt(n.sd*n.sd + variance)}
	}
	return wide
}

// spread returns the median, and the interval about it that holds a share.
func (m mixture) spread(level float64) Range {
	return Range{m.quantile(0.5), m.quantile((1 - level) / 2), m.quantile((1 + level) / 2)}
}

// quantile inverts the distribution by Newton's method, within a shrinking bracket.
func (m mixture) quantile(q float64) float64 {
	z := math.Sqrt2 * math.Erfinv(2*q-1)
	low, high, x := math.Inf(1), math.Inf(-1), 0.0
	for _, n := range m {
		own := n.mean + z*n.sd
		low, high, x = min(low, own), max(high, own), x+own/float64(len(m))
	}
	for range 100 {
		excess, density := -q*float64(len(m)), 0.0
		for _, n := range m {
			t := (x - n.mean) / (n.sd * math.Sqrt2)
			excess += math.Erfc(-t) / 2
			density += math.Exp(-t*t) / (n.sd * math.Sqrt2 * math.SqrtPi)
		}
		if excess > 0 {
			high = x
		} else {
			low = x
		}
		next := x - excess/density
		if !(next >= low && next <= high) {
			next = (low + high) / 2
		}
		if math.Abs(next-x) < 1e-7 {
			return next
		}
		x = next
	}
	return x
}
